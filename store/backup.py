"""The managed database as one file, in Neo4j's own dump format."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from syntaxlens.common import folders
from syntaxlens.common.errors import DatabaseError, InputError
from syntaxlens.store import schema
from syntaxlens.store.database import Database
from syntaxlens.store.server import Server

_DUMP = "neo4j.dump"


def backup(db: Database, server: Server, file: Path, replace: bool) -> None:
    folders.check_target(file, replace)
    with schema.home_lock(), folders.scratch() as scratch:
        with schema.notes_lock():
            db.rows("RETURN 1")  # a database that was killed must recover before it can be dumped
            db.disconnect()
            with server.paused():
                server.admin("database", "dump", "neo4j", f"--to-path={scratch}")
        with folders.replacing(file) as partial:
            shutil.move(scratch / _DUMP, partial)


def restore(db: Database, server: Server, file: Path, replace: bool, carry_notes: Callable[[Database], None]) -> None:
    """Replace the graph by a backup. It is opened aside first, so a damaged or newer one changes nothing.

    `carry_notes` writes to it there. So whichever graph a kill leaves has the notes.
    """
    if not file.is_file():
        raise InputError(f"{file}: no such file.")
    with schema.home_lock(), folders.scratch() as scratch:
        if not replace and db.rows("MATCH (node) WHERE NOT node:Syntaxlens RETURN 1 LIMIT 1"):
            raise InputError(
                "The database holds data, and nothing was changed. Give --replace to overwrite all of it but the notes."
            )
        aside = Server(folders.private(scratch / "neo4j"))
        shutil.copyfile(file, scratch / _DUMP)
        try:
            aside.admin("database", "load", "neo4j", f"--from-path={scratch}")
        except DatabaseError as error:
            raise InputError(f"{file} is not a whole backup, and nothing was changed. {error}") from None
        with schema.notes_lock():
            with opened(aside) as restored:
                schema.refuse_foreign_data(restored)  # connecting checks the format's version
                carry_notes(restored)
            db.disconnect()
            with server.paused():
                server.adopt(aside)


@contextmanager
def opened(aside: Server) -> Iterator[Database]:
    """Run a graph that was built aside, and stop it again so that it can be adopted."""
    db = Database(aside)
    try:
        yield db
    finally:
        db.disconnect()
        aside.stop()
