"""The atoms that rules are made of, packed into integers, and how often they hold together in a corpus.

An atom is `path << 32 | label`. A label numbers a value of one of the corpus's COLUMNS, or a piece of a word. A path
is 0 for the peak, 1 to 3 for a token that far before it, or one or two dependency steps, shifted left by two bits.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus, Trees, neighbour
from syntaxlens.analysis.jit import inlined, inner, prefetch
from syntaxlens.queries.patterns.nodes import Field, Label

LEMMA, POS, TEXT, LOWER, SHAPE, HAS = range(6)
LABEL = (1 << 32) - 1
MOST_REACHED = 32
_STEP_BITS = 12  # a step is 2 + 2 × the relation, plus 1 if it leads up to the head
_TRIES, _ENOUGH_HITS = 384, 32


class Postings(NamedTuple):
    first_label: np.ndarray  # by word, into `word_labels`
    word_labels: np.ndarray  # a word's labels: one for each of the COLUMNS, then the pieces that it contains
    column: np.ndarray  # by label
    frequency: np.ndarray
    first_token: np.ndarray  # by label, into `tokens`
    tokens: np.ndarray  # a random sample of the tokens that have the label


class Index:
    """The labels of a corpus, and where they occur."""

    def __init__(self, corpus: Corpus, batches: Iterable[Corpus]) -> None:
        self.corpus = corpus
        pieces = pl.concat(map(_recurring_pieces, batches))
        self._names = [*(corpus.names[name] for name in COLUMNS), pieces["piece"].unique().sort()]
        self._first = np.cumsum([0, *map(len, self._names)])
        label = pl.col("piece").cast(pl.Enum(self._names[HAS])).to_physical().cast(pl.Int32) + int(self._first[HAS])
        own = pieces.sort("piece").group_by("feature").agg(label)
        self.pieces: dict[int, list[int]] = dict(own.iter_rows())  # by feature, the labels of its recurring pieces
        found = corpus.words.select(
            piece=pl.col("text").str.extract_many(self._names[HAS].to_list() or ["\0"], overlapping=True)
        )
        found = (
            found.with_row_index("word")
            .explode("piece")
            .filter(pl.col("piece").is_in(self._names[HAS].implode()))
            .unique()
        )
        words = np.concatenate([np.repeat(np.arange(len(corpus.words)), len(COLUMNS)), found["word"].to_numpy()])
        labels = np.concatenate(
            [(corpus.trees.labels + self._first[:HAS]).ravel(), found.select(label).to_series().to_numpy()]
        )
        order = np.lexsort([labels, words])
        first_label, word_labels = (
            np.searchsorted(words[order], np.arange(len(corpus.words) + 1)),
            labels[order].astype(np.int32),
        )
        frequency = np.bincount(
            labels, np.bincount(corpus.trees.word, minlength=len(corpus.words))[words], self._first[-1]
        ).astype(np.int64)
        first_token = np.append(0, np.minimum(frequency, _TRIES).cumsum())
        column = np.repeat(np.arange(len(self._names), dtype=np.int8), np.diff(self._first))
        self.postings = Postings(
            first_label, word_labels, column, frequency, first_token, np.zeros(first_token[-1], np.int32)
        )
        shuffled = np.random.default_rng(0).permutation(np.arange(len(corpus), dtype=np.int32))
        _sample(self.postings, shuffled, corpus.trees.word[shuffled], first_token[:-1].copy())

    def describe(self, atom: int) -> tuple[str, Label]:
        """The atom's path, written as in `background.Atom`, and its label."""
        path, label = atom >> 32, atom & LABEL
        column = int(self.postings.column[label])
        steps = [step for step in (_step(path, 0), _step(path, 1)) if step]
        written = " -" * (path & 3) + "".join(
            f" {'><'[step & 1]}{self.corpus.names['dep'][step // 2 - 1]}" for step in steps
        )
        return written, Label(
            cast(Field, (*COLUMNS, "has")[column]), self._names[column][int(label - self._first[column])]
        )


def _recurring_pieces(batch: Corpus) -> pl.DataFrame:
    peaks = batch.peaks.with_columns(text=batch.strings("text", batch.peaks["token"].to_numpy()))
    is_part = (pl.col("piece") != pl.col("text")) & pl.col("text").str.contains(pl.col("piece"), literal=True)
    parts = peaks.filter("strong", is_part, pl.col("piece") != "")
    return parts.group_by("feature", "piece").len().filter(pl.col("len") > 1)


@inner
def _sample(postings: Postings, tokens: np.ndarray, words: np.ndarray, filled: np.ndarray) -> None:
    for n in range(len(tokens)):
        for place in range(postings.first_label[words[n]], postings.first_label[words[n] + 1]):
            label = postings.word_labels[place]
            if filled[label] < postings.first_token[label + 1]:
                postings.tokens[filled[label]] = tokens[n]
                filled[label] += 1


@inlined
def _step(path: int, n: int) -> int:
    return (path >> (2 + n * _STEP_BITS)) & ((1 << _STEP_BITS) - 1)


@inlined
def label_of(trees: Trees, postings: Postings, token: int, column: int) -> int:
    return postings.word_labels[postings.first_label[trees.word[token]] + column]


@inlined
def has_label(trees: Trees, postings: Postings, token: int, label: int) -> bool:
    if postings.column[label] != HAS:
        return label_of(trees, postings, token, postings.column[label]) == label
    word = trees.word[token]
    for place in range(postings.first_label[word] + HAS, postings.first_label[word + 1]):
        if postings.word_labels[place] == label:
            return True
    return False


