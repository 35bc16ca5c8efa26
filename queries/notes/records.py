"""A note and a saved search as values: how two versions merge, and their form in JSON."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.common.export import as_json
from syntaxlens.common.feature_ids import feature_id, index_of, looks_like_feature, source_of
from syntaxlens.common.terminal import printable

STAR = "starred"  # the tag that the app's star sets
KINDS = ("pattern", "query")
_LONGEST_NAME, _LONGEST_ID = 100, 1000  # characters. Neo4j cannot index much longer ones


@dataclass(frozen=True)
class Note:
    feature: str
    text: str = ""
    tags: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()  # the feature's, when the note was written. A merged note can have several
    edited: str = ""  # ISO 8601

    @property
    def is_empty(self) -> bool:
        return not self.text and not self.tags

    def rewritten(self, text: str) -> "Note":
        return replace(self, text=text)

    def retagged(self, add: Iterable[str] = (), remove: Iterable[str] = ()) -> "Note":
        tags = {*self.tags, *map(checked_name, add)} - {tag.strip() for tag in remove}
        return replace(self, tags=tuple(sorted(tags)))

    def merged(self, other: "Note") -> "Note":
        """A note with all that either says. Merging the same note again changes nothing."""
        both = self.rewritten(merged_text(self.text, other.text)).retagged(other.tags)
        for note in self, other:
            if (both.text, both.tags) == (note.text, note.tags):
                return note
        fingerprints = tuple(sorted({*self.fingerprints, *other.fingerprints}))
        return replace(both, fingerprints=fingerprints, edited=max(self.edited, other.edited))


@dataclass(frozen=True)
class Saved:
    name: str
    kind: str  # one of KINDS
    text: str
    parameters: str = ""  # a query's, as a JSON object

    @property
    def values(self) -> dict[str, Any]:
        return json.loads(self.parameters or "{}")


Record = Note | Saved


def merged_text(ours: str, theirs: str) -> str:
    """A text with every line of both. Where they differ, `theirs` follows, less the opening lines that they share."""
    our_lines, their_lines = ours.split("\n"), theirs.split("\n")
    if {*their_lines} <= {*our_lines, ""}:
        return ours
    if {*our_lines} <= {*their_lines, ""}:
        return theirs
    shared = next(n for n, (first, second) in enumerate(zip(our_lines, their_lines, strict=False)) if first != second)
    return "\n".join([ours, *their_lines[shared:]])


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def checked_text(text: Any) -> str:
    """The text with plain line breaks, as a browser's text box gives it back. Blank text counts as none."""
    if not isinstance(text, str):
        raise InputError(f"{text!r:.60} is not text. Put it in quotes.")
    try:
        text.encode()
    except UnicodeError:
        raise InputError(f"{text!a:.60} is not valid Unicode text.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if text.strip() else ""


def checked_name(name: Any) -> str:
    """A tag, or the name of a saved search."""
    name = checked_text(name).strip()
    if not 0 < len(name) <= _LONGEST_NAME or printable(name) != name:
        raise InputError(f"{name!r:.60} cannot be a tag or a name. Use 1 to {_LONGEST_NAME} characters, on one line.")
    return name


def checked_saved(name: Any, kind: Any, text: Any, parameters: Any = "") -> Saved:
    if kind not in KINDS:
        raise InputError('A saved search needs a "kind": pattern or query.')
    saved = Saved(checked_name(name), kind, checked_text(text), checked_text(parameters))
    if not saved.text:
        raise InputError(f"The {kind} {saved.name} is empty.")
    with suppress(ValueError):
        if isinstance(saved.values, dict):
            return saved
    raise InputError('The parameters should be a JSON object, such as {"lemma": "too"}.')


def to_json_lines(records: Iterable[Record]) -> str:
    return "".join(f"{as_json(asdict(record))}\n" for record in records)


def write_json_lines(file: Path, records: Iterable[Record]) -> None:
    with folders.replacing(file) as partial:
        partial.write_bytes(to_json_lines(records).encode())


def from_json(value: Any) -> Record:
    """Read a line of an export. A row of the `notes` or the `saved` listing is read too."""
    if not isinstance(value, dict) or not value.keys() & {"feature", "name"}:
        raise InputError('Each line must be an object with a "feature", or with the "name" of a saved search.')
    given = {key: item for key, item in value.items() if item is not None}
    text = checked_text(given.get("text", ""))
    if "feature" not in given:
        return checked_saved(given.get("name", ""), given.get("kind"), text, given.get("parameters", ""))
    if unknown := sorted(given.keys() - {*Note.__annotations__, "status"}):  # such as a misspelt "text"
        raise InputError(f'A note has no field "{unknown[0]}". Its fields are "feature", "text" and "tags".')
    note = Note(
        _checked_feature(given["feature"]),
        text,
        fingerprints=tuple(map(checked_text, _checked_list(given, "fingerprints"))),
        edited=checked_text(given.get("edited", "")),
    ).retagged(_checked_list(given, "tags"))
    if note.is_empty:
        raise InputError(f'The note on {note.feature} has neither "text" nor "tags".')
    return note


def _checked_feature(name: Any) -> str:
    name = checked_text(name).strip() if isinstance(name, str) else str(name)
    if not looks_like_feature(name) or len(name) > _LONGEST_ID:
        raise InputError(f"{name:.60} is not a feature. Write SOURCE/INDEX, such as gpt2-small/6-res-jb/123.")
    return feature_id(source_of(name), index_of(name))


def _checked_list(given: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(items := given.get(key, []), list):
        raise InputError(f'"{key}" must be a list, such as ["one", "two"].')
    return items
