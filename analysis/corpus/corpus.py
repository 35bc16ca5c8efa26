"""A source's windows and firings as arrays, for analyses that look at every feature."""

import re
from collections.abc import Iterable
from copy import copy
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.jit import compiled, inlined
from syntaxlens.parsing.columns import FOLLOWS, TOKENS
from syntaxlens.queries.readback.tables import FIRINGS, PEAKS

COLUMNS = ("lemma", "pos", "text", "lower", "shape")
STEPS = "><+-"
_WORD = ["text", "lemma", "pos"]
_LONG_RUN = re.compile(r"(?s)(.)\1{4,}")


class Trees(NamedTuple):
    """What compiled code needs. Tokens are numbered through the corpus; a word is a distinct (text, lemma, pos)."""

    word: np.ndarray  # by token
    dep: np.ndarray
    head: np.ndarray  # -1 for a root
    follows: np.ndarray  # whether NEXT leads here from the token before; one longer than the corpus
    first_child: np.ndarray  # into `children`; one longer than the corpus
    children: np.ndarray
    labels: np.ndarray  # [word, COLUMNS]
    first_byte: np.ndarray  # by word, into `text`
    text: np.ndarray  # the words' UTF-8


@inlined
def neighbour(trees: Trees, token: int, step: int, n: int) -> int:
    """The n-th token that one of the STEPS leads to, or -1 when there are no more."""
    if step == 0:
        child = trees.first_child[token] + n
        return trees.children[child] if child < trees.first_child[token + 1] else -1
    if n > 0:
        return -1
    if step == 1:
        return trees.head[token]
    if step == 2:
        return token + 1 if trees.follows[token + 1] else -1
    return token - 1 if trees.follows[token] else -1


class FeatureActivations(NamedTuple):
    """One feature's contexts, by rank, and its firings, by token."""

    peaks: np.ndarray
    strong: int  # the strong contexts come first
    tokens: np.ndarray
    activations: np.ndarray

    def activation_at(self, tokens: np.ndarray) -> np.ndarray:
        place = np.minimum(self.tokens.searchsorted(tokens), len(self.tokens) - 1)
        return self.activations[place] * (self.tokens[place] == tokens)


