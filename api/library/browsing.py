"""Sources, features, contexts and patterns."""

from collections.abc import Sequence

import polars as pl

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.common.terminal import notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

_SEARCHED = "pattern", "reading", "construction", "explanation"


def sources() -> pl.DataFrame:
    """The SAEs that are loaded."""
    return listings.sources(connect())


def features(
    source: str, *, sort: str | None = None, kind: str | Sequence[str] | None = None, containing: str | None = None
) -> pl.DataFrame:
    """One row for each feature, by index. `sort` names a column: numbers go largest first, text from A to Z.

    `kind` keeps the features of one or more kinds, and `containing` those with this text, in upper or lower case, in
    their pattern, reading, construction or explanation.
    """
    table = listings.features(connect_to_analyses(source), source)
    for note in listings.incomplete_notes([listings.source(connect(), source)], "features and values are missing"):
        notice(note)
    if kind is not None:
        table = table.filter(pl.col("kind").is_in(_checked_kinds([kind] if isinstance(kind, str) else list(kind))))
    if containing:
        texts = pl.col([name for name in _SEARCHED if name in table.columns]).str.to_lowercase()
        table = table.filter(pl.any_horizontal(texts.str.contains(containing.lower(), literal=True)))
    if sort in (None, "feature"):
        return table
    if sort not in table.columns:
        raise InputError(
            f"There is no column {sort}.{suggestion(str(sort), table.columns)} Sort by {', '.join(table.columns)}."
        )
    return table.sort(sort, descending=table[sort].dtype.is_numeric(), nulls_last=True, maintain_order=True)


def _checked_kinds(kinds: list[str]) -> list[str]:
    for kind in kinds:
        if kind not in listings.KINDS:
            hint = suggestion(kind, listings.KINDS) or f" The kinds are {', '.join(listings.KINDS)}."
            raise InputError(f"There is no kind {kind}.{hint}")
    return kinds


def contexts(feature: str) -> pl.DataFrame:
    """List a feature's top-activating examples, strongest first. `feature` is `SOURCE/INDEX`.

    `peak_start` is where the peak starts in `text`, in characters.
    """
    return listings.contexts(connect(), feature)


def subtrees(feature: str) -> pl.DataFrame:
    """The dependency subtrees that a feature's contexts share. Best first."""
    return listings.patterns(connect_to_analyses(feature), feature, "subtree")


def sequences(feature: str) -> pl.DataFrame:
    """The word sequences that recur around a feature's peaks. Best first."""
    return listings.patterns(connect_to_analyses(feature), feature, "sequence")
