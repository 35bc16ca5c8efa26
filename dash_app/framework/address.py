"""The address holds all of the app's state."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from syntaxlens.common.feature_ids import index_of, source_of
from syntaxlens.dash_app.framework.settings import SETTINGS, Setting

# New values of settings. None removes a setting, `path` moves to another page, and `fresh` first removes them all.
Changes = dict[str, str | int | None]
_FEATURE = "/feature/"


@dataclass(frozen=True)
class Address:
    path: str = "/"  # percent-encoded
    settings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, url: str) -> "Address":
        parts = urlsplit(url)
        return cls(parts.path or "/", dict(parse_qsl(parts.query)))

    def __str__(self) -> str:
        return self.path + (f"?{urlencode(self.settings)}" if self.settings else "")

    def __getitem__(self, name: str) -> str:
        return self.settings.get(name, _declared(name).default)

    @property
    def feature(self) -> str | None:
        return unquote(self.path.removeprefix(_FEATURE)) if self.path.startswith(_FEATURE) else None

    @property
    def source(self) -> str:
        return self["source"] or source_of(self.feature or "")

    def changed(self, changes: Changes) -> "Address":
        """The address after a reader's change, with the resets that the table of settings declares for it."""
        causes = changes.keys() - {"fresh", "source"}
        if self.replaced(changes).source != self.source:
            causes.add("source")
        resets: Changes = {name: None for cause in causes for name in _declared(cause).resets}
        return self.replaced(resets | changes)

    def replaced(self, changes: Changes) -> "Address":
        """The address with these values, and with nothing reset."""
        merged = ({} if changes.get("fresh") else self.settings) | changes | {"fresh": None}
        given = {name: str(value) for name, value in merged.items() if value not in (None, "")}
        settings = {name: value for name, value in given.items() if value != SETTINGS.get(name, Setting()).default}
        return Address(settings.pop("path", self.path), settings)

    def choice(self, name: str, options: Collection[str]) -> str:
        """The setting if it is among the options, else the first of them."""
        return self[name] if self[name] in options else next(iter(options))

    def whole(self, name: str) -> int | None:
        """The setting as a whole number that fits in 64 bits, or None."""
        return int(self[name]) if self[name].isdecimal() and len(self[name]) < 18 else None

    def numbers(self, name: str) -> list[float]:
        try:
            numbers = [float(number) for number in self[name].split("_")]
        except ValueError:
            return []
        return numbers if all(map(math.isfinite, numbers)) else []


def _declared(name: str) -> Setting:
    """Raises KeyError for a name that the table lacks, so that no setting can go undeclared."""
    return Setting() if name.startswith("$") else SETTINGS[name]


def feature_path(feature: str) -> str:
    return _FEATURE + quote(feature)


def to_page(path: str, **settings: str | int | None) -> Changes:
    """Opens a page with only these settings."""
    return {"fresh": 1, "path": path, **settings}


def to_map(source: str, features: Iterable[str]) -> Changes:
    return to_page("/", source=source, features="_".join(dict.fromkeys(str(index_of(name)) for name in features)))


def to_feature(feature: str) -> Changes:
    """Opens a feature, and keeps the map, the view and the pinned feature."""
    return {"path": feature_path(feature), "source": None}
