"""Decoder directions, which are stored as unit vectors in half precision."""

import numpy as np

from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id, index_of
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)


def of_features(db: Database, ids: list[str]) -> dict[str, np.ndarray]:
    """The direction of each of these features that has one."""
    return {row["id"]: np.frombuffer(row["direction"], "<f2") for row in db.rows(CYPHER["feature_directions"], ids=ids)}


def cosine(a: np.ndarray | None, b: np.ndarray | None) -> float | None:
    if a is None or b is None or len(a) != len(b):
        return None
    return round(float(np.clip(a.astype(np.float32) @ b, -1, 1)), 3)


def of_source(db: Database, source: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The indexes of the features that have a direction, and a row for each. None if their widths differ."""
    found = dict[str, np.ndarray]()
    for batch in by_count(tables.feature_indexes(db, source), 4096):
        found |= of_features(db, [feature_id(source, index) for index in batch])
    if len(set(map(len, found.values()))) != 1:
        return None
    ids = sorted(found, key=index_of)
    return np.array(list(map(index_of, ids))), np.array([found[name] for name in ids])
