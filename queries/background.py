"""How often atoms hold by chance: at random tokens of the source's own windows.

Tokens, not sentences, because that is how peaks fall. Peaks favour long sentences, and against random sentences
nearly any feature would look patterned.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from syntaxlens.queries.corpus import STEPS, Corpus, Trees, neighbour
from syntaxlens.queries.patterns import matcher
from syntaxlens.queries.patterns.nodes import Field, Label, Node

SAMPLE = 1 << 17


class Atom(NamedTuple):
    """A path from the peak, and what is found there."""

    path: str  # steps, each after a space: " <acomp >nsubj" or " - -"; empty for the peak itself
    field: Field | None  # None: only that the path exists
    values: tuple[str, ...]  # any of these


class Background:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        drawn = np.random.default_rng(0).choice(len(corpus), min(SAMPLE, len(corpus)), replace=False)
        self._tokens = np.sort(drawn).astype(np.int32)
        self.size = len(self._tokens)
        self._walk, self._index = cache(self._walked), cache(self._indexed)
        self._bits = lru_cache(4096)(self._holds)

    def table(self, atoms: Sequence[Atom]) -> np.ndarray:
        """A row of bits for each atom: at which sampled tokens it holds. `count` takes it."""
        return np.array([self._bits(atom) for atom in atoms])

    @staticmethod
    def count(table: np.ndarray, conjunctions: Sequence[Sequence[int]]) -> list[int]:
        """At how many sampled tokens each conjunction of the table's rows holds."""
        rows = np.array([row for conjunction in conjunctions for row in (*conjunction, -1)], np.int32)
        return _count(table, rows).tolist()  # type: ignore[no-any-return]

    def _holds(self, atom: Atom) -> np.ndarray:
        bits = np.zeros(-(-self.size // 64), np.uint64)
        if atom.field is None:
            _set(bits, self._walk(atom.path)[0])
        elif atom.field == "has":
            containing = Node((tuple(Label("has", value) for value in atom.values),))
            _set(bits, np.flatnonzero(matcher.bind(self._corpus, containing, self._tokens)[:, 0] >= 0).astype(np.int32))
        else:
            labels, samples = self._index(atom.path, atom.field)
            for value in atom.values:
                code = np.int32(self._corpus.code(atom.field, value))
                _set(bits, samples[labels.searchsorted(code) : labels.searchsorted(code, "right")])
        return bits

    def _indexed(self, path: str, field: str) -> tuple[np.ndarray, np.ndarray]:
        samples, tokens, _ = self._walk(path)
        labels = self._corpus.labels(field, tokens)
        order = np.argsort(labels)
        return labels[order], samples[order]

    def _walked(self, path: str) -> np.ndarray:
        """Three rows: the sample's number, the token that the path reaches from it, and the token before that."""
        if not path:
            return np.array([np.arange(self.size), self._tokens, self._tokens], np.int32)
        before, _, step = path.rpartition(" ")
        relation = self._corpus.code("dep", step[1:]) if step[1:] else -2
        return _step(self._corpus.trees, self._walk(before), STEPS.index(step[0]), relation)  # type: ignore[no-any-return]


@njit(cache=True, nogil=True)
def _step(trees: Trees, walked: np.ndarray, step: int, relation: int) -> np.ndarray:
    reached = []
    for column in range(walked.shape[1]):
        here = walked[1, column]
        for n in range(len(trees.word)):
            token = neighbour(trees, here, step, n)
            if token < 0:
                break
            if token != walked[2, column] and (relation == -2 or trees.dep[here if step == 1 else token] == relation):
                reached.append((walked[0, column], np.int32(token), here))
    result = np.empty((3, len(reached)), np.int32)
    for column, (sample, token, here) in enumerate(reached):
        result[0, column], result[1, column], result[2, column] = sample, token, here
    return result


@njit(cache=True, nogil=True)
def _set(bits: np.ndarray, places: np.ndarray) -> None:
    for place in places:
        bits[place >> 6] |= np.uint64(1) << np.uint64(place & 63)


@njit(cache=True, nogil=True)
def _count(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    counts, done = np.zeros((rows < 0).sum(), np.int64), 0
    common = np.full(table.shape[1], ~np.uint64(0))
    for row in rows:
        if row >= 0:
            for n in range(len(common)):
                common[n] &= table[row, n]
            continue
        total = np.uint64(0)
        for n in range(len(common)):
            # The classic count of set bits, which the compiler turns into one instruction.
            x = common[n] - ((common[n] >> np.uint64(1)) & np.uint64(0x5555555555555555))
            x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
            total += (
                ((x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(0x0101010101010101)
            ) >> np.uint64(56)
        counts[done], common[:] = total, ~np.uint64(0)
        done += 1
    return counts
