"""Rules: reading them, applying them to text, and scoring them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import firing_sample

if TYPE_CHECKING:
    from syntaxlens.loader.prepare.input_reader import Input


def explain(name: str) -> pl.DataFrame:
    """List the rules and the kind of a feature, or of each feature of a source.

    `f1` is measured on the firing sample where the feature fires enough in it. Otherwise it is `estimated_f1`, which
    comes from the top-activating examples alone and runs high. `f1_from` says which it is.
    """
    table = listings.rules(connect_to_analyses(name), name)
    measured, estimated = pl.col("measured_f1"), pl.col("estimated_f1")
    basis = pl.when(measured.is_not_null()).then(pl.lit("firing sample")).when(estimated.is_not_null())
    return table.select(
        *("feature", "rules", "kind", "syntax_score", "estimated_f1", "note"),
        f1=pl.coalesce(measured, estimated),
        f1_from=basis.then(pl.lit("estimate")),
    )


def predict(source: str, texts: str | Path | Iterable[str]) -> pl.DataFrame:
    """List the words on which a source's rules say that its features fire.

    `texts` is one text, several, or the `Path` of a text file or of JSON Lines with `text`. In the result, `line`
    counts from 0, and `start` and `end` count characters.
    """
    from syntaxlens.analysis.rules import rulebook
    from syntaxlens.loader.readers import plain_text

    if isinstance(texts, str):
        texts = [texts]
    return rulebook.predict(connect_to_analyses(source), source, plain_text.given(texts))


def evaluate(
    source: str,
    cache: "Input | None" = None,
    *,
    threshold: float = 0.5,
    tokenizer: str | None = None,
    tokens: str | Path | None = None,
) -> pl.DataFrame:
    """Score a source's rules on text that they were not learned from, beside word and n-gram rules.

    The text is a `cache` that lists every firing, or else the source's firing sample. A word counts as a firing where
    the activation is at least `threshold` times the feature's maximum in the source.
    """
    from syntaxlens.analysis.rules import evaluation
    from syntaxlens.loader import full_cache
    from syntaxlens.loader.readers.records import ReaderOptions

    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a share of the feature's maximum, from 0 to 1, not {threshold}.")
    db = connect_to_analyses(source)
    if cache is None:
        text, (scores, windows) = "firing sample", evaluation.on_sample(db, source, threshold)
        notice(f"Measured on the firing sample of {counted(windows, 'window')}, less each feature's own.")
        if lacking := listings.rules(db, source)["max_activation"].count() - len(scores):
            notice(f"Left out {counted(lacking, 'feature')} whose firings the sample lacks.")
    else:
        truth = full_cache.read(db, cache, source, ReaderOptions(tokenizer=tokenizer, tokens=tokens), only_unseen=True)
        if not len(truth.corpus):
            other = ", or none to use its firing sample" if firing_sample.features(db, source) else ""
            raise InputError(
                f"All the windows of this cache are among those of {source}. Give one of other text{other}."
            )
        if truth.skipped:
            notice(f"Left out {counted(truth.skipped, 'window')} that the rules were learned from.")
        rules = listings.rules(db, source)
        text, (scores, windows) = "cache", evaluation.on_cache(rules, truth.corpus, truth.features, threshold)
        notice(f"Measured on {counted(windows, 'window')} of the cache.")
    means = scores.filter(pl.col("positives") >= evaluation.FEWEST_POSITIVES)
    notice(f"These figures are for firings of at least {threshold:g} times each feature's maximum.")
    if len(means):
        f1, word, ngram = means.select("f1", "word_f1", "ngram_f1").mean().row(0)
        notice(
            f"Mean F1 of the {counted(len(means), 'feature')} with {evaluation.FEWEST_POSITIVES} or more: "
            f"{f1:.3f} (word rules {word:.3f}, n-gram rules {ngram:.3f})."
        )
    return scores.with_columns(text=pl.lit(text))
