"""All that a contrast needs of a source: its text as arrays, and each feature's firings where they are all known.

Reading that back from the graph's tokens takes minutes for a large source, so it is also stored as Parquet.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.encoding import Encoded
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.grammar import rates
from syntaxlens.common import folders, processes
from syntaxlens.common.terminal import progress
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import stored_tables, tables
from syntaxlens.store.database import Database

FIRING = 0.1  # a token fires at this share of the feature's maximum, or more
OWN_WINDOWS, SAMPLE = "own windows", "firing sample"  # the texts that a rate can rest on
ENOUGH_IN_SAMPLE = 20  # windows of the firing sample in which a feature must fire, for its rates to come from there
_TOKENS_IN_A_PART = 2_000_000


class Block(NamedTuple):
    features: np.ndarray
    text: str
    known: rates.Known


class KnownFirings:
    def __init__(self, corpus: Corpus, tables: Iterable[pl.DataFrame]) -> None:
        """Each table has a row for each of some features: `feature`, `text`, and the lists `windows` and `firings`."""
        self.corpus, self.tables = corpus, list(tables)
        self.blocks = list(map(_block, self.tables))
        self.groups = lru_cache(2)(lambda column: corpus.labels(column, slice(None)))

    @classmethod
    def of(cls, batches: FeatureBatches) -> "KnownFirings":
        return cls(batches.text, (table for batch in batches for table in _tables(batch, batches.sample_windows)))

    def sides(self, inside: np.ndarray, column: str, control: np.ndarray | None = None) -> rates.Sides:
        """Divide the text, by two lists of tokens. Without a `control`, all tokens that are not inside are outside."""
        is_inside, group = np.zeros(len(self.corpus), bool), self.groups(column)
        is_inside[inside] = True
        if control is not None:
            counted, group = np.concatenate([inside, control]), np.full(len(group), -1, group.dtype)
            group[counted] = self.groups(column)[counted]
        return rates.Sides(self.corpus.first_token, group, is_inside, len(self.corpus.names[column]))

    def compare(self, sides: rates.Sides, least: float = -1.0) -> pl.DataFrame:
        """`rates.table` for every feature, with its index and its `text`."""
        with ThreadPoolExecutor(processes.workers()) as pool:
            compared = list(pool.map(lambda block: rates.compare(sides, block.known, least), self.blocks))
        table = rates.table(np.concatenate([np.zeros((0, rates.WINDOWS + 1)), *compared]))
        labels = [pl.DataFrame(schema={"feature": pl.Int32, "text": pl.String})]
        return pl.concat([*labels, *(each.select("feature", "text") for each in self.tables)]).hstack(table)

    def of_feature(self, feature: int) -> Block:
        block = next(block for block in self.blocks if feature in block.features)
        row, known = int(block.features.searchsorted(feature)), block.known
        text = 0 if block.text == SAMPLE else row
        windows = known.windows[known.first_window[text] : known.first_window[text + 1]]
        firings = known.firings[known.first_firing[row] : known.first_firing[row + 1]]
        return Block(block.features[row : row + 1], block.text, rates.Known.of_one(windows, firings))


def _tables(batch: Corpus, sample_windows: np.ndarray) -> Iterator[pl.DataFrame]:
    """A feature's rates rest on the firing sample if it fires enough there, and else on its own windows. Never both."""
    least = batch.peaks.group_by("feature").agg(least=FIRING * pl.col("activation").max())

    def with_windows(rows: pl.DataFrame) -> pl.DataFrame:
        windows = batch.first_token.searchsorted(rows["token"].to_numpy(), "right") - 1
        return rows.select("feature", firings="token", windows=windows.astype(np.int32))

    def firing(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.join(least, on="feature", maintain_order="left").filter(pl.col("activation") >= pl.col("least"))
        return with_windows(rows).group_by("feature").agg("firings", pl.col("windows").n_unique()).sort("feature")

    sampled = firing(batch.sampled).filter(pl.col("windows") >= ENOUGH_IN_SAMPLE)
    if len(sampled):
        shared = pl.Series([sample_windows.tolist(), *([] for _ in range(len(sampled) - 1))], dtype=pl.List(pl.Int32))
        yield sampled.with_columns(windows=shared, text=pl.lit(SAMPLE))
    windows = with_windows(batch.peaks).group_by("feature").agg(pl.col("windows").sort())
    own = firing(batch.firings).drop("windows").join(sampled, on="feature", how="anti").join(windows, on="feature")
    if len(own):
        yield own.sort("feature").with_columns(text=pl.lit(OWN_WINDOWS))


def _block(table: pl.DataFrame) -> Block:
    def flat(name: str) -> tuple[np.ndarray, np.ndarray]:
        first = np.append(0, table[name].list.len().to_numpy().cumsum(dtype=np.int64))
        return first, table[name].explode().drop_nulls().to_numpy(writable=True)

    return Block(table["feature"].to_numpy(), table["text"][0], rates.Known(*flat("windows"), *flat("firings")))


def store(db: Database, source: str, known: KnownFirings | None) -> None:
    parts = []
    if known:
        tokens, words = known.corpus.encoded()
        parts = [words, *tokens.iter_slices(_TOKENS_IN_A_PART), *known.tables]
    stored_tables.write(db, source, "Arrays", parts)


def load(db: Database, source: str) -> KnownFirings:
    return listings.read_once(db, source, _loaded)


@lru_cache(2)
def _loaded(db: Database, source: str, revision: str) -> KnownFirings:
    if stored := stored_tables.read(db, source, "Arrays"):
        words, *others = pl.collect_all(stored)
        tokens = pl.concat(part for part in others if "word" in part.columns)
        return KnownFirings(Corpus(Encoded(tokens, words)), (part for part in others if "feature" in part.columns))
    with folders.scratch() as folder, progress(f"Reading {source}, which `syntaxlens analyse` would make quick"):
        return KnownFirings.of(FeatureBatches(tables.stream_source(db, source), folder / "edges"))
