"""Give a loaded source its weights."""

from dataclasses import replace

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import progress
from syntaxlens.loader.write.writer import set_source
from syntaxlens.model import replay, weights
from syntaxlens.queries.browse import listings
from syntaxlens.store import schema
from syntaxlens.store.database import Database


def attach(db: Database, source: str, request: weights.Request) -> str:
    listings.whole_source(db, source)
    with progress("Loading the model"):
        if request.sae is None:
            request = replace(request, sae=_by_neuronpedia_name(db, source))
        runner = weights.open_request(request)
    with schema.writing(db):  # so that no load changes the contexts between the check and the write
        listings.whole_source(db, source)
        agreement = replay.check(db, source, runner)
        set_source(db, source, {"weights": weights.reference(runner)})
    return f"Attached {runner.weights.sae or 'the SAE'} to {source}. {agreement}"


def _by_neuronpedia_name(db: Database, source: str) -> str:
    from syntaxlens.model.backend import saes

    known = listings.feature_properties(db, source, {"neuronpedia": pl.String})["neuronpedia"].drop_nulls()
    name = known[0] if len(known) else source
    if location := saes.on_neuronpedia(name):
        return location
    raise InputError(f"SAELens knows no SAE that Neuronpedia calls {name}. Give its folder, or saelens:RELEASE/ID.")
