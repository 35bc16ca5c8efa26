"""A source's text and firings as tables, read back from the graph."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import polars as pl

from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.parsing.columns import TOKENS, WRITTEN
from syntaxlens.queries.readback import firing_sample
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
FIRINGS = pl.Schema(
    {"feature": pl.Int32, "window": pl.Int32, "sentence": pl.Int32, "i": pl.Int32, "activation": pl.Float64}
)
PEAKS = pl.Schema(
    [
        *FIRINGS.items(),
        ("rank", pl.Int32),
        ("strong", pl.Boolean),
        ("outlier", pl.Boolean),
        ("piece", pl.String),
        ("offset", pl.Int32),
    ]
)
FEATURES_IN_MEMORY = 1024
_WINDOWS_AT_ONCE, _FEATURES_AT_ONCE = 200, 128


class Streamed(NamedTuple):
    """A whole source, which can be read through only once. Windows are numbered in order of id."""

    tokens: Iterable[pl.DataFrame]
    edges: Iterable[tuple[pl.DataFrame, pl.DataFrame]]  # PEAKS and FIRINGS in batches of features, ascending
    sample: firing_sample.FiringSample | None = None


def read_tokens(db: Database, ids: Sequence[str]) -> pl.DataFrame:
    """Read `columns.TOKENS` for these windows. The column `window` has each one's position in `ids`."""
    listed = ["i", "head", "text", "lemma", "pos", "tag", "dep", "space", "spacing"]
    schema = {name: pl.List(kind) if name in listed else kind for name, kind in TOKENS.items()}
    tokens = db.frame(CYPHER["window_tokens"], schema, ids=list(ids)).explode(listed).sort("window", "i")
    written = WRITTEN.str.len_chars().cast(pl.Int32)
    return tokens.with_columns(start=pl.col("start") + (written.cum_sum() - written).over("window", "sentence"))


def read_source(
    db: Database, source: str, indexes: Sequence[int] | None = None
) -> tuple[Iterator[pl.DataFrame], pl.DataFrame, pl.DataFrame]:
    """Read the tokens (in parts), `PEAKS` and `FIRINGS` of some features, or all. Windows are numbered by id."""
    peaks, firings = _edges(db, source, indexes or feature_indexes(db, source))
    ids = peaks["window"].unique().sort().to_list()
    return _parts(db, ids), peaks.with_columns(_number(ids)), firings.with_columns(_number(ids))


def stream_source(db: Database, source: str) -> Streamed:
    ids, indexes = sorted(window_ids(db, source)), feature_indexes(db, source)
    number = _number(ids)

    def edges() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        for batch in by_count(indexes, FEATURES_IN_MEMORY):
            peaks, firings = _edges(db, source, batch)
            yield peaks.with_columns(number), firings.with_columns(number)

    return Streamed(_parts(db, ids), edges(), firing_sample.read(db, source, ids))


def read_sample(db: Database, source: str) -> tuple[Iterator[pl.DataFrame], firing_sample.FiringSample] | None:
    """Read the firing sample, if there is one, and the tokens (in parts) of its windows alone."""
    ids = firing_sample.window_ids(db, source)
    sample = firing_sample.read(db, source, ids)
    return (_parts(db, ids), sample) if sample else None


def _edges(db: Database, source: str, indexes: Sequence[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Read `PEAKS` and `FIRINGS`, with the windows' ids in place of their numbers."""

    def table(statement: str, schema: pl.Schema) -> pl.DataFrame:
        empty = schema.to_frame().cast({"window": pl.String})
        lists = {name: pl.List(kind) for name, kind in empty.drop("feature").schema.items()}

        def read(batch: Sequence[int]) -> pl.DataFrame:
            ids = [feature_id(source, index) for index in batch]
            return db.frame(CYPHER[statement], {"feature": pl.Int32, **lists}, ids=ids).explode(list(lists))

        with ThreadPoolExecutor(2) as pool:
            return pl.concat([empty, *pool.map(read, by_count(indexes, _FEATURES_AT_ONCE))])

    return table("feature_peaks", PEAKS), table("feature_firings", FIRINGS)


def _number(ids: list[str]) -> pl.Expr:
    return pl.col("window").cast(pl.Enum(ids)).to_physical().cast(pl.Int32)


def _parts(db: Database, ids: list[str]) -> Iterator[pl.DataFrame]:
    def read(first: int) -> pl.DataFrame:
        return read_tokens(db, ids[first : first + _WINDOWS_AT_ONCE]).with_columns(pl.col("window") + first)

    with ThreadPoolExecutor(2) as pool:
        for firsts in by_count(range(0, len(ids), _WINDOWS_AT_ONCE), 20):
            yield pl.concat(pool.map(read, firsts))


def feature_indexes(db: Database, source: str) -> list[int]:
    return sorted(db.rows(CYPHER["source_features"], source=source)[0]["indexes"])


def window_ids(db: Database, source: str) -> frozenset[str]:
    return frozenset(db.rows(CYPHER["source_windows"], source=source)[0]["ids"])
