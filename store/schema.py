"""Claiming a database for syntaxlens, and taking turns to write to it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

import neo4j

from syntaxlens.common import folders
from syntaxlens.common.errors import DatabaseError
from syntaxlens.store.database import Database
from syntaxlens.store.migrations import FORMAT_VERSION
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
LABELS = (
    "Source",
    "Feature",
    "Token",
    "Sentence",
    "Window",
    "Pattern",
    "Decoder",
    "Lexicon",
    "Signatures",
    "Supports",
    "FiringSample",
    "Arrays",
    "Grammar",
)


def refuse_foreign_data(db: Database) -> None:
    """Fail if the database is not ours and uses our labels: a load or a removal could change that data."""
    if db.rows("MATCH (graph:Syntaxlens) RETURN graph.format LIMIT 1"):
        return
    if used := [label for label in LABELS if db.rows(f"MATCH (:{label}) RETURN 1 LIMIT 1")]:
        raise DatabaseError(
            f"This database holds other data under the labels {', '.join(used)}, which syntaxlens uses. Nothing was "
            "changed. Name an empty database in NEO4J_DATABASE, or unset NEO4J_URI to use the managed one."
        )


def prepare(db: Database) -> None:
    """Create the indexes, and record the format's version."""
    db.write(*filter(str.strip, CYPHER["schema"].split(";")))
    db.write("MERGE (:Syntaxlens {format: $format})", format=FORMAT_VERSION)


def await_indexes(db: Database) -> None:
    db.rows("CALL db.awaitIndexes(36000)")


def home_lock() -> AbstractContextManager[None]:
    return folders.locked(folders.write_lock(), "another load to finish")


def notes_lock() -> AbstractContextManager[None]:
    """Held to change a note, and while the graph is paused or replaced. A note need not wait for a whole load."""
    return folders.locked(folders.home() / "notes.lock", "another command that is working on the notes")


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """Be the only writer. Another load or removal waits its turn."""
    with home_lock():
        refuse_foreign_data(db)
        prepare(db)
        held = ExitStack()
        if db.server is None:
            # Other homes and machines can reach the user's server. An open transaction locks them out until we end.
            session = held.enter_context(db.session(default_access_mode=neo4j.WRITE_ACCESS))
            session.begin_transaction().run(CYPHER["lock"]).consume()  # closing the session rolls it back
        try:
            yield
        finally:
            with suppress(DatabaseError):  # a restart of the server has freed the lock already
                held.close()
