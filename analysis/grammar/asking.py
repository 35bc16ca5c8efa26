"""A user's `contrast`: from the pattern or the query that was typed to rows that name features, with what to say."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus import matcher
from syntaxlens.analysis.grammar import contrast, known, rates
from syntaxlens.analysis.grammar.survey import SINGLE_FIRINGS
from syntaxlens.common.feature_ids import id_column
from syntaxlens.common.terminal import counted
from syntaxlens.queries.browse import listings
from syntaxlens.queries.find import search, tokens
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database

_SECONDS = 600


@dataclass
class Contrast:
    rows: pl.DataFrame
    notes: list[str]


def ask(
    db: Database,
    source: str,
    construction: str,
    against: str | None = None,
    *,
    is_cypher: bool = False,
    by_lemma: bool = False,
) -> Contrast:
    state = listings.whole_source(db, source)
    control, notes = search.as_searched(db, against, state) if against else (None, [])
    if is_cypher:
        places = tokens.returned_by(db, construction, _SECONDS)
    else:
        pattern, own_notes = search.as_searched(db, construction, state)
        notes, by_lemma = own_notes + notes, by_lemma or contrast.grouping(pattern) == "lemma"
    if state.get("coverage") == "firings":
        return Contrast(contrast.ROWS.to_frame().cast({"feature": pl.String}), [SINGLE_FIRINGS.format(source)])
    with ThreadPoolExecutor(1) as beside:
        readings = beside.submit(listings.feature_properties, db, source, {"index": pl.Int32, "reading": pl.String})
        text = known.load(db, source)
    inside = _numbered(db, source, text, places) if is_cypher else matcher.search(text.corpus, pattern)
    rows = contrast.of_tokens(text, inside, "lemma" if by_lemma else "lower", control)
    notes += _summary(rows, sum(map(len, text.tables)), len(inside), by_lemma)
    rows = rows.join(readings.result(), left_on="feature", right_on="index", how="left", maintain_order="left")
    return Contrast(rows.with_columns(feature=id_column(source, "feature")), notes)


def _numbered(db: Database, source: str, text: known.KnownFirings, places: pl.DataFrame) -> np.ndarray:
    """The corpus's numbers for those tokens that the source has. Its windows are in the order of their ids."""
    ids = pl.DataFrame({"window": sorted(tables.window_ids(db, source))}, {"window": pl.String})
    found = places.join(ids.with_columns(first=text.corpus.first_token[:-1]), on="window")
    return (found["first"] + found["i"]).to_numpy()


def _summary(rows: pl.DataFrame, features: int, inside: int, by_lemma: bool) -> list[str]:
    same = "lemma" if by_lemma else "word"
    if not inside:
        return ["The data cannot tell: no token of the source is in this construction."]
    needed = (
        f"A feature needs the same {same} inside and outside in {rates.FEWEST_WINDOWS} windows, "
        f"and must fire on such a {same} in {rates.FEWEST_FIRING}."
    )
    if rows.is_empty():
        return [f"The data cannot tell: there are too few windows. {needed}"]
    notes = [
        f"The construction switches on {counted(int(rows['significant'].sum()), 'feature')} (`significant`, at a false "
        f"discovery rate of {contrast.FALSE_DISCOVERIES:.0%}). {len(rows):,} of {features:,} could be judged. {needed}"
    ]
    if (rows["text"] == known.OWN_WINDOWS).any():
        notes.append("Rates from a feature's own windows run high, since those were chosen for its firing.")
    return notes
