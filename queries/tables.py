"""A source's text and firings as tables, read back from the graph."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from syntaxlens.parsing.columns import TOKENS, WRITTEN
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
FIRINGS = pl.Schema(
    {"feature": pl.Int32, "window": pl.Int32, "sentence": pl.Int32, "i": pl.Int32, "activation": pl.Float64}
)
PEAKS = pl.Schema(
    [*FIRINGS.items(), ("rank", pl.Int32), ("strong", pl.Boolean), ("piece", pl.String), ("offset", pl.Int32)]
)
_WINDOWS_AT_ONCE, _FEATURES_AT_ONCE = 200, 200


def read_tokens(db: Database, ids: Sequence[str]) -> pl.DataFrame:
    """`columns.TOKENS` of these windows. `window` is a window's place in the list."""
    listed = ["i", "head", "text", "lemma", "pos", "tag", "dep", "space"]
    schema = {name: pl.List(kind) if name in listed else kind for name, kind in TOKENS.items()}
    tokens = db.frame(CYPHER["window_tokens"], schema, ids=list(ids)).explode(listed).sort("window", "i")
    written = WRITTEN.str.len_chars().cast(pl.Int32)
    return tokens.with_columns(start=pl.col("start") + (written.cum_sum() - written).over("window", "sentence"))


def read_source(
    db: Database, source: str, indexes: Sequence[int] | None = None
) -> tuple[Iterator[pl.DataFrame], pl.DataFrame, pl.DataFrame]:
    """Tokens (in parts), `PEAKS` and `FIRINGS`, of some features or all. Windows are numbered in order of id."""
    features = [f"{source}/{index}" for index in indexes or feature_indexes(db, source)]

    def edges(statement: str, schema: pl.Schema) -> pl.DataFrame:
        lists = {
            name: pl.List(pl.String if name == "window" else kind) for name, kind in schema.items() if name != "feature"
        }

        def read(first: int) -> pl.DataFrame:
            found = db.frame(
                CYPHER[statement], {"feature": pl.Int32, **lists}, ids=features[first : first + _FEATURES_AT_ONCE]
            )
            return found.explode(list(lists))

        with ThreadPoolExecutor(2) as pool:
            return pl.concat(
                [
                    schema.to_frame().cast({"window": pl.String}),
                    *pool.map(read, range(0, len(features), _FEATURES_AT_ONCE)),
                ]
            )

    peaks = edges("feature_peaks", PEAKS)
    ids = peaks["window"].unique().sort().to_list()
    number = pl.col("window").cast(pl.Enum(ids)).to_physical().cast(pl.Int32)

    def tokens() -> Iterator[pl.DataFrame]:
        def read(first: int) -> pl.DataFrame:
            return read_tokens(db, ids[first : first + _WINDOWS_AT_ONCE]).with_columns(pl.col("window") + first)

        with ThreadPoolExecutor(2) as pool:
            for part in range(0, len(ids), 20 * _WINDOWS_AT_ONCE):
                yield pl.concat(
                    pool.map(read, range(part, min(part + 20 * _WINDOWS_AT_ONCE, len(ids)), _WINDOWS_AT_ONCE))
                )

    return tokens(), peaks.with_columns(number), edges("feature_firings", FIRINGS).with_columns(number)


def feature_indexes(db: Database, source: str) -> list[int]:
    return sorted(db.rows(CYPHER["source_features"], source=source)[0]["indexes"])


def window_ids(db: Database, source: str) -> frozenset[str]:
    return frozenset(db.rows(CYPHER["source_windows"], source=source)[0]["ids"])
