"""Rules: reading them, applying them to text, and scoring them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted, notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings

if TYPE_CHECKING:
    from syntaxlens.loader.prepare.input_reader import Input


def explain(name: str) -> pl.DataFrame:
    """List the rules and the kind of a feature, or of each feature of a source.

    `estimated_f1` comes from the top-activating examples alone. `evaluate` measures the real F1.
    """
    table = listings.rules(connect_to_analyses(name), name)
    return table.select("feature", "rules", "kind", "syntax_score", "estimated_f1", "note")


def predict(source: str, texts: str | Path | Iterable[str]) -> pl.DataFrame:
    """List the words on which a source's rules say that its features fire.

    `texts` is one text, several, or the `Path` of a text file or of JSON Lines with `text`. In the result, `line`
    counts from 0, and `start` and `end` count characters.
    """
    from syntaxlens.analysis.rules import rulebook
    from syntaxlens.loader.readers import plain_text

    if isinstance(texts, str):
        texts = [texts]
    lines = plain_text.read(texts) if isinstance(texts, Path) else list(texts)
    return rulebook.predict(connect_to_analyses(source), source, lines)


def evaluate(
    source: str,
    cache: "Input",
    *,
    threshold: float = 0.5,
    tokenizer: str | None = None,
    tokens: str | Path | None = None,
) -> pl.DataFrame:
    """Score a source's rules on a cache that lists every firing on other text, beside word and n-gram rules.

    A word counts as a firing where the activation is at least `threshold` times the feature's maximum in the source.
    """
    from syntaxlens.analysis.rules import rulebook
    from syntaxlens.loader import full_cache
    from syntaxlens.loader.readers.records import ReaderOptions

    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a share of the feature's maximum, from 0 to 1, not {threshold}.")
    db = connect_to_analyses(source)
    truth = full_cache.read(db, cache, source, ReaderOptions(tokenizer=tokenizer, tokens=tokens), only_unseen=True)
    if not len(truth.corpus):
        raise InputError(f"All the windows of this cache are among those of {source}. Give one of other text.")
    if truth.skipped:
        notice(f"Left out {counted(truth.skipped, 'window')} that the rules were learned from.")
    scores = rulebook.evaluate(listings.rules(db, source), truth.corpus, truth.features, threshold)
    means = scores.filter(pl.col("positives") >= rulebook.FEWEST_POSITIVES)
    notice(f"These figures are for firings of at least {threshold:g} times each feature's maximum.")
    if len(means):
        f1, word, ngram = means.select("f1", "word_f1", "ngram_f1").mean().row(0)
        notice(
            f"Mean F1 of the {counted(len(means), 'feature')} with {rulebook.FEWEST_POSITIVES} or more: "
            f"{f1:.3f} (word rules {word:.3f}, n-gram rules {ngram:.3f})."
        )
    return scores
