"""The address holds all of the app's state."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

# New values of settings. None removes one, and the key `path` moves to another page.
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
        settings = {name: str(value) for name, value in (self.settings | changes).items() if value not in (None, "")}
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


def to_feature(feature: str) -> Changes:
    """Opens a feature. The map and the view stay; what was chosen within the last feature goes."""
    return {"path": feature_path(feature)} | dict.fromkeys(("pick", "open", "context", "word"))
