"""The greedy search for one feature's rules, compiled. docs/rules.md gives the method.

Atoms go by their numbers in `Problem.atoms`, and sets of examples are rows of bits.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from syntaxlens.queries.corpus import Trees, inlined, inner, set_bits
from syntaxlens.queries.rules import atoms as packed
from syntaxlens.queries.rules.atoms import HAS, LABEL, LEMMA, MOST_REACHED, POS, SHAPE, TEXT, Postings

MAX_RULES, MAX_ATOMS, MAX_WORDS = 5, 3, 5
# What rules may use: the peak's word alone; that and fixed words before it; any labels there; dependencies too.
WORD, PHRASE, SEQUENCE, ANYTHING = range(4)
BOTH_HALVES = 2  # beside 0 and 1, the halves of the contexts
_BEAM = 3
_MEMO = 1 << 13
# Ways to score a rule. The bounds suppose no false positives, and so need no counting; _REFINED supposes that more
# atoms will remove nine in ten of them. On held-out contexts, long rules need no discount.
_LEARNING, _BOUND, _BOUND_FOR_LAST_WORD, _REFINED, _LEARNED, _HELD_OUT = np.arange(6)


class Tuning(NamedTuple):
    unseen_matches: float = 20.0  # added to a rule's count, for the rare word that the corpus happens to lack
    trust: float = 4.0  # how many words of a feature's own windows weigh as much as the estimate of precision
    per_atom: float = 0.95  # what is left of a rule's promise for each atom after its first
    per_dependency: float = 0.9
    least_gain: float = 0.005  # of F, for one more word or rule
    least_share: float = 0.35  # of its examples, that a rule must keep when it gains an atom
    per_spelling: float = 0.97  # for a word as written, so that the plainer lemma wins a near tie


class Problem(NamedTuple):
    tokens: np.ndarray  # of the feature's own windows, ascending
    silent_in: np.ndarray  # by those: the half in which it is a known negative, else -1
    own_labels: np.ndarray  # [column or piece, token]
    atoms: np.ndarray  # ascending, so that those that differ only in their word stand together
    row: np.ndarray  # by atom: into `own_labels`
    needs: np.ndarray  # by atom: the least of the families that may use it
    holds: np.ndarray  # [atom, bits]
    examples: np.ndarray  # [half or BOTH_HALVES, bits]
    peaks: np.ndarray  # [bits]
    elsewhere: float  # the estimated number of positives in the rest of the corpus
    memo_keys: np.ndarray
    memo: np.ndarray  # [slot, (corpus count, negatives in each half)]; -1 until they are needed
    tuning: Tuning


class _Work(NamedTuple):
    """Room for the search, which allocates nothing itself."""

    left: np.ndarray  # the examples that no rule covers yet
    bits: np.ndarray
    atoms: np.ndarray
    reached: np.ndarray
    spare: np.ndarray
    sums: np.ndarray  # of the rules so far: true positives and predictions; then the examples in all, and their weight
    beams: np.ndarray  # [depth, rank, atoms]: the best by F, then the best if they could be made more precise
    scores: np.ndarray
    trial: np.ndarray


@njit(cache=True, nogil=True)
def solve(
    trees: Trees,
    postings: Postings,
    tokens: np.ndarray,
    half: np.ndarray,
    status: np.ndarray,
    pieces: np.ndarray,
    elsewhere: float,
    tuning: Tuning,
    tasks: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Learn rules for each task (family, half). A token's `status` is -1 unknown, 0 negative, 1 positive, 2 peak.

    Returns rules[task, rule], each MAX_ATOMS atoms and then further words for the first, padded with -1; and for each
    task, on the contexts that it did not learn from: F, the peaks hit, and the tokens of the corpus and of the
    feature's windows that match.
    """
    problem = _pose(trees, postings, tokens, half, status, pieces, elsewhere, tuning)
    width = len(problem.peaks)
    work = _Work(
        np.zeros(width, np.uint64),
        np.zeros(width, np.uint64),
        np.zeros(MAX_ATOMS, np.int64),
        np.zeros(MOST_REACHED, np.int64),
        np.zeros(MOST_REACHED, np.int64),
        np.zeros(4),
        np.zeros((MAX_ATOMS, 2 * _BEAM, MAX_ATOMS), np.int64),
        np.zeros((MAX_ATOMS, 2 * _BEAM)),
        np.zeros(MAX_ATOMS + MAX_WORDS - 1, np.int64),
    )
    rules = np.full((len(tasks), MAX_RULES, len(work.trial)), -1, np.int64)
    results = np.zeros((len(tasks), 4))
    for task in range(len(tasks)):
        family, learned = tasks[task]
        _begin(problem, work, learned)
        for rule in rules[task]:
            if not _best_rule(trees, postings, problem, work, family, learned, rule):
                break
            _score(trees, postings, problem, work, rule, learned, _LEARNED)
        tested = learned if learned == BOTH_HALVES else 1 - learned
        _begin(problem, work, tested)
        for rule in rules[task]:
            if rule[0] >= 0:
                results[task, 0] = _score(trees, postings, problem, work, rule, tested, _HELD_OUT)
                for word in range(MAX_WORDS):
                    if _variant(rule, word) >= 0:
                        counts = problem.memo[_counted(trees, postings, problem, work, rule, word, True)]
                        results[task, 2] += counts[0]
                        results[task, 3] += counts[1] + counts[2]
        for n in range(width):
            results[task, 1] += set_bits(problem.examples[tested, n] & problem.peaks[n] & ~work.left[n])
    flat = rules.reshape(-1)
    for n in range(len(flat)):
        flat[n] = problem.atoms[flat[n]] if flat[n] >= 0 else -1
    return rules, results


