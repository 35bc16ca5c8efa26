"""Find out who owns a server's folder: whether syntaxlens made it, and whether another machine runs a server on it."""

import errno
import getpass
import json
import os
import re
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from syntaxlens.common import folders, machine
from syntaxlens.common.errors import DatabaseError
from syntaxlens.store import programs

_OWNER = "owner.json"
_DYING_SECONDS = 10  # a killed server may hold its lock for this long


def refuse_foreign_folder(folder: Path) -> None:
    # The marker is looked for twice, because another command may claim the folder meanwhile.
    marker = folder / folders.MARKER
    if os.path.lexists(folder) and not (marker.exists() or _is_unmarked_server(folder) or marker.exists()):
        raise DatabaseError(
            f"syntaxlens keeps its database in {folder}, but did not make what is there, and has changed none of it. "
            "Set SYNTAXLENS_HOME to another folder, or NEO4J_URI to use a Neo4j of your own."
        )


def mark(folder: Path) -> None:
    if not (marker := folder / folders.MARKER).exists():
        marker.touch()


def record(folder: Path, server: psutil.Process) -> None:
    """Tell other machines who runs the server."""
    owner = {"host": socket.gethostname(), "machine": machine.identity(), "user": _user(), "pid": server.pid}
    if _recorded(folder) != owner:
        with folders.replacing(folder / _OWNER) as file:
            file.write_text(json.dumps(owner))


def is_recorded(folder: Path) -> bool:
    """Whether a server was started and has not been stopped since. It may have crashed."""
    return bool(_recorded(folder))


def release(folder: Path) -> None:
    (folder / _OWNER).unlink(missing_ok=True)


def refuse_foreign_server(folder: Path) -> None:
    """Fail if a server that this machine cannot see is running on the folder."""
    may_be_dying = _recorded(folder).get("host") in (None, socket.gethostname())
    deadline = time.monotonic() + (_DYING_SECONDS if may_be_dying else 0)
    while owner := foreign_owner(folder):
        if time.monotonic() >= deadline:
            raise DatabaseError(explanation(folder, owner))
        time.sleep(0.1)


def foreign_owner(folder: Path) -> str | None:
    """Say who runs a server on the folder from another machine or container, or return None.

    Neo4j's own lock decides, so the user need do nothing after a machine dies, a home is copied or a host is renamed.
    Where locks do not reach from one machine to another, a server counts as running until it has been stopped.
    """
    owner, pid = _recorded(folder), programs.server_pid(folder)
    if _is_locked(folder):
        if any(program.works_in(folder) for program in programs.of(folder)):
            return None
    elif not (owner and pid) or machine.sees_locks_of(owner["machine"], folder):
        return None
    if owner and pid in (None, owner["pid"]):
        return f"{owner['user']} on {owner['host']} (process {owner['pid']})"
    return "another machine or container"


def explanation(folder: Path, owner: str) -> str:
    remedy = "copy the home to a local disk and use the copy"
    if not _is_locked(folder):
        remedy = f"delete {folder / _OWNER}"
    return (
        f"The Neo4j in {folder} is run by {owner}, so its files were left alone. Work there, or run "
        f"`syntaxlens db stop` there. If that server is gone for good, {remedy}.\n"
        "Neo4j does not support NFS or other shared file systems. Set SYNTAXLENS_HOME to a local disk."
    )


def _recorded(folder: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return json.loads((folder / _OWNER).read_text())
    return {}


def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "a user"


def _is_locked(folder: Path) -> bool:
    """Whether any process holds the lock that Neo4j takes on its databases."""
    try:
        with (folder / "data" / "databases" / "store_lock").open("rb") as file:
            if hasattr(os, "lockf"):
                os.lockf(file.fileno(), os.F_TEST, 0)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    return False


def _is_unmarked_server(folder: Path) -> bool:
    """Recognise a folder that is empty, or that version 0.1.0 wrote, which left no marker. One file may be missing."""
    if not folder.is_dir():
        return False
    if all(_is_blank(path) for path in folder.rglob("*") if path.name != ".password.partial"):
        return True  # it was never started
    signs = [
        (folder / "lock").is_file() or (folder / "users").is_dir(),
        "# LOAD CSV may read neither files nor URLs.\n" in _text(folder / "conf" / "neo4j.conf"),
        bool(re.fullmatch("[0-9a-f]{48}", _text(folder / "password"))),
        (folder / "console.log").is_file() and any(folder.glob("users/[0-9]*-[0-9]*")),
    ]
    return sum(signs) >= 2


def _is_blank(path: Path) -> bool:
    """Tell whether this is one of the empty files and folders that starting a server makes first."""
    is_known = re.fullmatch(r"lock|users|conf|neo4j\.conf|\d+-\d+", path.name)
    return bool(is_known) and not path.is_symlink() and (path.is_dir() or path.stat().st_size == 0)


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
