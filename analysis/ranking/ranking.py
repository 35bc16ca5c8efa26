"""Choosing one feature's patterns.

Cypher finds the groups of atoms that many contexts share (mining_groups.cypher). Here they are ranked by surprise,
turned into patterns, and counted again exactly, because two atoms on one path may have been two different tokens.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus, FeatureActivations
from syntaxlens.analysis.ranking.background import SAMPLE, Background
from syntaxlens.queries.patterns import notation
from syntaxlens.queries.patterns.atoms import Atom, is_far, joined, length
from syntaxlens.queries.patterns.nodes import Node, has_grammar

MAX_PATTERNS = 5  # of each kind
_MAX_NODES = 5
_FLOOR = 3 / SAMPLE  # the least chance that any pattern is given
_COST = 3.0  # nats that each named thing must earn
_NOTABLE = 6.0  # nats of surprise that make one more atom or pattern worth showing
_NEARLY_ALL = 0.9
_RARER = 1.5  # how many times rarer a keyword or a gap must make a pattern


class Found(NamedTuple):
    text: str
    reading: str
    surprise: float  # nats
    support: int
    weak_support: int
    activations: list[float]  # the mean on each word of the reading, over the strong contexts that match
    contexts: list[int]  # the ranks of all that match
    grammar: bool  # whether it names a dependency, a keyword or a fine tag


def surprise(hits: int, total: int, chance: float) -> float:
    """The log-likelihood ratio of the share seen against `chance`, or 0 if it is no greater."""
    share = hits / total
    if share <= chance or chance >= 1:
        return 0.0
    misses = (total - hits) * math.log((1 - share) / (1 - chance)) if hits < total else 0
    return hits * math.log(share / chance) + misses


class Ranking:
    """Chooses among one feature's groups of one kind. An atom is its number, and a set of contexts is a bit mask."""

    def __init__(
        self, corpus: Corpus, background: Background, fired: FeatureActivations, atoms: list[list[Any]]
    ) -> None:
        self._corpus, self._background, self._fired = corpus, background, fired
        self._atoms = [Atom(path, field, tuple(values)) for path, field, values, _ in atoms]
        self._contexts = [sum([1 << rank for rank in set(atom[3])]) for atom in atoms]
        self._table = background.table(self._atoms)
        self._is_word = [atom.field in ("lemma", "has") for atom in self._atoms]
        self._precision = list(map(_precision, self._atoms))
        self._is_far = [is_far(atom.path) for atom in self._atoms]
        self._is_notable = self._notable()
        on_peak = (
            n
            for n, atom in enumerate(self._atoms)
            if atom.field and not atom.path and (atom.field != "tag" or self._is_notable[n])
        )
        self._on_peak = sorted(on_peak, key=lambda n: -self._precision[n])

    def best(self, groups: list[list[int]]) -> list[Found]:
        total = self._fired.strong
        scored = []
        for atoms, count in self._candidates(groups):
            contexts, chance = reduce(and_, [self._contexts[n] for n in atoms]), self._chance(count)
            cost = self._cost(atoms)
            scored.append((cost - surprise(contexts.bit_count(), total, chance), atoms, contexts, chance, cost))
        chosen: dict[str, Found] = {}
        covered = 0  # the contexts that some chosen pattern matches
        told = [0] * len(self._atoms)  # for each atom, the contexts in which a chosen pattern has implied it
        for loss, atoms, contexts, chance, cost in sorted(scored):
            size = contexts.bit_count()
            if len(chosen) == MAX_PATTERNS or (loss >= 0 and (chosen or 2 * size <= total)):
                continue
            new = (contexts & ~covered).bit_count()
            explains_more = (
                new > 1 and 2 * new >= size and surprise(new, total - covered.bit_count(), chance) > cost + _NOTABLE
            )
            says_more = 5 * size >= total and any(
                self._is_notable[n]
                and (self._atoms[n].field or self._is_far[n])
                and 2 * (contexts & told[n]).bit_count() < size
                for n in atoms
            )
            if not chosen or explains_more or says_more:
                implied = self._implied(atoms)
                atoms, contexts = self._completed(self._trimmed(atoms, contexts), contexts)
                found = self._measure(atoms)
                if found and 4 * found.support >= 3 * contexts.bit_count():
                    chosen.setdefault(found.text, found)
                    covered |= contexts
                    for n in [*implied, *self._implied(atoms)]:
                        told[n] |= contexts
        return sorted(chosen.values(), key=lambda found: -found.surprise)

    def _candidates(self, groups: list[list[int]]) -> list[tuple[tuple[int, ...], int]]:
        """The conjunctions to score, each with its count in the background."""
        rests = dict(variant for group in groups for variant in self._variants(group))
        asked = list({*rests, *rests.values()})
        counts = dict(zip(asked, self._background.count(self._table, asked), strict=True))
        return [
            (atoms, counts[atoms])
            for atoms, rest in rests.items()
            if atoms and (atoms == rest or self._chance(counts[rest]) >= _RARER * self._chance(counts[atoms]))
        ]

    def _variants(self, group: list[int]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        """A group's near atoms, alone and with each keyword or gap. Each comes paired with its near atoms.

        A pattern has one keyword or gap at most, and a gap takes the place of the words just before the peak.
        """
        near = self._worth_saying([n for n in group if not self._is_far[n]])
        yield near, near
        for far in group:
            if self._is_far[far] and self._is_notable[far]:
                rest = tuple(n for n in near if not self._atoms[n].path.startswith(" -"))
                yield (*rest, far), rest

    def _trimmed(self, atoms: tuple[int, ...], contexts: int) -> tuple[int, ...]:
        """Drop atoms past a gap, and punctuation, unless that changes which contexts match or how rare the rest is."""
        for n in sorted(atoms, key=lambda n: -len(self._atoms[n].path)):
            path, _, values = self._atoms[n]
            if path.startswith((" +", " -")):
                is_beyond_gap = len(path) > 2 and all(self._atoms[k].path != path[2:] for k in atoms)
                is_bystander = is_beyond_gap or ("+" in path and (values == ("PUNCT",) or values[0] in ".,"))
            else:
                is_bystander = path.endswith((">punct", ">det"))
            rest = tuple(k for k in atoms if k != n)
            if (
                is_bystander
                and any(self._is_word[k] for k in rest)
                and reduce(and_, [self._contexts[k] for k in rest]) == contexts
            ):
                with_it, without = self._background.count(self._table, [atoms, rest])
                atoms = rest if without <= 1.25 * with_it else atoms
        return atoms

    def _completed(self, atoms: tuple[int, ...], contexts: int) -> tuple[tuple[int, ...], int]:
        """Name an open peak if nearly all contexts agree on it: `depend [on]` says more than `depend [_]`."""
        if all(self._atoms[n].path for n in atoms):
            for n in self._on_peak:
                if (contexts & self._contexts[n]).bit_count() >= _NEARLY_ALL * contexts.bit_count():
                    return (*atoms, n), contexts & self._contexts[n]
        return atoms, contexts

    def _cost(self, atoms: Sequence[int]) -> float:
        return _COST * sum([len(self._atoms[n].values) or 1 for n in atoms])

    def _chance(self, count: int) -> float:
        # Below a few in the whole sample, counts differ by luck and must not decide the order.
        return (count + 0.5) / (self._background.size + 1) + _FLOOR

    def _notable(self) -> list[bool]:
        """Whether each atom is commoner here than at other words of the peak's part of speech.

        `the` before a noun is not notable, since it stands before so many nouns.
        """
        given = [n for n, atom in enumerate(self._atoms) if atom.field == "pos" and not atom.path][:1]
        numbers = range(len(self._atoms))
        counts = self._background.count(self._table, [*([n] for n in numbers), *([n, *given] for n in numbers)])
        among = counts[given[0]] if given else self._background.size
        total, notable = self._fired.strong, []
        for n, atom in enumerate(self._atoms):
            hits, alone = self._contexts[n].bit_count(), self._chance(counts[n])
            chance = (
                max(alone, (counts[len(numbers) + n] + 10 * alone) / (among + 10))
                if atom.path or atom.field != "pos"
                else alone
            )
            is_near = self._is_word[n] or self._is_far[n] or length(atom.path) <= 1
            is_rare = hits >= (2 if is_near else 4) * chance * total and surprise(hits, total, chance) > _NOTABLE
            notable.append(is_rare or (self._is_word[n] and not self._is_far[n] and 4 * hits >= 3 * total))
        return notable

    def _worth_saying(self, group: list[int]) -> tuple[int, ...]:
        """Keep the most precise atom of each path, and drop those that are neither words nor notable."""
        by_path: dict[str, int] = {}
        for n in group:
            path = self._atoms[n].path
            if self._is_word[n] or self._is_notable[n] or (not path and self._atoms[n].field == "pos"):
                other = by_path.setdefault(path, n)
                if other != n and self._precision[n] > self._precision[other]:
                    by_path[path] = n
        if len(by_path) > _MAX_NODES:
            nearest = sorted(by_path, key=lambda path: (bool(path), not self._is_word[by_path[path]], length(path)))
            by_path = {path: by_path[path] for path in nearest[:_MAX_NODES]}
        if "" not in by_path or len(by_path) > 1:
            # A link alone adds nothing to a label further along it.
            by_path = {
                p: n
                for p, n in by_path.items()
                if self._atoms[n].field or not any(q.startswith(p + " ") for q in by_path)
            }
        return tuple(sorted(by_path.values()))

    def _implied(self, atoms: Sequence[int]) -> list[int]:
        """The atoms that follow from these. For example, `too` implies an adverb at the same path.

        One keyword counts for all, since the others mostly describe the same place in the tree.
        """
        stated = {self._atoms[n].path: self._precision[n] for n in atoms}
        is_far = any(self._is_far[n] for n in atoms)
        return [
            n
            for n, atom in enumerate(self._atoms)
            if stated.get(atom.path, -1) >= self._precision[n]
            or (is_far and self._is_far[n])
            or (not atom.field and any(p.startswith(atom.path) for p in stated))
        ]

    def _measure(self, atoms: Sequence[int]) -> Found | None:
        fired, root = self._fired, joined(self._atoms[n] for n in atoms)
        bound = matcher.bind(self._corpus, root, fired.peaks)
        contexts = np.flatnonzero(bound[:, 0] >= 0)
        support = int(contexts.searchsorted(fired.strong))
        if support < 2:
            return None
        bound = bound[contexts[:support]]
        activations = (fired.activation_at(bound).sum(axis=0) / support).tolist()
        offsets = np.sort(bound - bound[:, :1], axis=0)[support // 2].tolist()
        order = notation.word_order(root, offsets)
        chance = self._chance(self._background.count(self._table, [atoms])[0])
        return Found(
            text=notation.write([root]),
            reading=notation.reading(root, offsets, _gaps(root, bound[:, order])),
            surprise=round(surprise(support, fired.strong, chance) - self._cost(atoms), 2),
            support=support,
            weak_support=len(contexts) - support,
            activations=[round(activations[n], 6) for n in order],
            contexts=contexts.tolist(),
            grammar=has_grammar(root),
        )


def _gaps(root: Node, tokens: np.ndarray) -> set[int]:
    """The words of a reading that mostly do not stand next to the one before. `tokens` has a row for each context."""
    if root.is_sequence or tokens.shape[1] == 1:
        return notation.gaps_of(root)
    apart = (np.abs(np.diff(tokens)) > 1).sum(axis=0)
    return {n for n, count in enumerate(apart.tolist(), 1) if 2 * count > len(tokens)}


def _precision(atom: Atom) -> int:
    """Higher for an atom that says more about its token."""
    if atom.field == "lemma":
        return 5 if len(atom.values) == 1 else 3
    return {None: 0, "pos": 1, "tag": 2, "has": 4}[atom.field]
