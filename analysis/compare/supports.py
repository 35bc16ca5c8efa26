"""Which features have which patterns, whether or not mining chose the pattern for them.

A feature *has* a pattern that holds at a third of its strong peaks or more. The patterns asked about are those that
were mined from a feature that has them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.surroundings import Surroundings
from syntaxlens.common import folders
from syntaxlens.common.chunks import by_count
from syntaxlens.common.errors import DatabaseError
from syntaxlens.common.feature_ids import feature_id, source_of
from syntaxlens.common.terminal import progress
from syntaxlens.queries.browse import listings
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import Node
from syntaxlens.queries.readback import peak_paths, stored_tables, tables
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

if TYPE_CHECKING:
    from syntaxlens.analysis.corpus.feature_batches import FeatureBatches

CYPHER = Statements(__file__)
_MINING = {"kind": pl.String, "reading": pl.String, "surprise": pl.Float64}
_COUNTS = {"pattern": pl.String, "feature": pl.String, "support": pl.Int32, "strong": pl.Int32}
# A row for each feature that has a pattern. The last three columns are null unless it was mined from that feature.
TABLE = pl.Schema(_COUNTS | _MINING)
_BATCHES_AT_ONCE = 8  # more are a little quicker, and take much more memory
_ROWS_IN_A_PART = 1_000_000
_FEW = 200  # features that are quickly counted in the graph, without the table of their whole source


def of_source(db: Database, source: str) -> pl.DataFrame:
    """TABLE for all the features of a source. If the source was stored without one, it is counted and stored now."""
    return listings.read_once(db, source, _loaded)


def among(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """TABLE for these features, and the patterns that were mined from any of them."""
    features = list(dict.fromkeys(features))
    if (table := _at_hand(db, features)) is not None:
        return table.filter(pl.col("pattern").is_in(table.drop_nulls("kind")["pattern"].implode()))
    patterns = mined(db, features)
    return _with_mining(_count_in_graph(db, features, patterns), patterns)


def between(db: Database, feature: str, others: Sequence[str]) -> pl.DataFrame:
    """The rows of `among` that are needed to compare one feature with each of the others."""
    if (table := _at_hand(db, [feature, *others])) is not None:
        return table
    patterns = mined(db, [feature, *others])
    ours = patterns.filter(feature=feature)
    theirs = patterns.filter(pl.col("feature") != feature)
    counts = pl.concat([_count_in_graph(db, [feature], patterns), _count_in_graph(db, others, ours)])
    return pl.concat([_with_mining(counts, patterns), theirs], how="diagonal").unique(["pattern", "feature"])


def mined(db: Database, features: Sequence[str]) -> pl.DataFrame:
    """The patterns that were mined from these features. A lone word, which is of both kinds, is given once."""
    lists = {name: pl.List(kind) for name, kind in ({"pattern": pl.String} | _MINING).items()}
    found = db.frame(CYPHER["mined_patterns"], {"feature": pl.String, **lists}, ids=list(features)).explode(list(lists))
    return found.sort("pattern", "kind").unique(["feature", "pattern"], keep="first", maintain_order=True)


def count(db: Database, source: str, batches: "FeatureBatches") -> pl.DataFrame:
    """TABLE for a source whose patterns have been mined."""
    ids = [feature_id(source, index) for index in tables.feature_indexes(db, source)]
    patterns = pl.concat([mined(db, batch) for batch in by_count(ids, 4096)] or [mined(db, [])])
    roots, counts = _roots(patterns), [pl.DataFrame(schema=_COUNTS)]
    with progress("Counting shared patterns"):
        for some in by_count((batch.peaks.filter("strong")["feature", "token"] for batch in batches), _BATCHES_AT_ONCE):
            peaks = pl.concat(some)
            indexes, owners = np.unique(peaks["feature"].to_numpy(), return_inverse=True)
            around = Surroundings.in_corpus(batches.text, peaks["token"].to_numpy())
            counts.append(_count(roots, [feature_id(source, index) for index in indexes], owners, around))
    return _with_mining(pl.concat(counts), patterns)


def store(db: Database, source: str, table: pl.DataFrame, revision: str = "") -> None:
    stored_tables.write(db, source, "Supports", list(table.iter_slices(_ROWS_IN_A_PART)) or [table], revision)


@lru_cache(4)
def _loaded(db: Database, source: str, revision: str) -> pl.DataFrame:
    if stored := stored_tables.read(db, source, "Supports"):
        return pl.concat(stored).collect()
    from syntaxlens.analysis.corpus.feature_batches import FeatureBatches

    with folders.scratch() as folder:
        with progress(f"Reading {source}, to count its shared patterns once"):
            batches = FeatureBatches(tables.stream_source(db, source), folder / "edges")
        table = count(db, source, batches)
    listings.whole_source(db, source)  # a load or a removal may have begun meanwhile
    with suppress(DatabaseError):  # a user who may only read gets the answer all the same
        store(db, source, table, revision)
    return table


def _at_hand(db: Database, features: Sequence[str]) -> pl.DataFrame | None:
    """The features' rows in their source's table, or None if it is better to count them in the graph."""
    sources = sorted(set(map(source_of, features)))
    for source in sources:
        listings.whole_source(db, source)
    if len(sources) != 1:
        return None
    if len(features) <= _FEW and not stored_tables.exists(db, sources[0], "Supports"):
        return None
    return of_source(db, sources[0]).filter(pl.col("feature").is_in(list(features)))


def _count_in_graph(db: Database, features: Sequence[str], patterns: pl.DataFrame) -> pl.DataFrame:
    roots, counts = _roots(patterns), [pl.DataFrame(schema=_COUNTS)]
    for batch in by_count(features, _FEW):
        walked = peak_paths.walk(db, batch, roots.values())
        counts.append(_count(roots, batch, walked[""]["before"].to_numpy(), Surroundings.in_tables(walked)))
    return pl.concat(counts)


def _roots(patterns: pl.DataFrame) -> dict[str, Node]:
    return {text: Pattern.parse(text).parts[0] for text in patterns["pattern"].unique().sort()}


def _count(roots: dict[str, Node], features: Sequence[str], owners: np.ndarray, around: Surroundings) -> pl.DataFrame:
    """`owners` gives, for each peak, the position of its feature in `features`."""
    strong = np.bincount(owners, minlength=len(features))
    found = list(_having(map(around.matching, roots.values()), owners, strong))
    feature, support = np.concatenate([np.zeros((2, 0), np.int32), *found], axis=1)
    which = np.repeat(np.arange(len(roots)), [each.shape[1] for each in found])
    pattern = pl.Series(list(roots), dtype=pl.String).gather(which)
    columns = pattern, pl.Series(features, dtype=pl.String).gather(feature), support, strong[feature]
    return pl.DataFrame(dict(zip(_COUNTS, columns, strict=True)), _COUNTS)


def _having(matches: Iterable[np.ndarray], owners: np.ndarray, strong: np.ndarray) -> Iterator[np.ndarray]:
    """For each pattern's matching peaks, two rows: the features that have it, and their supports."""
    for peaks in matches:
        support = np.bincount(owners[peaks])
        features = np.flatnonzero(support)
        features = features[3 * support[features] >= strong[features]]
        yield np.array([features, support[features]], np.int32)


def _with_mining(counts: pl.DataFrame, patterns: pl.DataFrame) -> pl.DataFrame:
    return counts.join(patterns, on=["pattern", "feature"], how="left", maintain_order="left").cast(TABLE)
