"""Choose the windows of the firing sample, and carry their firings over to spaCy's tokens."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.common.chunks import by_weight
from syntaxlens.common.spool import Spool
from syntaxlens.common.terminal import progress
from syntaxlens.loader.prepare import selection, thinning
from syntaxlens.loader.prepare.parses import Parses
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.loader.readers.records import Coverage
from syntaxlens.parsing import alignment
from syntaxlens.queries.readback.firing_sample import SAMPLED, FiringSample

MAX_CHARACTERS = 2_500_000  # about half a million words
_FIRINGS_IN_A_PART = 1_000_000  # a few megabytes


@dataclass
class Offer:
    """The windows in which an input lists every firing of some features."""

    features: set[int]
    windows: np.ndarray  # their numbers, ascending
    buckets: Callable[[], Iterable[pl.DataFrame]]  # gives the staged firings


def offer(staged: StagedSource, windows: Windows, coverage: Coverage) -> Offer | None:
    """Find what the input has for a sample: the one that it brings, or else all of it if it is a full cache."""
    if staged.sample_matrices:
        matrices, buckets = staged.sample_matrices.values(), staged.sample_buckets.__iter__
    elif coverage == "corpus" and not thinning.why_incomplete(staged, windows):
        matrices, buckets = staged.matrices.values(), staged.buckets
    else:
        return None
    # A feature that one token matrix does not list may never have been run on it.
    features = staged.features.intersection(*(matrix.features for matrix in matrices))
    numbers = np.unique(windows.of(np.concatenate([matrix.token_lists for matrix in matrices])))
    numbers = numbers[windows.has_words[numbers]]
    return Offer(features, numbers, buckets) if features and len(numbers) else None


def draw(offered: Offer, windows: Windows) -> np.ndarray:
    """Take the windows with the lowest ids. Ids are hashes, so this is a random draw that any later load repeats."""
    return offered.windows[by_weight(windows.characters[offered.windows], MAX_CHARACTERS)[0]]


class Parts:
    """The firings of some features in the sample's windows, on disk, in the parts in which they are stored."""

    def __init__(
        self,
        offered: Offer,
        features: Collection[int],
        numbers: np.ndarray,
        windows: Windows,
        parses: Parses,
        file: Path,
    ) -> None:
        self.windows = pl.Series("window", numbers, pl.Int32)
        self._features: list[list[int]] = []
        parses.require(self.windows)
        tokens = pl.concat(parses.parts(self.windows)).sort("window", maintain_order=True).rechunk()
        with progress("Sampling firings", len(features)) as advance:

            def tables() -> Iterator[pl.DataFrame]:
                for indexes, firings in _aligned(offered.buckets(), np.array(sorted(features)), tokens, windows):
                    self._features.append(indexes)
                    yield firings.with_columns(window=numbers.searchsorted(firings["window"].to_numpy())).cast(SAMPLED)
                    advance(len(indexes))

            self._tables = Spool(file, tables())

    def __iter__(self) -> Iterator[tuple[list[int], pl.DataFrame]]:
        return zip(self._features, self._tables, strict=True)

    def as_sample(self) -> FiringSample:
        def firings(wanted: Collection[int]) -> pl.DataFrame:
            chosen = set(wanted)
            tables = (self._tables[n] for n, own in enumerate(self._features) if not chosen.isdisjoint(own))
            return pl.concat([SAMPLED.to_frame(), *tables]).filter(pl.col("feature").is_in(list(chosen)))

        return FiringSample(self.windows.to_numpy(), frozenset().union(*self._features), firings, {})


def _aligned(
    buckets: Iterable[pl.DataFrame], features: np.ndarray, tokens: pl.DataFrame, windows: Windows
) -> Iterator[tuple[list[int], pl.DataFrame]]:
    """Yield all of `features` in ascending batches, each with its firings on these tokens."""
    is_sampled = np.zeros(len(windows.ids), bool)
    is_sampled[tokens["window"].to_numpy()] = True
    for bucket in buckets:
        rows = bucket.filter(is_sampled[windows.of(bucket["token_list"].to_numpy())])
        rows = selection.located(rows.filter(pl.col("feature").is_in(features.tolist())), windows)
        rows = rows.filter(pl.col("start") >= 0).select("feature", "window", "start", "end", "activation")
        if rows.is_empty():
            continue
        here, features = np.split(features, [features.searchsorted(rows["feature"].to_numpy().max(), "right")])
        counts = np.bincount(here.searchsorted(rows["feature"].to_numpy()))
        for part in by_weight(counts, _FIRINGS_IN_A_PART):
            indexes = here[part].tolist()
            own = rows.filter(pl.col("feature").is_between(indexes[0], indexes[-1]))
            yield indexes, alignment.token_firings(tokens, alignment.align(tokens, own)).select(SAMPLED.names())
    if len(features):  # those after the last one that fires
        yield features.tolist(), SAMPLED.to_frame()
