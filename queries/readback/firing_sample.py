"""A source's firing sample: some of its windows, on which every firing of the features that it covers is known.

The firings are stored in parts. Each part lists the features that it covers and has all their firings, so a feature is
covered wholly or not at all, wherever a load is interrupted.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.queries.readback import stored_tables
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
SAMPLED = pl.Schema({"feature": pl.Int32, "window": pl.Int32, "i": pl.Int32, "activation": pl.Float32})


class FiringSample(NamedTuple):
    windows: np.ndarray  # their numbers, ascending
    features: frozenset[int]  # those that it covers, even if they never fire in it
    # Gives `SAMPLED` for those of some features that it covers. The column `window` has positions in `windows`.
    firings: Callable[[Collection[int]], pl.DataFrame]
    # Format 1 gave some windows other ids. This maps such a window's number to that of the same text in the sample.
    copies: Mapping[int, int]


def read(db: Database, source: str, ids: Sequence[str]) -> FiringSample | None:
    """Read the sample, if there is one. Windows are numbered by their positions in `ids`, which must hold its own."""
    if not (covered := features(db, source)):
        return None

    def firings(wanted: Collection[int]) -> pl.DataFrame:
        rows = db.rows(CYPHER["read_sample_parts"], source=source, features=[int(index) for index in wanted])
        parts = (pl.read_parquet(row["table"]).filter(pl.col("feature").is_in(row["features"])) for row in rows)
        return pl.concat([SAMPLED.to_frame(), *parts])

    number = {window_id: n for n, window_id in enumerate(ids)}
    windows = np.array([number[window_id] for window_id in window_ids(db, source)], np.int32)
    pairs = db.rows(CYPHER["sample_copies"], source=source)
    copies = {number[row["id"]]: number[row["copy"]] for row in pairs if row["id"] in number}
    return FiringSample(windows, covered, firings, copies)


def features(db: Database, source: str) -> frozenset[int]:
    return frozenset(index for row in db.rows(CYPHER["sample_features"], source=source) for index in row["features"])


def window_ids(db: Database, source: str) -> list[str]:
    return sorted(db.rows(CYPHER["sample_windows"], source=source)[0]["ids"])


def own_windows(db: Database, source: str) -> dict[int, list[int]]:
    """By feature, the positions among the sample's windows of those that its analyses rest on."""
    position = {window_id: n for n, window_id in enumerate(window_ids(db, source))}
    rows = db.rows(CYPHER["own_sample_windows"], source=source)
    return {row["feature"]: [position[window_id] for window_id in row["ids"]] for row in rows}


def reset(db: Database, source: str, ids: Sequence[str] = (), copies: Mapping[str, str] | None = None) -> None:
    """Delete the sample, and begin one that covers no feature yet on these windows, which the source must have."""
    db.write(CYPHER["clear_sample"], CYPHER["mark_sample"], source=source, ids=list(ids), copies=dict(copies or {}))


def cover(db: Database, source: str, indexes: Sequence[int], firings: pl.DataFrame) -> None:
    """Store all the firings of these features, given as `SAMPLED`."""
    given = {"features": list(indexes), "table": stored_tables.as_parquet(firings)}
    db.write(CYPHER["uncover_features"], CYPHER["write_sample_part"], source=source, **given)


def uncover(db: Database, source: str, indexes: Collection[int]) -> None:
    db.write(CYPHER["uncover_features"], source=source, features=sorted(indexes))
