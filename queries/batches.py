"""A source's features some at a time, so that an analysis needs no more memory for a million than for a thousand."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from syntaxlens.common.spool import Spool
from syntaxlens.queries.corpus import Corpus, Evidence


class Batches:
    """Gives the same text again and again, each time with the peaks and firings of the next features.

    No result may depend on where the batches were cut.
    """

    def __init__(self, text: Corpus, edges: Iterable[tuple[pl.DataFrame, pl.DataFrame]], file: Path) -> None:
        self.text, self.features = text, 0  # those that have contexts
        self._edges = Spool[tuple[pl.DataFrame, pl.DataFrame]](file)
        for peaks, firings in edges:
            if len(peaks):
                self._edges.append((peaks, firings))
                self.features += peaks["feature"].n_unique()

    def __iter__(self) -> Iterator[Corpus]:
        return (self.text.holding(peaks, firings) for peaks, firings in self._edges)

    def evidence(self) -> Iterator[tuple[int, Evidence]]:
        return (each for batch in self for each in batch.evidence().items())
