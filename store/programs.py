"""Find and end the Java programs that syntaxlens started.

A program is recognised by its working folder. A pid file could go stale, and a path on its command line would be wrong
once the home is moved.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from syntaxlens.common import folders

SERVER, ADMIN = "org.neo4j.server.CommunityEntryPoint", "org.neo4j.cli.AdminTool"


@dataclass(frozen=True)
class Program:
    process: psutil.Process
    folder: Path  # its working folder, which may have been deleted since
    status: os.stat_result  # the working folder's, which identifies it under any path
    home_dir: Path | None  # the folder's path when the server was started; None for neo4j-admin

    @property
    def is_server(self) -> bool:
        return self.home_dir is not None

    @property
    def is_in_place(self) -> bool:
        """False for a server whose folder has been moved or deleted."""
        return self.home_dir is None or self.works_in(self.home_dir)

    @property
    def has_lost_its_folder(self) -> bool:
        return not self.works_in(self.folder)

    def works_in(self, folder: Path) -> bool:
        with suppress(OSError):
            return os.path.samestat(self.status, folder.stat())
        return False


def of(folder: Path) -> Iterator[Program]:
    """Find the server and the tools that work in this folder.

    Moving a home to another disk copies the folder and deletes the original. A server that ran there is then recognised
    by the path that it was started with, or by its pid file.
    """
    pid = server_pid(folder)
    for program in _running(likeliest=pid):
        is_named = program.home_dir == folder or (program.is_server and program.process.pid == pid)
        if program.works_in(folder) or (is_named and program.has_lost_its_folder):
            yield program


def abandoned(scratch: Path) -> Iterator[Program]:
    """Find the programs that killed restores and loads left running in their scratch folders."""
    scratch = scratch.resolve()
    for program in _running():
        folder = next((path for path in program.folder.parents if path.parent == scratch), None)
        if not (folder and folders.SCRATCH_NAME.fullmatch(folder.name)):
            continue
        if program.has_lost_its_folder or folders.is_abandoned(folder) or _is_abandoned_restore(folder):
            yield program


def server_pid(folder: Path) -> int | None:
    """Read the pid that Neo4j wrote when it started. It deletes the file when it stops, unless it is killed."""
    with suppress(OSError, ValueError):
        return int((folder / "run" / "neo4j.pid").read_text())
    return None


def end(process: psutil.Process, patience: float) -> None:
    """Ask a process to stop, and kill it after `patience` seconds. Committed data is safe in the transaction log."""
    deadline = time.monotonic() + patience
    with suppress(psutil.NoSuchProcess):
        if patience:
            process.terminate()
        while is_alive(process):
            if time.monotonic() >= deadline:
                process.kill()
            time.sleep(0.05)


def is_alive(process: psutil.Process) -> bool:
    try:
        # A Java process shows as a zombie while its other threads still hold the database's lock.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _is_abandoned_restore(folder: Path) -> bool:
    """Recognise the scratch folder of a killed restore of version 0.1.0, which wrote no marker."""
    if (folder / folders.MARKER).exists() or not all((folder / name).is_file() for name in ("lock", "neo4j.dump")):
        return False
    with folders.locked_if_free(folder / "lock") as is_free:
        return is_free


def _running(likeliest: int | None = None) -> Iterator[Program]:
    """Yield the Neo4j programs on this machine. A login node has thousands of pids, so the `likeliest` is first."""
    for pid in sorted(psutil.pids(), key=lambda pid: pid != likeliest):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.name().startswith("java") and {SERVER, ADMIN} & set(arguments := process.cmdline()):
                folder = Path(process.cwd())
                status = (Path(f"/proc/{pid}/cwd") if psutil.LINUX else folder).stat()  # the link outlasts a deletion
                paths = [Path(word.partition("=")[2]) for word in arguments if word.startswith("--home-dir=")]
                yield Program(process, folder, status, paths[0] if paths else None)
