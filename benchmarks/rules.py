"""How well rules predict firings on other text. The constants were tuned on one half of the wide features."""

from pathlib import Path
from typing import Any

import polars as pl
from common import NARROW, WIDE, expanded, wide_batches

import syntaxlens
from syntaxlens.analysis.corpus.packed_atoms import Index
from syntaxlens.analysis.rules import evaluation, problem
from syntaxlens.analysis.rules.learning import Learner
from syntaxlens.common.feature_ids import index_column
from syntaxlens.loader import full_cache
from syntaxlens.loader.readers.records import ReaderOptions
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

_INDEX = index_column("feature")
_ENOUGH = pl.col("positives") >= evaluation.FEWEST_POSITIVES


def measure(work: Path) -> dict[str, Any]:
    truth = full_cache.read(connect(), expanded(work, "unseen.wide"), WIDE, ReaderOptions())
    rules = listings.rules(connect(), WIDE).filter(_INDEX.is_in(list(truth.features)), pl.col("strong") > 0)
    # The same search with no dependencies, which a load does not store.
    batches = wide_batches(work / "edges")
    learner, fired = Learner(Index(batches.text, batches)), dict(batches.by_feature())
    flat = [list(map(str, learner.rules(n, fired[n], problem.SEQUENCE))) for n in rules.select(_INDEX).to_series()]
    wide, without = (
        evaluation.on_cache(table, truth.corpus, truth.features, 0.5).scores
        for table in (rules, rules.with_columns(rules=pl.Series(flat)))
    )
    wide = wide.with_columns(no_dependencies_f1=without["f1"]).filter(_ENOUGH)
    reported = wide.filter(_INDEX // 32 % 2 == 1)
    gain = pl.col("f1") - pl.col("ngram_f1")
    return {
        "wide, tuned half": _means(wide.filter(_INDEX // 32 % 2 == 0)),
        "wide, other half": _means(reported),
        "share of those on which dependencies win by 0.1": round(
            reported.select((pl.col("f1") - pl.col("no_dependencies_f1") >= 0.1).mean()).item(), 3
        ),
        "gain over n-grams in the other half, by kind": reported.group_by("kind")
        .agg(pl.len(), gain.mean().round(3))
        .to_dicts(),
        "narrow": _means(syntaxlens.evaluate(NARROW, expanded(work, "full.narrow")).filter(_ENOUGH)),
        "kinds": {
            source: dict(syntaxlens.features(source)["kind"].fill_null("unknown").value_counts().rows())
            for source in (WIDE, NARROW)
        },
    }


def _means(scores: pl.DataFrame) -> dict[str, float]:
    return {"features": len(scores), **scores.select(pl.col("^.*f1$").mean().round(4)).row(0, named=True)}
