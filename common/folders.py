"""Where syntaxlens keeps things, and how it writes them so that a kill leaves nothing half done."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from syntaxlens.common.terminal import notice


def home() -> Path:
    """The user's data: the managed database and unfinished loads."""
    return _folder("SYNTAXLENS_HOME", platformdirs.user_data_dir("syntaxlens", appauthor=False))


def cache() -> Path:
    """What can be downloaded again."""
    return _folder("SYNTAXLENS_CACHE", platformdirs.user_cache_dir("syntaxlens", appauthor=False))


def _folder(variable: str, default: str) -> Path:
    return private(Path(os.environ.get(variable) or default).expanduser().resolve())


def private(folder: Path) -> Path:
    """The folder, made if need be so that only this user can enter it."""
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
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, and move that file into place once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for one command's working files, on the database's disk. Those of killed commands are cleared."""
    root = private(home() / "scratch")
    with locked(root / "lock", "another command"):
        for old in filter(Path.is_dir, root.iterdir()):
            with suppress(Timeout), FileLock(old / "lock", timeout=0):
                shutil.rmtree(old, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=root))
        in_use = FileLock(folder / "lock")
        in_use.acquire()
    try:
        yield folder
    finally:
        in_use.release()
        shutil.rmtree(folder, ignore_errors=True)