class Corpus:
    """Its order depends only on the windows' numbers, however the parts were cut."""

    def __init__(
        self, parts: Iterable[pl.DataFrame], peaks: pl.DataFrame | None = None, firings: pl.DataFrame | None = None
    ) -> None:
        tokens, self.words = _encode(parts)
        self.words = self.words.with_columns(lower=pl.col("text").str.to_lowercase(), shape=_shapes(self.words["text"]))
        self.names = {name: self.words[name].unique().sort() for name in COLUMNS}
        self.names["dep"] = tokens["dep"].unique().cast(pl.String).sort()
        self._codes: dict[str, dict[str, int]] = {}
        self._postings: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.windows, first_token = np.unique(tokens["window"].to_numpy(), return_index=True)
        self.first_token = np.append(first_token, len(tokens))  # of each of `windows`, and the corpus's end
        self.trees, self.space = self._trees(tokens), tokens["space"].to_numpy()
        self.peaks, self.firings = self.arranged(
            PEAKS.to_frame() if peaks is None else peaks, FIRINGS.to_frame() if firings is None else firings
        )

    def arranged(self, peaks: pl.DataFrame, firings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """`tables.PEAKS` and `FIRINGS` as a corpus holds them: in order, and with their tokens' numbers.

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

    def __len__(self) -> int:
        return len(self.trees.word)

    def code(self, column: str, name: str) -> int:
        """The number of a label among `names[column]`, or -1 if the corpus lacks it."""
        if column not in self._codes:
            self._codes[column] = {name: n for n, name in enumerate(self.names[column])}
        return self._codes[column].get(name, -1)

    def labels(self, column: str, tokens: np.ndarray) -> np.ndarray:
        return (
            self.trees.dep[tokens]
            if column == "dep"
            else self.trees.labels[self.trees.word[tokens], COLUMNS.index(column)]
        )

    def strings(self, column: str, tokens: np.ndarray) -> pl.Series:
        return self.names[column].gather(self.labels(column, tokens))

    def tokens_with(self, field: str, value: str) -> np.ndarray:
        """The tokens that have a label, as patterns name it."""
        if field == "has":
            return np.flatnonzero(self.words["text"].str.contains(value, literal=True).to_numpy()[self.trees.word])
        if field not in self._postings:
            labels = self.trees.labels[:, COLUMNS.index(field)][self.trees.word]
            self._postings[field] = np.argsort(labels).astype(np.int32), np.append(0, np.bincount(labels).cumsum())
        (tokens, first), code = self._postings[field], self.code(field, value)
        return tokens[first[code] : first[code + 1]] if code >= 0 else tokens[:0]

    def start_walk(self, tokens: np.ndarray) -> np.ndarray:
        """A walk has three rows: which of the tokens it started from, the token reached, and the one before."""
        return np.array([np.arange(len(tokens)), tokens, tokens], np.int32)

    def step(self, walked: np.ndarray, step: str) -> np.ndarray:
        """Walk on, in every way but back, by one of the STEPS. A dependency step may name a relation: `>nsubj`."""
        relation = self.code("dep", step[1:]) if step[1:] else -2
        return _step(self.trees, walked, STEPS.index(step[0]), relation)

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that have `window` and `i`, with `token` added."""
        first = self.first_token[np.searchsorted(self.windows, rows["window"].to_numpy())]
        return rows.with_columns(token=(first + rows["i"].to_numpy()).astype(np.int32))

    def by_feature(self) -> dict[int, FeatureActivations]:
        """By feature, for those that have contexts."""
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
        """The tokens of windows, given by their places in `windows`."""
        first, lengths = self.first_token[windows], self.first_token[windows + 1] - self.first_token[windows]
        return np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())

    def excerpt(self, token: int, before: int = 12, after: int = 5) -> str:
        """The text around a token, which stands in square brackets."""
        first, end = self.window_bounds(np.array([token]))
        tokens = np.arange(max(first[0], token - before), min(end[0], token + after + 1))
        texts = (
            f"[{text}]" if n == token else text for n, text in zip(tokens, self.strings("text", tokens), strict=True)
        )
        return "".join(
            text + " " * space for text, space in zip(texts, self.space[tokens].tolist(), strict=True)
        ).strip()

    def window_bounds(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first token of each one's window, and the first after it."""
        window = self.first_token.searchsorted(tokens, "right") - 1
        return self.first_token[window], self.first_token[window + 1]

    def _trees(self, tokens: pl.DataFrame) -> Trees:
        distance = tokens["to_head"].to_numpy()
        head = np.where(distance == 0, np.int32(-1), np.arange(len(tokens), dtype=np.int32) + distance)
        labels = [self.words[name].cast(pl.Enum(self.names[name])).to_physical().cast(pl.Int32) for name in COLUMNS]
        return Trees(
            word=tokens["word"].to_numpy(writable=True),
            dep=tokens["dep"].cast(pl.Enum(self.names["dep"])).to_physical().cast(pl.Int16).to_numpy(writable=True),
            head=head,
            follows=np.append(tokens["follows"].to_numpy(), False),
            first_child=np.bincount(head + 1, minlength=len(head) + 1).cumsum(dtype=np.int32),
            children=np.argsort(head, kind="stable").astype(np.int32),  # the roots come first, and are never reached
            labels=pl.DataFrame(labels).to_numpy(order="c", writable=True),
            first_byte=np.append(0, self.words["text"].str.len_bytes().to_numpy().cumsum(dtype=np.int64)),
            text=np.frombuffer(bytearray("".join(self.words["text"]).encode()), np.uint8),
        )


@compiled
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


def _encode(parts: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replace strings by numbers part by part, so that the whole corpus is never in memory as strings."""
    frames, words = [], TOKENS.to_frame().select(_WORD).with_row_index("word")
    for part in chain([TOKENS.to_frame()], parts):
        new = part.select(_WORD).unique().join(words, on=_WORD, how="anti")
        words = pl.concat([words, new.with_row_index("word", len(words))], rechunk=True)
        frames.append(
            part.join(words, on=_WORD, how="left", maintain_order="left").select(
                "window",
                "word",
                "space",
                pl.col("dep").cast(pl.Categorical),
                to_head=pl.col("head") - pl.col("i"),
                follows=FOLLOWS,
            )
        )
    words = words.sort(_WORD)
    tokens = pl.concat(frames).sort("window", maintain_order=True)
    renumbered = np.argsort(words["word"].to_numpy()).astype(np.int32)
    return tokens.with_columns(word=renumbered[tokens["word"].to_numpy()]), words.drop("word")


def _shapes(texts: pl.Series) -> pl.Series:
    """As spaCy's: X, x and d for capitals, other letters and digits, with runs cut to four."""
    long = (
        texts.str.replace_all(r"[\p{L}--\p{Lu}]", "x").str.replace_all(r"\p{Lu}", "X").str.replace_all(r"\p{Nd}", "d")
    )
    distinct = long.unique()
    return long.replace(distinct, pl.Series([_LONG_RUN.sub(r"\1\1\1\1", shape) for shape in distinct], dtype=pl.String))
