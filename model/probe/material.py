"""What a probe needs from the graph: the feature's sentences, and words to put in them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from syntaxlens.parsing.columns import WRITTEN
from syntaxlens.queries.browse import listings, views
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database, Row

_SENTENCES, _OTHER_WINDOWS = 24, 60
# In words: the unedited text that the model reads before the sentence, and the sentence's length around the peak.
_LEAD, _SHORT, _MOST_BEFORE, _MOST_AFTER = 3, 20, 50, 25
_COMMONEST = 60  # words for each label


class Passage(NamedTuple):
    lead: str
    text: str
    peak: int  # where it starts in `text`


class Stored(NamedTuple):
    rank: int
    activation: float
    passage: Passage


@dataclass(frozen=True)
class Material:
    source: Row
    feature: int
    contexts: list[Stored]
    words: dict[str, list[tuple[str, str, str]]]  # text, lemma and tag; by `TAG dep`, by `TAG` and by `pos:POS`
    elsewhere: dict[str, list[Passage]]  # places in unrelated sentences, by their word's tag


def read(db: Database, feature: str) -> Material:
    facts = listings.whole_feature(db, feature)
    strong = [context for context in views.contexts(db, feature) if context.strong]
    # Every word before the peak costs time in every edit, so short beginnings come first.
    strong.sort(key=lambda context: max(context.peak - context.sentence[0], _SHORT))
    strong = [context for context in strong if context.peak - context.sentence[0] <= _MOST_BEFORE][:_SENTENCES]
    own = [context.window for context in strong]
    others = sorted(tables.window_ids(db, facts["source"]).difference(own))[:_OTHER_WINDOWS]
    tokens = tables.read_tokens(db, own + others).with_columns(written=WRITTEN)
    windows = tokens.partition_by("window")
    contexts = [
        Stored(context.rank, context.activation, _passage(window, context.peak))
        for context, window in zip(strong, windows, strict=False)
    ]
    elsewhere = _elsewhere(windows[len(own) :], {windows[n]["tag"][each.peak] for n, each in enumerate(strong)})
    return Material(listings.source(db, facts["source"]), facts["index"], contexts, _words(tokens), elsewhere)


def _passage(window: pl.DataFrame, peak: int) -> Passage:
    first, written = window["sentence"][peak], window["written"].to_list()
    end = min(window["sentence"].search_sorted(first, "right"), peak + _MOST_AFTER)
    lead, before, rest = (
        "".join(written[start:stop]) for start, stop in [(max(first - _LEAD, 0), first), (first, peak), (peak, end)]
    )
    return Passage(lead, before + rest.rstrip(" "), len(before))


def _elsewhere(windows: list[pl.DataFrame], tags: set[str]) -> dict[str, list[Passage]]:
    found = defaultdict(list)
    for window in windows:
        early = window.filter(pl.col("tag").is_in(tags), (pl.col("i") - pl.col("sentence")).is_between(2, _SHORT // 2))
        for tag, i in early.unique("tag", keep="last", maintain_order=True).select("tag", "i").iter_rows():
            found[tag].append(_passage(window, i))
    return dict(found)


def _words(tokens: pl.DataFrame) -> dict[str, list[tuple[str, str, str]]]:
    """The commonest words of each label. Pieces of words, such as `n't` and the `wo` before it, are left out."""
    text, is_mark = pl.col("text"), pl.col("pos") == "PUNCT"
    stands_alone = pl.col("space").shift(1) & (pl.col("space") | is_mark.shift(-1)) & text.str.contains(r"^\w+$")
    usable = tokens.filter(stands_alone | is_mark).with_columns(
        text=pl.when((pl.col("pos") == "PROPN") | (text == "I")).then(text).otherwise(text.str.to_lowercase())
    )
    found = {}
    for label in pl.col("tag") + " " + pl.col("dep"), pl.col("tag"), "pos:" + pl.col("pos"):
        counts = (
            usable.group_by("text", "lemma", "tag", label=label)
            .len()
            .sort(-pl.col("len").cast(int), "text", "lemma", "tag")
        )
        for (name,), rows in counts.group_by("label"):
            found[str(name)] = rows.head(_COMMONEST).select("text", "lemma", "tag").rows()
    return found
