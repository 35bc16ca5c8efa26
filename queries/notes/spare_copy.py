"""A copy of the managed graph's notes in a file, from which a restore rescues them if the graph is damaged."""

import json
from contextlib import suppress

from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import notice
from syntaxlens.queries.notes import reading, records
from syntaxlens.queries.notes.records import Record
from syntaxlens.store.database import Database

_FILE = "notes.jsonl"


def write(db: Database, found: list[Record]) -> None:
    """The caller holds `schema.notes_lock`."""
    assert db.server
    records.write_json_lines(db.server.folder / _FILE, found)


def everything(db: Database) -> list[Record]:
    """The graph's notes and saved searches, or those of the copy if the graph is damaged or has been deleted."""
    assert db.server
    with suppress(DatabaseError):
        if found := reading.everything(db):
            return found
    file = db.server.folder / _FILE
    if lines := file.read_bytes().splitlines() if file.exists() else []:
        notice(f"The notes cannot be read from the present graph, so they are taken from {file}.")
    return [records.from_json(json.loads(line)) for line in lines]
