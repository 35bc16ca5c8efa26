"""The evidence for a construction: the same word inside it and outside it, and the phrase around a peak."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.grammar import contrast, known, rates
from syntaxlens.common.feature_ids import index_of, source_of
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import PHRASE_KEYWORDS, Link, Node, places
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database, Row

_PAIRS, _BEFORE, _AFTER = 12, 24, 12  # pairs that are shown; tokens on either side of an example's word
_ENOUGH_LEAD = 8  # tokens before it in its window


class Example(NamedTuple):
    words: list[tuple[str, bool]]  # each one's text, and whether a space follows it
    at: int  # the position of the word that is compared
    phrase: range  # positions too. It can reach beyond the words, and is empty if there is nothing to bracket


class Pair(NamedTuple):
    word: str
    firing: Example  # inside the construction
    silent: Example  # outside it
    inside: tuple[int, int]  # the word's tokens on which the feature fires, and all its tokens
    outside: tuple[int, int]


@dataclass
class Evidence:
    rates: Row  # as a row of `contrast`. They are null if the feature cannot be judged
    pairs: list[Pair]


def of_feature(db: Database, feature: str, pattern: Pattern, against: Pattern | None) -> Evidence:
    """The pairs come from the text on which the rates rest."""
    text, column = known.load(db, source_of(feature)), contrast.grouping(pattern)
    corpus, block = text.corpus, text.of_feature(index_of(feature))
    tokens = corpus.tokens_of(block.known.windows)
    control = matcher.matches(corpus, against, tokens) if against else None
    sides = text.sides(matcher.matches(corpus, pattern, tokens), column, control)
    found = rates.table(rates.compare(sides, block.known, -1.0)).row(0, named=True) | {"text": block.text}
    tokens = tokens[sides.group[tokens] >= 0]
    counted = {
        "token": tokens,
        "group": sides.group[tokens],
        "is_inside": sides.inside[tokens],
        "fires": np.isin(tokens, block.known.firings),
        "pos": corpus.labels("pos", tokens),
        "lead": tokens - corpus.window_bounds(tokens)[0],
    }
    pairs = [
        Pair(
            corpus.names[column][row["group"]],
            _example(corpus, row["firing"], phrase(corpus, pattern, row["firing"])),
            _example(corpus, row["silent"], phrase(corpus, against, row["silent"]) if against else range(0)),
            (row["fired_inside"], row["inside"]),
            (row["fired_outside"], row["outside"]),
        )
        for row in _paired(pl.DataFrame(counted)).iter_rows(named=True)
    ]
    return Evidence(found, pairs)


def _paired(tokens: pl.DataFrame) -> pl.DataFrame:
    """Pair firings inside with silences outside. The words that add most to the rate inside come first, once each."""
    is_inside, fires = pl.col("is_inside"), pl.col("fires")
    counts = tokens.group_by("group").agg(
        inside=is_inside.sum(),
        outside=(~is_inside).sum(),
        fired_inside=(fires & is_inside).sum(),
        fired_outside=(fires & ~is_inside).sum(),
    )
    # A word is best shown with text before it, and beside a token of the same part of speech.
    # Otherwise the order is random, or the pairs of all common words would come from the first window.
    shuffled = pl.Series(np.random.default_rng(0).permutation(len(tokens)))
    tokens = tokens.sort(
        pl.col("lead") < _ENOUGH_LEAD, -(fires & is_inside).sum().over("group", "pos").cast(pl.Int64), shuffled
    )
    firing, silent = (
        tokens.filter(side).select("group", pl.col("token").alias(name), turn=pl.int_range(pl.len()).over("group"))
        for name, side in (("firing", is_inside & fires), ("silent", ~is_inside & ~fires))
    )
    pairs = firing.join(silent, on=["group", "turn"]).join(counts, on="group")
    weight = pl.col("fired_inside") * (pl.col("outside") / (pl.col("inside") + pl.col("outside")))
    return pairs.sort("turn", -weight, "group").head(_PAIRS).sort(-weight, "group", "turn")


def _example(corpus: Corpus, token: int, span: range) -> Example:
    (first,), (end,) = corpus.window_bounds(np.array([token]))
    start = max(int(first), token - _BEFORE)
    tokens = np.arange(start, min(end, token + _AFTER + 1))
    words = list(zip(corpus.strings("text", tokens), corpus.space[tokens].tolist(), strict=True))
    return Example(words, token - start, range(span.start - start, span.stop - start))


def peak_phrases(db: Database, feature: str, pattern: Pattern) -> dict[int, range]:
    """For the rank of each context whose peak is in the construction, the `i` of the words of its `phrase`."""
    corpus = Corpus(*tables.read_source(db, source_of(feature), [index_of(feature)]))
    inside = matcher.matches(corpus, pattern, corpus.peaks["token"].to_numpy(writable=True))
    found = {}
    for rank, token, i in corpus.peaks.filter(pl.col("token").is_in(inside.tolist()))["rank", "token", "i"].rows():
        span = phrase(corpus, pattern, token)
        found[rank] = range(span.start - token + i, span.stop - token + i)
    return found


def phrase(corpus: Corpus, pattern: Pattern, token: int) -> range:
    """The tokens to bracket where a pattern holds. It is empty if the pattern speaks of that one word alone.

    That is the phrase that a keyword names. Without one, it is the stretch over all that the pattern names.
    """
    for link in (link for part in pattern.parts for link in part.links if not link.negated):
        if link.step in PHRASE_KEYWORDS:
            return _named_phrase(corpus, link, token)
    edges = [edge for part in pattern.parts for edge in _edges(corpus, part, token)]
    return range(min(token, *edges), max(token, *edges) + 1) if edges else range(0)


def _named_phrase(corpus: Corpus, link: Link, token: int) -> range:
    """Of the phrases that fit, the smallest."""
    heads = corpus.step(corpus.start_walk(np.array([token])), link.step).token
    heads = matcher.matches(corpus, Pattern((link.node,)), heads)
    return min((range(corpus.trees.first[head], corpus.trees.last[head] + 1) for head in heads), key=len)


def _edges(corpus: Corpus, root: Node, token: int) -> Iterator[int]:
    """The words that a match names, and the ends of each phrase whose relation it names."""
    first, last = corpus.trees.first, corpus.trees.last
    bound = matcher.bind(corpus, root, np.array([token]))[0].tolist()
    for (node, parent, link), own in zip(places(root), bound, strict=True):
        if link is None:
            continue
        if node.slot or link.step[0] not in "<>":
            yield own
        if link.step[0] in "<>":
            dependent = own if link.step[0] == ">" else bound[parent]
            yield from (int(first[dependent]), int(last[dependent]))
