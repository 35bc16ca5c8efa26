"""From a construction to the features that it switches on."""

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.grammar import rates
from syntaxlens.analysis.grammar.known import KnownFirings
from syntaxlens.queries.patterns import Pattern

FALSE_DISCOVERIES = 0.05  # the share of the `significant` features that may be there by chance
ROWS = pl.Schema(
    {"feature": pl.Int32}
    | dict.fromkeys(["inside", "outside", "low", "high"], pl.Float64)
    | {"words": pl.Int64, "text": pl.String, "windows": pl.Int64, "q": pl.Float64, "significant": pl.Boolean}
)


def grouping(pattern: Pattern) -> str:
    """The column that is held equal. Under a fine tag it is the lemma, since `walked` is never in the present."""
    names_tag = any(label.field == "tag" for part in pattern.parts for group in part.slot for label in group)
    return "lemma" if names_tag else "lower"


def of_pattern(
    known: KnownFirings, pattern: Pattern, against: Pattern | None = None, least: float = -1.0
) -> pl.DataFrame:
    return of_tokens(known, matcher.search(known.corpus, pattern), grouping(pattern), against, least)


def of_tokens(
    known: KnownFirings, inside: np.ndarray, column: str, against: Pattern | None = None, least: float = -1.0
) -> pl.DataFrame:
    """A row for each feature that can be judged, with the largest `inside - outside` first. `feature` is its index.

    `q` is Benjamini and Hochberg's. A difference below `least` saves time by going untested, and has no row. It still
    counts among the tests, so that no feature is `significant` that would not be otherwise.
    """
    control = matcher.search(known.corpus, against) if against else None
    table = known.compare(known.sides(inside, column, control), least)
    judged = table.drop_nulls("p").sort("p")
    tests = len(table) if least > -1 else len(judged)
    q = (pl.col("p") * tests / pl.int_range(1, pl.len() + 1)).cum_min(reverse=True).clip(0, 1)
    judged = judged.with_columns(q=q, significant=q <= FALSE_DISCOVERIES).sort(
        pl.col("outside") - pl.col("inside"), "feature"
    )
    return judged.select(ROWS.names())


def of_feature(known: KnownFirings, feature: int, pattern: Pattern) -> tuple[float, float, str] | None:
    """One feature's `inside`, `outside` and `text`, as `of_pattern` gives them. None if it cannot be judged."""
    block = known.of_feature(feature)
    inside = matcher.matches(known.corpus, pattern, known.corpus.tokens_of(block.known.windows))
    (row,) = rates.compare(known.sides(inside, grouping(pattern)), block.known, -1.0)
    return None if np.isnan(row[rates.Z]) else (float(row[rates.INSIDE]), float(row[rates.OUTSIDE]), block.text)
