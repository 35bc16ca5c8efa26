"""The compiled search for the construction that best explains where a feature fires, with the words held equal."""

from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import ANY, KEYWORD_SHIFT, LABEL, LEMMA, Postings
from syntaxlens.analysis.corpus.trees import ARGUMENT_BITS, STEP_BITS, UP, Trees
from syntaxlens.analysis.grammar.candidates import MOST_ATOMS, atoms_of
from syntaxlens.analysis.grammar.controls import find, new_table, numbered
from syntaxlens.analysis.jit import compiled, inner

MOST_WORDS = 4  # that one atom can be widened to
_MOST_CANDIDATES, _SEEDS, _PARTNERS = 120, 4, 24  # atoms that are scored, that are widened, and that can be a second
_WIDER, _LONGER = 1.05, 1.2  # by which one more word, and a second atom, must multiply the score
_PER_DETAIL = 0.96  # for each order, word or second step that an atom names, so that the plainer of two equals wins
# A word or tag is a candidate from this share of the firings. It can be one of several that fill a slot, so it may be
# so many times rarer than an atom that names none.
_FEWEST_FIRINGS, _RARER_IF_NAMED = 0.04, 5
_FEWEST_PEAKS = 0.4  # the share of the strong peaks that a construction must hold at


class _Grouping(NamedTuple):
    group: np.ndarray  # by token
    size: np.ndarray  # by group
    rate: np.ndarray
    tally: np.ndarray  # scratch, by group: the tokens inside, and their firings


