"""Estimating the F of a set of rules from a feature's own windows and counts in the corpus."""

from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import SHAPE, TEXT, Postings
from syntaxlens.analysis.corpus.trees import Trees
from syntaxlens.analysis.jit import inlined, inner, set_bits
from syntaxlens.analysis.rules.atoms import anchor_of, corpus_count, peaks_near
from syntaxlens.analysis.rules.problem import ANYTHING, BOTH_HALVES, MAX_ATOMS, MAX_WORDS, MEMO, Problem

# The ways to score a rule:
# LEARNING counts its false positives. LEARNED does too, and then adds the rule to those chosen.
# BOUND supposes that it has none, which needs no counting. BOUND_FOR_LAST_WORD supposes that only of its last word.
# REFINED supposes that more atoms will remove most of them.
# HELD_OUT is LEARNED without the discount for long rules, which only guards against overfitting.
LEARNING, BOUND, BOUND_FOR_LAST_WORD, REFINED, LEARNED, HELD_OUT = np.arange(6)
_LEFT_AFTER_REFINING = 0.1  # of a rule's matches in the corpus
_SPREAD = 0x2545F4914F6CDD1D  # an odd multiplier that spreads keys evenly over the memo
# The entries of `Work.sums`. The weight is 2 while one half of the contexts stands for all of them.
TRUE, PREDICTED, EXAMPLES, WEIGHT = range(4)


class Work(NamedTuple):
    """Scratch arrays for the search, which allocates nothing itself."""

    left: np.ndarray  # the examples that no rule covers yet
    bits: np.ndarray
    atoms: np.ndarray
    reached: np.ndarray
    sums: np.ndarray  # totals over the rules chosen so far
    beams: np.ndarray  # [depth, rank, atoms]: the best by F, then the best if they could be made more precise
    scores: np.ndarray
    trial: np.ndarray


@inner
def begin(problem: Problem, work: Work, half: int) -> None:
    examples = 0
    for n in range(len(work.left)):
        work.left[n] = problem.examples[half, n]
        examples += set_bits(work.left[n])
    work.sums[TRUE], work.sums[PREDICTED] = 0, 0
    work.sums[EXAMPLES], work.sums[WEIGHT] = examples, 1 if half == BOTH_HALVES else 2


@inner
def estimate(
    trees: Trees,
    postings: Postings,
    problem: Problem,
    work: Work,
    rule: np.ndarray,
    half: int,
    mode: int,
) -> float:
    """The estimated F of the rules so far and this one. When LEARNED or HELD_OUT, it joins them."""
    accept = mode in (LEARNED, HELD_OUT)
    tuning, weight = problem.tuning, work.sums[WEIGHT]
    true, predicted = work.sums[TRUE], work.sums[PREDICTED]
    discount = 1.0
    for n in range(MAX_ATOMS):
        if rule[n] >= 0 and mode != HELD_OUT:
            discount *= tuning.per_atom if n else 1.0
            discount *= tuning.per_dependency if problem.needs[rule[n]] == ANYTHING else 1.0
            discount *= tuning.per_spelling if TEXT <= problem.row[rule[n]] <= SHAPE else 1.0
    hits, others, negatives, matches = 0, 0, 0.0, 0.0
    for word in range(MAX_WORDS):
        if variant(rule, word) < 0:
            break
        hits += support_of(problem, work, rule, word)
        for n in range(len(work.bits)):
            others += set_bits(work.bits[n] & ~problem.peaks[n])
            if accept:
                work.left[n] &= ~work.bits[n]
        is_last = word + 1 == MAX_WORDS or variant(rule, word + 1) < 0
        if mode != BOUND and not (mode == BOUND_FOR_LAST_WORD and is_last):
            counts = problem.memo[counted(trees, postings, problem, work, rule, word, mode != REFINED)]
            if mode != REFINED:
                negatives += counts[1] + counts[2] if half == BOTH_HALVES else counts[1 + half]
            matches += counts[0] * (_LEFT_AFTER_REFINING if mode == REFINED else 1.0)
            # A feature with few positives must not be swamped by the allowance, so it is at most a tenth of them.
            matches += min(tuning.unseen_matches, problem.unseen_positives / 10)
    expected = problem.unseen_positives * hits / work.sums[EXAMPLES]
    beyond = max(matches - (hits + negatives) * weight, 1e-9)  # in the rest of the corpus
    # `others` are the positives that are not peaks. No one chose the windows for them, so with the negatives they
    # test the precision that the corpus count suggests, and lower it where they disagree.
    precision = min(1.0, expected / beyond)
    precision_correction = min(1.0, (tuning.trust + others) / (tuning.trust + (others + negatives) * precision))
    true += (hits * weight + expected * precision_correction) * discount
    predicted += (hits + negatives) * weight + max(beyond, expected)
    if accept:
        work.sums[TRUE], work.sums[PREDICTED] = true, predicted
    return 2 * true / (work.sums[EXAMPLES] * weight + problem.unseen_positives + predicted)


@inlined
def variant(rule: np.ndarray, word: int) -> int:
    """A rule's first atom can have several words. This is the atom for one of them, or -1 past the last."""
    return rule[MAX_ATOMS + word - 1 if word else 0]


@inlined
def support_of(problem: Problem, work: Work, rule: np.ndarray, word: int) -> int:
    """How many uncovered examples one variant of the rule matches. They are left in `work.bits`."""
    count = 0
    for n in range(len(work.bits)):
        bits = work.left[n]
        for k in range(MAX_ATOMS):
            if rule[k] >= 0:
                bits &= problem.holds[rule[k] if k else variant(rule, word), n]
        work.bits[n] = bits
        count += set_bits(bits)
    return count


@inner
def counted(
    trees: Trees, postings: Postings, problem: Problem, work: Work, rule: np.ndarray, word: int, negatives: bool
) -> int:
    """The slot of the memo that holds the counts of one variant of the rule."""
    a, b, c = variant(rule, word) + 1, rule[1] + 1, rule[2] + 1
    low, high = min(a, b, c), max(a, b, c)
    key = low << 42 | (a + b + c - low - high) << 21 | high
    slot = (key * _SPREAD >> 40) & (MEMO - 1)
    counts = problem.memo[slot]
    if problem.memo_keys[slot] == key and (counts[1] >= 0 or not negatives):
        return slot
    size, anchor = 0, 0
    for number in (high, a + b + c - low - high, low):
        if number:
            work.atoms[size] = problem.atoms[number - 1]
            frequency = postings.frequency[anchor_of(postings, work.atoms[size])]
            if not size or frequency < postings.frequency[anchor_of(postings, work.atoms[0])]:
                work.atoms[0], work.atoms[size] = work.atoms[size], work.atoms[0]  # counting starts from the rarest
                anchor = number - 1
            size += 1
    atoms = work.atoms[:size]
    if problem.memo_keys[slot] != key:
        problem.memo_keys[slot] = key
        counts[0], counts[1] = corpus_count(trees, postings, atoms, work.reached), -1
    if negatives:
        counts[1], counts[2] = 0, 0
        place = problem.first_place[anchor]
        while place >= 0:
            token = problem.tokens[place]
            for n in range(peaks_near(trees, postings, atoms, token, work.reached)):
                half = problem.silent_in[place + work.reached[n] - token]
                if half >= 0:
                    counts[1 + half] += 1
            place = problem.next_place[problem.row[anchor], place]
    return slot
