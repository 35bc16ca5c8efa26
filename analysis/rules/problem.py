"""One feature's examples and candidate atoms, laid out for the search.

Atoms go by their numbers in `Problem.atoms`, and sets of examples are rows of bits.
"""

from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import (
    HAS,
    LEMMA,
    OFFSETS,
    POS,
    SHAPE,
    TAG,
    Postings,
    has_label,
    label_of,
)
from syntaxlens.analysis.corpus.trees import Trees
from syntaxlens.analysis.jit import compiled, inlined
from syntaxlens.analysis.rules.atoms import GAP, anchor_of, atoms_of

MAX_RULES, MAX_ATOMS, MAX_WORDS = 5, 3, 5
# The families of rules. Each may use more than the last: only the peak's word; fixed words before it too; any labels
# of those words; dependencies too.
WORD, PHRASE, SEQUENCE, ANYTHING = range(4)
BOTH_HALVES = 2  # the contexts are dealt into halves 0 and 1, and this stands for all of them
_MOST_ATOMS = 112  # that are listed for one example
MEMO = 1 << 13  # slots of the hash table that remembers the counts of conjunctions


class Tuning(NamedTuple):
    unseen_matches: float = 20.0  # added to a rule's count, for the rare word that the corpus happens to lack
    trust: float = 4.0  # how many words of a feature's own windows weigh as much as the estimate of precision
    per_atom: float = 0.95  # a rule's true positives are multiplied by this for each atom after its first
    per_dependency: float = 0.9
    least_gain: float = 0.005  # by which one more word or rule must raise F
    least_share: float = 0.35  # a rule must keep this share of its examples when it gains an atom
    per_spelling: float = 0.97  # for a word as written, so that the plainer lemma wins a near tie


class Problem(NamedTuple):
    tokens: np.ndarray  # of the feature's own windows, ascending
    silent_in: np.ndarray  # for each of `tokens`, its half if it is a known negative, and else -1
    next_place: np.ndarray  # [column or piece, place among `tokens`]: the next with the same label, or -1
    atoms: np.ndarray  # ascending, so that those that differ only in their word stand together
    first_place: np.ndarray  # by atom: the first of `tokens` that has its anchor
    row: np.ndarray  # by atom: into `next_place`
    needs: np.ndarray  # by atom: the first family that may use it
    holds: np.ndarray  # [atom, bits]
    examples: np.ndarray  # [half or BOTH_HALVES, bits]
    peaks: np.ndarray  # [bits]
    unseen_positives: float  # the estimated number of positives in the rest of the corpus
    memo_keys: np.ndarray
    memo: np.ndarray  # [slot, (corpus count, negatives in each half)]; -1 until they are needed
    tuning: Tuning


@compiled
def build_problem(
    trees: Trees,
    postings: Postings,
    tokens: np.ndarray,
    half: np.ndarray,
    status: np.ndarray,
    offered: np.ndarray,
    unseen_positives: float,
    tuning: Tuning,
) -> Problem:
    """A token's `status` is -1 if its activation is unknown, 0 if negative, 1 if positive, and 2 for a peak."""
    pieces = offered[offered >> 32 == 0]
    positives = np.flatnonzero(status > 0)
    width = (len(positives) + 63) // 64
    examples, peaks = np.zeros((3, width), np.uint64), np.zeros(width, np.uint64)
    found, owner, count = (
        np.empty(len(positives) * _MOST_ATOMS, np.int64),
        np.empty(len(positives) * _MOST_ATOMS, np.int64),
        0,
    )
    for example, place in enumerate(positives):
        bit = np.uint64(1) << np.uint64(example & 63)
        examples[half[place], example >> 6] |= bit
        examples[BOTH_HALVES, example >> 6] |= bit
        if status[place] == 2:
            peaks[example >> 6] |= bit
        added = atoms_of(trees, postings, tokens[place], offered, found[count : count + _MOST_ATOMS])
        owner[count : count + added] = example
        count += added
    order = np.argsort(found[:count])
    atoms, holds, kept, first = np.empty(count, np.int64), np.zeros((count, width), np.uint64), 0, 0
    row, needs = np.empty(count, np.int64), np.empty(count, np.int64)
    for end in range(1, count + 1):
        atom = found[order[first]]
        if end < count and found[order[end]] == atom:
            continue
        path, column = atom >> 32, postings.column[anchor_of(postings, atom)]
        # A word seen once can still join others in a slot. Anything else must be common enough to matter.
        one_in = 25 if path < OFFSETS else 10
        if path == GAP:
            one_in = 5
        if end - first >= max(2, len(positives) // one_in) or (path <= 1 and column == LEMMA):
            for n in range(first, end):
                holds[kept, owner[order[n]] >> 6] |= np.uint64(1) << np.uint64(owner[order[n]] & 63)
            atoms[kept], row[kept] = atom, column
            for n in range(len(pieces)):
                if pieces[n] == atom:
                    row[kept] += n
            needs[kept] = _least_family(path, column)
            kept += 1
        first = end
    silent_in = np.where(status == 0, half, np.int8(-1))
    first_place, next_place = _chains(trees, postings, tokens, pieces, atoms[:kept])
    memo_keys, memo = np.zeros(MEMO, np.int64), np.empty((MEMO, 3))
    return Problem(
        tokens,
        silent_in,
        next_place,
        atoms[:kept],
        first_place,
        row,
        needs,
        holds,
        examples,
        peaks,
        unseen_positives,
        memo_keys,
        memo,
        tuning,
    )


@inlined
def _least_family(path: int, column: int) -> int:
    if path >= OFFSETS:
        return ANYTHING
    if column in (POS, TAG) or (column == SHAPE and path > 0):
        return SEQUENCE
    return PHRASE if path else WORD


@compiled
def _chains(
    trees: Trees, postings: Postings, tokens: np.ndarray, pieces: np.ndarray, atoms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Link the tokens that share a label into lists: `Problem.first_place` and `next_place`."""
    # This table is set only for the labels that will be read, because clearing it would take longer than the rest.
    first = np.empty(len(postings.column), np.int32)
    anchors = np.array([anchor_of(postings, atom) for atom in atoms])
    first[anchors] = -1
    following = np.empty((HAS + len(pieces), len(tokens)), np.int32)
    for place in range(len(tokens) - 1, -1, -1):
        for row in range(len(following)):
            label = label_of(trees, postings, tokens[place], row) if row < HAS else pieces[row - HAS]
            if row < HAS or has_label(trees, postings, tokens[place], label):
                following[row, place], first[label] = first[label], place
    return first[anchors], following
