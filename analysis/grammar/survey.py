"""The best features of each named construction. A load stores them, so that reading them needs no compiled code."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import id_column
from syntaxlens.common.terminal import progress
from syntaxlens.queries.browse import listings
from syntaxlens.queries.catalogue import named_constructions
from syntaxlens.queries.catalogue.named_constructions import Construction
from syntaxlens.queries.find import search
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.readback import stored_tables
from syntaxlens.store.database import Database, Row

if TYPE_CHECKING:
    from syntaxlens.analysis.grammar.known import KnownFirings

SINGLE_FIRINGS = "The data cannot tell: {} lists single firings, so no silence is known."
MOST = 10  # features that are kept for a construction
LEAST = 0.05  # of `inside - outside`
_KEY = ["pattern", "against"]
_RATES = dict.fromkeys(["inside", "outside", "low", "high"], pl.Float64) | {"words": pl.Int64, "text": pl.String}
_FEATURES = pl.Schema({"feature": pl.Int32} | _RATES)
_STORED = pl.Schema(dict.fromkeys(_KEY, pl.String) | _FEATURES | {"tokens": pl.Int64})
ROWS = pl.Schema(
    dict.fromkeys(["construction", "source", "feature"], pl.String)
    | _RATES
    | {"tokens": pl.Int64}
    | dict.fromkeys([*_KEY, "topic", "description"], pl.String)
)


@dataclass
class Survey:
    rows: pl.DataFrame = field(default_factory=ROWS.to_frame)
    notes: list[str] = field(default_factory=list)


def best_features(known: "KnownFirings", pattern: Pattern, against: Pattern | None) -> pl.DataFrame:
    """The first significant rows of a contrast, or else one row with no feature. `tokens` counts those inside."""
    from syntaxlens.analysis.corpus import matcher
    from syntaxlens.analysis.grammar import contrast

    inside = matcher.search(known.corpus, pattern)
    found = contrast.of_tokens(known, inside, contrast.grouping(pattern), against, LEAST)
    best = found.filter("significant").head(MOST).select(_FEATURES.names())
    shared = {name: pl.lit(value) for name, value in (_key(pattern, against) | {"tokens": len(inside)}).items()}
    return (best if len(best) else best.clear(1)).with_columns(**shared).select(_STORED.names()).cast(_STORED)


def of_built_in(known: "KnownFirings | None", source: Row) -> Iterator[pl.DataFrame]:
    """What a load stores: `best_features` for each built-in construction, where those apply."""
    if known and named_constructions.fits(source):
        with progress("Trying the named constructions", len(named_constructions.built_in())) as advance:
            for each in named_constructions.built_in():
                yield best_features(known, each.pattern, each.against)
                advance(1)


def store(db: Database, source: str, tables: list[pl.DataFrame]) -> None:
    stored_tables.write(db, source, "Grammar", [pl.concat(tables)] if tables else [])


def of_sources(
    db: Database,
    sources: Iterable[str],
    constructions: Sequence[Construction],
    top: int,
    only_stored: Collection[str] = (),
) -> Survey:
    """The `top` features of each construction in each source. Nothing is worked out for the sources `only_stored`."""
    if not 1 <= top <= MOST:
        raise InputError(f"`top` is from 1 to {MOST}. `contrast` lists all the features of a construction.")
    states = [listings.whole_source(db, source) for source in dict.fromkeys(sources)]
    survey = Survey()
    for state, own in zip(states, _applicable(db, states, constructions, survey.notes), strict=True):
        source = state["name"]
        found = _stored(db, source)
        keys = set(found.select(_KEY).rows())
        missing = [each for each in own if tuple(_key(each.pattern, each.against).values()) not in keys]
        if missing and source not in only_stored:
            patterns = dict.fromkeys((each.pattern, each.against) for each in missing)
            found = pl.concat([found, *(_worked_out(db, source, state["revision"], *each) for each in patterns)])
        found = found.filter(pl.int_range(pl.len()).over(_KEY) < top)
        rows = _described(own).join(found, on=_KEY, nulls_equal=True, maintain_order="left_right")
        rows = rows.with_columns(source=pl.lit(source), feature=id_column(source, "feature"))
        survey.rows = pl.concat([survey.rows, rows.select(ROWS.names())])
    order = pl.Enum([each.name for each in constructions])
    survey.rows = survey.rows.sort(pl.col("construction").cast(order), maintain_order=True)
    return survey


def _applicable(
    db: Database, sources: list[Row], constructions: Sequence[Construction], notes: list[str]
) -> list[list[Construction]]:
    """For each source, the constructions that it can be asked about. Adds to `notes` why others are left out."""
    found: list[list[Construction]] = [[] for _ in sources]
    for each in (each for each in constructions if not each.is_built_in):
        errors = []
        for source, own in zip(sources, found, strict=True):
            try:
                own.append(_as_searched(db, each, source))
            except InputError as error:
                errors.append(error)
                notes.append(f"{each.name} does not apply to {source['name']}. {str(error).splitlines()[0]}")
        if errors and len(errors) == len(sources):
            raise InputError(f"{each.file}: {errors[0]}")
    for source, own in zip(sources, found, strict=True):
        if source.get("coverage") == "firings":
            notes.append(SINGLE_FIRINGS.format(source["name"]))
            own.clear()
        elif named_constructions.fits(source):
            own += [each for each in constructions if each.is_built_in]
        else:
            notes.append(
                f"The built-in catalogue does not apply to {source['name']}: it needs English, and the labels of "
                f"spaCy's English pipelines, not those of {source.get('parser', 'this parser')}. "
                "`contrast` and a catalogue of your own work with any parser."
            )
    return found


def _as_searched(db: Database, construction: Construction, source: Row) -> Construction:
    """A user's construction, checked against the source's parser and with its words read as `contrast` reads them."""
    pattern, _ = search.as_searched(db, str(construction.pattern), source)
    against = search.as_searched(db, str(construction.against), source)[0] if construction.against else None
    return replace(construction, pattern=pattern, against=against)


def _key(pattern: Pattern, against: Pattern | None) -> Row:
    """Rows are found by their patterns and not by name, so a changed construction never gets the old one's rows."""
    return {"pattern": str(pattern), "against": str(against) if against else None}


def _described(constructions: list[Construction]) -> pl.DataFrame:
    rows = [
        {"construction": each.name, "topic": each.topic, "description": each.description}
        | _key(each.pattern, each.against)
        for each in constructions
    ]
    return pl.DataFrame(rows, dict.fromkeys(["construction", "topic", "description", *_KEY], pl.String))


def _stored(db: Database, source: str) -> pl.DataFrame:
    return pl.concat([_STORED.to_frame(), *pl.collect_all(stored_tables.read(db, source, "Grammar"))])


@lru_cache(1024)
def _worked_out(db: Database, source: str, revision: str, pattern: Pattern, against: Pattern | None) -> pl.DataFrame:
    from syntaxlens.analysis.grammar import known

    return best_features(known.load(db, source), pattern, against)
