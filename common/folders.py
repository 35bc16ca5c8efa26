"""Where syntaxlens keeps things, and how it writes them so that a kill leaves nothing half done."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from syntaxlens.common import machine
from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import notice

MARKER = "made-by-syntaxlens"  # a file in each folder whose contents syntaxlens may delete
SCRATCH_NAME = re.compile(r"(syntaxlens-|tmp)[a-z0-9_]{8}")


def home() -> Path:
    """Return the folder of the user's data: the managed database and unfinished loads."""
    return _folder("SYNTAXLENS_HOME", platformdirs.user_data_dir("syntaxlens", appauthor=False))


def cache() -> Path:
    """Return the folder of what can be downloaded again."""
    return _folder("SYNTAXLENS_CACHE", platformdirs.user_cache_dir("syntaxlens", appauthor=False))


def _folder(variable: str, default: str) -> Path:
    return private(Path(os.environ.get(variable) or default).expanduser().resolve())


def private(folder: Path) -> Path:
    """Return the folder. If it is missing, create it so that only this user can enter it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(path: Path, waiting_for: str) -> Iterator[None]:
    """Hold a lock against other processes. The system frees it when its holder dies."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        notice(f"Waiting for {waiting_for}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def locked_if_free(path: Path) -> Iterator[bool]:
    """Hold the lock unless another process or thread does. Yields whether it was free."""
    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(timeout=0)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def write_lock() -> Path:
    """The lock that a command holds while it changes the home's graph."""
    return home() / "write.lock"


def check_target(file: Path, replace: bool) -> None:
    """Fail unless the file can be written: its folder exists, and it is new or may be replaced."""
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"{file}: name a file in a folder that exists.")
    if file.exists() and not replace:
        raise InputError(f"{file} exists. Choose another name, or give --replace.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give an unused name to write to, and move that file into place once it is whole."""
    partial = path.with_name(f".syntaxlens-{secrets.token_hex(8)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """Make a folder for one command's working files, and clear those that killed commands left.

    The home's `scratch` can be a link to a larger disk and can hold the user's own files, so nothing else is deleted.
    """
    root = private(home() / "scratch")
    for old in root.iterdir():
        if is_abandoned(old):
            _remove_scratch(old)
    folder = Path(tempfile.mkdtemp(prefix="syntaxlens-", dir=root))
    try:
        with FileLock(folder / "lock"):
            (folder / MARKER).write_text(machine.identity())  # only once it is locked, or it would look abandoned
            yield folder
    finally:
        _remove_scratch(folder)


def is_abandoned(folder: Path) -> bool:
    """Whether this is a scratch folder of ours whose command has died."""
    try:
        if not SCRATCH_NAME.fullmatch(folder.name) or folder.is_symlink():
            return False
        if (folder / MARKER).exists():
            if not machine.sees_locks_of((folder / MARKER).read_text(), folder):
                return False
        elif not _is_unmarked_scratch(folder):
            return False
        with locked_if_free(folder / "lock") as is_free:
            return is_free
    except OSError:  # it is another user's, or has just been removed
        return False


def _is_unmarked_scratch(folder: Path) -> bool:
    """Recognise a scratch folder of version 0.1.0, which wrote no marker, by its contents.

    The folders of a restore do not count, because they can hold the only copy of a graph.
    """
    names = {path.name for path in folder.iterdir()}
    sources = {name for name in names if name.isdigit() and (folder / name / "facts").is_file()}
    return (
        folder.name.startswith("tmp")
        and (folder.parent / "lock").is_file()
        and (folder / "lock").stat().st_size == 0
        and names - sources <= {"lock", "atoms", "edges", "rules", "signatures"}
    )


def _remove_scratch(folder: Path) -> None:
    """Delete a scratch folder. Its marker goes last, so that the next command can finish a removal that is killed."""
    with suppress(OSError):
        for path in set(folder.iterdir()) - {folder / MARKER, folder / "lock"}:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        shutil.rmtree(folder)
