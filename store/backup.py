"""The managed database as one file, in Neo4j's own dump format."""

import shutil
from pathlib import Path

from syntaxlens.common import folders
from syntaxlens.common.errors import DatabaseError, InputError
from syntaxlens.store import schema
from syntaxlens.store.database import Database
from syntaxlens.store.server import Server

_DUMP = "neo4j.dump"


def backup(db: Database, server: Server, file: Path, replace: bool) -> None:
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"{file}: name a file in a folder that exists.")
    if file.exists() and not replace:
        raise InputError(f"{file} exists. Choose another name, or give --replace.")
    with schema.home_lock(), folders.scratch() as scratch:
        db.rows("RETURN 1")  # a database that was killed must recover before it can be dumped
        db.disconnect()
        with server.paused():
            server.admin("database", "dump", "neo4j", f"--to-path={scratch}")
        with folders.replacing(file) as partial:
            shutil.move(scratch / _DUMP, partial)


def restore(db: Database, server: Server, file: Path, replace: bool) -> None:
    """Replace the graph by a backup. It is opened aside first, so a damaged or newer one changes nothing."""
    if not file.is_file():
        raise InputError(f"{file}: no such file.")
    with schema.home_lock(), folders.scratch() as scratch:
        if not replace and db.rows("MATCH (node) WHERE NOT node:Syntaxlens RETURN 1 LIMIT 1"):
            raise InputError("The database holds data, and nothing was changed. Give --replace to overwrite all of it.")
        aside = Server(folders.private(scratch / "neo4j"))
        shutil.copyfile(file, scratch / _DUMP)
        try:
            aside.admin("database", "load", "neo4j", f"--from-path={scratch}")
        except DatabaseError as error:
            raise InputError(f"{file} is not a whole backup, and nothing was changed. {error}") from None
        trial = Database(aside)
        try:
            schema.refuse_foreign_data(trial)  # connecting checks the format's version
        finally:
            trial.disconnect()
            aside.stop()
        db.disconnect()
        with server.paused():
            server.adopt(aside)
