"""Run a user's Cypher so that it can only read the graph, on a server with any settings.

A read transaction is not enough: it still runs LOAD CSV, TERMINATE TRANSACTIONS and many procedures.
"""

import logging
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import neo4j
from neo4j.exceptions import Neo4jError
from neo4j.graph import Entity, Path

from syntaxlens.common import folders
from syntaxlens.common.errors import DatabaseError, InputError, QueryError
from syntaxlens.common.terminal import notice
from syntaxlens.store.database import Database, send
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
DEFAULT_SECONDS = 30.0
MAX_BYTES = 256 << 20
_MOST_SECONDS = 1e6  # a longer time-out, such as infinity, is cut to this
_GRACE_SECONDS = 2  # how long a query gets to notice that it was told to end
_ending = threading.Lock()
_PROCEDURES = re.compile(r"db\.(labels|relationshipTypes|propertyKeys|schema\.\w+)\(")
_HARMLESS_LISTINGS = {"ShowIndexes", "ShowConstraints", "ShowFunctions", "ShowProcedures"}
logging.getLogger("neo4j.notifications").addHandler(logging.NullHandler())  # an answer carries its own warnings


@dataclass
class Answer:
    columns: list[str]
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    truncated: bool = False  # there were more rows than the limit, or more bytes


_Read = Callable[[neo4j.Transaction], Answer]


def run(
    db: Database,
    cypher: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    limit: int = 0,
    seconds: float = DEFAULT_SECONDS,
    max_bytes: int = MAX_BYTES,
    ticket: str | None = None,
) -> Answer:
    """Run a user's query for at most `limit` rows (0 for all) and `seconds`. `cancel` with its `ticket` ends it."""
    _refuse_extensions(cypher, [row["name"] for row in db.rows("SHOW USER DEFINED FUNCTIONS YIELD name")])
    given = dict(parameters or {})

    def read(transaction: neo4j.Transaction) -> Answer:
        warnings = _examine(transaction, cypher, given)
        return replace(_read(transaction, cypher, given, limit, max_bytes), warnings=warnings)

    return _run_at_once(db, [read], seconds, limit, ticket)[0]


def run_stripes(db: Database, cypher: str, stripes: int, seconds: float) -> list[Answer]:
    """Run a query of our own once for each `$stripe` below `$stripes`, all at once. It is limited, but not examined."""
    each = [{"stripe": stripe, "stripes": stripes} for stripe in range(stripes)]
    return _run_at_once(db, [partial(_read, cypher=cypher, parameters=given) for given in each], seconds)


def _run_at_once(
    db: Database, reads: list[_Read], seconds: float, limit: int = 0, ticket: str | None = None
) -> list[Answer]:
    """Run each read in its own thread and transaction. A time-out, Ctrl-C or one failure ends all on the server."""
    if not seconds > 0:
        raise InputError(f"The time-out should be more than 0 seconds, not {seconds}.")
    ticket, seconds, given_up = ticket or uuid.uuid4().hex, min(seconds, _MOST_SECONDS), threading.Event()

    def work(read: _Read, answer: Future[Answer]) -> None:
        try:
            with _transaction(db, limit, seconds, ticket) as transaction:
                if given_up.is_set():  # the cancellation came before the server knew this transaction, and missed it
                    return
                result = read(transaction)
            answer.set_result(result)
        except Exception as error:
            answer.set_exception(error)

    answers = [Future[Answer]() for _ in reads]
    try:
        for task in zip(reads, answers, strict=True):
            threading.Thread(target=work, args=task, daemon=True).start()  # a pool's threads would delay Python's exit
        # The server does not check its time-out inside one expression, so the client keeps a deadline of its own.
        return [answer.result() for answer in as_completed(answers, seconds)]
    except BaseException as error:
        given_up.set()
        if isinstance(error, TimeoutError):
            raise _too_slow(seconds, _end(db, ticket)) from None
        if not all(answer.done() for answer in answers):
            cancel(db, ticket)
        raise


def cancel(db: Database, ticket: str) -> str:
    """End the query that has this ticket. If it cannot be ended, print a notice and return its text."""
    if remark := _end(db, ticket):
        notice(remark)
    return remark


def _end(db: Database, ticket: str) -> str:
    """End the query. Return an empty string if that worked, and otherwise what the user should know."""
    deadline = time.monotonic() + _GRACE_SECONDS
    with _ending:
        if db.server and not db.server.process():  # asking would start it
            return ""
        try:
            while db.rows(CYPHER["cancel"], ticket=ticket):
                if time.monotonic() > deadline:
                    return _end_with_server(db)
                time.sleep(0.05)
        except DatabaseError as error:
            return f"The query may still be running. {error}"
    return ""


