"""Many mined patterns matched at many peaks at once.

A mined pattern is a set of paths from the peak, with at most one choice of labels at the end of each. So each path is
walked once for all patterns, on a corpus or in the graph, and matching is intersecting the results. Only NumPy is
needed, which keeps numba's import out of short commands.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Label, Link, Node
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

if TYPE_CHECKING:
    from syntaxlens.analysis.corpus.corpus import Corpus

CYPHER = Statements(__file__)
# A path, as in `nodes.from_paths`, and a row for each token that it reaches. `before` is the row from which the last
# step was taken, among those of the path without that step. A path comes after that shorter one.
Walk = Iterable[tuple[str, pl.DataFrame]]
_REACHED = pl.Schema({"before": pl.Int32, "lemma": pl.String, "pos": pl.String, "text": pl.String})
_NO_ROWS = np.zeros(0, np.int32)


class Paths:
    """The paths that some mined patterns take, and the labels that they ask for."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.roots = [Pattern.parse(text).parts[0] for text in patterns]
        self._steps = defaultdict[str, set[str]](set)
        self.labels = defaultdict[str, set[Label]](set)
        for root in self.roots:
            self._add("", root)

    def _add(self, path: str, node: Node) -> None:
        self.labels[path].update(label for group in node.slot for label in group)
        for link in node.links:
            self._steps[path].add(_step(link))
            self._add(f"{path} {_step(link)}", link.node)

    def walk_corpus(self, corpus: "Corpus", peaks: np.ndarray) -> Walk:
        def onward(path: str, walked: np.ndarray) -> Iterator[tuple[str, pl.DataFrame]]:
            words = corpus.words.select("lemma", "pos", "text")[corpus.trees.word[walked[1]]]
            yield path, words.with_columns(before=walked[0].copy())
            walked[0] = np.arange(walked.shape[1])
            for step in self._steps.get(path, ()):
                yield from onward(f"{path} {step}", corpus.step(walked, step))

        return onward("", corpus.start_walk(peaks))

    def walk_graph(self, db: Database, features: Sequence[str]) -> tuple[np.ndarray, Walk]:
        """From the features' strong peaks. Also gives each peak's feature, as its place in the list."""
        steps = {path: sorted(own) for path, own in self._steps.items()}
        rows = sorted(db.rows(CYPHER["surroundings"], ids=list(features), steps=steps), key=lambda row: row["path"])
        walk = [(row.pop("path"), pl.DataFrame(row, _REACHED)) for row in rows]
        return walk[0][1]["before"].to_numpy(), walk


def matching(paths: Paths, walk: Walk) -> Iterator[np.ndarray]:
    """For each of the patterns, the peaks at which it holds, by their places in the walk, ascending."""
    before, having = dict[str, np.ndarray](), dict[tuple[str, Label], np.ndarray]()
    for path, reached in walk:
        before[path] = reached["before"].to_numpy()
        having |= {(path, label): rows for label, rows in _rows_by_label(reached, paths.labels[path])}

    def holding(path: str, node: Node) -> np.ndarray:
        needed = [fitting(path, group) for group in node.slot] + [leading(path, link) for link in node.links]
        if not needed:
            return np.arange(len(before.get(path, _NO_ROWS)), dtype=np.int32)
        rows, *others = sorted(needed, key=len)
        for other in others:
            rows = _common(rows, other)
        return rows

    def fitting(path: str, group: tuple[Label, ...]) -> np.ndarray:
        each = [having.get((path, label), _NO_ROWS) for label in group]
        return each[0] if len(each) == 1 else _distinct(np.sort(np.concatenate(each)))

    @lru_cache(1024)  # the common links, which are the costly ones, stay in it
    def leading(path: str, link: Link) -> np.ndarray:
        onward = f"{path} {_step(link)}"
        return _distinct(before.get(onward, _NO_ROWS)[holding(onward, link.node)])

    return (holding("", root) for root in paths.roots)


def _step(link: Link) -> str:
    return link.step + "".join(link.relations)


def _rows_by_label(reached: pl.DataFrame, labels: set[Label]) -> Iterator[tuple[Label, np.ndarray]]:
    for field in {label.field for label in labels}:
        wanted = [label.value for label in labels if label.field == field]
        value = pl.col("text").str.extract_many(wanted, overlapping=True) if field == "has" else pl.col(field)
        found = reached.select(row=pl.int_range(pl.len(), dtype=pl.Int32), value=value)
        if field == "has":
            found = found.explode("value").unique(maintain_order=True)
        groups = found.filter(pl.col("value").is_in(wanted)).group_by("value").agg("row")
        rows = np.split(groups["row"].explode().to_numpy(), groups["row"].list.len().cum_sum().to_numpy())
        yield from zip((Label(field, value) for value in groups["value"]), rows, strict=False)


def _common(few: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Of two ascending arrays. Searching is quicker than marking only when one is much the shorter."""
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
