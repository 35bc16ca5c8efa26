"""Atoms packed into integers, for the compiled searches that learn rules and find constructions.

An atom is `path << 32 | label`. A label numbers a value of one of the corpus's COLUMNS, or ANY, or a piece of a word.
A path has two step codes, the first in the low bits, and above them the number of a keyword that comes before both.
So path 0 is the peak, and 1 to 3 are the tokens that far before it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus
from syntaxlens.analysis.corpus.trees import (
    ARGUMENT_BITS,
    BACK,
    INSIDE,
    STEP_BITS,
    Trees,
    follow,
    neighbour,
)
from syntaxlens.analysis.jit import inlined, inner
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.atoms import Atom, joined, split_step
from syntaxlens.queries.patterns.nodes import DEPENDENCIES, KEYWORDS, Field, Label, Link, Node, between

LEMMA, POS, TEXT, LOWER, SHAPE, TAG, ANY, HAS = range(8)  # every token has the one label of the column ANY
LABEL = (1 << 32) - 1
OFFSETS = 4  # paths below this are the peak and the words before it
KEYWORD_SHIFT = 2 * STEP_BITS
BETWEEN = len(KEYWORDS)  # keywords are numbered from 1. The steps of this one hold a number among the BRACKETS
_PAIRS: list[tuple[Field, str, str]] = [
    ("lemma", "(", ")"),
    ("lemma", "[", "]"),
    ("tag", "``", "''"),  # English quotation marks, which the tagger tells apart
    ("lemma", '"', '"'),
]
BRACKETS = [between(((Label(field, a),),), ((Label(field, b),),)) for field, a, b in _PAIRS]
_TRIES = 384  # tokens that are sampled for each label


class Postings(NamedTuple):
    first_label: np.ndarray  # by word, into `word_labels`
    word_labels: np.ndarray  # a word's labels: one for each column up to ANY, then the pieces that it contains
    column: np.ndarray  # by label
    frequency: np.ndarray
    first_token: np.ndarray  # by label, into `tokens`
    tokens: np.ndarray  # a random sample of the tokens that have the label
    anything: int  # the label of the column ANY
    brackets: np.ndarray  # by token: a bit for each of the BRACKETS that it stands between


class Index:
    """The labels of a corpus, and where they occur."""

    def __init__(self, corpus: Corpus, batches: Iterable[Corpus]) -> None:
        self.corpus = corpus
        pieces = pl.concat(map(_recurring_pieces, batches))
        self._names = [*(corpus.names[name] for name in COLUMNS), pl.Series([""]), pieces["piece"].unique().sort()]
        self._first = np.cumsum([0, *map(len, self._names)])
        label = pl.col("piece").cast(pl.Enum(self._names[HAS])).to_physical().cast(pl.Int32) + int(self._first[HAS])
        own = pieces.sort("piece").group_by("feature").agg(label)
        self.pieces: dict[int, list[int]] = dict(own.iter_rows())  # by feature, the labels of its recurring pieces
        found = corpus.words.select(
            piece=pl.col("text").str.extract_many(self._names[HAS].to_list() or ["\0"], overlapping=True)
        )
        found = found.with_row_index("word").explode("piece").unique()
        found = found.filter(pl.col("piece").is_in(self._names[HAS].implode()))
        words = np.concatenate([np.repeat(np.arange(len(corpus.words)), HAS), found["word"].to_numpy()])
        labels = np.concatenate(
            [
                (np.pad(corpus.trees.labels, [(0, 0), (0, 1)]) + self._first[:HAS]).ravel(),
                found.select(label).to_series().to_numpy(),
            ]
        )
        order = np.lexsort([labels, words])
        first_label = np.searchsorted(words[order], np.arange(len(corpus.words) + 1))
        word_labels = labels[order].astype(np.int32)
        occurrences = np.bincount(corpus.trees.word, minlength=len(corpus.words))
        frequency = np.bincount(labels, occurrences[words], self._first[-1]).astype(np.int64)
        first_token = np.append(0, np.minimum(frequency, _TRIES).cumsum())
        column = np.repeat(np.arange(len(self._names), dtype=np.int8), np.diff(self._first))
        brackets, sampled = np.zeros(len(corpus), np.uint8), np.zeros(first_token[-1], np.int32)
        for bit, link in enumerate(BRACKETS):
            brackets |= corpus.is_between(*link.brackets).view(np.uint8) << bit
        anything = int(self._first[ANY])
        self.postings = Postings(first_label, word_labels, column, frequency, first_token, sampled, anything, brackets)
        shuffled = np.random.default_rng(0).permutation(np.arange(len(corpus), dtype=np.int32))
        _sample(self.postings, shuffled, corpus.trees.word[shuffled], first_token[:-1].copy())

    def packed(self, column: int, codes: np.ndarray) -> list[int]:
        """The atoms that ask the peak for these labels, which are numbered as the corpus numbers them."""
        return (codes + self._first[column]).tolist()

    def pattern(self, groups: Sequence[list[int]]) -> Pattern:
        """The pattern that holds where one atom of each group does. The atoms of a group share their path."""
        slot = tuple(self._labels(group) for group in sorted(groups) if group[0] >> 32 == 0)
        offsets = [group for group in groups if 0 < group[0] >> 32 < OFFSETS]
        before = joined(self._offset_atom(group) for group in offsets).links
        links = [self._link(group) for group in groups if group[0] >> 32 >= OFFSETS]
        # Two links of one tree must lead to different tokens, which atoms need not. So each gets a part of its own.
        parts = [before] if before else []
        parts += [(link,) for link in links if link.binds]
        if keywords := tuple(link for link in links if not link.binds):
            is_tree = bool(parts) and parts[-1][0].step in DEPENDENCIES
            parts.append((*parts.pop(), *keywords) if is_tree else keywords)
        first, *others = parts or [()]
        return Pattern((Node(slot, first), *(Node((), own) for own in others)))

    def _labels(self, group: Sequence[int]) -> tuple[Label, ...]:
        found = []
        for label in (atom & LABEL for atom in group):
            column = int(self.postings.column[label])
            if column != ANY:
                field = cast(Field, "has" if column == HAS else COLUMNS[column])
                found.append(Label(field, self._names[column][int(label - self._first[column])]))
        return tuple(sorted(found))

    def _offset_atom(self, group: Sequence[int]) -> Atom:
        labels = self._labels(group)
        return Atom(self.corpus.path_of(group[0] >> 32), labels[0].field, tuple(label.value for label in labels))

    def _link(self, group: Sequence[int]) -> Link:
        keyword, steps = divmod(group[0] >> 32, 1 << KEYWORD_SHIFT)
        if keyword == BETWEEN:
            return BRACKETS[steps]
        path = self.corpus.path_of(steps).split()
        if keyword:
            path.insert(0, KEYWORDS[keyword - 1])
        node = Node((labels,) if (labels := self._labels(group)) else ())
        for kind, relation in map(split_step, reversed(path)):
            node = Node((), (Link(kind, (relation,) if relation else (), node),))
        return node.links[0]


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


@inlined
def with_keyword(move: int, steps: int) -> int:
    """The path that takes one of the moves from INSIDE to FOLLOWS, and then these steps."""
    return (move - INSIDE + 1) << KEYWORD_SHIFT | steps


@inlined
def holds(trees: Trees, postings: Postings, atom: int, peak: int) -> bool:
    if atom >> 32 < OFFSETS:  # most atoms are such, so they are spared a call
        token = neighbour(trees, peak, BACK, atom >> 32)
        return token >= 0 and has_label(trees, postings, token, atom & LABEL)
    return _holds_further(trees, postings, atom, peak)


@inner
def _holds_further(trees: Trees, postings: Postings, atom: int, peak: int) -> bool:
    keyword, steps = atom >> (32 + KEYWORD_SHIFT), (atom >> 32) & ((1 << KEYWORD_SHIFT) - 1)
    if keyword == BETWEEN:
        return bool(postings.brackets[peak] >> steps & 1)
    opening = (INSIDE + keyword - 1) << ARGUMENT_BITS
    first, second = steps & ((1 << STEP_BITS) - 1), steps >> STEP_BITS
    start = follow(trees, peak, opening, -1) if keyword else peak
    while start >= 0:
        near = follow(trees, start, first, -1)
        while near >= 0:
            far = follow(trees, near, second, -1) if second else near
            while far >= 0:
                if (far != start or not first) and has_label(trees, postings, far, atom & LABEL):
                    return True
                far = follow(trees, near, second, far) if second else -1
            near = follow(trees, start, first, near)
        start = follow(trees, peak, opening, start) if keyword else -1
    return False
