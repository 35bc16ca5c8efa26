"""Checking that weights are a source's own, by running some of its contexts again."""

from typing import TYPE_CHECKING

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import index_of
from syntaxlens.common.terminal import counted
from syntaxlens.model import activations
from syntaxlens.model.activations import Span
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

CYPHER = Statements(__file__)
_REPLAYED, _LONG = 24, 32  # contexts; words before the peak
# The median error that is allowed. A short window was probably cut from a longer text, which the model then read too.
_TOLERANCE, _TOLERANCE_IF_SHORT = 0.04, 0.12


def check(db: Database, source: str, runner: "Runner") -> str:
    """Refuse weights that do not reproduce the stored peaks. Returns a sentence that says how well they do."""
    features = listings.features(db, source)
    if (last := max(map(index_of, features["feature"]), default=0)) >= runner.features:
        raise InputError(f"{source} has a feature {last}, and this SAE has only {runner.features:,} features.")
    alive = features.filter(pl.col("contexts") > 0)["feature"]
    if alive.is_empty():
        raise InputError(f"{source} has no contexts by which to check the weights.")
    schema = {"feature": pl.Int32, "stored": pl.Float64, "text": pl.String}
    schema |= dict.fromkeys(["start", "end", "words_before"], pl.Int32)
    ids = alive.gather_every(-(-len(alive) // _REPLAYED)).to_list()
    peaks = db.frame(CYPHER["replayed_peaks"], schema, ids=ids)

    spans = [Span(*row) for row in peaks.select("text", "start", "end").iter_rows()]
    replayed = activations.on_tokens(runner, spans).group_by("window", "feature").agg(pl.col("activation").max())
    peaks = peaks.with_columns(window=pl.int_range(pl.len(), dtype=pl.Int32))
    error, words = (
        peaks.join(replayed, on=["window", "feature"], how="left")
        .select((pl.col("activation").fill_null(0) / pl.col("stored") - 1).abs().median(), pl.median("words_before"))
        .row(0)
    )
    found = f"On {counted(len(peaks), 'context')}, the median peak is {error:.1%} off the stored one."
    if error > (_TOLERANCE if words >= _LONG else _TOLERANCE_IF_SHORT):
        raise InputError(
            f"These weights do not reproduce {source}, so they were not attached. {found} "
            "Check the SAE and its checkpoint, --model, --hook and --bos."
        )
    return found
