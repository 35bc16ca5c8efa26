"""Whether a feature's checked constructions show that it follows grammar. docs/grammar.md gives the reasons."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.grammar.constructions import Checked
from syntaxlens.analysis.grammar.contrast import grouping

_LEAST_Z = 2.7  # one chance in 300, and up to four constructions are checked
_LEAST_RATIO = 2.5
# The least that the difference must surely be. A feature for fruit fires on plurals, but on a small part of them.
_LEAST_LOW, _LEAST_LOW_FOR_A_TAG = 0.07, 0.12
_CLEAR = 0.3  # a difference that is surely this large needs no large ratio, and with several words, fewer peaks
_MOST_PEAKS, _FEWEST_PEAKS = 0.6, 0.3
_FEW_WORDS = 5  # with so many words, the score is half of what it would be with very many
_SEVERAL_WORDS, _MANY_WORDS = 10, 30
# Shares of the peaks. A tag may have one word before it more often, as `be` stands before passive participles.
_FIXED, _FIXED_BEFORE_A_TAG, _USUAL = 0.85, 0.95, 0.6
_CONTENT = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")


class _Sameness(NamedTuple):
    """The share of a feature's strong peaks that the commonest lemma has, at the peak and before it."""

    peak: float
    previous: float
    two_before: float


def best(corpus: Corpus, peaks: np.ndarray, checked: Iterable[Checked]) -> Checked | None:
    """The construction of a `syntactic` feature, or None. `peaks` are its strong ones."""
    passed = list(filter(_passes, checked))
    if not passed or _is_at_sentence_edge(corpus, peaks):
        return None
    same, is_content = _sameness(corpus, peaks), corpus.strings("pos", peaks).is_in(_CONTENT).to_numpy().mean() > 0.5
    passed = [each for each in passed if not _is_lexical(each, same, is_content)]
    # One word on both sides is better evidence than one lemma in two forms.
    return max(passed, key=lambda each: (grouping(each.pattern) != "lemma", each.low * each.peaks), default=None)


def score(corpus: Corpus, peaks: np.ndarray, construction: Checked) -> float:
    """High if the construction holds at most peaks, the feature fires inside and not outside, and the words vary."""
    same = _sameness(corpus, peaks)
    variety = construction.words / (construction.words + _FEW_WORDS) * (1 - max(same.previous, same.two_before) / 2)
    return construction.peaks * (1 - construction.outside / construction.inside) * construction.low**0.5 * variety


def _sameness(corpus: Corpus, peaks: np.ndarray) -> _Sameness:
    lemmas = (corpus.labels("lemma", np.maximum(peaks - distance, 0)) for distance in range(3))
    return _Sameness(*(np.unique(each, return_counts=True)[1].max() / len(peaks) for each in lemmas))


def _is_lexical(construction: Checked, same: _Sameness, is_content: bool) -> bool:
    """Whether the peaks are a word, a phrase or a slot. The weak firings after `try to` fill a clause all the same."""
    if grouping(construction.pattern) == "lemma":
        return same.peak > 0.5 or same.previous >= _FIXED_BEFORE_A_TAG
    if same.peak >= _FIXED and construction.words < _MANY_WORDS:
        return is_content or same.previous >= _USUAL or same.two_before >= _FIXED
    return same.previous >= _FIXED


def _passes(checked: Checked) -> bool:
    is_clear = checked.low >= _CLEAR
    return (
        checked.z >= _LEAST_Z
        and checked.low >= (_LEAST_LOW_FOR_A_TAG if grouping(checked.pattern) == "lemma" else _LEAST_LOW)
        and (is_clear or checked.inside >= _LEAST_RATIO * checked.outside)
        and checked.peaks >= (_FEWEST_PEAKS if is_clear and checked.words >= _SEVERAL_WORDS else _MOST_PEAKS)
    )


def _is_at_sentence_edge(corpus: Corpus, peaks: np.ndarray) -> bool:
    """At a sentence's first token the model has read none of its tree, and the last token ends every phrase at once."""
    opens, is_space = corpus.trees.opens_sentence, corpus.code("pos", "SPACE")
    after = np.minimum(peaks + 1, len(corpus) - 1)
    is_break = (corpus.labels("pos", peaks) == is_space) | (corpus.labels("pos", after) == is_space)
    return bool((opens[peaks] | opens[peaks + 1] | is_break).mean() >= 0.5)
