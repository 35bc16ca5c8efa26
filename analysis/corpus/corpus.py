"""A source's windows and firings as arrays, for analyses that look at every feature."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.encoding import Encoded, encode
from syntaxlens.analysis.corpus.trees import (
    ARGUMENT,
    ARGUMENT_BITS,
    FORWARD,
    MOVES,
    STEP_BITS,
    Trees,
    Walk,
    link_children,
    open_brackets,
    phrase_edges,
    walk_on,
)
from syntaxlens.analysis.jit import compiled
from syntaxlens.queries.patterns.atoms import split_step
from syntaxlens.queries.patterns.nodes import Slot
from syntaxlens.queries.readback.tables import FIRINGS, PEAKS

COLUMNS = ("lemma", "pos", "text", "lower", "shape", "tag")


class FeatureActivations(NamedTuple):
    """One feature's peaks, strongest first, and all the tokens on which it fires, ascending."""

    peaks: np.ndarray
    strong: int  # the strong contexts come first
    tokens: np.ndarray
    activations: np.ndarray

    def activation_at(self, tokens: np.ndarray) -> np.ndarray:
        found = np.minimum(self.tokens.searchsorted(tokens), len(self.tokens) - 1)
        return np.where(self.tokens[found] == tokens, self.activations[found], 0.0)


