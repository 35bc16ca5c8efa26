"""Many atoms and mined patterns tried at many tokens at once.

Each path is walked once, and the tokens that it reaches are indexed by label. Matching is then a matter of intersecting
rows. That is exact for mined patterns, which never take one path twice. Other patterns need `matcher`.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from syntaxlens.queries.patterns.atoms import Atom, link_of, node_after, split_last, step_of
from syntaxlens.queries.patterns.nodes import Label, Link, Node
from syntaxlens.queries.readback.peak_paths import REACHED

if TYPE_CHECKING:  # a corpus imports numba, which short commands should not wait for
    from syntaxlens.analysis.corpus.corpus import Corpus
    from syntaxlens.analysis.corpus.trees import Walk


class Reached(NamedTuple):
    """The tokens at the end of one path, as rows."""

    before: np.ndarray  # for each, the row that it was reached from, among those of the path without its last step
    having: Callable[[Label], np.ndarray]  # the rows that have a label, ascending


class Surroundings:
    """Answers are positions in the list of tokens from which the walks started."""

    def __init__(self, reach: Callable[[str], Reached]) -> None:
        self._reach = cache(reach)
        self._leading = lru_cache(1024)(self._rows_leading)  # the common links, which are the costly ones, stay in it

    @classmethod
    def in_corpus(cls, corpus: "Corpus", tokens: np.ndarray) -> "Surroundings":
        @cache
        def walked(path: str) -> "Walk":
            if not path:
                return corpus.start_walk(tokens)
            before, step = split_last(path)
            walk, link = corpus.restart(walked(before)), link_of(step, Node())
            if link.step == "BETWEEN":
                is_between = corpus.is_between(*link.brackets)[walk.token]
                return type(walk)(*(column[is_between] for column in walk))
            return corpus.step(walk, step)

        return cls(lambda path: Reached(walked(path).origin, corpus.label_index(walked(path).token)))

    @classmethod
    def in_tables(cls, tables: Mapping[str, pl.DataFrame]) -> "Surroundings":
        """From what `peak_paths.walk` has read."""

        def reach(path: str) -> Reached:
            table = tables.get(path, REACHED.to_frame())

            def having(label: Label) -> np.ndarray:
                field, value = label
                fits = table["text"].str.contains(value, literal=True) if field == "has" else table[field] == value
                return fits.arg_true().to_numpy().astype(np.int32)

            return Reached(table["before"].to_numpy(), having)

        return cls(reach)

    def holding(self, atom: Atom) -> np.ndarray:
        """Where an atom holds. A position may be given more than once."""
        rows, path = self._rows(atom.path, [atom.labels] if atom.field else [], []), atom.path
        while path:
            rows, path = self._reach(path).before[rows], split_last(path)[0]
        return rows

    def matching(self, root: Node) -> np.ndarray:
        """Where a mined pattern holds, ascending."""
        return self._rows("", root.slot, root.links)

    def _rows(self, path: str, slot: Iterable[tuple[Label, ...]], links: Iterable[Link]) -> np.ndarray:
        reached = self._reach(path)
        needed = [_union([reached.having(label) for label in group]) for group in slot]
        needed += [self._leading(path, link) for link in links]
        return reduce(_common, sorted(needed, key=len)) if needed else np.arange(len(reached.before), dtype=np.int32)

    def _rows_leading(self, path: str, link: Link) -> np.ndarray:
        onward = f"{path} {step_of(link)}"
        return _distinct(self._reach(onward).before[self._rows(onward, *node_after(link))])


def _union(each: list[np.ndarray]) -> np.ndarray:
    return each[0] if len(each) == 1 else _distinct(np.sort(np.concatenate(each)))


def _common(few: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Intersect two ascending arrays. Searching is quicker than marking only when one is much the shorter."""
    if not len(few):
        return few
    if 16 * len(few) < len(many):
        return few[many.take(many.searchsorted(few), mode="clip") == few]
    marked = np.zeros(max(few[-1], many[-1]) + 1, bool)
    marked[many] = True
    return few[marked.take(few)]


def _distinct(ascending: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    return ascending[is_new]
