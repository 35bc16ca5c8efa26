"""The patterns that features share, and those that tell them apart. `supports` says when a feature has a pattern."""

from collections.abc import Sequence

import polars as pl

from syntaxlens.analysis.compare import supports
from syntaxlens.common.feature_ids import index_of, source_of
from syntaxlens.queries.browse import views
from syntaxlens.store.database import Database, Row

_MOST_OWN = 3
_TEXTS = pl.List(pl.String)


def shared_patterns(db: Database, source: str) -> pl.DataFrame:
    """The patterns that two or more of a source's features have, the surprising ones first."""
    return _shared(supports.of_source(db, source))


def in_common(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """The patterns that two or more of these features have, the most widely shared first."""
    return _shared(supports.among(db, features)).sort("features", descending=True, maintain_order=True)


def members(db: Database, source: str, pattern: str) -> list[str]:
    """The features that have one of the source's mined patterns."""
    return supports.of_source(db, source).filter(pattern=pattern)["feature"].to_list()


def _shared(table: pl.DataFrame) -> pl.DataFrame:
    described = (
        _best_first(table)
        .group_by("pattern")
        .agg(pl.col("kind").min(), pl.col("reading").first(), pl.col("surprise").mean())
    )
    counted = (
        table.select("pattern", "feature", "support", share=pl.col("support") / pl.col("strong"))
        .group_by("pattern")
        .agg(
            features=pl.len().cast(pl.Int64),
            share=pl.col("share").mean().round(3),
            members=pl.col("feature").sort_by("share", "support", descending=True, maintain_order=True),
        )
    )
    found = described.join(counted.filter(pl.col("features") > 1), on="pattern")
    score = (pl.col("surprise") * pl.col("features").log()).round(1).alias("score")
    found = found.select("pattern", "kind", "reading", "features", "share", score, "members")
    # A subtree and a sequence that read alike, and that the same features have, would look like one row twice.
    is_new = pl.struct("reading", pl.col("members").list.sort().list.join("\n")).is_first_distinct()
    return found.sort(-pl.col("score"), "pattern").filter(is_new)


def differences(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """For each of the features, the readings of its best patterns that at most a third of them have."""
    ids = sorted(set(features), key=lambda name: (source_of(name), index_of(name)))
    table = _best_first(supports.among(db, ids).with_columns(holders=pl.len().over("pattern")))
    # A subtree and a sequence can read alike. The reading is shown, so it must be rare as both.
    rare = table.filter(pl.col("holders").max().over("reading") <= max(1, len(ids) // 3))
    own = rare.group_by("feature").agg(own=pl.col("reading").unique(maintain_order=True).head(_MOST_OWN))
    readings = views.readings(db, ids)
    found = pl.DataFrame(
        {"feature": ids, "reading": map(readings.get, ids)}, {"feature": pl.String, "reading": pl.String}
    )
    return found.join(own, on="feature", how="left", maintain_order="left").with_columns(pl.col("own").fill_null([]))


def side_by_side(db: Database, feature: str, others: Sequence[str]) -> pl.DataFrame:
    """Compare a feature with each of the others: which of their mined patterns both have, and which only one has."""
    table = supports.between(db, feature, others)
    mined = dict(_best_first(table).group_by("feature").agg("pattern").iter_rows())
    ours, here = mined.get(feature, []), set(table.filter(feature=feature)["pattern"])
    there = set(table.filter(pl.col("pattern").is_in(ours)).select("feature", "pattern").iter_rows())
    readings, rows = views.readings(db, list(others)), []
    for other in others:
        theirs = mined.get(other, [])
        both = [text for text in ours if (other, text) in there] + [text for text in theirs if text in here]
        only = ([text for text in own if text not in both] for own in (ours, theirs))
        rows.append((other, readings.get(other), list(dict.fromkeys(both)), *only))
    schema: Row = {"feature": pl.String, "reading": pl.String}
    return pl.DataFrame(rows, schema | dict.fromkeys(("shared", "only_this", "only_other"), _TEXTS), orient="row")


def _best_first(table: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows whose pattern was mined from their feature, and put the most surprising first."""
    return table.drop_nulls("surprise").sort(-pl.col("surprise"), "pattern", "feature")
