"""The atoms that rules are made of, and how often they hold together in a corpus. They name only earlier words."""

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import (
    ANY,
    KEYWORD_SHIFT,
    LABEL,
    LEMMA,
    OFFSETS,
    POS,
    TAG,
    TEXT,
    Postings,
    holds,
    label_of,
)
from syntaxlens.analysis.corpus.trees import (
    ARGUMENT_BITS,
    DOWN_EARLIER,
    FORWARD,
    GAP_BACK,
    STEP_BITS,
    Trees,
    follow,
    neighbour,
    ordered_step,
    reverse,
)
from syntaxlens.analysis.jit import inlined, inner, prefetch

GAP = GAP_BACK << ARGUMENT_BITS  # the path to any earlier word of the sentence
MOST_REACHED = 64  # peaks that are counted from one token
_ENOUGH_HITS = 32  # after so many, the rest of a corpus count is estimated
_GAP_REACH = 8  # words before the peak that are offered across a gap
_TOO_COMMON = 100  # a word that is more than one token in so many precedes nearly anything, and is not offered


@inner
def atoms_of(trees: Trees, postings: Postings, peak: int, offered: np.ndarray, out: np.ndarray) -> int:
    """Write the atoms that hold at a token, as many as fit, and return their number.

    `offered` has atoms that are tried only for this feature: its pieces of words, and those of its construction.
    """
    count = 0
    for atom in offered[: len(out) // 2]:
        if holds(trees, postings, atom, peak):
            out[count] = atom
            count += 1
    for offset in range(OFFSETS):
        for column in range(ANY):
            if offset == 0 or column <= POS or (offset == 1 and column != TEXT and column != TAG):
                out[count] = offset << 32 | label_of(trees, postings, peak - offset, column)
                count += 1
        if not trees.follows[peak - offset]:
            break
    earlier = follow(trees, peak, GAP, -1)
    while earlier >= max(0, peak - _GAP_REACH):
        lemma = label_of(trees, postings, earlier, LEMMA)
        if earlier < peak - 1 and postings.frequency[lemma] * _TOO_COMMON < len(trees.word):
            out[count] = GAP << 32 | lemma
            count += 1
        earlier = follow(trees, peak, GAP, earlier)
    near = _next_earlier(trees, peak, -1)
    while near >= 0:
        far = near
        while far >= 0 and count + 2 <= len(out):
            path = ordered_step(trees, peak, near) | (0 if far == near else ordered_step(trees, near, far)) << STEP_BITS
            for column in (LEMMA, POS):
                out[count] = path << 32 | label_of(trees, postings, far, column)
                count += 1
            far = _next_earlier(trees, near, -1 if far == near else far)
        near = _next_earlier(trees, peak, near)
    return count


@inlined
def _next_earlier(trees: Trees, token: int, last: int) -> int:
    """Like `follow`, but through a token's head and then its children, as far as they come before it."""
    head = trees.head[token]
    if last < 0 and 0 <= head < token:
        return head
    return follow(trees, token, DOWN_EARLIER << ARGUMENT_BITS, -1 if last == head else last)


@inlined
def anchor_of(postings: Postings, atom: int) -> int:
    """The label from whose tokens an atom is counted. A keyword cannot be walked back, so it starts from any token."""
    return postings.anything if atom >> (32 + KEYWORD_SHIFT) else atom & LABEL


@inlined
def peaks_near(trees: Trees, postings: Postings, atoms: np.ndarray, token: int, out: np.ndarray) -> int:
    """Walk back from a token that has the first atom's anchor. Write the peaks at which all hold, and count them."""
    path, unchecked = atoms[0] >> 32, 1
    if anchor_of(postings, atoms[0]) == postings.anything:
        path, unchecked = 0, 0
    if path < OFFSETS:
        out[0] = neighbour(trees, token, FORWARD, path)
        candidates = int(out[0] >= 0)
    else:
        candidates = _walk_back(trees, token, path, out)
    count = 0
    for n in range(candidates):
        k = unchecked
        while k < len(atoms) and holds(trees, postings, atoms[k], out[n]):
            k += 1
        if k == len(atoms):
            out[count] = out[n]
            count += 1
    return count


@inner
def _walk_back(trees: Trees, token: int, path: int, out: np.ndarray) -> int:
    """Write the tokens from which a path leads to this one, as many as fit, and return their number."""
    first, second = reverse(path & ((1 << STEP_BITS) - 1)), reverse(path >> STEP_BITS)
    count, near = 0, follow(trees, token, second, -1)
    while near >= 0:
        peak = follow(trees, near, first, -1)
        while peak >= 0 and count < len(out):
            out[count] = peak
            count += 1
            peak = follow(trees, near, first, peak)
        near = follow(trees, token, second, near)
    return count


@inner
def corpus_count(trees: Trees, postings: Postings, atoms: np.ndarray, out: np.ndarray) -> float:
    """At how many tokens all the atoms hold. It is exact if the first atom's label is rare, and else an estimate."""
    label = anchor_of(postings, atoms[0])
    frequency = postings.frequency[label]
    if len(atoms) == 1 and atoms[0] >> 32 < OFFSETS:
        return float(frequency)
    hits, tries, is_tree = 0, 0, False
    for atom in atoms:
        is_tree |= atom >> 32 >= OFFSETS
    end = postings.first_token[label + 1]
    for place in range(postings.first_token[label], end):
        # The sample is scattered over the corpus, and waiting for memory would take most of the time.
        soon = postings.tokens[min(place + 8, end - 1)]
        prefetch(trees.word, soon)
        prefetch(trees.follows, soon)
        if is_tree:
            prefetch(trees.head, soon)
            prefetch(trees.dep, soon)
            prefetch(trees.first_child, soon)
            prefetch(trees.next_sibling, soon)
        hits += peaks_near(trees, postings, atoms, postings.tokens[place], out)
        tries += 1
        if hits >= _ENOUGH_HITS:
            break
    # The half keeps a rule that the sample happens to lack from looking perfectly precise.
    return float(hits + (hits + 0.5) * (frequency - tries) / tries)
