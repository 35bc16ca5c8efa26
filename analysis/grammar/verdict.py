"""Whether a feature's checked constructions show that it follows grammar. docs/grammar.md gives the reasons."""

from collections.abc import Iterable

import numpy as np

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.grammar.constructions import Checked
from syntaxlens.analysis.grammar.contrast import grouping

_LEAST_Z = 2.7  # one chance in 300, and up to four constructions are checked
_LEAST_DIFFERENCE, _LEAST_RATIO = 0.1, 2.5
_CLEAR = 0.3  # a difference that is surely this large needs no large ratio, and may hold at fewer of the peaks
_MOST_PEAKS, _FEWEST_PEAKS = 0.6, 0.3
_FEW_WORDS = 5  # with so many words, the score is half of what it would be with very many


def best(corpus: Corpus, peaks: np.ndarray, checked: Iterable[Checked]) -> Checked | None:
    """The construction of a `syntactic` feature, or None. `peaks` are its strong ones."""
    passed = list(filter(_passes, checked))
    if not passed or _is_at_sentence_edge(corpus, peaks):
        return None
    if np.unique(corpus.labels("lemma", peaks), return_counts=True)[1].max() > len(peaks) / 2:
        passed = [each for each in passed if grouping(each.pattern) != "lemma"]  # it follows one form of one word
    # One word on both sides is better evidence than one lemma in two forms.
    return max(passed, key=lambda each: (grouping(each.pattern) != "lemma", each.low * each.peaks), default=None)


def score(construction: Checked) -> float:
    """High if the construction holds at most peaks, the feature seldom fires outside it, and many words show that."""
    breadth = construction.words / (construction.words + _FEW_WORDS)
    return construction.peaks * (1 - construction.outside / construction.inside) * breadth


def _passes(checked: Checked) -> bool:
    is_clear = checked.low >= _CLEAR
    return (
        checked.z >= _LEAST_Z
        and checked.inside - checked.outside >= _LEAST_DIFFERENCE
        and (is_clear or checked.inside >= _LEAST_RATIO * checked.outside)
        and checked.peaks >= (_FEWEST_PEAKS if is_clear else _MOST_PEAKS)
    )


def _is_at_sentence_edge(corpus: Corpus, peaks: np.ndarray) -> bool:
    """At a sentence's first token the model has read none of its tree, and the last token ends every phrase at once."""
    opens, is_space = corpus.trees.opens_sentence, corpus.code("pos", "SPACE")
    after = np.minimum(peaks + 1, len(corpus) - 1)
    is_break = (corpus.labels("pos", peaks) == is_space) | (corpus.labels("pos", after) == is_space)
    return bool((opens[peaks] | opens[peaks + 1] | is_break).mean() >= 0.5)
