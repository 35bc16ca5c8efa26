"""Structure across features and across sources."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from syntaxlens.analysis.compare import across_widths, families, sharing, similarity
from syntaxlens.common.terminal import counted, notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

if TYPE_CHECKING:
    from syntaxlens.loader.prepare.input_reader import Input


def patterns(source: str) -> pl.DataFrame:
    """The subtrees and sequences that several of a source's features share, the surprising ones first."""
    return sharing.shared_patterns(connect_to_analyses(source), source)


def shared(features: Iterable[str]) -> pl.DataFrame:
    """The patterns that two or more of these features have."""
    ids = [listings.feature(connect(), name)["id"] for name in features]
    return sharing.in_common(connect_to_analyses(*ids), ids)


def similar(feature: str, source: str | None = None, *, limit: int = 20) -> pl.DataFrame:
    """The features nearest by structure, in the feature's own source or another. A `limit` of 0 gives all."""
    return similarity.similar(connect_to_analyses(feature, source), feature, source, limit)


def compare(first: str, second: str, *, top: int = 1) -> pl.DataFrame:
    """For each feature of the first source, its best matches in the second, by structure alone."""
    found = similarity.compare(connect_to_analyses(first, second), first, second, top)
    everyone = counted(found.matches["feature"].n_unique(), "feature")
    matched = found.matches.filter("above_chance")["feature"].n_unique()
    notice(f"A score above {found.chance:.2f} is better than chance. {matched:,} of {everyone} have such a match.")
    return found.matches


def splits(source: str, wider: str | None = None) -> pl.DataFrame:
    """The families of features that divide one pattern among them; or what each feature became in a `wider` SAE."""
    db = connect_to_analyses(source, wider)
    return across_widths.successors(db, source, wider) if wider else families.splits(db, source)


def occlusions(
    source: str, firings: "Input | None" = None, *, tokenizer: str | None = None, tokens: str | Path | None = None
) -> pl.DataFrame:
    """Pairs in which one feature is known to be silent where its pattern holds and another fires.

    `firings` is a cache that lists every firing. Without one, the source's firing sample is used. If it has none
    either, little is known to be silent. The column `text` says which it was.
    """
    from syntaxlens.analysis.compare import occlusion
    from syntaxlens.loader import full_cache
    from syntaxlens.loader.readers.records import ReaderOptions

    db = connect_to_analyses(source)
    if firings is None:
        found = occlusion.in_graph(db, source)
    else:
        every = full_cache.read(db, firings, source, ReaderOptions(tokenizer=tokenizer, tokens=tokens))
        found = occlusion.in_full_cache(db, source, every.corpus, every.features)
    notice(found.caveat)
    return found.pairs
