"""Sources, features, contexts and patterns."""

import polars as pl

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.common.terminal import notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect


def sources() -> pl.DataFrame:
    """The SAEs that are loaded."""
    return listings.sources(connect())


def features(source: str, *, sort: str | None = None) -> pl.DataFrame:
    """One row for each feature, by index. `sort` names a column: numbers go largest first, text from A to Z."""
    table = listings.features(connect_to_analyses(source), source)
    for note in listings.incomplete_notes([listings.source(connect(), source)], "features and values are missing"):
        notice(note)
    if sort in (None, "feature"):
        return table
    if sort not in table.columns:
        raise InputError(
            f"There is no column {sort}.{suggestion(str(sort), table.columns)} Sort by {', '.join(table.columns)}."
        )
    return table.sort(sort, descending=table[sort].dtype.is_numeric(), nulls_last=True, maintain_order=True)


def contexts(feature: str) -> pl.DataFrame:
    """List a feature's top-activating examples, strongest first. `feature` is `SOURCE/INDEX`."""
    return listings.contexts(connect(), feature)


def subtrees(feature: str) -> pl.DataFrame:
    """The dependency subtrees that a feature's contexts share. Best first."""
    return listings.patterns(connect_to_analyses(feature), feature, "subtree")


def sequences(feature: str) -> pl.DataFrame:
    """The word sequences that recur around a feature's peaks. Best first."""
    return listings.patterns(connect_to_analyses(feature), feature, "sequence")
