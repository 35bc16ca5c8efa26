"""Applying stored rules to text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.parsing.columns import END
from syntaxlens.parsing.lines import parse_lines
from syntaxlens.queries.browse import listings
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Label, places
from syntaxlens.store.database import Database

PREDICTIONS = pl.Schema(
    {"line": pl.Int64, "start": pl.Int64, "end": pl.Int64, "feature": pl.String, "word": pl.String, "rule": pl.String}
)


def fires_at(corpus: Corpus, rules: Iterable[str]) -> np.ndarray:
    """The tokens at which any of the rules holds."""
    found = [matcher.search(corpus, Pattern.parse(rule)) for rule in rules]
    return np.unique(np.concatenate([np.zeros(0, np.int32), *found]))


def predict(db: Database, source: str, texts: Sequence[str]) -> pl.DataFrame:
    """PREDICTIONS for each of the texts, parsed as the source was."""
    book = _rulebook(db, source, listings.whole_source(db, source).get("revision"))
    found = [
        book.predict(tokens).with_columns(pl.col("line") + lines.start)
        for lines, tokens in parse_lines(listings.pipeline(db, source), texts)
    ]
    return pl.concat([PREDICTIONS.to_frame(), *found]).sort("line", maintain_order=True)


@lru_cache(2)
def _rulebook(db: Database, source: str, revision: str | None) -> "Rulebook":
    return Rulebook(dict(listings.rules(db, source).select("feature", "rules").iter_rows()))


class Rulebook:
    """A source's rules, indexed by a word that each needs, so that few of them are tried on a short text."""

    def __init__(self, rules: Mapping[str, Sequence[str]]) -> None:
        self._rules = [(feature, text, Pattern.parse(text)) for feature, texts in rules.items() for text in texts]
        self._needs = [
            [group for part in pattern.parts for place in places(part) for group in place.node.slot]
            for _, _, pattern in self._rules
        ]
        self._filed: dict[Label | None, list[int]] = defaultdict(list)  # None has the rules that need no word
        for number, groups in enumerate(self._needs):
            for label in max(groups, key=_rarity, default=[None]):
                self._filed[label].append(number)
        self._pieces = [
            label.value
            for label in {label for groups in self._needs for group in groups for label in group}
            if label.field == "has"
        ]

    def predict(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """PREDICTIONS for parsed text: a row for each word and feature, with the first rule that holds."""
        corpus = Corpus([tokens])
        found = [(number, matcher.search(corpus, self._rules[number][2])) for number in self._possible(corpus)]
        if not found:
            return PREDICTIONS.to_frame()
        counts = [len(places) for _, places in found]
        rule = np.repeat(np.arange(len(found)), counts)
        named = pl.DataFrame([self._rules[number][:2] for number, _ in found], ["feature", "rule"], orient="row")[rule]
        words = tokens.select("start", line="window", end=END, word="text")[
            np.concatenate([places for _, places in found])
        ]
        rows = words.hstack(named).unique(["line", "start", "feature"], keep="first", maintain_order=True)
        return rows.sort("line", "start", maintain_order=True).select(PREDICTIONS.names()).cast(PREDICTIONS)

    def _possible(self, corpus: Corpus) -> Iterator[int]:
        present = {Label(field, value) for field, values in corpus.names.items() for value in values}  # type: ignore[arg-type]
        if self._pieces and len(corpus):
            pieces = corpus.names["text"].str.extract_many(self._pieces, overlapping=True).explode().drop_nulls()
            present |= {Label("has", piece) for piece in pieces.unique()}
        numbers = sorted({number for label in (None, *present) for number in self._filed.get(label, ())})
        return (number for number in numbers if not any(present.isdisjoint(group) for group in self._needs[number]))


def _rarity(group: tuple[Label, ...]) -> tuple[bool, int]:
    """A guess at how seldom a text has one of these labels. Words are rarer than tags, and long words than short."""
    return group[0].field not in ("pos", "tag"), min(len(label.value) for label in group)
