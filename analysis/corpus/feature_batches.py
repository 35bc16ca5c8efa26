"""A source's features in batches, so that an analysis needs no more memory for a million than for a thousand."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from threading import Event

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus, FeatureActivations
from syntaxlens.common.chunks import until
from syntaxlens.common.spool import Spool
from syntaxlens.queries.readback.tables import Streamed


class FeatureBatches:
    """Iterating gives one corpus for each batch: all of the text, with the peaks and firings of those features.

    No result may depend on where the batches were cut.
    """

    def __init__(self, source: Streamed, file: Path, stop: Event | None = None) -> None:
        """Once `stop` is set, any thread that iterates ends at the next batch."""
        self._stop = stop or Event()
        self.text = Corpus(until(self._stop, source.tokens))
        self.sample = source.sample
        # The firing sample's windows, as positions in `text.windows`, and the features that it covers.
        self.sample_windows = self.text.windows.searchsorted(self.sample.windows if self.sample else [])
        self.sample_features = self.sample.features if self.sample else frozenset()
        edges = (self.text.arranged(*pair) for pair in until(self._stop, source.edges) if len(pair[0]))
        self._edges = Spool(file, edges)
        self.features = sum(batch.peaks["feature"].n_unique() for batch in self)  # those that have contexts

    def __iter__(self) -> Iterator[Corpus]:
        for peaks, firings in until(self._stop, self._edges):
            batch = self.text.holding(peaks, firings)
            batch.read_sampled = cache(partial(self._sampled, peaks))  # it is large, and most analyses do not ask
            yield batch

    def by_feature(self) -> Iterator[tuple[int, FeatureActivations]]:
        return (each for batch in self for each in batch.by_feature().items())

    def _sampled(self, peaks: pl.DataFrame) -> pl.DataFrame:
        if not self.sample:
            return self.text.sampled
        rows = self.sample.firings(peaks["feature"].unique().to_list())
        first = self.text.first_token[self.sample_windows].astype(np.int32)
        token = pl.Series(first[rows["window"].to_numpy()]) + rows["i"]
        return rows.select("feature", token=token, activation=pl.col("activation").cast(pl.Float64)).sort(
            "feature", "token"
        )
