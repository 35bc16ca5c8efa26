"""What is held equal when a feature's construction is chosen and checked.

Tokens are compared only if they have the same word and part of speech, and the same fixed words before them. Otherwise
a feature for the word after `David` would seem to follow whatever link that word tends to have.
"""

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import LEMMA, LOWER, POS, Postings, label_of
from syntaxlens.analysis.corpus.trees import Trees
from syntaxlens.analysis.jit import compiled, inlined

_REACH, _CONTROLLED = 6, 3  # words before a token: those that are looked at, and those that can be held equal
_ANNOUNCES = 0.4  # a word is fixed if the feature fires after it this often, and well above its usual rate
_OF_PEAKS = 0.1  # or if it stands just before this share of the peaks
_ONE_DISTANCE = 0.7  # further back, it must stand at one distance in this share of the cases in which it is near
_SPREAD = 0x2545F4914F6CDD1D  # an odd multiplier that spreads keys evenly over a hash table


@compiled
def groups(trees: Trees, postings: Postings, tokens: np.ndarray, fires: np.ndarray, is_peak: np.ndarray) -> np.ndarray:
    """Two rows of group numbers for the tokens of whole windows: one by word, and one by lemma, for fine tags.

    A tag is not held to the words that merely stand before many peaks, since `was` stands before most participles.
    """
    lemmas = numbered(np.array([np.int64(label_of(trees, postings, token, LEMMA)) for token in tokens]))
    least = np.maximum(2, max(_ANNOUNCES, 3 * fires.mean()) * np.bincount(lemmas))
    announcing = _fixed(lemmas, fires, least)
    fixed = announcing | _fixed(lemmas, is_peak, np.full(len(least), max(2, _OF_PEAKS * is_peak.sum())))
    keys = np.empty((2, len(tokens)), np.int64)
    for n, token in enumerate(tokens):
        by_word = by_lemma = np.int64(label_of(trees, postings, token, POS))
        for distance in range(1, min(n, _CONTROLLED) + 1):
            earlier = lemmas[n - distance]
            if fixed[earlier, distance]:
                by_word = (by_word * _SPREAD >> 7) + earlier * _REACH + distance
            if announcing[earlier, distance]:
                by_lemma = (by_lemma * _SPREAD >> 7) + earlier * _REACH + distance
        keys[0, n] = by_word * _SPREAD + label_of(trees, postings, token, LOWER)
        keys[1, n] = by_lemma * _SPREAD + lemmas[n]
    return np.stack((numbered(keys[0]), numbered(keys[1])))


@compiled
def _fixed(lemmas: np.ndarray, is_chosen: np.ndarray, least: np.ndarray) -> np.ndarray:
    """For each lemma and distance, whether it stands so far before `least[lemma]` of the chosen tokens, as a rule."""
    before = np.zeros((len(least), _REACH + 1), np.int32)
    for n in np.flatnonzero(is_chosen):
        for distance in range(1, min(int(n), _REACH) + 1):
            before[lemmas[n - distance], distance] += 1
    fixed = np.zeros((len(least), _CONTROLLED + 1), np.bool_)
    for lemma in range(len(least)):
        for distance in range(1, _CONTROLLED + 1):
            if before[lemma, distance] >= least[lemma]:
                fixed[lemma, distance] = distance == 1 or before[lemma, distance] >= _ONE_DISTANCE * before[lemma].sum()
    return fixed


@compiled
def numbered(keys: np.ndarray) -> np.ndarray:
    """Replace keys by numbers from 0, in the order in which they first occur."""
    table, numbers = new_table(len(keys)), np.empty(len(keys), np.int32)
    count = 0
    for n, key in enumerate(keys):
        row = find(table, key)
        if table[row, 1] < 0:
            table[row, 0], table[row, 1] = key, count
            count += 1
        numbers[n] = table[row, 1]
    return numbers


@compiled
def new_table(most: int) -> np.ndarray:
    """A hash table with rows of a key and a value. The value -1 marks a free row."""
    size = 16
    while size < 1.5 * most:
        size *= 2
    return np.full((size, 2), -1, np.int64)


@inlined
def find(table: np.ndarray, key: int) -> int:
    """The row that has a key, or the free row where it belongs."""
    row = ((key ^ key >> 29) * _SPREAD >> 40) & (len(table) - 1)
    while table[row, 1] >= 0 and table[row, 0] != key:
        row = (row + 1) & (len(table) - 1)
    return row
