"""Occlusion: a feature is silent where its pattern holds, just where another one fires.

Unknown is not silent. Only tokens at which both features' activations are known count, for or against.
The tokens of one window are not independent, so it is windows that are counted.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.feature_batches import sampled_firings
from syntaxlens.analysis.corpus.prose import Prose
from syntaxlens.common.feature_ids import feature_id, index_of
from syntaxlens.common.terminal import counted
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import listings
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.readback import firing_sample, tables
from syntaxlens.store.database import Database, Row

CHANCE = 0.05  # the chance that we allow of reporting any false pair
FEWEST_WINDOWS = 3
_EXAMPLES = 3
_OWN_WINDOWS = "own windows"
_REMEDY = "`syntaxlens occlusions SOURCE --firings PATH` takes a cache that lists every firing."
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64
_PAIRS: Row = {
    **{"feature": _TEXT, "pattern": _TEXT, "occluder": _TEXT, "occluder_pattern": _TEXT, "silent": _WHOLE},
    **{"fires_with": _REAL, "fires_without": _REAL, "p": _REAL, "evidence": pl.List(_TEXT), "text": _TEXT},
}


@dataclass
class Occlusions:
    # `silent` counts the windows in question. `fires_with` and `fires_without` are the shares of its pattern's tokens
    # on which the feature fires, where the occluder does and does not. Each is a mean over windows.
    pairs: pl.DataFrame
    caveat: str  # what the data could not tell


def in_graph(db: Database, source: str) -> Occlusions:
    """Search the source's firing sample or, if it has none, its features' own windows."""
    state = listings.whole_source(db, source)
    if sampled := tables.read_sample(db, source):
        return _in_sample(db, source, Corpus(sampled[0]), sampled[1])
    if state.get("coverage") == "firings":
        caveat = f"The data cannot tell: {source} lists single firings, so no silence is known. {_REMEDY}"
        return Occlusions(pl.DataFrame(schema=_PAIRS), caveat)
    found = _find(db, source, Corpus(*tables.read_source(db, source)), _features(db, source), _OWN_WINDOWS)
    found.caveat += f" Silence is known only in a feature's own windows, so few pairs can show. {_REMEDY}"
    return found


def in_full_cache(db: Database, source: str, corpus: Corpus, features: Set[int], text: str = "cache") -> Occlusions:
    """Search a corpus that has every firing of `features`. `text` names it for the user."""
    everyone = _features(db, source)
    chosen = {index: known for index, known in everyone.items() if index in features}
    found = _find(db, source, corpus, chosen, text)
    found.caveat += f" This rests on the {text}'s {counted(len(corpus.windows), 'window')}."
    if lacking := len(everyone) - len(chosen):
        found.caveat += f" It lacks the firings of {counted(lacking, 'feature')}."
    return found


def _in_sample(db: Database, source: str, text: Corpus, sample: firing_sample.FiringSample) -> Occlusions:
    corpus = text.holding(text.peaks, sampled_firings(sample.firings(sample.features), text.first_token))
    return in_full_cache(db, source, corpus, sample.features, "firing sample")


def _features(db: Database, source: str) -> dict[int, tuple[str | None, float]]:
    rows = listings.features(db, source).drop_nulls("max_activation").select("feature", "pattern", "max_activation")
    return {index_of(name): (pattern, maximum) for name, pattern, maximum in rows.iter_rows()}


class _Firings:
    """Sparse matrices with a column for each feature. Silence is known in its own windows, or `known_everywhere`."""

    def __init__(self, corpus: Corpus, indexes: np.ndarray, maxima: np.ndarray, known_everywhere: bool) -> None:
        firings = corpus.firings.filter(pl.col("feature").is_in(indexes.tolist()))
        token, column = firings["token"].to_numpy(), indexes.searchsorted(firings["feature"].to_numpy())
        self.window_of = np.repeat(np.arange(len(corpus.windows), dtype=np.int32), np.diff(corpus.first_token))
        # A trace of activation is neither silence nor a takeover.
        is_clear = firings["activation"].to_numpy() >= 0.25 * maxima[column]
        self.fires = _counted(token, column, (len(corpus), len(indexes)))
        self.clearly = _counted(token[is_clear], column[is_clear], self.fires.shape)
        in_window = _counted(self.window_of[token], column, (len(corpus.windows), len(indexes)))
        self.own_tokens, self.own_windows = self.fires.T.tocsr(), in_window.T.tocsr()
        self.knows = None if known_everywhere else in_window.sign()


class _Trial:
    """One feature at the tokens where its pattern holds. A window has one vote where another feature fires, and one
    where that is silent. Each vote is the share of those tokens on which this feature fires."""

    def __init__(self, firings: _Firings, tokens: np.ndarray, is_active: np.ndarray) -> None:
        self._firings, self._tokens, self._is_active = firings, tokens, is_active
        self._windows, self._window = np.unique(firings.window_of[tokens], return_inverse=True)

    def where_it_fires(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each other feature, where it fires: the number of votes, their sum, and the windows with a silence."""
        _, other, size, active = self._by_window(self._firings.clearly)
        return self._sums(other), self._sums(other, active / size), self._sums(other[active < size])

    def where_it_is_silent(self) -> tuple[np.ndarray, np.ndarray]:
        """For each other feature, where it is silent: the number of votes, and their sum."""
        sizes, actives = np.bincount(self._window), np.bincount(self._window, self._is_active)
        shares, knows = actives / sizes, self._firings.knows
        # Start as if the other never fired, and then correct the windows in which it does.
        if knows is None:
            votes, total = len(shares), shares.sum()
        else:
            votes, total = np.ones(len(shares)) @ knows[self._windows], shares @ knows[self._windows]
        window, other, size, active = self._by_window(self._firings.fires)
        left = sizes[window] - size
        corrections = (actives[window] - active) / np.maximum(left, 1) - shares[window]
        return votes - self._sums(other[left == 0]), total + self._sums(other, corrections)

    def _by_window(self, fires: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Four columns: a window, another feature, the tokens on which that fires, and those on which both do."""
        rows, places = fires[self._tokens], np.arange(len(self._tokens))
        shape = len(self._windows), len(places)
        sizes = (_counted(self._window, places, shape) @ rows).tocoo()
        actives = _counted(self._window[self._is_active], places[self._is_active], shape) @ rows
        actives.sort_indices()  # which lets the look-up below search
        return sizes.row, sizes.col, sizes.data, actives[sizes.row, sizes.col] if sizes.nnz else sizes.data

    def _sums(self, features: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(features, weights, self._firings.fires.shape[1])


def _find(
    db: Database, source: str, corpus: Corpus, features: Mapping[int, tuple[str | None, float]], text: str
) -> Occlusions:
    """`features` maps each index to that feature's pattern and its maximum activation."""
    indexes, known_everywhere = sorted(features), text != _OWN_WINDOWS
    maxima = np.array([features[index][1] for index in indexes])
    firings = _Firings(corpus, np.array(indexes, int), maxima, known_everywhere)
    stop_words = pipelines.stop_words(listings.source(db, source).get("language", "en"))
    is_prose = Prose(corpus, stop_words).within(np.arange(len(corpus)))
    found, tests, untestable = [], 0, 0
    for n, index in enumerate(indexes):
        if (pattern := features[index][0]) is None:
            untestable += 1
            continue
        if known_everywhere:
            tokens = matcher.search(corpus, Pattern.parse(pattern))
        else:
            tokens = matcher.matches(corpus, Pattern.parse(pattern), corpus.tokens_of(_row(firings.own_windows, n)))
        tokens = tokens[is_prose[tokens]]
        is_active = np.isin(tokens, _row(firings.own_tokens, n), assume_unique=True)
        if is_active.all():
            untestable += 1
            continue
        trial = _Trial(firings, tokens, is_active)
        (with_it, both, silent), (without, alone) = trial.where_it_fires(), trial.where_it_is_silent()
        is_tried = silent >= FEWEST_WINDOWS
        tests += int(is_tried.sum())
        for k in np.flatnonzero(is_tried & (both <= 0.25 * with_it) & (alone >= 0.6 * without) & (without > 0)):
            taken, neither = round(with_it[k] - both[k]), round(without[k] - alone[k])
            p = float(hypergeom.sf(taken - 1, with_it[k] + int(without[k]), taken + neither, with_it[k]))
            shares = round(float(both[k] / with_it[k]), 3), round(float(alone[k] / without[k]), 3)
            names = feature_id(source, index), pattern, feature_id(source, indexes[k]), features[indexes[k]][0]
            found.append((*names, int(silent[k]), *shares, p, _examples(firings, tokens[~is_active], int(k))))
    kept = [
        (*row[:-1], [corpus.excerpt(token) for token in row[-1]], text) for row in found if row[-2] * tests <= CHANCE
    ]
    caveat = (
        f"For {untestable:,} of {len(features):,} features the data cannot tell: no pattern, or no known silence in "
        "prose. Code, tables, rows of dots and line breaks are left out."
    )
    return Occlusions(pl.DataFrame(kept, _PAIRS, orient="row").sort("p", "feature", "occluder"), caveat)


def _examples(firings: _Firings, silent: np.ndarray, occluder: int) -> np.ndarray:
    """Some of the silent tokens on which the occluder fires, each from another window."""
    taken = silent[firings.clearly[silent][:, [occluder]].nonzero()[0]]
    return taken[np.unique(firings.window_of[taken], return_index=True)[1][:_EXAMPLES]]


def _counted(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)


def _row(matrix: csr_array, n: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[n] : matrix.indptr[n + 1]]
