"""A source's features in batches, so that an analysis needs no more memory for a million than for a thousand."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from threading import Event

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus, FeatureActivations
from syntaxlens.analysis.corpus.encoding import Encoded, encode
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
        encoded = encode(until(self._stop, source.tokens))
        self.text = Corpus(encoded)
        self.sample = source.sample
        # The firing sample's windows, as positions in `text.windows`, and the features that it covers.
        self.sample_windows = self.text.windows.searchsorted(self.sample.windows if self.sample else [])
        self.sample_features = self.sample.features if self.sample else frozenset()
        self.sample_text = self.text  # the sample's windows alone, if there is one, which are quicker to search
        if 0 < len(self.sample_windows) < len(self.text.windows):
            self.sample_text = Corpus(Encoded(encoded.tokens[self.text.tokens_of(self.sample_windows)], encoded.words))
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

    def own_sampled(self) -> dict[int, list[int]]:
        """By feature, the positions in `sample_windows` of the windows in which it has a context."""
        if not self.sample:
            return {}
        position = {window: n for n, window in enumerate(self.sample.windows.tolist())}
        position |= {window: position[copy] for window, copy in self.sample.copies.items()}
        own = pl.col("window").replace_strict(position, default=None)
        found = (batch.peaks.select("feature", own).drop_nulls().group_by("feature").all() for batch in self)
        return {feature: windows for rows in found for feature, windows in rows.iter_rows()}

    def _sampled(self, peaks: pl.DataFrame) -> pl.DataFrame:
        if not self.sample:
            return self.text.sampled
        rows = self.sample.firings(peaks["feature"].unique().to_list())
        return sampled_firings(rows, self.text.first_token[self.sample_windows])


def sampled_firings(rows: pl.DataFrame, first_token: np.ndarray) -> pl.DataFrame:
    """Bring `SAMPLED` into the form of `Corpus.firings`, given the first token of each of the sample's windows."""
    token = pl.Series(first_token.astype(np.int32)[rows["window"].to_numpy()]) + rows["i"]
    firings = rows.select("feature", token=token, activation=pl.col("activation").cast(pl.Float64))
    # Each feature's rows are stored together and in order, so only features that came in several loads need sorting.
    return firings if firings["feature"].is_sorted() else firings.sort("feature", maintain_order=True)
