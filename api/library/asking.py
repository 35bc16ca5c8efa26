"""Asking the graph: Cypher and pattern search."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from syntaxlens.common.terminal import counted, notice
from syntaxlens.queries import answers
from syntaxlens.store import guard
from syntaxlens.store.database import connect


def query(
    cypher: str, parameters: Mapping[str, Any] | None = None, *, limit: int = 0, timeout: float = guard.DEFAULT_SECONDS
) -> pl.DataFrame:
    """Run read-only Cypher. At most `limit` rows (0 for all), within `timeout` seconds."""
    answer = guard.run(connect(), cypher, parameters, limit=limit, seconds=timeout)
    for warning in answer.warnings:
        notice(f"Neo4j: {warning}")
    if answer.truncated:
        why = "--limit 0 gives all" if len(answer.rows) == limit > 0 else f"it passed {guard.MAX_BYTES >> 20} MB"
        notice(f"The result was cut off after {counted(len(answer.rows), 'row')}: {why}.")
    return answers.frame(answer)
