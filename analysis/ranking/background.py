"""How often atoms hold by chance: at random tokens of the source's own windows.

Tokens are drawn, not sentences, because that is how peaks fall. Peaks favour long sentences, and against random
sentences nearly any feature would look patterned.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.surroundings import Surroundings
from syntaxlens.analysis.jit import compiled, set_bits
from syntaxlens.queries.patterns.atoms import Atom

SAMPLE = 1 << 17


class Background:
    def __init__(self, corpus: Corpus) -> None:
        drawn = np.random.default_rng(0).choice(len(corpus), min(SAMPLE, len(corpus)), replace=False)
        self.size = len(drawn)
        surroundings = Surroundings.in_corpus(corpus, np.sort(drawn))
        self._bits = lru_cache(4096)(lambda atom: _as_bits(surroundings.holding(atom), self.size))

    def table(self, atoms: Sequence[Atom]) -> np.ndarray:
        """A row of bits for each atom, which says at which sampled tokens it holds. `count` takes this table."""
        return np.array([self._bits(atom) for atom in atoms])

    @staticmethod
    def count(table: np.ndarray, conjunctions: Sequence[Sequence[int]]) -> list[int]:
        """At how many sampled tokens each conjunction of the table's rows holds."""
        rows = np.array([row for conjunction in conjunctions for row in (*conjunction, -1)], np.int32)
        return _count(table, rows).tolist()


@compiled
def _as_bits(positions: np.ndarray, size: int) -> np.ndarray:
    bits = np.zeros((size + 63) // 64, np.uint64)
    for position in positions:
        bits[position >> 6] |= np.uint64(1) << np.uint64(position & 63)
    return bits


@compiled
def _count(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` lists the conjunctions one after another, each ended by -1."""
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
