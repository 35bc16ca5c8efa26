"""The tokens that a user's Cypher returns, as a construction for `contrast`."""

import polars as pl
from neo4j.graph import Node

from syntaxlens.common.errors import QueryError
from syntaxlens.store import guard
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_REMEDY = "It must return one column of tokens, as `MATCH (t:Token {dep: 'neg'}) RETURN t` does."


def returned_by(db: Database, cypher: str, seconds: float) -> pl.DataFrame:
    """The `window`'s id and the `i` of each token. The server gathers them, since whole nodes are slow to send."""
    first = guard.run(db, cypher, limit=1, seconds=seconds)
    if len(first.columns) != 1 or any(not isinstance(value, Node | None) for (value,) in first.rows):
        raise QueryError(f"The query returns {', '.join(first.columns)}. {_REMEDY}")
    column = first.columns[0].replace("`", "``")
    wrapped = f"CALL () {{\n{cypher.strip().removesuffix(';')}\n}}\nWITH `{column}` AS token\n{CYPHER['token_places']}"
    rows = guard.run(db, wrapped, seconds=seconds, max_bytes=1 << 62).rows
    if any(window is None for window, _ in rows):
        raise QueryError(f"The query returns nodes that are not tokens. {_REMEDY}")
    return pl.DataFrame(rows, {"window": pl.String, "i": pl.List(pl.Int32)}, orient="row").explode("i")
