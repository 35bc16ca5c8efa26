"""The features that tell minimal pairs apart, and what the model's preference owes to them."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from syntaxlens.common.chunks import by_count
from syntaxlens.model import activations, batches
from syntaxlens.model.activations import Advance, Span, part_of, unwatched

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

_WORD = re.compile(r"\w+(?:['’]\w+)*|\S")
_PAIRS_AT_ONCE = 1000
_SCORED_AT_ONCE = 512  # tokens. Each has a logit for the whole vocabulary


class Pair(NamedTuple):
    first: str
    second: str
    paradigm: str | None = None


def differing_spans(pair: Pair) -> tuple[Span, Span] | None:
    """Each sentence from the first word that differs. None if they have the same words."""
    texts = pair.first, pair.second
    for words in zip_longest(*map(_WORD.finditer, texts)):
        if None in words or words[0][0] != words[1][0]:
            first, second = (
                Span(text, word.start() if word else len(text), len(text))
                for text, word in zip(texts, words, strict=True)
            )
            return first, second
    return None


def rank(runner: "Runner", pairs: Sequence[Pair], advance: Advance = unwatched) -> pl.DataFrame:
    """feature, difference, low, high, agreement and pairs, for pairs of one paradigm whose words differ."""
    sums, sign = [], 1 - 2 * (pl.col("window") % 2)
    for some in by_count(pairs, _PAIRS_AT_ONCE):
        spans = [span for pair in some for span in differing_spans(pair) or ()]
        highest = activations.highest(runner, spans, advance=part_of(advance, len(some) / len(pairs)))
        each = highest.group_by("feature", pair=pl.col("window") // 2).agg(gap=(sign * pl.col("activation")).sum())
        gap = pl.col("gap")
        sums.append(
            each.group_by("feature").agg(
                total=gap.sum(), squares=(gap**2).sum(), above=(gap > 0).sum(), below=(gap < 0).sum()
            )
        )
    count = len(pairs)  # those on which a feature is silent count too, as zeros
    mean = pl.col("total") / count
    variance = (pl.col("squares") - count * mean**2).clip(0) / (count - 1)
    margin = stdtrit(count - 1, 0.975) * (variance / count).sqrt() if count > 1 else pl.lit(None, pl.Float64)
    ranked = (
        pl.concat(sums)
        .group_by("feature")
        .sum()
        .select(
            "feature",
            difference=mean,
            low=mean - margin,
            high=mean + margin,
            agreement=pl.when(mean >= 0).then("above").otherwise("below") / count,
            pairs=pl.lit(count, pl.Int64),
        )
    )
    return ranked.sort(-pl.col("difference"), "feature")


def ablate(
    runner: "Runner", pairs: Sequence[Pair], features: Sequence[int], advance: Advance = unwatched
) -> pl.DataFrame:
    """feature, the model's mean `preference` for the first sentence in nats, and its `change` without the feature."""
    from syntaxlens.model.backend.ablation import log_probabilities

    texts = [text for pair in pairs for text in (pair.first, pair.second)]
    rows = [(runner.prefix + encoding.ids)[: runner.longest] for encoding in runner.tokenize(texts)]

    def preference(without: int | None) -> float:
        scores = np.zeros(len(rows))
        for batch in batches.by_length(rows, _SCORED_AT_ONCE):
            scores[batch] = log_probabilities(runner, [rows[place] for place in batch], without)
            advance(len(batch) / len(rows) / (len(features) + 1))
        return float(np.mean(scores[::2] - scores[1::2]))

    whole = preference(None)
    schema = {"feature": pl.Int32, "preference": pl.Float64, "change": pl.Float64}
    return pl.DataFrame([(each, whole, preference(each) - whole) for each in features], schema, orient="row")
