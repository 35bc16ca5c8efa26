"""The greedy search for one feature's rules, compiled. docs/rules.md gives the method."""

import numpy as np

from syntaxlens.analysis.corpus.packed_atoms import ANY, HAS, KEYWORD_SHIFT, LABEL, LEMMA, OFFSETS, POS, SHAPE, Postings
from syntaxlens.analysis.corpus.trees import Trees
from syntaxlens.analysis.jit import compiled, inlined, inner, set_bits
from syntaxlens.analysis.rules import scoring
from syntaxlens.analysis.rules.atoms import MOST_REACHED
from syntaxlens.analysis.rules.problem import BOTH_HALVES, MAX_ATOMS, MAX_RULES, MAX_WORDS, PHRASE, WORD, Problem
from syntaxlens.analysis.rules.scoring import Work, begin, counted, estimate, support_of, variant

_BEAM = 3  # a wider beam finds no better rules


@compiled
def solve(trees: Trees, postings: Postings, problem: Problem, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Learn rules for each task, which is a family of rules and the half of the contexts to learn from.

    The first result is rules[task, rule]. A rule is MAX_ATOMS atoms, and then further words for the first, padded with
    -1. The second has four numbers for each task, from the contexts that it did not learn from: F, the peaks hit, the
    matching tokens in the corpus, and the matching negatives in the feature's windows.
    """
    width = len(problem.peaks)
    work = Work(
        np.zeros(width, np.uint64),
        np.zeros(width, np.uint64),
        np.zeros(MAX_ATOMS, np.int64),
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
        begin(problem, work, learned)
        for rule in rules[task]:
            if not _best_rule(trees, postings, problem, work, family, learned, rule):
                break
            estimate(trees, postings, problem, work, rule, learned, scoring.LEARNED)
        tested = learned if learned == BOTH_HALVES else 1 - learned
        begin(problem, work, tested)
        for rule in rules[task]:
            if rule[0] >= 0:
                results[task, 0] = estimate(trees, postings, problem, work, rule, tested, scoring.HELD_OUT)
                for word in range(MAX_WORDS):
                    if variant(rule, word) >= 0:
                        counts = problem.memo[counted(trees, postings, problem, work, rule, word, True)]
                        results[task, 2] += counts[0]
                        results[task, 3] += counts[1] + counts[2]
        for n in range(width):
            results[task, 1] += set_bits(problem.examples[tested, n] & problem.peaks[n] & ~work.left[n])
    flat = rules.reshape(-1)
    for n in range(len(flat)):
        flat[n] = problem.atoms[flat[n]] if flat[n] >= 0 else -1
    return rules, results


@inner
def _best_rule(
    trees: Trees, postings: Postings, problem: Problem, work: Work, family: int, half: int, best: np.ndarray
) -> bool:
    """Write the rule that raises F most into `best`. False if none does."""
    trial, tuning = work.trial, problem.tuning
    positives = work.sums[scoring.EXAMPLES] * work.sums[scoring.WEIGHT] + problem.unseen_positives
    before = 2 * work.sums[scoring.TRUE] / (positives + work.sums[scoring.PREDICTED])
    best_score = before + tuning.least_gain
    for depth in range(1 if family == WORD else MAX_ATOMS):
        beam, scores = work.beams[depth], work.scores[depth]
        for rank in range(2 * _BEAM):
            scores[rank] = 0
        for parent in range(2 * _BEAM if depth else 1):
            if depth and work.scores[depth - 1, parent] <= 0:
                continue
            _load(trial, work.beams[depth - 1, parent], depth)
            support = support_of(problem, work, trial, 0)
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
                if estimate(trees, postings, problem, work, trial, half, scoring.BOUND) > max(
                    before, scores[_BEAM - 1]
                ):
                    _offer(
                        beam, scores, 0, trial, estimate(trees, postings, problem, work, trial, half, scoring.LEARNING)
                    )
                    if depth + 1 < MAX_ATOMS and family != WORD:
                        promise = estimate(trees, postings, problem, work, trial, half, scoring.REFINED)
                        _offer(beam, scores, _BEAM, trial, promise)
                trial[depth] = -1
                support_of(problem, work, trial, 0)
        for rank in range(_BEAM):
            if scores[rank] <= 0:
                break
            for widened in range(depth + 1):
                _load(trial, beam[rank], depth + 1)
                trial[0], trial[widened] = trial[widened], trial[0]
                best_score = _keep(best, best_score, trial, _widen(trees, postings, problem, work, half, scores[rank]))
    # A set of words can be good though none of them stands out. So try one at the peak, and one before it, alone and
    # with each of the best single atoms.
    for parent in range(-1, 0 if family == WORD else 2 * _BEAM):
        if parent >= 0 and work.scores[0, parent] <= 0:
            continue
        for path in range(2):
            _load(trial, work.beams[0, parent], int(parent >= 0))
            score = _add_lemma(trees, postings, problem, work, family, half, path, before)
            if score > before:
                best_score = _keep(best, best_score, trial, _widen(trees, postings, problem, work, half, score))
    return best[0] >= 0


@inner
def _add_lemma(
    trees: Trees, postings: Postings, problem: Problem, work: Work, family: int, half: int, path: int, score: float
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
                support_of(problem, work, trial, 0) >= 2
                and estimate(trees, postings, problem, work, trial, half, scoring.BOUND) > score
            ):
                alone = estimate(trees, postings, problem, work, trial, half, scoring.LEARNING)
                if alone > score:
                    chosen, score = atom, alone
    trial[depth] = trial[0]
    trial[0] = chosen
    return score


@inlined
def _keep(best: np.ndarray, best_score: float, rule: np.ndarray, score: float) -> float:
    if score > best_score:
        for n in range(len(rule)):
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
        # A rule has one dependency or gap at most, besides its keywords.
        if min(path, other) >= OFFSETS and not max(path, other) >> KEYWORD_SHIFT:
            return False
        # A token has two labels only if one is its part of speech.
        if path == other and (problem.row[atom] == POS) == (problem.row[rule[n]] == POS):
            return False
    return True


@inner
def _widen(trees: Trees, postings: Postings, problem: Problem, work: Work, half: int, score: float) -> float:
    """Let the first atom of the trial rule stand for more words while that raises F."""
    trial, first = work.trial, work.trial[0]
    column = postings.column[problem.atoms[first] & LABEL]
    if column in (ANY, HAS):
        return score
    for place in range(MAX_ATOMS, len(trial)):
        chosen, to_beat = -1, score + problem.tuning.least_gain
        for direction in (-1, 1):
            atom = first + direction
            while (
                0 <= atom < len(problem.atoms)
                and problem.atoms[atom] >> 32 == problem.atoms[first] >> 32
                and postings.column[problem.atoms[atom] & LABEL] == column
            ):
                is_new = True
                for n in range(MAX_ATOMS, place):
                    is_new = is_new and trial[n] != atom
                trial[place] = atom
                if (
                    is_new
                    and support_of(problem, work, trial, place - MAX_ATOMS + 1) > 0
                    and estimate(trees, postings, problem, work, trial, half, scoring.BOUND_FOR_LAST_WORD) > to_beat
                ):
                    wider = estimate(trees, postings, problem, work, trial, half, scoring.LEARNING)
                    if wider > to_beat:
                        chosen, to_beat = atom, wider
                atom += direction
        trial[place] = chosen
        if chosen < 0:
            break
        score = to_beat
    return score


@inlined
def _load(trial: np.ndarray, atoms: np.ndarray, count: int) -> None:
    for n in range(len(trial)):
        trial[n] = atoms[n] if n < count else -1


@inner
def _offer(beam: np.ndarray, scores: np.ndarray, first: int, rule: np.ndarray, score: float) -> None:
    """Insert a rule, by score, among the _BEAM entries from `first`. An equal score is taken to be the same rule."""
    place = first + _BEAM
    while place > first and scores[place - 1] <= score:
        place -= 1
        if scores[place] == score:
            return
    for rank in range(first + _BEAM - 1, place - 1, -1):
        scores[rank] = scores[rank - 1] if rank > place else score
        for n in range(MAX_ATOMS):
            beam[rank, n] = beam[rank - 1, n] if rank > place else rule[n]
