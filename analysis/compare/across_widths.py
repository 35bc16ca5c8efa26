"""What the features of a narrow SAE became in a wide one."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import polars as pl

from syntaxlens.analysis.compare import fillers, similarity, supports
from syntaxlens.analysis.signatures import signatures
from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.common.feature_ids import feature_id, index_of
from syntaxlens.queries.browse import listings
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database, Row

UNDIVIDED = "nothing known"
_TEXT, _WHOLE, _REAL = pl.String, pl.Int64, pl.Float64


def successors(db: Database, narrow: str, wide: str, feature: int | None = None) -> pl.DataFrame:
    """What each feature of a narrow SAE, or just one, became in a wide SAE.

    There is a row for each wide feature whose best match it is. docs/comparing.md describes the columns.
    """
    from syntaxlens.analysis.corpus import matcher
    from syntaxlens.analysis.corpus.corpus import Corpus

    matches = _parents(signatures.load(db, wide), signatures.load(db, narrow))
    children = matches.filter("above_chance").sort(-pl.col("score"), "feature").partition_by("match", as_dict=True)
    known = pl.concat(listings.features(db, name) for name in {narrow, wide})
    patterns = dict(known["feature", "pattern"].iter_rows())
    corpus = Corpus(*tables.read_source(db, narrow, None if feature is None else [feature]))
    rows = []
    for index, fired in corpus.by_feature().items():
        peaks, own = fired.peaks[: fired.strong], list[tuple[object, ...]]()
        covered = np.zeros(len(peaks), bool)
        for child, score in children.get((index,), matches.clear()).select("feature", "score").iter_rows():
            pattern = patterns[feature_id(wide, child)]
            matched = np.isin(peaks, matcher.matches(corpus, Pattern.parse(pattern), peaks) if pattern else [])
            covered |= matched
            own.append((feature_id(wide, child), pattern, score, int(matched.sum())))
        name = feature_id(narrow, index)
        rows += [
            (name, patterns[name], len(peaks), len(own), *child, np.flatnonzero(~covered).tolist())
            for child in own or [(None,) * 4]
        ]
    schema: Row = {
        "feature": _TEXT,
        "pattern": _TEXT,
        "strong": _WHOLE,
        "parts": _WHOLE,
        "became": _TEXT,
        "its_pattern": _TEXT,
        "score": _REAL,
        "covers": _WHOLE,
        "uncovered": pl.List(_WHOLE),
    }
    found = pl.DataFrame(rows, schema, orient="row").sort("parts", descending=True, maintain_order=True)
    parts = found.join(known.select("reading", became="feature"), on="became")
    divisions = _divisions(db, wide, _rivals(parts))
    return found.with_columns(divided_by=pl.Series(map(divisions.get, found["became"]), dtype=_TEXT))


def _rivals(parts: pl.DataFrame) -> dict[str, set[str]]:
    """A part's rivals are the other parts of its split whose pattern is the same or reads the same."""
    found: dict[str, set[str]] = {}
    for column in "its_pattern", "reading":
        for alike in parts.group_by("feature", column).agg("became")["became"].to_list():
            if len(alike) > 1:
                for part in alike:
                    found.setdefault(part, set()).update(set(alike) - {part})
    return found


def _divisions(db: Database, wide: str, rivals: dict[str, set[str]]) -> dict[str, str]:
    """For each part, a pattern that holds in most of its contexts and in few of each rival's, or else UNDIVIDED."""
    table = supports.among(db, list(rivals))
    has = set(table["feature", "pattern"].iter_rows())
    firm = table.drop_nulls("surprise").filter(3 * pl.col("support") >= 2 * pl.col("strong"))
    mined = dict(firm.sort(-pl.col("surprise"), "pattern").group_by("feature").agg("pattern").iter_rows())
    slots = fillers.slots_of(fillers.atoms_read(signatures.load(db, wide), list(map(index_of, rivals))))

    def division(part: str, others: Iterable[str]) -> str:
        for pattern in mined.get(part, []):
            if not any((other, pattern) in has for other in others):
                return str(pattern)
        filling = fillers.dividing(slots[index_of(part)], [slots[index_of(each)] for each in others], max)
        return fillers.written([filling.atom]) if filling else UNDIVIDED

    return {part: division(part, others) for part, others in rivals.items()}


@lru_cache(2)  # the app asks for one narrow feature at a time
def _parents(wide: Signatures, narrow: Signatures) -> pl.DataFrame:
    return similarity.best_matches(wide, narrow, 1, same=wide is narrow).matches
