"""Scoring rules on text in which every firing is known: a full cache, or the source's firing sample.

A word is positive where the activation is at least a threshold times the feature's maximum in the source.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches, sampled_firings
from syntaxlens.analysis.rules.rulebook import fires_at
from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import index_of
from syntaxlens.common.terminal import progress
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import firing_sample, tables
from syntaxlens.store.database import Database, Row

THRESHOLD = 0.5
FEWEST_POSITIVES = 10  # that a feature needs for its F1 to be stored, or to count in a mean
_SCORES = pl.Schema(
    {"feature": pl.String(), "kind": pl.String(), "threshold": pl.Float64(), "positives": pl.Int64()}
    | dict.fromkeys(["precision", "recall", "f1", "word_f1", "ngram_f1"], pl.Float64())
)


class Evaluation(NamedTuple):
    scores: pl.DataFrame
    windows: int  # how many the text has


class _Truth(NamedTuple):
    """Where one feature fires in a corpus, outside the windows that are left out for it."""

    corpus: Corpus
    positives: np.ndarray
    left_out: np.ndarray  # the tokens of those windows

    def agreement(self, rules: list[str]) -> tuple[float | None, float | None, float | None]:
        predicted = np.setdiff1d(fires_at(self.corpus, rules), self.left_out, assume_unique=True)
        return agreement(predicted, self.positives)


def agreement(predicted: np.ndarray, positives: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """Precision, recall and F1, each None where it has no denominator."""
    true = len(np.intersect1d(predicted, positives, assume_unique=True))
    totals = len(predicted), len(positives), (len(predicted) + len(positives)) / 2
    precision, recall, f1 = (true / total if total else None for total in totals)
    return precision, recall, f1


def on_cache(rules: pl.DataFrame, cache: Corpus, features: Collection[int], threshold: float) -> Evaluation:
    """Score the table of `listings.rules` on a corpus that has every firing of `features`."""
    truths = _truths(cache, cache.firings, _among(rules, features), {}, threshold)
    return Evaluation(_scores(truths, threshold), len(cache.windows))


def on_sample(db: Database, source: str, threshold: float) -> Evaluation:
    """Score a source's rules on its firing sample, each feature's outside the windows that they were learned from."""
    rules = listings.rules(db, source)
    if not (found := tables.read_sample(db, source)):
        raise InputError(
            f"{source} has no firing sample, as its input did not list every firing. Give a cache that does: "
            f"`syntaxlens evaluate {source} PATH`."
        )
    tokens, sample = found
    text, own = Corpus(tokens), firing_sample.own_windows(db, source)
    return Evaluation(_scores(_sample_truths(text, sample, rules, own, threshold), threshold), len(text.windows))


def measure(db: Database, source: str, batches: FeatureBatches) -> pl.DataFrame:
    """The `measured_f1` of the stored rules, by `index`, where the firing sample has enough positives."""
    measured = []
    if sample := batches.sample:
        schema = {"id": pl.String, "rules": pl.List(pl.String), "max_activation": pl.Float64}
        rules = listings.feature_properties(db, source, schema).rename({"id": "feature"})
        with progress("Testing the rules"):
            for row, truth in _sample_truths(batches.sample_text, sample, rules, batches.own_sampled(), THRESHOLD):
                if len(truth.positives) >= FEWEST_POSITIVES:
                    measured.append((index_of(row["feature"]), truth.agreement(row["rules"] or [])[2]))
    return pl.DataFrame(measured, {"index": pl.Int64, "measured_f1": pl.Float64}, orient="row")


def _among(rules: pl.DataFrame, features: Collection[int]) -> pl.DataFrame:
    """Keep the rows of those of `features` that have contexts, and add their `index`."""
    indexed = rules.with_columns(index=pl.Series(map(index_of, rules["feature"]), dtype=pl.Int32))
    return indexed.filter(pl.col("index").is_in(list(features))).drop_nulls("max_activation")


def _sample_truths(
    text: Corpus,
    sample: firing_sample.FiringSample,
    rules: pl.DataFrame,
    own: Mapping[int, list[int]],
    threshold: float,
) -> Iterator[tuple[Row, _Truth]]:
    for batch in _among(rules, sample.features).iter_slices(tables.FEATURES_IN_MEMORY):
        firings = sampled_firings(sample.firings(batch["index"].to_list()), text.first_token)
        yield from _truths(text, firings, batch, own, threshold)


def _truths(
    corpus: Corpus, firings: pl.DataFrame, rules: pl.DataFrame, left_out: Mapping[int, list[int]], threshold: float
) -> Iterator[tuple[Row, _Truth]]:
    """`firings` is sorted by feature and token. `left_out` has, by feature, positions in the corpus's windows."""
    owners, tokens, activations = (column.to_numpy() for column in firings)
    for row in rules.iter_rows(named=True):
        index = np.int32(row["index"])
        own = slice(owners.searchsorted(index), owners.searchsorted(index, "right"))
        positives = tokens[own][activations[own] >= threshold * row["max_activation"]]
        unwanted = corpus.tokens_of(np.unique(np.array(left_out.get(row["index"], []), int)))
        yield row, _Truth(corpus, np.setdiff1d(positives, unwanted, assume_unique=True), unwanted)


def _scores(truths: Iterator[tuple[Row, _Truth]], threshold: float) -> pl.DataFrame:
    rows = []
    for row, truth in truths:
        ours, word, ngram = (truth.agreement(row[name]) for name in ("rules", "word_rules", "ngram_rules"))
        rows.append((row["feature"], row["kind"], threshold, len(truth.positives), *ours, word[2], ngram[2]))
    return pl.DataFrame(rows, _SCORES, orient="row")
