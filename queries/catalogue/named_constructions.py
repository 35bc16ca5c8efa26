"""Named constructions, each a TOML file. The built-in ones are in `constructions/`, and a user can add a folder."""

import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import all_nodes
from syntaxlens.store.database import Row

FOLDER_VARIABLE = "SYNTAXLENS_CATALOGUE"
_BUILT_IN = Path(__file__).with_name("constructions")
_KEYS = ("pattern", "against", "description", "topic", "example", "near_miss")


@dataclass(frozen=True)
class Construction:
    file: Path
    pattern: Pattern
    against: Pattern | None = None  # the control. Without one, every other token counts as outside
    description: str = ""
    topic: str = "other"
    example: str = ""  # a sentence, with the peak in square brackets
    near_miss: str = ""  # another, in which the pattern does not hold

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def is_built_in(self) -> bool:
        return self.file.parent == _BUILT_IN


@cache
def built_in() -> tuple[Construction, ...]:
    """The catalogue of English, by topic."""
    return _read_folder(_BUILT_IN)


def with_own(folder: str | Path | None = None) -> tuple[Construction, ...]:
    """The user's constructions, from `folder` or else the environment's folder, and then the built-in ones."""
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    own = _read_folder(Path(folder).expanduser()) if folder else ()
    taken = {each.name for each in built_in()}
    for each in own:
        if each.name in taken:
            raise InputError(f"{each.file}: there is already a construction named {each.name}. Rename this file.")
        taken.add(each.name)
    return own + built_in()


def fits(source: Row) -> bool:
    """Whether a source's parser is for English, and has every relation that the built-in constructions name."""
    return source.get("language") == "en" and set(_relations()) <= set(source.get("relations") or [])


def _relations() -> Iterator[str]:
    patterns = (pattern for each in built_in() for pattern in (each.pattern, each.against) if pattern)
    nodes = (node for pattern in patterns for part in pattern.parts for node in all_nodes(part))
    return (relation for node in nodes for link in node.links for relation in link.relations)


def _read_folder(folder: Path) -> tuple[Construction, ...]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A catalogue is a folder with a .toml file for each construction.")
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".toml")
    if not files:
        raise InputError(f"{folder} has no .toml files. A catalogue has one for each construction.")
    return tuple(sorted(map(_read, files), key=lambda each: each.topic))


def _read(file: Path) -> Construction:
    try:
        given = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputError(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{file}: it cannot be read ({error.strerror}).") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: this is not TOML: {error}. A line looks like pattern = '[NOUN] <nsubj _'") from None
    for key, value in given.items():
        if key not in _KEYS:
            hint = suggestion(key, _KEYS) or f" It can have {', '.join(_KEYS)}. Its name is that of the file."
            raise InputError(f"{file}: a construction has no `{key}`.{hint}")
        if not isinstance(value, str):
            raise InputError(f"{file}: `{key}` should be text in quotes.")
    given = {key: value.strip() for key, value in given.items() if value.strip()}
    if "pattern" not in given:
        raise InputError(f"{file}: it needs a line such as pattern = '[NOUN] <nsubj _'")
    for key in sorted(given.keys() & {"pattern", "against"}):
        try:
            given[key] = Pattern.parse(given[key])
        except InputError as error:
            raise InputError(f"{file}, `{key}`: {error}") from None
    return Construction(file, **given)
