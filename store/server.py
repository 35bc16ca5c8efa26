"""The managed Neo4j: one server for each home, shared by all commands that use that home."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import neo4j
import psutil

from syntaxlens.common import folders, limits, machine
from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import notice
from syntaxlens.store import distribution, ownership, programs, swap

USER = "neo4j"
_START_SECONDS = 600  # recovery after a kill replays the transaction log
_STOP_SECONDS = 120
_PASSING_FAILURE = re.compile("Address already in use|locked by another process")
_SETTINGS = """\
# syntaxlens writes this file anew at each start.
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
dbms.usage_report.enabled=false
client.allow_telemetry=false
# LOAD CSV may read neither files nor URLs.
dbms.security.allow_csv_import_from_file_urls=false
server.directories.import=import
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
server.memory.pagecache.size={page_cache_mb}m
db.memory.transaction.max={transaction_mb}m
db.tx_log.rotation.retention_policy=keep_none
db.tx_log.preallocate=false
# Keeps the log short, and with it the recovery after a kill.
db.checkpoint.interval.time=30s
"""


@dataclass(frozen=True)
class Server:
    folder: Path

    @classmethod
    def of_home(cls) -> "Server":
        folder = folders.home() / "neo4j"
        ownership.refuse_foreign_folder(folder)
        return cls(folders.private(folder))

    @property
    def password_file(self) -> Path:
        return self.folder / "password"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def log_file(self) -> Path:
        return self.folder / "console.log"

    @property
    def uri(self) -> str:
        return "bolt://" + re.findall(r"listen_address=(\S+)", self._settings_file.read_text())[0]

    @property
    def credentials(self) -> tuple[str, str]:
        return USER, self.password_file.read_text()

    def process(self) -> psutil.Process | None:
        """The server, if it runs on this machine."""
        return next((program.process for program in programs.of(self.folder) if program.is_server), None)

    def start(self, *, unless_stopped: bool = False) -> bool:
        """Make sure that the server runs, and count this process as a user. Return True if it had to be started.

        With `unless_stopped`, a server that crashed is started again, but one that was stopped is an error.
        """
        with self._lock():
            if unless_stopped and not ownership.is_recorded(self.folder):
                raise DatabaseError("Neo4j has been stopped. `syntaxlens db start` starts it.")
            (folders.private(self.folder / "users") / _identity(psutil.Process())).touch()
            return self._start()

    def stop(self, *, unless_shared: bool = False, patience: float = _STOP_SECONDS) -> bool:
        """Stop the server, killing it after `patience` seconds. Return True if it was running and now is not."""
        with self._lock():
            return not (unless_shared and self.is_shared()) and self._stop(patience)

    def was_restarted(self, former: psutil.Process) -> bool:
        """Whether another server has taken the place of `former`. Waits for a command that has it paused."""
        with self._lock():
            return self.process() not in (None, former)

    def is_shared(self) -> bool:
        """Whether another live process, such as the app, uses this server."""
        alive = set()
        for file in self.folder.glob("users/[0-9]*-[0-9]*"):
            with suppress(psutil.Error):
                user = psutil.Process(int(file.name.partition("-")[0]))
                if _identity(user) == file.name and user.status() != psutil.STATUS_ZOMBIE:
                    alive.add(user.pid)
                    continue
            file.unlink(missing_ok=True)
        return bool(alive - {os.getpid()})

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep the server stopped, for tools that work on its files. Other commands wait meanwhile."""
        with self._lock():
            was_running = self._stop()
            swap.recover(self.data)
            try:
                yield
            finally:
                if was_running:
                    self._start()

    def read_ahead(self) -> None:
        """Have the system cache the graph's files, if they fit. The first queries would read them a page at a time."""
        files = list(self.data.glob("databases/neo4j/*.db*"))
        room = min(psutil.virtual_memory().available, limits.memory())
        with suppress(OSError):  # a restore may replace them meanwhile
            if sum(file.stat().st_size for file in files) < room // 2:
                for file in files:
                    with file.open("rb", buffering=0) as stream:
                        while stream.read(8 << 20):
                            pass

    def admin(self, *arguments: str) -> None:
        """Run neo4j-admin on this server's folder."""
        if not self._settings_file.exists():
            self._configure()
        command = distribution.java(programs.ADMIN, _heap_mb(12, 768), distribution.library())
        environment = os.environ | {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self._settings_file.parent)}
        result = subprocess.run(
            [*command, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise DatabaseError(
                f"neo4j-admin {' '.join(arguments[:2])} failed:\n{_gist(result.stdout + result.stderr)}"
            )

    def adopt(self, other: "Server") -> None:
        """Replace this server's graph by the one that a tool built in another folder. Call it only while `paused`.

        After a kill at any step, the next start finds one of the two graphs, whole.
        """
        self._set_password()
        swap.replace(self.data, other.data)

    @property
    def _settings_file(self) -> Path:
        return self.folder / "conf" / "neo4j.conf"

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Lock the server's files against other commands, and fail if another machine runs a server on them."""
        folders.private(self.folder)
        with folders.locked(self.folder / "lock", "another command that is starting or stopping Neo4j"):
            if not any(program.is_in_place for program in programs.of(self.folder) if program.is_server):
                ownership.refuse_foreign_server(self.folder)
            ownership.mark(self.folder)
            yield

    def _start(self) -> bool:
        server = next((program for program in programs.of(self.folder) if program.is_server), None)
        if server and server.is_in_place and self.password_file.exists() and self._answers(server.process):
            ownership.record(self.folder, server.process)
            return False
        self._stop()
        swap.recover(self.data)
        jars = distribution.library()
        notice("Starting Neo4j. `syntaxlens db stop` stops it.")
        if machine.is_on_nfs(self.folder):
            notice(f"{self.folder} is on NFS, which Neo4j does not support. Set SYNTAXLENS_HOME to a local disk.")
        self._set_password()
        for _ in range(3):  # another program may take our port, and a killed server keeps its lock for a while
            self._configure()
            command = distribution.java(programs.SERVER, _heap_mb(), jars)
            command += [f"--home-dir={self.folder}", f"--config-dir={self._settings_file.parent}", "--console-mode"]
            with self.log_file.open("w") as log:
                # In a session of its own, it outlives this command and its Ctrl-C.
                child = psutil.Popen(
                    command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            ownership.record(self.folder, child)
            if self._answers(child):
                return True
            if not _PASSING_FAILURE.search(self.log_file.read_text(errors="replace")):
                break
        raise DatabaseError(f"Neo4j did not start. From {self.log_file}:\n{_gist(self.log_file.read_text())}")

    def _answers(self, process: psutil.Process) -> bool:
        """Wait until the server answers. Return False if it exits first."""
        deadline = time.monotonic() + _START_SECONDS
        while programs.is_alive(process):
            # Until the log says so, whatever listens on the port may be a stranger, who must not get the password.
            if "Started." in self.log_file.read_text(errors="replace"):
                with suppress(neo4j.exceptions.DriverError, neo4j.exceptions.TransientError):
                    with neo4j.GraphDatabase.driver(self.uri, auth=self.credentials) as driver:
                        driver.verify_connectivity()
                    return True
            if time.monotonic() > deadline:
                raise DatabaseError(f"Neo4j does not answer. See {self.log_file}, and try `syntaxlens db stop`.")
            time.sleep(0.05)
        return False

    def _stop(self, patience: float = _STOP_SECONDS) -> bool:
        """End the server, and whatever killed commands left running. Return True if there was a server."""
        found = list(programs.of(self.folder))
        for program in found:
            # A server whose folder was moved is killed at once, or it would write its last files to the old path.
            programs.end(program.process, patience if program.is_server and program.is_in_place else 0)
        for program in programs.abandoned(self.folder.parent / "scratch"):
            programs.end(program.process, 0)
        ownership.release(self.folder)
        return any(program.is_server for program in found)

    def _configure(self) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        page_cache_mb = min(3072, limits.memory() // 5 >> 20)
        settings = _SETTINGS.format(port=port, page_cache_mb=page_cache_mb, transaction_mb=_heap_mb() // 2)
        folders.private(self._settings_file.parent)
        self._settings_file.write_text(settings)

    def _forget_password(self) -> None:
        """Delete the system database, which holds the password and which Neo4j makes anew. The graph is kept."""
        for path in [*(self.data / part / "system" for part in swap.PARTS), self.data / "dbms"]:
            if path.exists():
                shutil.rmtree(path)

    def _set_password(self) -> None:
        if self.password_file.exists() and (self.data / "dbms").exists():
            return
        self.password_file.unlink(missing_ok=True)  # first, or a kill could leave it beside a new password's hash
        self._forget_password()  # so that a lost one can be replaced
        with folders.replacing(self.password_file) as file:
            file.touch(mode=0o600)
            file.write_text(secrets.token_hex(24))
            self.admin("dbms", "set-initial-password", f"@{file.name}")  # by file, to keep it out of `ps`


def _identity(process: psutil.Process) -> str:
    return f"{process.pid}-{process.create_time():.0f}"


def _heap_mb(divisor: int = 6, most: int = 1536) -> int:
    """Give Java a share of the memory, up to `most` MB. It gets at least 512 MB, or half the memory if that is less."""
    memory = limits.memory() >> 20
    return max(min(512, memory // 2), min(most, memory // divisor))


def _gist(log: str) -> str:
    """Return the last lines of a Java log, without its stack frames."""
    return "\n".join([line for line in log.splitlines() if line and not line.startswith("\t")][-8:])
