"""A source's features some at a time, so that an analysis needs no more memory for a million than for a thousand."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

from syntaxlens.analysis.corpus.corpus import Corpus, FeatureActivations
from syntaxlens.common.chunks import until
from syntaxlens.common.spool import Spool
from syntaxlens.queries.readback.tables import Streamed


class FeatureBatches:
    """Gives the same text again and again, each time with the peaks and firings of the next features.

    No result may depend on where the batches were cut.
    """

    def __init__(self, source: Streamed, file: Path, stop: Event | None = None) -> None:
        """Once `stop` is set, whatever thread goes through the batches ends at the next."""
        self._stop = stop or Event()
        self.text = Corpus(until(self._stop, source.tokens))
        edges = (self.text.arranged(*pair) for pair in until(self._stop, source.edges) if len(pair[0]))
        self._edges = Spool(file, edges)
        self.features = sum(batch.peaks["feature"].n_unique() for batch in self)  # those that have contexts

    def __iter__(self) -> Iterator[Corpus]:
        return (self.text.holding(*pair) for pair in until(self._stop, self._edges))

    def by_feature(self) -> Iterator[tuple[int, FeatureActivations]]:
        return (each for batch in self for each in batch.by_feature().items())
