"""Notes, tags, and patterns and queries that are saved under a name."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import text_files
from syntaxlens.queries.browse import listings
from syntaxlens.queries.notes import reading, records, writing
from syntaxlens.queries.notes.records import Note, Saved
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store.database import connect

Names = str | Iterable[str]


def note(
    feature: Names,
    text: str | None = None,
    *,
    tag: Names = (),
    untag: Names = (),
    replace: bool = False,
    reviewed: bool = False,
    delete: bool = False,
) -> pl.DataFrame:
    """Add a line of text and tags to the note on a feature, or on each of several. Returns their notes.

    `replace` puts the text in place of what was there. `reviewed` says that the note still holds, after the feature's
    contexts have changed.
    """
    db, features, added, removed = connect(), as_list(feature), as_list(tag), as_list(untag)
    if delete and (text is not None or added or removed):
        raise InputError("A note cannot be both deleted and written. Leave one of them out.")
    if replace and text is None:
        raise InputError("Give the text that is to replace the note's.")
    written = records.checked_text("" if text is None else text)
    features = [records.checked_text(name) for name in features]
    for name in reading.unknown(db, features):
        listings.feature(db, name)  # fails, and says why

    def change(old: Note) -> Note:
        if delete:
            return Note(old.feature)
        return old.rewritten(written if replace else records.merged_text(old.text, written)).retagged(added, removed)

    if text is not None or added or removed or reviewed or delete:
        writing.edit(db, features, change, reviewed=reviewed or replace)
    return reading.notes_on(db, features)


def notes(tag: str | None = None, *, search: str | None = None) -> pl.DataFrame:
    """The notes, or those with a tag, or those that hold each word of `search`.

    `status` is `contexts changed` if the feature has other contexts than when the note was written, and `not loaded`
    if the feature is not in the graph.
    """
    return reading.notes(connect(), tag=tag, search=search)


def export_notes(file: str | Path, *, tag: str | None = None, search: str | None = None, replace: bool = False) -> int:
    """Write all notes and saved searches as JSON Lines, or only the notes that `tag` and `search` choose.

    Returns how many were written.
    """
    path = Path(file).expanduser()
    folders.check_target(path, replace)
    found = reading.chosen(connect(), tag, search)
    records.write_json_lines(path, found)
    return len(found)


def import_notes(file: str | Path) -> int:
    """Merge an export into the present notes, losing nothing of either. Returns how many the file holds."""
    path, found = Path(file).expanduser(), []
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    with text_files.naming(path):
        for line, value in text_files.json_values(path):
            try:
                found.append(records.from_json(value))
            except InputError as error:
                raise InputError(f"{path}:{line}: {error} Nothing was imported.") from None
    writing.merge(connect(), found)
    return len(found)


def save(
    name: str,
    *,
    pattern: str | Pattern | None = None,
    query: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    replace: bool = False,
    delete: bool = False,
) -> None:
    """Keep a pattern, or a Cypher query with its parameters, under a name."""
    if sum([pattern is not None, query is not None, delete]) != 1:
        raise InputError("Give one of a pattern, a query and delete.")
    if delete:
        writing.forget(connect(), name)
    elif query is not None:
        given = json.dumps(dict(parameters), ensure_ascii=False) if parameters else ""
        writing.save(connect(), records.checked_saved(name, "query", query, given), overwrite=replace)
    elif parameters:
        raise InputError("A pattern has no parameters.")
    else:
        writing.save(connect(), records.checked_saved(name, "pattern", str(pattern)), overwrite=replace)


def saved() -> pl.DataFrame:
    """The saved patterns and queries."""
    return pl.DataFrame(list(map(asdict, reading.saved(connect()))), dict.fromkeys(Saved.__annotations__, pl.String))


def recall(name: str, kind: str | None = None) -> Saved:
    """The saved pattern or query of that name. Give its `text` to `find`, or its `text` and `values` to `query`."""
    return reading.saved_as(connect(), name, kind)


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
