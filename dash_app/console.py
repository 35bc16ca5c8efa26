"""Running what the console sends."""

import json
import re
import threading
from typing import Any

import polars as pl

from syntaxlens.common.errors import InputError, QueryError, SyntaxlensError
from syntaxlens.dash_app import widgets
from syntaxlens.dash_app.framework import Address, markup
from syntaxlens.dash_app.panels.result import result
from syntaxlens.queries import answers
from syntaxlens.queries.browse import listings
from syntaxlens.queries.catalogue import questions
from syntaxlens.store import guard
from syntaxlens.store.database import Database

MOST_ROWS, _MOST_BYTES = 1000, 16 << 20
# The server has more threads than this, so it can always answer pages and Cancel.
AT_ONCE = 4
_running = threading.BoundedSemaphore(AT_ONCE)


def answer(db: Database, asked: Address, ticket: str) -> dict[str, Any]:
    """What to show beneath the editor, and the `line` and `column` of a mistake."""
    try:
        return {"children": result(db, _run(db, asked, limit=MOST_ROWS, max_bytes=_MOST_BYTES, ticket=ticket))}
    except SyntaxlensError as error:
        said = str(error).replace("with --timeout", "on the command line, with --timeout")
        place = re.search(r"\(line (?P<line>\d+), column (?P<column>\d+)\)", said)
        return {"children": markup(widgets.problem(said)), **(place.groupdict() if place else {})}


def all_rows(db: Database, asked: Address) -> pl.DataFrame:
    """The whole answer, for a file. A file cannot carry a warning, so a part of the answer is an error."""
    found = _run(db, asked)
    if found.truncated:
        raise QueryError("The result is too large. Return fewer rows or columns.")
    return answers.frame(found)


def _run(db: Database, asked: Address, **limits: Any) -> guard.Answer:
    if not asked["cypher"].strip():
        raise InputError("Write a query, or choose a question.")
    values = parameters(db, asked)
    if not _running.acquire(blocking=False):
        raise QueryError(f"{AT_ONCE} queries are running already. Try again in a moment.")
    try:
        return guard.run(db, asked["cypher"], values, **limits)
    finally:
        _running.release()


def parameters(db: Database, asked: Address) -> dict[str, Any]:
    return _from_form(db, asked) | _from_json(asked["parameters"])


def _from_form(db: Database, asked: Address) -> dict[str, Any]:
    if not asked["question"]:
        return {}
    question = questions.question(asked["question"])
    values = question.bind({name: asked[f"${name}"] for name in question.parameters})
    listings.check_parameters(db, values)
    return values


def _from_json(written: str) -> dict[str, Any]:
    wanted = 'The parameters should be a JSON object, such as {"lemma": "too"}'
    try:
        given = json.loads(written.strip() or "{}", parse_int=_integer)
    except ValueError as error:
        raise InputError(f"{wanted}. {error}.") from None
    if not isinstance(given, dict):
        raise InputError(f"{wanted}.")
    return given


def _integer(digits: str) -> int:
    if not -(1 << 63) <= int(digits) < 1 << 63:
        raise InputError(f"{digits[:40]} is too large for a Cypher integer.")
    return int(digits)
