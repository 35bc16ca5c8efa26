"""The managed Neo4j: one server for each home, shared by all commands that use that home."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import neo4j
import psutil

from syntaxlens.common import folders
from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.terminal import notice
from syntaxlens.store import distribution

USER = "neo4j"
_START_SECONDS = 600  # recovery after a kill replays the transaction log
_SETTINGS = """\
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
        return cls(folders.private(folders.home() / "neo4j"))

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
        """The running server. It is known by its command line, which unlike a pid file cannot go stale."""
        mark = f"--home-dir={self.folder}"
        for pid in reversed(psutil.pids()):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.name().startswith("java") and mark in process.cmdline():
                    return process
        return None

    def start(self) -> bool:
        """Have the server answer, and count this process among its users. True if it had to be started."""
        with self._lock():
            (folders.private(self.folder / "users") / _identity(psutil.Process())).touch()
            return self._start()

    def stop(self, *, unless_shared: bool = False) -> bool:
        """True if the server was running and now is not."""
        with self._lock():
            return not (unless_shared and self.is_shared()) and self._stop()

    def is_shared(self) -> bool:
        """Whether another live process, such as the app, uses this server."""
        alive = set()
        for file in self.folder.glob("users/*"):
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
            try:
                yield
            finally:
                if was_running:
                    self._start()

    def read_ahead(self) -> None:
        """Have the system cache the graph's files, if they fit. The first queries would read them a page at a time."""
        files = list(self.data.glob("databases/neo4j/*.db*"))
        with suppress(OSError):  # a restore may replace them meanwhile
            if sum(file.stat().st_size for file in files) < psutil.virtual_memory().available // 2:
                for file in files:
                    with file.open("rb", buffering=0) as stream:
                        while stream.read(8 << 20):
                            pass

    def admin(self, *arguments: str) -> None:
        """Run neo4j-admin on this server's folder."""
        if not self._settings_file.exists():
            self._configure()
        command = distribution.java("org.neo4j.cli.AdminTool", _share_of_memory(12, 768), distribution.library())
        environment = os.environ | {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self._settings_file.parent)}
        result = subprocess.run(
            [*command, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise DatabaseError(
                f"neo4j-admin {' '.join(arguments[:2])} failed:\n{_gist(result.stdout + result.stderr)}"
            )

    def adopt(self, other: "Server") -> None:
        """Take over the graph that a tool built in another folder, and drop this one's. Only while paused."""
        self._set_password()
        other._forget_password()
        shutil.copytree(self.data / "dbms", other.data / "dbms")
        self.data.rename(other.folder / "replaced")
        other.data.rename(self.data)

    @property
    def _settings_file(self) -> Path:
        return self.folder / "conf" / "neo4j.conf"

    def _lock(self) -> AbstractContextManager[None]:
        return folders.locked(self.folder / "lock", "another command that is starting or stopping Neo4j")

    def _start(self) -> bool:
        process = self.process()
        if process and self._answers(process):
            return False
        jars = distribution.library()
        notice("Starting Neo4j. `syntaxlens db stop` stops it.")
        self._set_password()
        for _ in range(3):  # another program can take the port that we chose, and a killed server holds on a while
            self._configure()
            command = distribution.java("org.neo4j.server.CommunityEntryPoint", _heap_mb(), jars)
            command += [f"--home-dir={self.folder}", f"--config-dir={self._settings_file.parent}", "--console-mode"]
            with self.log_file.open("w") as log:
                # In a session of its own, it outlives this command and its Ctrl-C.
                child = psutil.Popen(
                    command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            if self._answers(child):
                return True
            if not re.search(
                "Address already in use|locked by another process", self.log_file.read_text(errors="replace")
            ):
                break
        raise DatabaseError(f"Neo4j did not start. From {self.log_file}:\n{_gist(self.log_file.read_text())}")

    def _answers(self, process: psutil.Process) -> bool:
        """Wait until the server answers; False if it exits first."""
        deadline = time.monotonic() + _START_SECONDS
        while _is_alive(process):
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

    def _stop(self) -> bool:
        process = self.process()
        if process is None:
            return False
        deadline = time.monotonic() + 120
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            while _is_alive(process):
                if time.monotonic() > deadline:
                    process.kill()  # what was committed is in the transaction log
                time.sleep(0.05)
        return True

    def _configure(self) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        settings = _SETTINGS.format(port=port, page_cache_mb=_share_of_memory(5, 3072), transaction_mb=_heap_mb() // 2)
        folders.private(self._settings_file.parent)
        self._settings_file.write_text(settings)

    def _forget_password(self) -> None:
        """It lives in the system database, which Neo4j makes anew. The graph is kept."""
        for path in [*self.data.glob("*/system"), *self.data.glob("dbms")]:
            shutil.rmtree(path)

    def _set_password(self) -> None:
        if self.password_file.exists() and (self.data / "dbms").exists():
            return
        self._forget_password()  # so that a lost one can be replaced
        with folders.replacing(self.password_file) as file:
            file.touch(mode=0o600)
            file.write_text(secrets.token_hex(24))
            self.admin("dbms", "set-initial-password", f"@{file.name}")  # by file, to keep it out of `ps`


def _identity(process: psutil.Process) -> str:
    return f"{process.pid}-{process.create_time():.0f}"


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A Java process shows as a zombie while its other threads still hold the database's lock.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _heap_mb() -> int:
    return _share_of_memory(6, 1536)


def _share_of_memory(divisor: int, most_mb: int) -> int:
    return max(512, min(most_mb, psutil.virtual_memory().total // divisor >> 20))


def _gist(log: str) -> str:
    """The end of a Java log, less its stack frames."""
    return "\n".join([line for line in log.splitlines() if line and not line.startswith("\t")][-8:])
