"""Reading notes and saved searches."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from syntaxlens.common.errors import NotFoundError, suggestion
from syntaxlens.common.feature_ids import index_of, source_of
from syntaxlens.queries.notes.records import Note, Record, Saved
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
CHANGED, NOT_LOADED = "contexts changed", "not loaded"
_NOTE_COLUMNS: dict[str, Any] = {
    "feature": pl.String,
    "text": pl.String,
    "tags": pl.List(pl.String),
    "status": pl.String,
    "edited": pl.String,
    "fingerprints": pl.List(pl.String),
}


def notes(db: Database, *, tag: str | None = None, search: str | None = None) -> pl.DataFrame:
    """The notes, by source and index. `search` keeps those that hold each of its words, in any letter case."""
    rows = db.rows(CYPHER["all_notes"], tag=tag)
    if search:
        rows = [row for row in rows if matches(search, row["feature"], row["text"], *row["tags"])]
    rows.sort(key=lambda row: (source_of(row["feature"]), index_of(row["feature"])))
    return pl.DataFrame(rows, _NOTE_COLUMNS)


def notes_on(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """As `notes`, for those of the features that have one."""
    return db.frame(CYPHER["notes_on"], _NOTE_COLUMNS, features=list(features))


def unknown(db: Database, features: Sequence[str]) -> list[str]:
    """The names that have neither a feature nor a note."""
    return [row["name"] for row in db.rows(CYPHER["unknown"], features=list(features))]


def matches(search: str, *texts: str) -> bool:
    searched = "\n".join(texts).casefold()
    return all(word in searched for word in search.casefold().split())


def tags(db: Database, source: str | None = None) -> dict[str, list[str]]:
    """The features that have each tag, in one source or in all. The longest list comes first."""
    found = db.rows(CYPHER["tags"], source=source)
    return {row["tag"]: row["features"] for row in found}


def tagged(db: Database, tag: str) -> list[str]:
    """The features that have the tag. It is a mistake if none has."""
    if found := notes(db, tag=tag)["feature"].to_list():
        return found
    hint = suggestion(tag, tags(db)) or " `syntaxlens notes` lists the tags."
    raise NotFoundError(f"No feature has the tag {tag}.{hint}")


def saved(db: Database) -> list[Saved]:
    return [Saved(**row) for row in db.rows(CYPHER["all_saved"])]


def saved_as(db: Database, name: str, kind: str | None = None) -> Saved:
    known = {each.name: each for each in saved(db) if kind in (None, each.kind)}
    if name not in known:
        hint = suggestion(name, known) or " `syntaxlens saved` lists them."
        raise NotFoundError(f"No {kind or 'pattern or query'} is saved as {name}.{hint}")
    return known[name]


def everything(db: Database) -> list[Record]:
    return [*map(as_note, db.rows(CYPHER["all_notes"], tag=None)), *saved(db)]


def chosen(db: Database, tag: str | None, search: str | None) -> list[Record]:
    """What an export holds: everything, or only the notes that a tag or a search chooses."""
    if tag is None and not search:
        return everything(db)
    return [as_note(row) for row in notes(db, tag=tag, search=search).to_dicts()]


def count(db: Database) -> int:
    """How many of the graph's nodes are notes or saved searches."""
    return db.rows("RETURN COUNT { (:SyntaxlensNote) } + COUNT { (:SyntaxlensSaved) } AS nodes")[0]["nodes"]


def as_note(row: Row) -> Note:
    return Note(row["feature"], row["text"], tuple(row["tags"]), tuple(row["fingerprints"]), row["edited"])
