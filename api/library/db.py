"""The managed Neo4j server."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from syntaxlens.common.errors import DatabaseError, InputError
from syntaxlens.queries.notes import writing
from syntaxlens.store import backup as dumps
from syntaxlens.store import distribution, ownership
from syntaxlens.store.database import connect, managed_server
from syntaxlens.store.server import USER, Server


def start() -> bool:
    """Start the server. False if it was running already."""
    return _managed().start()


def stop() -> bool:
    """Stop the server. False if it was not running."""
    connect().disconnect()
    return _managed().stop()


def status() -> dict[str, Any]:
    """Whether the database runs, and how to connect to it. This never starts it."""
    server = managed_server()
    if server is None:
        try:
            connect().rows("RETURN 1")
        except DatabaseError as error:
            return {"running": False, "managed": False, "uri": os.environ["NEO4J_URI"], "problem": str(error)}
        return {"running": True, "managed": False, "uri": os.environ["NEO4J_URI"]}
    state = {"running": False, "managed": True, "version": distribution.VERSION, "folder": str(server.folder)}
    if process := server.process():
        state |= {
            "running": True,
            "pid": process.pid,
            "uri": server.uri,
            "user": USER,
            "password_file": str(server.password_file),
        }
    elif owner := ownership.foreign_owner(server.folder):
        state |= {"running": True, "owner": owner, "problem": ownership.explanation(server.folder, owner)}
    return state


def backup(file: str | Path, *, replace: bool = False) -> None:
    """Write the whole graph to one file. The server pauses meanwhile."""
    dumps.backup(connect(), _managed(), Path(file).expanduser(), replace)


def restore(file: str | Path, *, replace: bool = False, drop_notes: bool = False) -> None:
    """Make the graph that of a backup. A graph that holds anything is overwritten only with `replace`.

    Its notes and saved searches are merged into the backup's, unless `drop_notes` is given.
    """
    carry_notes = partial(writing.carry, connect(), drop=drop_notes)
    dumps.restore(connect(), _managed(), Path(file).expanduser(), replace, carry_notes)


def _managed() -> Server:
    if server := managed_server():
        return server
    raise InputError(
        "NEO4J_URI names your own server, which syntaxlens does not manage. Use its tools, or unset NEO4J_URI."
    )