@compiled
def choose(
    trees: Trees,
    postings: Postings,
    role: np.ndarray,
    tokens: np.ndarray,
    groups: np.ndarray,
    fires: np.ndarray,
    is_peak: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the best construction without a tag on the peak and the best with one; their scores; and the best atoms.

    A score is the variation in firing that is explained, counted in tokens. A construction has two rows of atoms,
    padded with -1. It holds where one atom of each row that has any does.
    """
    kept = np.flatnonzero(_varies(groups[0], fires) | _varies(groups[1], fires) | is_peak)
    tokens, fires, peaks = tokens[kept], fires[kept], np.flatnonzero(is_peak[kept])
    groupings = _grouping(groups[0][kept], fires), _grouping(groups[1][kept], fires)
    atoms, holds = _candidates(trees, postings, role, tokens, fires)
    is_tag, columns = atoms >> 32 == 0, postings.column[atoms & LABEL]
    discounts = np.array([_discount(postings, atom) for atom in atoms])
    scores = np.array([_gain(holds[n], fires, groupings[int(is_tag[n])], is_tag[n]) for n in range(len(atoms))])
    order = np.argsort(-scores * discounts, kind="mergesort")
    best, best_scores = np.full((2, 2, MOST_WORDS), -1, np.int64), np.zeros(2)
    for seed in order[:_SEEDS]:
        grouping, trial = groupings[int(is_tag[seed])], np.full((2, MOST_WORDS), -1, np.int64)
        inside, score, trial[0, 0] = holds[seed], scores[seed], atoms[seed]
        fellows = np.flatnonzero((atoms >> 32 == atoms[seed] >> 32) & (columns == columns[seed]))
        for word in range(1, MOST_WORDS):
            chosen, to_beat = -1, score * _WIDER
            for n in fellows:
                wider = _gain(inside | holds[n], fires, grouping, is_tag[seed])
                if wider > to_beat:
                    chosen, to_beat = int(n), wider
            if chosen < 0:
                break
            inside, score, trial[0, word] = inside | holds[chosen], to_beat, atoms[chosen]
        covers = inside[peaks].sum() >= _FEWEST_PEAKS * len(peaks)
        to_beat = score * _LONGER
        for n in order[:_PARTNERS]:
            both = inside & holds[n]
            if not is_tag[n] and both[peaks].sum() >= _FEWEST_PEAKS * len(peaks):
                narrower = _gain(both, fires, grouping, is_tag[seed]) * discounts[n]
                if narrower > to_beat:
                    trial[1, 0], to_beat = atoms[n], narrower
        score = to_beat / _LONGER * discounts[seed]
        if covers and score > best_scores[int(is_tag[seed])]:
            best[int(is_tag[seed])], best_scores[int(is_tag[seed])] = trial, score
    return best, best_scores, atoms[order[:_PARTNERS]]


@compiled
def _varies(group: np.ndarray, fires: np.ndarray) -> np.ndarray:
    """Whether each token's group has both a firing and a silence. No other group can tell anything."""
    firings, sizes = np.bincount(group, fires.astype(np.float64)), np.bincount(group)
    return ((firings > 0) & (firings < sizes))[group]


@compiled
def _grouping(group: np.ndarray, fires: np.ndarray) -> _Grouping:
    group = numbered(group.astype(np.int64))
    size = np.bincount(group)
    return _Grouping(
        group, size, np.bincount(group, fires.astype(np.float64)) / size, np.zeros((len(size), 2), np.int32)
    )


@compiled
def _candidates(
    trees: Trees, postings: Postings, role: np.ndarray, tokens: np.ndarray, fires: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The atoms that hold at enough firings, and for each of them whether it holds at each token."""
    firing, own = tokens[fires], np.empty(MOST_ATOMS, np.int64)
    listed, total = np.empty(len(firing) * MOST_ATOMS, np.int64), 0
    for token in firing:
        total += atoms_of(trees, postings, role, token, listed[total : total + MOST_ATOMS])
    numbers = numbered(listed[:total])
    counts = np.bincount(numbers).astype(np.float64)
    distinct = np.empty(len(counts), np.int64)
    distinct[numbers] = listed[:total]
    weights = np.where(postings.column[distinct & LABEL] == ANY, counts / _RARER_IF_NAMED, counts)
    common = np.flatnonzero((counts >= 2) & (weights >= _FEWEST_FIRINGS * len(firing)))
    atoms = distinct[common[np.argsort(-weights[common], kind="mergesort")[:_MOST_CANDIDATES]]]
    table, holds = new_table(4 * len(atoms)), np.zeros((len(atoms), len(tokens)), np.bool_)
    for n, atom in enumerate(atoms):
        row = find(table, atom)
        table[row, 0], table[row, 1] = atom, n
    for position, token in enumerate(tokens):
        for k in range(atoms_of(trees, postings, role, token, own)):
            n = table[find(table, own[k]), 1]
            if n >= 0:
                holds[n, position] = True
    return atoms, holds


@inner
def _gain(inside: np.ndarray, fires: np.ndarray, grouping: _Grouping, needs_many_words: bool) -> float:
    """The sum of squares that being inside explains within groups, or 0 if the feature fires less inside."""
    group, size, rate, tally = grouping
    for n in range(len(group)):
        if inside[n]:
            tally[group[n], 0] += 1
            tally[group[n], 1] += fires[n]
    excess, weight, largest, second = 0.0, 0.0, 0.0, 0.0
    for n in range(len(size)):
        own = tally[n, 1] - tally[n, 0] * rate[n]
        excess, weight = excess + own, weight + tally[n, 0] * (1 - tally[n, 0] / size[n])
        largest, second = max(largest, own), max(second, min(largest, own))
        tally[n, 0], tally[n, 1] = 0, 0
    # A feature for the word `said` fires on the past tense of one verb. So a tag must matter beyond its two best words.
    rest = excess - largest - second if needs_many_words else excess
    return excess * min(excess, 2 * rest) / weight if rest > 0 and weight > 0 else 0.0


@inner
def _discount(postings: Postings, atom: int) -> float:
    path = atom >> 32
    is_ordered_phrase = path >> KEYWORD_SHIFT and (path & ((1 << STEP_BITS) - 1)) >> ARGUMENT_BITS > UP
    has_two_steps = (path >> STEP_BITS) & ((1 << STEP_BITS) - 1)
    details = bool(is_ordered_phrase) + bool(has_two_steps) + (postings.column[atom & LABEL] == LEMMA)
    return _PER_DETAIL**details
