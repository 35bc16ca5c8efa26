"""Each feature's best construction: chosen on half of its windows, and checked on the other half."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import COLUMNS, FeatureActivations
from syntaxlens.analysis.corpus.packed_atoms import LEMMA, POS, Index
from syntaxlens.analysis.grammar import candidates, controls, rates
from syntaxlens.analysis.grammar.choosing import choose
from syntaxlens.analysis.grammar.contrast import grouping
from syntaxlens.analysis.grammar.known import FIRING
from syntaxlens.queries.patterns import Pattern

_MOST_WINDOWS, _FEWEST_WINDOWS, _ENOUGH_FIRINGS = 100, 30, 2000  # a dense feature needs fewer windows
_COINS = np.random.default_rng(1).integers(2, size=_MOST_WINDOWS)
_WORTH_CHECKING = 2.0  # the variation that a construction must explain where it was chosen, counted in tokens
_NEARLY_ALL = 0.85  # of the firings inside. If one or two words or parts of speech have so many, the peak names them


class Checked(NamedTuple):
    """A construction, and what the windows that did not choose it say. `controls.groups` are held equal in them."""

    pattern: Pattern
    atoms: list[int]  # packed: its own, and then others that did well where it was chosen
    inside: float
    outside: float
    low: float  # of the 95% interval of the difference
    z: float
    words: int  # the different words on which it fires inside
    peaks: float  # the share of the strong peaks at which it holds


class _Half(NamedTuple):
    first_token: np.ndarray  # by window, into `tokens`
    tokens: np.ndarray
    fires: np.ndarray
    is_peak: np.ndarray
    groups: np.ndarray


class Finder:
    """Safe to use from several threads."""

    def __init__(self, index: Index) -> None:
        self._index, self._corpus = index, index.corpus
        self._roles = candidates.roles(self._corpus.names["dep"].to_list())

    def checked(self, fired: FeatureActivations) -> list[Checked]:
        """What each half chooses, if anything, as the other half finds it."""
        peaks = fired.peaks[:_MOST_WINDOWS]
        firings = fired.tokens[fired.activations >= FIRING * fired.activations.max()]
        first, end = self._corpus.window_bounds(peaks)
        so_far = (firings.searchsorted(end) - firings.searchsorted(first)).cumsum()
        ranks = np.arange(min(len(peaks), max(_FEWEST_WINDOWS, so_far.searchsorted(_ENOUGH_FIRINGS))))
        if len(ranks) < 2 * rates.FEWEST_WINDOWS:
            return []
        # Two contexts of neighbouring rank go to different halves. A coin decides how, as an input can alternate.
        is_first = (ranks ^ _COINS[ranks // 2]) % 2 == 0
        halves = [self._half(first[ranks[side]], firings, peaks[: fired.strong]) for side in (is_first, ~is_first)]
        found = (self._check(*chosen, other) for half, other in (halves, halves[::-1]) for chosen in self._choose(half))
        return [each for each in found if each]

    def _half(self, starts: np.ndarray, firings: np.ndarray, peaks: np.ndarray) -> _Half:
        corpus = self._corpus
        windows = corpus.first_token.searchsorted(np.sort(starts))
        tokens = corpus.tokens_of(windows)
        first_token = np.append(0, (corpus.first_token[windows + 1] - corpus.first_token[windows]).cumsum())
        fires, is_peak = _marked(tokens, firings), _marked(tokens, peaks)
        groups = controls.groups(corpus.trees, self._index.postings, tokens, fires, is_peak)
        return _Half(first_token, tokens, fires, is_peak, groups)

    def _choose(self, half: _Half) -> Iterator[tuple[Pattern, list[int]]]:
        trees, postings = self._corpus.trees, self._index.postings
        best, scores, leading = choose(trees, postings, self._roles, half.tokens, half.groups, half.fires, half.is_peak)
        for rows in best[scores >= _WORTH_CHECKING].tolist():
            groups = [own for row in rows if (own := [atom for atom in row if atom >= 0])]
            yield (
                self._with_named_peak(groups, half),
                [*(atom for group in groups for atom in group), *leading.tolist()],
            )

    def _with_named_peak(self, groups: list[list[int]], half: _Half) -> Pattern:
        corpus, index = self._corpus, self._index
        if grouping(pattern := index.pattern(groups)) == "lemma":
            return pattern
        inside = matcher.matches(corpus, pattern, half.tokens[half.fires])
        for column in LEMMA, POS:
            labels, counts = np.unique(corpus.labels(COLUMNS[column], inside), return_counts=True)
            commonest = np.argsort(-counts, kind="stable")[:2]
            needed = 1 + counts[commonest].cumsum().searchsorted(_NEARLY_ALL * len(inside))
            if needed <= len(commonest):
                return index.pattern([index.packed(column, labels[commonest[:needed]]), *groups])
        return pattern

    def _check(self, pattern: Pattern, atoms: list[int], half: _Half) -> Checked | None:
        inside = _marked(half.tokens, matcher.matches(self._corpus, pattern, half.tokens))
        group, firings = half.groups[int(grouping(pattern) == "lemma")], np.flatnonzero(half.fires).astype(np.int32)
        windows = np.arange(len(half.first_token) - 1, dtype=np.int32)
        known = rates.Known.of_one(windows, firings)
        compared = rates.compare(rates.Sides(half.first_token, group, inside, int(group.max()) + 1), known, -1.0)
        rate_inside, rate_outside, _, _, z, *_ = compared[0].tolist()
        if np.isnan(z) or not half.is_peak.any():
            return None
        words = len(np.unique(self._corpus.labels("lower", half.tokens[inside & half.fires])))
        low = rate_inside - rate_outside - float(rates.half_interval(compared)[0])
        return Checked(pattern, atoms, rate_inside, rate_outside, low, z, words, float(inside[half.is_peak].mean()))


def _marked(tokens: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Whether each of the ascending `tokens` is among the chosen."""
    found, marked = np.minimum(tokens.searchsorted(chosen), len(tokens) - 1), np.zeros(len(tokens), bool)
    marked[found[tokens[found] == chosen]] = True
    return marked
