"""How often atoms hold by chance: at random tokens of the source's own windows.

Tokens, not sentences, because that is how peaks fall. Peaks favour long sentences, and against random sentences
nearly any feature would look patterned.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.jit import compiled, set_bits
from syntaxlens.queries.patterns.nodes import Field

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
        texts, self._text_of = np.unique(corpus.labels("text", self._tokens), return_inverse=True)
        self._texts = corpus.names["text"].gather(texts)
        self._walk, self._index = cache(self._walked), cache(self._indexed)
        self._bits = lru_cache(4096)(self._holds)

    def table(self, atoms: Sequence[Atom]) -> np.ndarray:
        """A row of bits for each atom: at which sampled tokens it holds. `count` takes it."""
        return np.array([self._bits(atom) for atom in atoms])

    @staticmethod
    def count(table: np.ndarray, conjunctions: Sequence[Sequence[int]]) -> list[int]:
        """At how many sampled tokens each conjunction of the table's rows holds."""
        rows = np.array([row for conjunction in conjunctions for row in (*conjunction, -1)], np.int32)
        return _count(table, rows).tolist()

    def _holds(self, atom: Atom) -> np.ndarray:
        bits = np.zeros(-(-self.size // 64), np.uint64)
        if atom.field is None:
            _set(bits, self._walk(atom.path)[0])
        elif atom.field == "has":
            has = self._texts.str.contains_any(list(atom.values)).to_numpy()
            _set(bits, np.flatnonzero(has[self._text_of]).astype(np.int32))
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
        before, _, step = path.rpartition(" ")
        return self._corpus.step(self._walk(before), step) if path else self._corpus.start_walk(self._tokens)


@compiled
def _set(bits: np.ndarray, places: np.ndarray) -> None:
    for place in places:
        bits[place >> 6] |= np.uint64(1) << np.uint64(place & 63)


@compiled
def _count(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    counts, done = np.zeros((rows < 0).sum(), np.int64), 0
    common = np.full(table.shape[1], ~np.uint64(0))
    for row in rows:
        if row >= 0:
            for n in range(len(common)):
                common[n] &= table[row, n]
            continue
        total = 0
        for n in range(len(common)):
            total += set_bits(common[n])
        counts[done], common[:] = total, ~np.uint64(0)
        done += 1
    return counts