@inner
def atoms_of(trees: Trees, postings: Postings, peak: int, pieces: np.ndarray, out: np.ndarray) -> int:
    """Write the atoms that hold at a token, as many as fit, and return their number."""
    count = 0
    for piece in pieces[: len(out) // 2]:
        if has_label(trees, postings, peak, piece):
            out[count] = piece
            count += 1
    for offset in range(4):
        for column in range(HAS):
            if offset == 0 or column <= POS or (offset == 1 and column != TEXT):
                out[count] = offset << 32 | label_of(trees, postings, peak - offset, column)
                count += 1
        if not trees.follows[peak - offset]:
            break
    for first in range(MOST_REACHED):
        near, step = _earlier(trees, peak, peak, first)
        if near < 0:
            break
        for second in range(-1, MOST_REACHED):
            far, further = (near, 0) if second < 0 else _earlier(trees, near, peak, second)
            if far < 0 or count + 2 > len(out):
                break
            for column in (LEMMA, POS):
                out[count] = (step | further << _STEP_BITS) << 34 | label_of(trees, postings, far, column)
                count += 1
    return count


@inlined
def _earlier(trees: Trees, token: int, peak: int, n: int) -> tuple[int, int]:
    """The n-th of a token's head and children that come before the peak, or -1, and the step to it."""
    if 0 <= trees.head[token] < peak:
        if n == 0:
            return trees.head[token], 3 + 2 * trees.dep[token]
        n -= 1
    child = neighbour(trees, token, 0, n)
    return (child, 2 + 2 * trees.dep[child]) if 0 <= child < peak else (-1, 0)


@inlined
def _follow(trees: Trees, token: int, step: int, n: int) -> int:
    """The n-th token that a dependency step may lead to: -2 if its relation is another, -1 when there are no more."""
    reached = neighbour(trees, token, step & 1, n)
    return reached if reached < 0 or trees.dep[token if step & 1 else reached] == step // 2 - 1 else -2


@inner
def _reach(trees: Trees, token: int, first: int, second: int, limit: int, out: np.ndarray) -> int:
    """Write the tokens that one or two steps lead to, all the way before `limit`, and return their number."""
    count = 0
    for n in range(MOST_REACHED):
        near = _follow(trees, token, first, n)
        if near == -1:
            break
        for k in range(MOST_REACHED if second else 1) if 0 <= near < limit else range(0):
            far = _follow(trees, near, second, k) if second else near
            if far == -1 or count == len(out):
                break
            if 0 <= far < limit and far != token:
                out[count] = far
                count += 1
    return count


@inlined
def _holds(trees: Trees, postings: Postings, atom: int, peak: int, spare: np.ndarray) -> bool:
    path = atom >> 32
    if path < 4:
        for offset in range(path):
            if not trees.follows[peak - offset]:
                return False
        return has_label(trees, postings, peak - path, atom & LABEL)
    for n in range(_reach(trees, peak, _step(path, 0), _step(path, 1), peak, spare)):
        if has_label(trees, postings, spare[n], atom & LABEL):
            return True
    return False


@inlined
def peaks_near(
    trees: Trees, postings: Postings, atoms: np.ndarray, token: int, out: np.ndarray, spare: np.ndarray
) -> int:
    """Given a token with the label of the first atom, write the peaks at which all hold, and return their number."""
    path = atoms[0] >> 32
    if path < 4:
        out[0], candidates = token + path, int(token + path < len(trees.word))
    elif _step(path, 1):
        candidates = _reach(trees, token, _step(path, 1) ^ 1, _step(path, 0) ^ 1, len(trees.word), out)
    else:
        candidates = _reach(trees, token, _step(path, 0) ^ 1, 0, len(trees.word), out)
    count = 0
    for n in range(candidates):
        all_hold = True
        for k in range(len(atoms) - 1, -1, -1):
            all_hold = all_hold and _holds(trees, postings, atoms[k], out[n], spare)
        if all_hold:
            out[count] = out[n]
            count += 1
    return count


@inner
def corpus_count(trees: Trees, postings: Postings, atoms: np.ndarray, out: np.ndarray, spare: np.ndarray) -> float:
    """At how many tokens all the atoms hold: exact if the first atom's label is rare, else from its sample."""
    label = atoms[0] & LABEL
    frequency = postings.frequency[label]
    if len(atoms) == 1 and atoms[0] >> 32 < 4:
        return float(frequency)
    hits, tries, is_tree = 0, 0, False
    for atom in atoms:
        is_tree |= atom >> 32 >= 4
    end = postings.first_token[label + 1]
    for place in range(postings.first_token[label], end):
        # The sample is scattered over the corpus, and waiting for memory would take most of the time.
        soon, sooner = postings.tokens[min(place + 8, end - 1)], postings.tokens[min(place + 4, end - 1)]
        prefetch(trees.word, soon)
        prefetch(trees.follows, soon)
        if is_tree:
            prefetch(trees.head, soon)
            prefetch(trees.dep, soon)
            prefetch(trees.first_child, soon)
            prefetch(trees.children, trees.first_child[sooner])
        hits += peaks_near(trees, postings, atoms, postings.tokens[place], out, spare)
        tries += 1
        if hits >= _ENOUGH_HITS:
            break
    return float(hits + (hits + 0.5) * (frequency - tries) / tries)
