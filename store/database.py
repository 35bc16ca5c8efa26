"""A connection to the graph, on the managed server or on the one that NEO4J_URI names."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
import polars as pl
import psutil
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError, ServiceUnavailable

from syntaxlens.common.errors import DatabaseError, QueryError
from syntaxlens.store import migrations
from syntaxlens.store.programs import is_alive
from syntaxlens.store.server import Server

Row = dict[str, Any]
_VARIABLES = ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE", "SYNTAXLENS_HOME")
_connections: dict[tuple[str | None, ...], "Database"] = {}


def connect() -> "Database":
    """Return this process's connection for the present environment. Its first query starts the managed server."""
    key = tuple(map(os.environ.get, _VARIABLES))
    if key not in _connections:
        _connections[key] = Database(managed_server())
    db = _connections[key]
    if db.has_lost_server:
        db.disconnect()
    return db


def managed_server() -> Server | None:
    """The home's server, or None when the user brings their own."""
    return None if os.environ.get("NEO4J_URI") else Server.of_home()


def send(runner: neo4j.Session | neo4j.Transaction, cypher: str, parameters: Row) -> neo4j.Result:
    """Start a query. If a parameter cannot be sent, the driver raises a built-in error, which becomes a QueryError."""
    try:
        return runner.run(cypher, parameters)
    except (OverflowError, RecursionError, TypeError, ValueError) as error:
        raise QueryError(
            f"A value cannot be sent to Neo4j: {error}. It takes integers of up to 64 bits, floats, booleans, valid "
            "Unicode text, dates, and lists and maps of these with text for keys."
        ) from error


class Database:
    """A connection that threads can share, and that survives restarts of the server."""

    def __init__(self, server: Server | None) -> None:
        self.server = server
        self.respects_stop = False  # whether to fail, and not start the server again, after it was stopped on purpose
        self.connections = 0  # how often it has connected
        self._name = "neo4j" if self.server else os.environ.get("NEO4J_DATABASE") or None
        self._uri = os.environ.get("NEO4J_URI", "")
        self._auth = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD", "")
        self._driver: neo4j.Driver | None = None
        self._connecting = threading.Lock()
        self._process: psutil.Process | None = None  # the managed server that the driver speaks to
        # Each session waits for the writes of earlier ones, which another member of a cluster may not have yet.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()

    @property
    def has_lost_server(self) -> bool:
        """Whether the managed server has ended since this connected to it."""
        process = self._process
        return process is not None and not is_alive(process)

    def rows(self, cypher: str, /, **parameters: Any) -> list[Row]:
        """Run one of our own reads. A user's Cypher goes through `guard.run` instead."""
        process = self._process
        try:
            return self._rows(cypher, parameters)
        except DatabaseError:
            if not (self.server and process and self.server.was_restarted(process)):
                raise
        if self._process == process:
            self.disconnect()
        return self._rows(cypher, parameters)

    def _rows(self, cypher: str, parameters: Row) -> list[Row]:
        with self.session() as session:
            result = send(session, cypher, parameters)
            keys = result.keys()
            return [dict(zip(keys, values, strict=True)) for values in map(tuple, result)]

    def frame(self, cypher: str, schema: dict[str, Any], /, **parameters: Any) -> pl.DataFrame:
        return pl.DataFrame(self.rows(cypher, **parameters), schema=schema)

    def write(self, *statements: str, **parameters: Any) -> None:
        """Run the statements in one transaction, again if it meets a deadlock."""

        def work(transaction: neo4j.ManagedTransaction) -> None:
            for statement in statements:
                transaction.run(statement, parameters).consume()

        with self.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
            session.execute_write(work)

    @contextmanager
    def session(self, **options: Any) -> Iterator[neo4j.Session]:
        defaults: Row = {
            "notifications_min_severity": "OFF",
            "database": self._name,
            "default_access_mode": neo4j.READ_ACCESS,
            "fetch_size": -1,
        }
        driver = None
        try:
            driver = self._connected()
            if self.has_lost_server:  # another program may have its port by now, and must not get the password
                raise ServiceUnavailable("The server has ended.")
            with driver.session(bookmark_manager=self._bookmarks, **defaults | options) as session:
                yield session
        except AuthError as error:
            remedy = "Set NEO4J_USERNAME and NEO4J_PASSWORD."
            if self.server:
                remedy = f"Run `syntaxlens db stop` and delete {self.server.password_file}; the graph is kept."
            raise DatabaseError(f"Neo4j at {self._uri} refused the password. {remedy}") from error
        except ConfigurationError as error:
            raise DatabaseError(f"NEO4J_URI should look like bolt://localhost:7687. {error}") from error
        except DriverError as error:
            if driver is self._driver:  # unless another thread has connected anew
                self.disconnect()
            remedy = f"Try again; its log is {self.server.log_file}." if self.server else "Is it running?"
            raise DatabaseError(f"Neo4j at {self._uri} cannot be reached. {remedy}") from error
        except Neo4jError as error:
            if "Bookmark" in (error.code or ""):  # the user's server was restored to an earlier state
                self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
            raise DatabaseError(f"Neo4j failed: {error.message}") from error

    def disconnect(self) -> None:
        """Forget the server's address, which a restart changes. The next query connects again."""
        with self._connecting:
            driver, self._driver, self._process = self._driver, None, None
        if driver:
            driver.close()

    def _connected(self) -> neo4j.Driver:
        with self._connecting:
            if self._driver is None:
                if self.server:
                    self.server.start(unless_stopped=self.respects_stop)
                    self._uri, self._auth = self.server.uri, self.server.credentials
                    self._process = self.server.process()
                    self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # it may hold another graph by now
                if not self._uri.startswith(("bolt", "neo4j")):
                    raise ConfigurationError("Only the Bolt protocol is spoken.")
                driver = neo4j.GraphDatabase.driver(
                    self._uri,
                    auth=self._auth if self._auth[1] else None,
                    connection_timeout=10,
                    liveness_check_timeout=None if self.server else 1,  # a restart leaves dead connections in the pool
                    max_transaction_retry_time=10 if self.server else 60,  # the user's server may be restarting
                    telemetry_disabled=True,
                )
                try:
                    with driver.session(
                        database=self._name, notifications_min_severity="OFF", bookmark_manager=self._bookmarks
                    ) as session:
                        migrations.apply(session)
                except BaseException:
                    driver.close()
                    raise
                self._driver = driver
                self.connections += 1
            return self._driver
