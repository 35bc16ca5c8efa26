"""Each feature's rules, and from contexts held out of the learning, its kind and its syntax score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from syntaxlens.analysis.corpus.corpus import FeatureActivations
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.corpus.prose import Prose
from syntaxlens.analysis.rules import greedy
from syntaxlens.analysis.rules.atoms import Index
from syntaxlens.analysis.rules.problem import ANYTHING, BOTH_HALVES, MAX_ATOMS, PHRASE, WORD, Tuning, build_problem
from syntaxlens.queries.browse.listings import MOSTLY_PROSE
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.atoms import is_dependency, joined

Kind = Literal["word", "phrase", "syntactic", "none"]
FEWEST_CONTEXTS = 6  # to tell a kind
CHANCE = 0.001  # held-out peaks must be hit more often than this level of significance allows
PHRASE_GAIN, SYNTAX_GAIN = 0.05, 0.1  # of held-out F
_MOST_WINDOWS, _MOST_EXAMPLES = 100, 500
_COINS = np.random.default_rng(0).integers(2, size=_MOST_WINDOWS)
_FAMILIES = WORD, PHRASE, ANYTHING
_TASKS = np.array(
    [*((family, BOTH_HALVES) for family in _FAMILIES), *((family, half) for family in _FAMILIES for half in (0, 1))]
)


@dataclass
class Explanation:
    rules: list[str]
    word_rules: list[str]  # the baselines of `evaluate`: the same search, with fewer kinds of atom
    ngram_rules: list[str]
    kind: Kind | None  # None: too few contexts to tell
    syntax_score: float | None
    estimated_f1: float | None  # held out, but from the feature's own contexts alone
    prose: float  # the share of its strong contexts that are running text in the parser's language


class Learner:
    """Safe to use from several threads."""

    def __init__(self, batches: FeatureBatches, stop_words: frozenset[str], *, silence_is_known: bool = True) -> None:
        self._corpus, self._silence_is_known = batches.text, silence_is_known
        self._index, self._is_prose = Index(self._corpus, batches), _prose(batches, stop_words)

    def rules(self, feature: int, fired: FeatureActivations, *families: int) -> list[list[Pattern]]:
        """The rules of each family, learned from all contexts."""
        found, _, _ = self._solve(feature, fired, np.array([(family, BOTH_HALVES) for family in families]))
        return list(map(self._patterns, found))

    def explain(self, feature: int, fired: FeatureActivations) -> Explanation:
        prose = float(self._is_prose[fired.peaks[: fired.strong]].mean())
        has_enough = fired.strong >= FEWEST_CONTEXTS
        found, results, (contexts, tokens) = self._solve(feature, fired, _TASKS if has_enough else _TASKS[:3])
        word_rules, ngram_rules, rules = (list(map(str, self._patterns(family))) for family in found[:3])
        if not has_enough:
            return Explanation(rules, word_rules, ngram_rules, None, None, None, prose)
        f1, hits, in_corpus, in_windows = results[3:].reshape(len(_FAMILIES), 2, -1).transpose(2, 0, 1)
        chance = np.maximum(in_corpus / len(self._corpus), (in_windows + 2 * hits) / tokens).max(axis=1).clip(0, 1)
        is_real = bdtrc(hits.sum(axis=1) - 1, contexts, chance) < CHANCE
        word, phrase, anything = np.where(is_real, f1.mean(axis=1), 0.0).tolist()
        fixed = max(word, phrase)
        gain = anything - fixed if prose >= MOSTLY_PROSE else min(0.0, anything - fixed)
        kind: Kind = "word" if word else "none"
        if gain >= SYNTAX_GAIN:
            kind = "syntactic"
        elif phrase - word >= PHRASE_GAIN:
            kind = "phrase"
        return Explanation(rules, word_rules, ngram_rules, kind, round(gain, 3), round(float(f1[-1].mean()), 3), prose)

    def _solve(
        self, feature: int, fired: FeatureActivations, tasks: np.ndarray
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
        # The feature's own windows were chosen for its firings, so the rest of the corpus is no richer in them.
        unseen_positives = min(
            _unseen(heights[: len(strong)], examples), examples * (len(self._corpus) / len(tokens) - 1)
        )
        pieces = np.array(self._index.pieces.get(feature, []), np.int64)
        # Two contexts of neighbouring rank go to different halves. A coin decides how, as an input can alternate.
        halves = np.repeat((order ^ _COINS[order // 2]) % 2, (end - first)[order]).astype(np.int8)
        problem = build_problem(trees, postings, tokens, halves, status, pieces, float(unseen_positives), Tuning())
        found, results = greedy.solve(trees, postings, problem, tasks)
        return found, results, (len(strong), len(tokens))

    def _patterns(self, rules: np.ndarray) -> list[Pattern]:
        return [self._pattern(rule) for rule in rules.tolist() if rule[0] >= 0]

    def _pattern(self, rule: list[int]) -> Pattern:
        first, *further = (self._index.unpack(atom) for atom in rule[:1] + rule[MAX_ATOMS:] if atom >= 0)
        widened = first._replace(values=(*first.values, *(atom.values[0] for atom in further)))
        atoms = [widened, *(self._index.unpack(atom) for atom in rule[1:MAX_ATOMS] if atom >= 0)]
        tree = [atom for atom in atoms if is_dependency(atom.path)]
        sequence = [atom for atom in atoms if atom not in tree]
        parts = [sequence, tree] if tree and any(atom.path for atom in sequence) else [atoms]
        return Pattern(tuple(map(joined, parts)))


def _unseen(heights: np.ndarray, examples: int) -> float:
    """How many positives to expect outside the top windows. The constants were fitted: see docs/rules.md."""
    top = heights[:50]
    steepness = np.log(top[: (len(top) + 1) // 2] / top[-1]).mean() + 0.01
    return len(heights) * float(np.clip((0.41 / steepness) ** 2.65 * (examples / len(heights)) ** 0.27, 3, 660))


def _prose(batches: FeatureBatches, stop_words: frozenset[str]) -> np.ndarray:
    """Whether there is prose around each token. It is worked out only for the peaks."""
    corpus = batches.text
    prose, is_prose = Prose(corpus, stop_words), np.zeros(len(corpus), bool)
    for batch in batches:
        peaks = batch.peaks["token"].to_numpy()
        is_prose[peaks] = prose.around(peaks)
    return is_prose
