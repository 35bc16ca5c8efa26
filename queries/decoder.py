"""Decoder directions, which are stored as unit vectors in half precision."""

import numpy as np

from syntaxlens.common.batches import by_count
from syntaxlens.queries import tables
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)


def of_features(db: Database, ids: list[str]) -> dict[str, np.ndarray]:
    """Of those that have one."""
    return {row["id"]: np.frombuffer(row["direction"], "<f2") for row in db.rows(CYPHER["feature_directions"], ids=ids)}


def of_source(db: Database, source: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The indexes of the features that have a direction, and a row for each. None unless they share one width."""
    indexes, rows = list[int](), list[np.ndarray]()
    for batch in by_count(tables.feature_indexes(db, source), 4096):
        found = of_features(db, [f"{source}/{index}" for index in batch])
        indexes += [index for index in batch if f"{source}/{index}" in found]
        rows += found.values()
    return (np.array(indexes), np.array(rows)) if len(set(map(len, rows))) == 1 else None
