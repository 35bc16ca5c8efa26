"""The answer to a user's Cypher, as a frame."""

from typing import Any

import polars as pl
from neo4j.graph import Entity, Path

from syntaxlens.store.guard import Answer


def frame(answer: Answer) -> pl.DataFrame:
    return pl.DataFrame(
        [_column(name, [plain(row[n]) for row in answer.rows]) for n, name in enumerate(answer.columns)]
    )


def plain(value: Any) -> Any:
    """Convert a value to one that JSON can hold. A node or an edge becomes its properties, and a path its nodes."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Entity | dict):
        return {key: plain(item) for key, item in sorted(value.items())}
    if isinstance(value, Path):
        return plain(list(value.nodes))
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return list(map(plain, value)) if isinstance(value, list) else str(value)


def _column(name: str, values: list[Any]) -> pl.Series:
    """Make a typed column if that changes no value, or else a column of objects. Cypher lets a column mix types."""
    try:
        typed = pl.Series(name, values)
        if repr(typed.to_list()) == repr(values):
            return typed
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, values, pl.Object)
