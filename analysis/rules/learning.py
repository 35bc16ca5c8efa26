"""Learning each feature's rules, and scoring them on contexts that were held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from syntaxlens.analysis.corpus.corpus import FeatureActivations
from syntaxlens.analysis.corpus.packed_atoms import Index
from syntaxlens.analysis.rules import greedy
from syntaxlens.analysis.rules.problem import ANYTHING, BOTH_HALVES, MAX_ATOMS, PHRASE, WORD, Tuning, build_problem
from syntaxlens.queries.patterns import Pattern

FEWEST_CONTEXTS = 6  # for any to be held out
CHANCE = 0.001  # held-out peaks must be hit more often than this level of significance allows
_SYNTACTIC_REACH = 5  # a feature that follows grammar fires so many times more widely than its top contexts suggest
_MOST_WINDOWS, _MOST_EXAMPLES = 100, 500
_COINS = np.random.default_rng(0).integers(2, size=_MOST_WINDOWS)
_FAMILIES = WORD, PHRASE, ANYTHING
_TASKS = np.array(
    [*((family, BOTH_HALVES) for family in _FAMILIES), *((family, half) for family in _FAMILIES for half in (0, 1))]
)


class HeldOut(NamedTuple):
    """The estimated F1 of each family of rules, or 0 where its rules do no better than chance."""

    word: float
    phrase: float
    anything: float
    estimate: float  # of the last, even if by chance


class Learned(NamedTuple):
    word_rules: list[Pattern]  # the baselines of `evaluate`: the same search, with fewer kinds of atom
    ngram_rules: list[Pattern]
    rules: list[Pattern]
    held_out: HeldOut | None  # None with too few contexts


class Learner:
    """Safe to use from several threads."""

    def __init__(self, index: Index, *, silence_is_known: bool = True) -> None:
        self._index, self._corpus, self._silence_is_known = index, index.corpus, silence_is_known

    def rules(self, feature: int, fired: FeatureActivations, family: int) -> list[Pattern]:
        """The rules of one family, learned from all contexts."""
        return self._patterns(self._solve(feature, fired, np.array([(family, BOTH_HALVES)]), [])[0][0])

    def learn(self, feature: int, fired: FeatureActivations, offered: Sequence[int] = ()) -> Learned:
        """`offered` has the packed atoms of a syntactic feature's constructions, and is empty for other features."""
        has_enough = fired.strong >= FEWEST_CONTEXTS
        found, results, (contexts, tokens) = self._solve(feature, fired, _TASKS if has_enough else _TASKS[:3], offered)
        word_rules, ngram_rules, rules = map(self._patterns, found[:3])
        if not has_enough:
            return Learned(word_rules, ngram_rules, rules, None)
        f1, hits, in_corpus, in_windows = results[3:].reshape(len(_FAMILIES), 2, -1).transpose(2, 0, 1)
        chance = np.maximum(in_corpus / len(self._corpus), (in_windows + 2 * hits) / tokens).max(axis=1).clip(0, 1)
        is_real = bdtrc(hits.sum(axis=1) - 1, contexts, chance) < CHANCE
        word, phrase, anything = np.where(is_real, f1.mean(axis=1), 0.0).tolist()
        return Learned(word_rules, ngram_rules, rules, HeldOut(word, phrase, anything, float(f1[-1].mean())))

    def _looks_back(self, atom: int) -> bool:
        (link,) = self._index.pattern([[atom]]).parts[0].links
        if link.step in ("INSIDE", "FOLLOWS", "BETWEEN"):  # the way to a phrase's governor names no word
            return True
        return link.step.endswith("--") and all(each.step.endswith("--") for each in link.node.links)

    def _solve(
        self, feature: int, fired: FeatureActivations, tasks: np.ndarray, offered: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
        """The results of `greedy.solve`, and the numbers of peaks and of tokens that it was given."""
        trees, postings = self._corpus.trees, self._index.postings
        peaks = fired.peaks[:_MOST_WINDOWS]
        heights = fired.activation_at(peaks)
        positives = fired.tokens[fired.activations >= heights[0] / 2]
        first, end = self._corpus.window_bounds(peaks)
        taken = max(
            12, int((positives.searchsorted(end) - positives.searchsorted(first)).cumsum().searchsorted(_MOST_EXAMPLES))
        )
        order = np.argsort(first[:taken])
        tokens = self._corpus.tokens_of(self._corpus.first_token.searchsorted(first[order]))
        status = np.full(len(tokens), 0 if self._silence_is_known else -1, np.int8)
        strong = peaks[: min(taken, fired.strong)]
        for marked, value in (positives, 1), (strong, 2):
            place = np.minimum(tokens.searchsorted(marked), len(tokens) - 1)
            status[place[tokens[place] == marked]] = value
        examples = int((status > 0).sum())
        expected = _unseen(heights[: len(strong)], examples) * (_SYNTACTIC_REACH if offered else 1)
        # The feature's own windows were chosen for its firings, so the rest of the corpus is no richer in them.
        unseen_positives = min(expected, examples * (len(self._corpus) / len(tokens) - 1))
        usable = [atom for atom in dict.fromkeys(offered) if atom >> 32 and self._looks_back(atom)]
        atoms = np.array([*self._index.pieces.get(feature, []), *usable], np.int64)
        # Two contexts of neighbouring rank go to different halves. A coin decides how, as an input can alternate.
        halves = np.repeat((order ^ _COINS[order // 2]) % 2, (end - first)[order]).astype(np.int8)
        problem = build_problem(trees, postings, tokens, halves, status, atoms, float(unseen_positives), Tuning())
        found, results = greedy.solve(trees, postings, problem, tasks)
        return found, results, (len(strong), len(tokens))

    def _patterns(self, rules: np.ndarray) -> list[Pattern]:
        return [self._pattern(rule) for rule in rules.tolist() if rule[0] >= 0]

    def _pattern(self, rule: list[int]) -> Pattern:
        widened = [atom for atom in rule[:1] + rule[MAX_ATOMS:] if atom >= 0]
        return self._index.pattern([widened, *([atom] for atom in rule[1:MAX_ATOMS] if atom >= 0)])


def _unseen(heights: np.ndarray, examples: int) -> float:
    """How many positives to expect outside the top windows. The constants were fitted: see docs/rules.md."""
    top = heights[:50]
    steepness = np.log(top[: (len(top) + 1) // 2] / top[-1]).mean() + 0.01
    return len(heights) * float(np.clip((0.41 / steepness) ** 2.65 * (examples / len(heights)) ** 0.27, 3, 660))
