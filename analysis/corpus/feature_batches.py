"""A source's features in batches, so that an analysis needs no more memory for a million than for a thousand."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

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
        edges = (self.text.arranged(*pair) for pair in until(self._stop, source.edges) if len(pair[0]))
        self._edges = Spool(file, edges)
        self.features = sum(batch.peaks["feature"].n_unique() for batch in self)  # those that have contexts

    def __iter__(self) -> Iterator[Corpus]:
        return (self.text.holding(*pair) for pair in until(self._stop, self._edges))

    def by_feature(self) -> Iterator[tuple[int, FeatureActivations]]:
        return (each for batch in self for each in batch.by_feature().items())