class Corpus:
    """The tokens of some windows, numbered in the order of the windows, with some features' peaks and firings."""

    def __init__(
        self,
        text: Encoded | Iterable[pl.DataFrame],
        peaks: pl.DataFrame | None = None,
        firings: pl.DataFrame | None = None,
    ) -> None:
        """`text` is encoded already, or is `columns.TOKENS` in parts."""
        tokens, self.words = text if isinstance(text, Encoded) else encode(text)
        self.names = {name: self.words[name].unique().sort() for name in COLUMNS}
        self.names["dep"] = tokens["dep"].unique().cast(pl.String).sort()
        self._codes: dict[str, dict[str, int]] = {}
        runs = tokens["window"].rle().struct.unnest()
        self.windows = runs["value"].to_numpy()
        self.first_token = np.append(0, runs["len"].to_numpy().cumsum(dtype=np.int64))  # and then the corpus's end
        self.trees, self.space = self._trees(tokens), tokens["space"].to_numpy()
        self.tokens_with, self.is_between = self.label_index(slice(None)), lru_cache(8)(self._between)
        self.peaks, self.firings = self.arranged(
            PEAKS.to_frame() if peaks is None else peaks, FIRINGS.to_frame() if firings is None else firings
        )
        self.read_sampled: Callable[[], pl.DataFrame] = self.firings.clear

    @property
    def sampled(self) -> pl.DataFrame:
        """Like `firings`, but with every firing in the firing sample of those of its features that are covered."""
        return self.read_sampled()

    def arranged(self, peaks: pl.DataFrame, firings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Sort `tables.PEAKS` and `FIRINGS`, and add their tokens' numbers.

        The windows of outliers are left out, since their activation would outweigh all the others'.
        """
        firings = firings.join(peaks.filter("outlier"), on=["feature", "window"], how="anti")
        peaks = peaks.filter(~pl.col("outlier"))
        fired = self.located(firings).select("feature", "token", "activation")
        return self.located(peaks).sort("feature", "rank"), fired.sort("feature", "token")

    def holding(self, peaks: pl.DataFrame, firings: pl.DataFrame) -> "Corpus":
        """The same text, which is not copied, with the `arranged` peaks and firings of other features."""
        other = copy(self)
        other.peaks, other.firings = peaks, firings
        return other

    def encoded(self) -> Encoded:
        """What the corpus can be made from again."""
        trees, tokens = self.trees, np.arange(len(self), dtype=np.int32)
        columns = {
            "window": np.repeat(self.windows, np.diff(self.first_token)),
            "word": trees.word,
            "space": self.space,
            "dep": self.names["dep"].cast(pl.Enum(self.names["dep"])).gather(trees.dep),
            "to_head": np.where(trees.head < 0, 0, trees.head - tokens),
            "follows": trees.follows[:-1],
            "opens_sentence": trees.opens_sentence[:-1],
        }
        return Encoded(pl.DataFrame(columns), self.words)

    def __len__(self) -> int:
        return len(self.trees.word)

    def code(self, column: str, name: str) -> int:
        """The number of a label among `names[column]`, or -1 if the corpus lacks it."""
        if column not in self._codes:
            self._codes[column] = {name: n for n, name in enumerate(self.names[column].to_list())}
        return self._codes[column].get(name, -1)

    def labels(self, column: str, tokens: np.ndarray | slice) -> np.ndarray:
        return (
            self.trees.dep[tokens]
            if column == "dep"
            else self.trees.labels[self.trees.word[tokens], COLUMNS.index(column)]
        )

    def strings(self, column: str, tokens: np.ndarray) -> pl.Series:
        return self.names[column].gather(self.labels(column, tokens))

    def label_index(self, tokens: np.ndarray | slice) -> Callable[[tuple[str, str]], np.ndarray]:
        """A function that gives the positions, among these tokens, of those that have a (column, value)."""

        @cache
        def sorted_by(column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            labels = self.labels(column, tokens).astype(np.int32, copy=False)
            if len(labels) > len(self.names[column]):  # counting is much quicker then
                return _counting_sort(labels, len(self.names[column]))
            present, counts = np.unique(labels, return_counts=True)
            return np.argsort(labels, kind="stable").astype(np.int32), present, np.append(0, counts.cumsum())

        def having(label: tuple[str, str]) -> np.ndarray:
            field, value = label
            positions, present, first = sorted_by("text" if field == "has" else field)
            if field == "has":
                texts = self.names["text"].gather(present).str.contains(value, literal=True).arg_true()
                return np.sort(np.concatenate([positions[:0], *(positions[first[n] : first[n + 1]] for n in texts)]))
            code = np.int32(self.code(field, value))
            return positions[first[present.searchsorted(code)] : first[present.searchsorted(code, "right")]]

        return having

    def start_walk(self, tokens: np.ndarray) -> Walk:
        tokens = tokens.astype(np.int32)
        return self.restart(Walk(tokens, tokens, tokens))

    @staticmethod
    def restart(walk: Walk) -> Walk:
        """The same walk with each row as its own origin, so that the next step tells which row it came from."""
        return walk._replace(origin=np.arange(len(walk.token), dtype=np.int32))

    def step(self, walk: Walk, step: str) -> Walk:
        """Walk on by one step of a path, such as `>nsubj` or `-`."""
        return walk_on(self.trees, walk, self.step_code(step))

    def step_code(self, step: str) -> int:
        """A step of a path, as `trees.follow` takes it."""
        kind, relation = split_step(step)
        move = MOVES.index(kind)
        if relation:
            return move << ARGUMENT_BITS | (self.code("dep", relation) + 1 or ARGUMENT)
        return move << ARGUMENT_BITS | (1 if move <= FORWARD else 0)

    def path_of(self, packed: int) -> str:
        """The path that is packed into an integer, as step codes with the first in the low bits."""
        further, step = divmod(packed, 1 << STEP_BITS)
        move, argument = divmod(step, 1 << ARGUMENT_BITS)
        if move <= FORWARD:
            return f" {MOVES[move]}" * argument
        return f" {MOVES[move]}{self.names['dep'][argument - 1] if argument else ''}{self.path_of(further)}"

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that have `window` and `i`, with `token` added."""
        first = self.first_token[np.searchsorted(self.windows, rows["window"].to_numpy())]
        return rows.with_columns(token=(first + rows["i"].to_numpy()).astype(np.int32))

    def by_feature(self) -> dict[int, FeatureActivations]:
        """The activations of each feature that has contexts."""
        owners, peaks, strong = (self.peaks[name].to_numpy(writable=True) for name in ("feature", "token", "strong"))
        firing, tokens, activations = (column.to_numpy(writable=True) for column in self.firings)
        found = {}
        for feature in np.unique(owners):
            own, fired = (
                slice(rows.searchsorted(feature), rows.searchsorted(feature, "right")) for rows in (owners, firing)
            )
            found[int(feature)] = FeatureActivations(
                peaks[own], int(strong[own].sum()), tokens[fired], activations[fired]
            )
        return found

    def tokens_of(self, windows: np.ndarray) -> np.ndarray:
        """All the tokens of some windows, which are given by their positions in `self.windows`."""
        first, lengths = self.first_token[windows], self.first_token[windows + 1] - self.first_token[windows]
        return np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())

    def excerpt(self, token: int, before: int = 12, after: int = 5) -> str:
        """The text around a token, which stands in square brackets."""
        first, end = self.window_bounds(np.array([token]))
        tokens = np.arange(max(first[0], token - before), min(end[0], token + after + 1))
        texts = (
            f"[{text}]" if n == token else text for n, text in zip(tokens, self.strings("text", tokens), strict=True)
        )
        spaces = np.where(self.space[tokens], " ", "")
        return "".join(text + space for text, space in zip(texts, spaces, strict=True)).strip()

    def window_bounds(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each token, the first token of its window and the first of the next window."""
        window = self.first_token.searchsorted(tokens, "right") - 1
        return self.first_token[window], self.first_token[window + 1]

    def _between(self, opening: Slot, closing: Slot) -> np.ndarray:
        """Whether each token stands BETWEEN words that fit these slots."""
        return open_brackets(self.trees, self.first_token, self._words_fitting(opening), self._words_fitting(closing))

    def _words_fitting(self, slot: Slot) -> np.ndarray:
        def has(field: str, value: str) -> pl.Expr:
            return pl.col("text").str.contains(value, literal=True) if field == "has" else pl.col(field) == value

        groups = (pl.any_horizontal(has(*label) for label in group) for group in slot)
        return self.words.with_columns(fits=pl.all_horizontal(True, *groups))["fits"].to_numpy(writable=True)

    def _trees(self, tokens: pl.DataFrame) -> Trees:
        distance = tokens["to_head"].to_numpy()
        head = np.where(distance == 0, np.int32(-1), np.arange(len(tokens), dtype=np.int32) + distance)
        with ThreadPoolExecutor(2) as pool:
            children, edges = pool.submit(link_children, head), pool.submit(phrase_edges, head)
            labels = [self.words[name].cast(pl.Enum(self.names[name])).to_physical().cast(pl.Int32) for name in COLUMNS]
        (first_child, next_sibling), (first, last) = children.result(), edges.result()
        return Trees(
            word=tokens["word"].to_numpy(writable=True),
            dep=tokens["dep"].cast(pl.Enum(self.names["dep"])).to_physical().cast(pl.Int16).to_numpy(writable=True),
            head=head,
            first=first,
            last=last,
            opens_sentence=np.append(tokens["opens_sentence"].to_numpy(), True),
            is_punctuation=(self.words["pos"] == "PUNCT").to_numpy(writable=True),
            follows=np.append(tokens["follows"].to_numpy(), False),
            first_child=first_child,
            next_sibling=next_sibling,
            labels=pl.DataFrame(labels).to_numpy(order="c", writable=True),
            first_byte=np.append(0, self.words["text"].str.len_bytes().to_numpy().cumsum(dtype=np.int64)),
            text=np.frombuffer(bytearray("".join(self.words["text"]).encode()), np.uint8),
        )


@compiled
def _counting_sort(labels: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions in the order of their labels, the labels that are present, and where each of those begins."""
    counts = np.zeros(size, np.int64)
    for label in labels:
        counts[label] += 1
    first, positions = counts.cumsum() - counts, np.empty(len(labels), np.int32)
    present = np.flatnonzero(counts).astype(np.int32)
    begins = np.append(first[present], len(labels))
    for position, label in enumerate(labels):
        positions[first[label]] = position
        first[label] += 1
    return positions, present, begins
