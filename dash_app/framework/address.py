"""The address holds all of the app's state."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from syntaxlens.common.feature_ids import index_of

# New values of settings. None removes one, the key `path` moves to another page, and `fresh` forgets all others.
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
        return self.settings.get(name, "")

    @property
    def feature(self) -> str | None:
        return unquote(self.path.removeprefix(_FEATURE)) if self.path.startswith(_FEATURE) else None

    def changed(self, changes: Changes) -> "Address":
        merged = ({} if changes.get("fresh") else self.settings) | changes | {"fresh": None}
        settings = {name: str(value) for name, value in merged.items() if value not in (None, "")}
        return Address(settings.pop("path", self.path), settings)

    def choice(self, name: str, options: Collection[str]) -> str:
        """The setting if it is among the options, else the first of them."""
        return self[name] if self[name] in options else next(iter(options))

    def whole(self, name: str) -> int | None:
        return int(self[name]) if self[name].isdecimal() and len(self[name]) < 18 else None

    def numbers(self, name: str) -> list[float]:
        try:
            numbers = [float(number) for number in self[name].split("_")]
        except ValueError:
            return []
        return numbers if all(map(math.isfinite, numbers)) else []


def feature_path(feature: str) -> str:
    return _FEATURE + quote(feature)


def to_page(path: str, **settings: str | int | None) -> Changes:
    """Leaves this page's settings behind."""
    return {"fresh": 1, "path": path, **settings}


def to_map(source: str, features: Iterable[str]) -> Changes:
    return to_page("/", source=source, features="_".join(dict.fromkeys(str(index_of(name)) for name in features)))


def to_feature(feature: str) -> Changes:
    """Opens a feature. The map and the view stay; what was chosen within the last feature goes."""
    return {"path": feature_path(feature)} | dict.fromkeys(("pick", "open", "context", "word"))