@njit(cache=True, nogil=True)
def _pose(
    trees: Trees,
    postings: Postings,
    tokens: np.ndarray,
    half: np.ndarray,
    status: np.ndarray,
    pieces: np.ndarray,
    elsewhere: float,
    tuning: Tuning,
) -> Problem:
    positives = np.flatnonzero(status > 0)
    width = (len(positives) + 63) // 64
    examples, peaks = np.zeros((3, width), np.uint64), np.zeros(width, np.uint64)
    found, owner, count = np.empty(len(positives) * 96, np.int64), np.empty(len(positives) * 96, np.int64), 0
    for example, place in enumerate(positives):
        bit = np.uint64(1) << np.uint64(example & 63)
        examples[half[place], example >> 6] |= bit
        examples[BOTH_HALVES, example >> 6] |= bit
        if status[place] == 2:
            peaks[example >> 6] |= bit
        added = packed.atoms_of(trees, postings, tokens[place], pieces, found[count : count + 96])
        owner[count : count + added] = example
        count += added
    order = np.argsort(found[:count])
    atoms, holds, kept, first = np.empty(count, np.int64), np.zeros((count, width), np.uint64), 0, 0
    row, needs = np.empty(count, np.int64), np.empty(count, np.int64)
    for end in range(1, count + 1):
        atom = found[order[first]]
        if end < count and found[order[end]] == atom:
            continue
        path, column = atom >> 32, postings.column[atom & LABEL]
        # A word seen once can still join others in a slot. Anything else must be common enough to matter.
        if end - first >= max(2, len(positives) // (25 if path < 4 else 10)) or (path <= 1 and column == LEMMA):
            for n in range(first, end):
                holds[kept, owner[order[n]] >> 6] |= np.uint64(1) << np.uint64(owner[order[n]] & 63)
            atoms[kept], row[kept] = atom, column
            for n in range(len(pieces)):
                row[kept] += n * (pieces[n] == atom)
            is_open = column == POS or (column == SHAPE and path > 0)
            needs[kept] = ANYTHING if path >= 4 else SEQUENCE if is_open else PHRASE if path else WORD
            kept += 1
        first = end
    own_labels, silent_in = np.empty((HAS + len(pieces), len(tokens)), np.int32), np.empty(len(tokens), np.int8)
    for n, token in enumerate(tokens):
        silent_in[n] = half[n] if status[n] == 0 else -1
        for column in range(HAS):
            own_labels[column, n] = packed.label_of(trees, postings, token, column)
        for k, piece in enumerate(pieces):
            own_labels[HAS + k, n] = piece if packed.has_label(trees, postings, token, piece) else -1
    memo_keys, memo = np.zeros(_MEMO, np.int64), np.empty((_MEMO, 3))
    return Problem(
        tokens,
        silent_in,
        own_labels,
        atoms[:kept],
        row,
        needs,
        holds,
        examples,
        peaks,
        elsewhere,
        memo_keys,
        memo,
        tuning,
    )


@inner
def _begin(problem: Problem, work: _Work, half: int) -> None:
    examples = 0
    for n in range(len(work.left)):
        work.left[n] = problem.examples[half, n]
        examples += set_bits(work.left[n])
    work.sums[0], work.sums[1], work.sums[2], work.sums[3] = 0, 0, examples, 1 if half == BOTH_HALVES else 2


@inner
def _best_rule(
    trees: Trees, postings: Postings, problem: Problem, work: _Work, family: int, half: int, best: np.ndarray
) -> bool:
    """Write the rule that raises F most into `best`. False if none does."""
    trial, tuning = work.trial, problem.tuning
    before = 2 * work.sums[0] / (work.sums[2] * work.sums[3] + problem.elsewhere + work.sums[1])
    best_score = before + tuning.least_gain
    for depth in range(1 if family == WORD else MAX_ATOMS):
        beam, scores = work.beams[depth], work.scores[depth]
        for rank in range(2 * _BEAM):
            scores[rank] = 0
        for parent in range(2 * _BEAM if depth else 1):
            if depth and work.scores[depth - 1, parent] <= 0:
                continue
            _load(trial, work.beams[depth - 1, parent], depth)
            support = _support(problem, work, trial, 0)
            for atom in range(len(problem.atoms)):
                if not _may_join(problem, trial, depth, atom, family):
                    continue
                kept = 0
                for n in range(len(work.bits)):
                    kept += set_bits(work.bits[n] & problem.holds[atom, n])
                if kept < max(2, tuning.least_share * support if depth else 0):
                    continue
                trial[depth] = atom
                # Counting is the costly part, so first see whether the rule would matter with no false positives.
                if _score(trees, postings, problem, work, trial, half, _BOUND) > max(before, scores[_BEAM - 1]):
                    _offer(beam, scores, 0, trial, _score(trees, postings, problem, work, trial, half, _LEARNING))
                    if depth + 1 < MAX_ATOMS and family != WORD:
                        _offer(
                            beam,
                            scores,
                            _BEAM,
                            trial,
                            _score(trees, postings, problem, work, trial, half, _REFINED),
                        )
                trial[depth] = -1
                _support(problem, work, trial, 0)
        for rank in range(_BEAM):
            for widened in range(depth + 1 if scores[rank] > 0 else 0):
                _load(trial, beam[rank], depth + 1)
                trial[0], trial[widened] = trial[widened], trial[0]
                best_score = _keep(best, best_score, trial, _widen(trees, postings, problem, work, half, scores[rank]))
    # A set of words can be good though none of them stands out. So try one at the peak, and one before it, alone and
    # with each of the best single atoms.
    for parent in range(-1, 0 if family == WORD else 2 * _BEAM):
        for path in range(2 if parent < 0 or work.scores[0, parent] > 0 else 0):
            _load(trial, work.beams[0, parent], int(parent >= 0))
            score = _add_lemma(trees, postings, problem, work, family, half, path, before)
            if score > before:
                best_score = _keep(best, best_score, trial, _widen(trees, postings, problem, work, half, score))
    return best[0] >= 0


@inner
def _add_lemma(
    trees: Trees, postings: Postings, problem: Problem, work: _Work, family: int, half: int, path: int, score: float
) -> float:
    """Put first in the trial rule the lemma at `path` that raises F most above `score`, and return that F."""
    trial, chosen = work.trial, -1
    depth = int(trial[0] >= 0)
    for atom in range(len(problem.atoms)):
        if (
            problem.atoms[atom] >> 32 == path
            and problem.row[atom] == LEMMA
            and _may_join(problem, trial, depth, atom, family)
        ):
            trial[depth] = atom
            if (
                _support(problem, work, trial, 0) >= 2
                and _score(trees, postings, problem, work, trial, half, _BOUND) > score
            ):
                alone = _score(trees, postings, problem, work, trial, half, _LEARNING)
                if alone > score:
                    chosen, score = atom, alone
    trial[depth] = trial[0]
    trial[0] = chosen
    return score


@inlined
def _keep(best: np.ndarray, best_score: float, rule: np.ndarray, score: float) -> float:
    for n in range(len(rule) if score > best_score else 0):
        best[n] = rule[n]
    return max(score, best_score)


@inlined
def _may_join(problem: Problem, rule: np.ndarray, depth: int, atom: int, family: int) -> bool:
    path = problem.atoms[atom] >> 32
    if problem.needs[atom] > (WORD if family == PHRASE and depth == 0 else family):
        return False
    for n in range(depth):
        other = problem.atoms[rule[n]] >> 32
        if family == PHRASE and problem.row[rule[n]] == SHAPE:  # a shape is no fixed word
            return False
        # One dependency at most, and two labels on a token only if one is its part of speech.
        if min(path, other) >= 4 or (path == other and (problem.row[atom] == POS) == (problem.row[rule[n]] == POS)):
            return False
    return True


@inner
def _widen(trees: Trees, postings: Postings, problem: Problem, work: _Work, half: int, score: float) -> float:
    """Let the first atom of the trial rule stand for more words while that raises F."""
    trial, first = work.trial, work.trial[0]
    column = postings.column[problem.atoms[first] & LABEL]
    for place in range(MAX_ATOMS, MAX_ATOMS if column == HAS else len(trial)):
        chosen, to_beat = -1, score + problem.tuning.least_gain
        for direction in (-1, 1):
            atom = first + direction
            while (
                0 <= atom < len(problem.atoms)
                and problem.atoms[atom] >> 32 == problem.atoms[first] >> 32
                and problem.row[atom] == column
            ):
                is_new = True
                for n in range(MAX_ATOMS, place):
                    is_new = is_new and trial[n] != atom
                trial[place] = atom
                if (
                    is_new
                    and _support(problem, work, trial, place - MAX_ATOMS + 1) > 0
                    and _score(trees, postings, problem, work, trial, half, _BOUND_FOR_LAST_WORD) > to_beat
                ):
                    wider = _score(trees, postings, problem, work, trial, half, _LEARNING)
                    if wider > to_beat:
                        chosen, to_beat = atom, wider
                atom += direction
        trial[place] = chosen
        if chosen < 0:
            break
        score = to_beat
    return score


@inner
def _score(
    trees: Trees,
    postings: Postings,
    problem: Problem,
    work: _Work,
    rule: np.ndarray,
    half: int,
    mode: int,
) -> float:
    """The estimated F of the rules so far and this one. When _LEARNED or _HELD_OUT, it joins them."""
    accept = mode in (_LEARNED, _HELD_OUT)
    tuning, weight = problem.tuning, work.sums[3]
    true, predicted = work.sums[0], work.sums[1]
    discount = 1.0
    for n in range(MAX_ATOMS):
        if rule[n] >= 0 and mode != _HELD_OUT:
            discount *= (tuning.per_atom if n else 1.0) * (
                tuning.per_dependency if problem.needs[rule[n]] == ANYTHING else 1.0
            )
            discount *= tuning.per_spelling if TEXT <= problem.row[rule[n]] <= SHAPE else 1.0
    hits, others, negatives, matches = 0, 0, 0.0, 0.0
    for word in range(MAX_WORDS):
        if _variant(rule, word) < 0:
            break
        hits += _support(problem, work, rule, word)
        for n in range(len(work.bits)):
            others += set_bits(work.bits[n] & ~problem.peaks[n])
            if accept:
                work.left[n] &= ~work.bits[n]
        is_last = word + 1 == MAX_WORDS or _variant(rule, word + 1) < 0
        if mode != _BOUND and not (mode == _BOUND_FOR_LAST_WORD and is_last):
            counts = problem.memo[_counted(trees, postings, problem, work, rule, word, mode != _REFINED)]
            if mode != _REFINED:
                negatives += counts[1] + counts[2] if half == BOTH_HALVES else counts[1 + half]
            matches += counts[0] * (0.1 if mode == _REFINED else 1.0) + min(
                tuning.unseen_matches, problem.elsewhere / 10
            )
    expected = problem.elsewhere * hits / work.sums[2]
    beyond = max(matches - (hits + negatives) * weight, 1e-9)  # in the rest of the corpus
    precision = min(1.0, expected / beyond)
    borne_out = min(1.0, (tuning.trust + others) / (tuning.trust + (others + negatives) * precision))
    true += (hits * weight + expected * borne_out) * discount
    predicted += (hits + negatives) * weight + max(beyond, expected)
    if accept:
        work.sums[0], work.sums[1] = true, predicted
    return 2 * true / (work.sums[2] * weight + problem.elsewhere + predicted)


@inlined
def _variant(rule: np.ndarray, word: int) -> int:
    """The atom that stands first in the rule when its slot holds its n-th word."""
    return rule[MAX_ATOMS + word - 1 if word else 0]


@inlined
def _support(problem: Problem, work: _Work, rule: np.ndarray, word: int) -> int:
    """How many uncovered examples one variant of the rule matches. They are left in `work.bits`."""
    count = 0
    for n in range(len(work.bits)):
        bits = work.left[n]
        for k in range(MAX_ATOMS):
            if rule[k] >= 0:
                bits &= problem.holds[rule[k] if k else _variant(rule, word), n]
        work.bits[n] = bits
        count += set_bits(bits)
    return count


@inner
def _counted(
    trees: Trees, postings: Postings, problem: Problem, work: _Work, rule: np.ndarray, word: int, negatives: bool
) -> int:
    """The slot of the memo that holds the counts of one variant of the rule."""
    a, b, c = _variant(rule, word) + 1, rule[1] + 1, rule[2] + 1
    low, high = min(a, b, c), max(a, b, c)
    key = low << 42 | (a + b + c - low - high) << 21 | high
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (_MEMO - 1)
    counts = problem.memo[slot]
    if problem.memo_keys[slot] == key and (counts[1] >= 0 or not negatives):
        return slot
    size, anchor = 0, 0
    for number in (high, a + b + c - low - high, low):
        if number:
            work.atoms[size] = problem.atoms[number - 1]
            if not size or postings.frequency[work.atoms[size] & LABEL] < postings.frequency[work.atoms[0] & LABEL]:
                work.atoms[0], work.atoms[size], anchor = (
                    work.atoms[size],
                    work.atoms[0],
                    number - 1,
                )  # the rarest first
            size += 1
    atoms = work.atoms[:size]
    if problem.memo_keys[slot] != key:
        problem.memo_keys[slot] = key
        counts[0], counts[1] = packed.corpus_count(trees, postings, atoms, work.reached, work.spare), -1
    if negatives:
        counts[1], counts[2] = 0, 0
        labels, label = problem.own_labels[problem.row[anchor]], atoms[0] & LABEL
        for place in range(len(labels)):
            if labels[place] == label:
                for n in range(
                    packed.peaks_near(trees, postings, atoms, problem.tokens[place], work.reached, work.spare)
                ):
                    half = problem.silent_in[place + work.reached[n] - problem.tokens[place]]
                    if half >= 0:
                        counts[1 + half] += 1
    return slot


@inlined
def _load(trial: np.ndarray, atoms: np.ndarray, count: int) -> None:
    for n in range(len(trial)):
        trial[n] = atoms[n] if n < count else -1


@inner
def _offer(beam: np.ndarray, scores: np.ndarray, first: int, rule: np.ndarray, score: float) -> None:
    """Put a rule in its place among the _BEAM that start at `first`. One of the same score is the same, or as good."""
    place = first + _BEAM
    while place > first and scores[place - 1] <= score:
        place -= 1
        if scores[place] == score:
            return
    for rank in range(first + _BEAM - 1, place - 1, -1):
        scores[rank] = scores[rank - 1] if rank > place else score
        for n in range(MAX_ATOMS):
            beam[rank, n] = beam[rank - 1, n] if rank > place else rule[n]
