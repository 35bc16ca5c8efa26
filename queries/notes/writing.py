"""Changing notes and saved searches.

They have labels of their own, and no edges. So no load or removal touches them, and they meet no other data on a
shared server. Each change reads and writes in one transaction, so two writers never undo each other.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import count

import neo4j

from syntaxlens.common.errors import InputError
from syntaxlens.queries.notes import reading, records, spare_copy
from syntaxlens.queries.notes.reading import CYPHER
from syntaxlens.queries.notes.records import Note, Record, Saved
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store import schema
from syntaxlens.store.database import Database

# Given a note, which is empty if there is none, and the fingerprints that a note written now would have.
_Change = Callable[[Note, tuple[str, ...]], Note]


def edit(db: Database, features: Sequence[str], change: Callable[[Note], Note], *, reviewed: bool = False) -> None:
    """Apply `change` to each feature's note. A note that ends up empty is deleted.

    `reviewed` says that the note describes the feature's present contexts, as a new note does.
    """

    def stamped(note: Note, present: tuple[str, ...]) -> Note:
        changed = change(note)
        if present and (reviewed or note.is_empty):
            changed = replace(changed, fingerprints=present)
        return changed if changed == note else replace(changed, edited=records.now())

    with _writing(db), db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.execute_write(_change_notes, features, stamped)


def save(db: Database, saved: Saved, *, overwrite: bool = False) -> None:
    if saved.kind == "pattern":
        Pattern.parse(saved.text)
    with _writing(db), db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        if not session.execute_write(_save, saved, overwrite):
            raise InputError(f"Another pattern or query is saved as {saved.name}. Choose another name, or replace it.")


def forget(db: Database, name: str) -> None:
    reading.saved_as(db, name)
    with _writing(db):
        db.write(CYPHER["delete_saved"], name=name)


def merge(db: Database, incoming: Sequence[Record]) -> None:
    """Add these to what the graph has, all or none. Nothing that is there is lost."""
    with _writing(db):
        _merge(db, incoming)


def carry(old: Database, new: Database, *, drop: bool = False) -> None:
    """Merge the managed graph's notes into the graph that is about to replace it, unless they are to be dropped.

    The caller holds `schema.notes_lock` until the new graph is in place.
    """
    if not drop and (incoming := spare_copy.everything(old)):
        _constrain(new)
        _merge(new, incoming)
    spare_copy.write(old, reading.everything(new))


@contextmanager
def _writing(db: Database) -> Iterator[None]:
    with schema.notes_lock():
        db.rows("RETURN 1")  # unlike a write, a read connects anew if the server was restarted while this waited
        _constrain(db)
        yield
        if db.server:
            spare_copy.write(db, reading.everything(db))


def _constrain(db: Database) -> None:
    db.write(*filter(str.strip, CYPHER["constraints"].split(";")))


def _merge(db: Database, incoming: Sequence[Record]) -> None:
    notes: dict[str, Note] = {}
    for note in incoming:
        if isinstance(note, Note):
            notes[note.feature] = notes.get(note.feature, note).merged(note)

    def merged(note: Note, present: tuple[str, ...]) -> Note:
        both = note.merged(notes[note.feature])
        return replace(both, fingerprints=both.fingerprints or present, edited=both.edited or records.now())

    def work(transaction: neo4j.ManagedTransaction) -> None:
        _change_notes(transaction, list(notes), merged)
        for saved in incoming:
            if isinstance(saved, Saved):
                _save_beside(transaction, saved)

    with db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.execute_write(work)


def _change_notes(transaction: neo4j.ManagedTransaction, features: Sequence[str], change: _Change) -> None:
    features = sorted(set(features))  # writers that lock in one order cannot deadlock
    transaction.run(CYPHER["lock_notes"], features=features).consume()
    rows = transaction.run(CYPHER["notes_on"], features=features).data()
    notes = [change(reading.as_note(row), tuple(row["present"])) for row in rows]
    transaction.run(CYPHER["write_notes"], notes=list(map(asdict, notes))).consume()


def _save(transaction: neo4j.ManagedTransaction, saved: Saved, overwrite: bool = False) -> bool:
    """Whether the name now stands for this pattern or query."""
    (row,) = transaction.run(CYPHER["write_saved"], saved=asdict(saved), overwrite=overwrite).data()
    return Saved(**row) == saved


def _save_beside(transaction: neo4j.ManagedTransaction, saved: Saved) -> None:
    """If the name stands for something else, keep both: the newcomer becomes `NAME (2)`."""
    name, numbers = saved.name, count(2)
    while not _save(transaction, replace(saved, name=name)):
        name = f"{saved.name[:90]} ({next(numbers)})"