def _end_with_server(db: Database) -> str:
    """Stop the server, if nobody else uses it. Nothing else ends a query that is stuck inside one expression."""
    remark = "Neo4j cannot interrupt this query, which keeps a core busy until it finishes or"
    if db.server is None:
        return f"{remark} the server is restarted."
    with folders.locked_if_free(folders.write_lock()) as is_nothing_loading:
        is_idle = is_nothing_loading and db.rows(CYPHER["other_transactions"])[0]["others"] == 0
        if is_idle and db.server.stop(unless_shared=True, patience=_GRACE_SECONDS):
            db.disconnect()
            return ""
    return f"{remark} you run `syntaxlens db stop`. The server was left running because it has other users."


@contextmanager
def _transaction(db: Database, limit: int, seconds: float, ticket: str) -> Iterator[neo4j.Transaction]:
    with db.session(
        fetch_size=min(limit + 1, 1000) if limit else 1000, notifications_min_severity="WARNING"
    ) as session:
        try:
            # Not a managed transaction: that would retry a query that ran out of memory.
            with session.begin_transaction(metadata={"syntaxlens": ticket}, timeout=seconds) as transaction:
                yield transaction
                transaction.rollback()
        except Neo4jError as error:
            if "TimedOut" in (error.code or ""):
                raise _too_slow(seconds) from error
            if isinstance(error, neo4j.exceptions.AuthError):
                raise
            raise QueryError(_in_users_lines(error.message or str(error))) from error


def _read(
    transaction: neo4j.Transaction, cypher: str, parameters: dict[str, Any], limit: int = 0, max_bytes: int = MAX_BYTES
) -> Answer:
    result = send(transaction, cypher, parameters)
    answer = Answer(list(result.keys()))
    for record in result:
        max_bytes -= _size(record)
        if max_bytes < 0 or 0 < limit == len(answer.rows):
            answer.truncated = True
            break
        answer.rows.append(tuple(record))
    return answer


def _examine(transaction: neo4j.Transaction, cypher: str, parameters: dict[str, Any]) -> list[str]:
    """Refuse the query, or give the server's warnings about it."""
    # EXPLAIN goes on a line of its own, so that column numbers in the server's messages fit the user's query.
    explained = send(transaction, f"EXPLAIN\n{cypher}", parameters).consume()
    _refuse_side_effects(explained)
    return [status.status_description for status in explained.gql_status_objects if status.is_notification]


def _refuse_side_effects(explained: neo4j.ResultSummary) -> None:
    if explained.query_type != "r" or not explained.plan:
        raise QueryError("Refused: this query would change the graph or use the server's administration.")
    for step in _steps(explained.plan):
        operator, details = step["operatorType"].partition("@")[0], step["args"].get("Details", "")
        if operator == "LoadCSV":
            raise QueryError("Refused: LOAD CSV reads files and URLs. Queries may only read the graph.")
        if operator.startswith(("Show", "Terminate")) and operator not in _HARMLESS_LISTINGS:
            raise QueryError("Refused: this query is about the server. Queries may only read the graph.")
        if operator == "ProcedureCall" and not _PROCEDURES.match(details):
            raise QueryError(
                f"Refused: the procedure {details.partition('(')[0]}. "
                "Only db.labels, db.relationshipTypes, db.propertyKeys and db.schema.* may be called."
            )


def _refuse_extensions(cypher: str, functions: list[str]) -> None:
    """Refuse a query that names a plug-in's function. Such a function can do anything, and the plan does not show it.

    Comments and backticks can stand between the parts of its name, so each part is looked for as a word.
    """
    plain = re.sub(r"\\u+([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), cypher)
    words = set(re.findall(r"\w+", plain.lower()))
    for name in functions:
        if words.issuperset(re.findall(r"\w+", name.lower())):
            raise QueryError(f"Refused: {name} comes from a plug-in. Only Cypher's own functions may be used.")


def _steps(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", []):
        yield from _steps(child)


def _in_users_lines(message: str) -> str:
    """Undo the shift that the EXPLAIN line causes in an error's position."""
    position = r"\(line (\d+), column (\d+) \(offset: \d+\)\)"
    return re.sub(position, lambda match: f"(line {max(int(match[1]) - 1, 1)}, column {match[2]})", message)


def _size(value: Any) -> int:
    """Estimate how many bytes a value holds."""
    if isinstance(value, str | bytes):
        return 8 + len(value)
    if isinstance(value, dict | Entity):
        return _size(list(value.values()))
    if isinstance(value, Path):
        return _size(value.nodes)
    return 8 + sum(map(_size, value)) if isinstance(value, list | tuple) else 8


def _too_slow(seconds: float, remark: str = "") -> QueryError:
    outcome = f"gave no answer in {seconds:g} s. {remark}" if remark else f"was stopped after {seconds:g} s."
    return QueryError(f"The query {outcome} Narrow it, or allow more with --timeout.")
