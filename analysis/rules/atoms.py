"""The atoms that rules are made of, packed into integers, and how often they hold together in a corpus.

An atom is `path << 32 | label`. A label numbers a value of one of the corpus's COLUMNS, or a piece of a word. A path is
packed as `Corpus.path_of` reads it: 0 is the peak, 1 to 3 a token that far before it, and the rest are dependencies.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus
from syntaxlens.analysis.corpus.trees import ARGUMENT_BITS, DOWN, STEP_BITS, Trees, follow, reverse, step_between
from syntaxlens.analysis.jit import inlined, inner, prefetch
from syntaxlens.queries.patterns.atoms import Atom
from syntaxlens.queries.patterns.nodes import Field

LEMMA, POS, TEXT, LOWER, SHAPE, TAG, HAS = range(7)
LABEL = (1 << 32) - 1
OFFSETS = 4  # paths below this are the peak and the words before it
MOST_REACHED = 32  # peaks that are counted from one token
_TRIES, _ENOUGH_HITS = 384, 32  # a corpus count is estimated from so many tokens at most, or until so many hits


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
        found = found.with_row_index("word").explode("piece").unique()
        found = found.filter(pl.col("piece").is_in(self._names[HAS].implode()))
        words = np.concatenate([np.repeat(np.arange(len(corpus.words)), len(COLUMNS)), found["word"].to_numpy()])
        labels = np.concatenate(
            [(corpus.trees.labels + self._first[:HAS]).ravel(), found.select(label).to_series().to_numpy()]
        )
        order = np.lexsort([labels, words])
        first_label = np.searchsorted(words[order], np.arange(len(corpus.words) + 1))
        word_labels = labels[order].astype(np.int32)
        occurrences = np.bincount(corpus.trees.word, minlength=len(corpus.words))
        frequency = np.bincount(labels, occurrences[words], self._first[-1]).astype(np.int64)
        first_token = np.append(0, np.minimum(frequency, _TRIES).cumsum())
        column = np.repeat(np.arange(len(self._names), dtype=np.int8), np.diff(self._first))
        self.postings = Postings(
            first_label, word_labels, column, frequency, first_token, np.zeros(first_token[-1], np.int32)
        )
        shuffled = np.random.default_rng(0).permutation(np.arange(len(corpus), dtype=np.int32))
        _sample(self.postings, shuffled, corpus.trees.word[shuffled], first_token[:-1].copy())

    def unpack(self, atom: int) -> Atom:
        label = atom & LABEL
        column = int(self.postings.column[label])
        value = self._names[column][int(label - self._first[column])]
        return Atom(self.corpus.path_of(atom >> 32), cast(Field, (*COLUMNS, "has")[column]), (value,))


def _recurring_pieces(batch: Corpus) -> pl.DataFrame:
    """The parts of words on which a feature peaks more than once."""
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
    for offset in range(OFFSETS):
        for column in range(HAS):
            if offset == 0 or column <= POS or (offset == 1 and column != TEXT):
                out[count] = offset << 32 | label_of(trees, postings, peak - offset, column)
                count += 1
        if not trees.follows[peak - offset]:
            break
    near = _next_earlier(trees, peak, peak, -1)
    while near >= 0:
        far = near
        while far >= 0 and count + 2 <= len(out):
            path = step_between(trees, peak, near) | (0 if far == near else step_between(trees, near, far)) << STEP_BITS
            for column in (LEMMA, POS):
                out[count] = path << 32 | label_of(trees, postings, far, column)
                count += 1
            far = _next_earlier(trees, near, peak, -1 if far == near else far)
        near = _next_earlier(trees, peak, peak, near)
    return count


@inlined
def _next_earlier(trees: Trees, token: int, peak: int, last: int) -> int:
    """Like `follow`, but through a token's head and then its children, as far as they come before the peak."""
    head = trees.head[token]
    if last < 0 and 0 <= head < peak:
        return head
    child = follow(trees, token, DOWN << ARGUMENT_BITS, -1 if last == head else last)
    return child if child < peak else -1


@inlined
def _holds(trees: Trees, postings: Postings, atom: int, peak: int) -> bool:
    second, first = divmod(atom >> 32, 1 << STEP_BITS)
    near = follow(trees, peak, first, -1)
    while 0 <= near <= peak:
        far = follow(trees, near, second, -1)
        while 0 <= far <= peak:
            if (far != peak or not first) and has_label(trees, postings, far, atom & LABEL):
                return True
            far = follow(trees, near, second, far)
        near = follow(trees, peak, first, near)
    return False


@inlined
def peaks_near(trees: Trees, postings: Postings, atoms: np.ndarray, token: int, out: np.ndarray) -> int:
    """Walk back from a token that has the first atom's label. Write the peaks at which all hold, and count them."""
    second, first = divmod(atoms[0] >> 32, 1 << STEP_BITS)
    count, near = 0, follow(trees, token, reverse(second), -1)
    while near >= 0:
        peak = follow(trees, near, reverse(first), -1)
        while peak >= 0 and count < len(out):
            all_hold = peak >= max(near, token) and (peak != token or not first)
            for k in range(1, len(atoms)):
                all_hold = all_hold and _holds(trees, postings, atoms[k], peak)
            if all_hold:
                out[count] = peak
                count += 1
            peak = follow(trees, near, reverse(first), peak)
        near = follow(trees, token, reverse(second), near)
    return count


@inner
def corpus_count(trees: Trees, postings: Postings, atoms: np.ndarray, out: np.ndarray) -> float:
    """At how many tokens all the atoms hold. It is exact if the first atom's label is rare, and else an estimate."""
    label = atoms[0] & LABEL
    frequency = postings.frequency[label]
    if len(atoms) == 1 and atoms[0] >> 32 < OFFSETS:
        return float(frequency)
    hits, tries, is_tree = 0, 0, False
    for atom in atoms:
        is_tree |= atom >> 32 >= OFFSETS
    end = postings.first_token[label + 1]
    for place in range(postings.first_token[label], end):
        # The sample is scattered over the corpus, and waiting for memory would take most of the time.
        soon = postings.tokens[min(place + 8, end - 1)]
        prefetch(trees.word, soon)
        prefetch(trees.follows, soon)
        if is_tree:
            prefetch(trees.head, soon)
            prefetch(trees.dep, soon)
            prefetch(trees.first_child, soon)
            prefetch(trees.next_sibling, soon)
        hits += peaks_near(trees, postings, atoms, postings.tokens[place], out)
        tries += 1
        if hits >= _ENOUGH_HITS:
            break
    # The half keeps a rule that the sample happens to lack from looking perfectly precise.
    return float(hits + (hits + 0.5) * (frequency - tries) / tries)
