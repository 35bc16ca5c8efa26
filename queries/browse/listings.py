"""What the graph holds: sources, features, and a feature's contexts and patterns."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import polars as pl

from syntaxlens.common.errors import IncompleteError, NotFoundError, suggestion
from syntaxlens.common.feature_ids import index_of, looks_like_feature, source_of
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import freshness
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
KINDS = ("syntactic", "slot", "phrase", "word", "format", "none")  # of features
MOSTLY_PROSE = 0.5  # of a feature's strong contexts. Below it, its trees mean little
_TEXT, _WHOLE, _REAL, _FLAG = pl.String, pl.Int64, pl.Float64, pl.Boolean
_Read = TypeVar("_Read")
_reading = defaultdict[object, threading.Lock](threading.Lock)  # by reader and source


def sources(db: Database) -> pl.DataFrame:
    schema = {"source": _TEXT, "features": _WHOLE, "contexts": _WHOLE, "windows": _WHOLE, "complete": _FLAG}
    table = db.frame(CYPHER["sources"], schema | {"parser": _TEXT, "coverage": _TEXT, "inputs": pl.List(_TEXT)})
    outdated = [name for name, each in source_nodes(db).items() if freshness.is_outdated(each)]
    return table.with_columns(outdated=pl.col("source").is_in(outdated))


def source_nodes(db: Database) -> dict[str, Row]:
    """The properties of each source, by name. `revision` changes whenever a load has changed the source."""
    return {row["s"]["name"]: row["s"] for row in db.rows("MATCH (s:Source) RETURN properties(s) AS s ORDER BY s.name")}


def source(db: Database, name: str) -> Row:
    known = source_nodes(db)
    if name in known:
        return known[name]
    if not known:
        raise NotFoundError(
            f"There is no source {name}: nothing is loaded yet. Run `syntaxlens load PATH` or `syntaxlens demo`."
        )
    raise NotFoundError(f"There is no source {name}.{suggestion(name, known) or ' `syntaxlens sources` lists them.'}")


def whole_source(db: Database, name: str) -> Row:
    """As `source`, for an answer that would be wrong if it came from a part of the source."""
    known = source(db, name)
    if not known.get("complete"):
        raise IncompleteError(f"{name} is incomplete, so the answer would be too. {remedy(known)}")
    return known


def read_once(db: Database, name: str, cached_read: Callable[[Database, str, str], _Read]) -> _Read:
    """Call a cached reader with a whole source and its revision. Threads take turns, so that only one of them reads."""
    revision = whole_source(db, name)["revision"]
    with _reading[cached_read, name]:
        return cached_read(db, name, revision)


def remedy(source: Row) -> str:
    """Tell the user how to complete an incomplete source."""
    if freshness.is_being_analysed(source):
        return "Let `syntaxlens analyse` finish, or run it again on this source."
    return "Let its load finish, or run that load again."


def incomplete_notes(sources: Iterable[Row], consequence: str) -> list[str]:
    """What to say beside an answer that is given all the same, for each of these sources that is incomplete."""
    return [
        f"{each['name']} is incomplete, so {consequence}. {remedy(each)}"
        for each in sources
        if not each.get("complete")
    ]


def partial_graph_notes(db: Database) -> list[str]:
    """What to say beside the answer to a user's Cypher, which can read any source."""
    return incomplete_notes(source_nodes(db).values(), "a query sees only a part of it")


def check_parameters(db: Database, values: Row) -> None:
    """Of a catalogue question. A misspelt name or a half-loaded source should not look like few rows."""
    for name, look_up in ("source", whole_source), ("feature", whole_feature):
        if values.get(name):
            look_up(db, values[name])


def feature(db: Database, name: str) -> Row:
    """The properties of the feature `SOURCE/INDEX`."""
    if rows := db.rows("MATCH (f:Feature {id: $id}) RETURN properties(f) AS f", id=name):
        return rows[0]["f"]
    if not looks_like_feature(name) or name in source_nodes(db):
        raise NotFoundError(f"{name} is not a feature. Write SOURCE/INDEX, such as gpt2-small/6-res-jb/123.")
    owner, index = source_of(name), index_of(name)
    whole_source(db, owner)  # or the feature may be yet to come
    raise NotFoundError(f"{owner} has no feature {index}. `syntaxlens features {owner}` lists those that it has.")


def whole_feature(db: Database, name: str) -> Row:
    """As `feature`, for an answer that needs the analysis of its whole source."""
    known = feature(db, name)
    whole_source(db, known["source"])
    return known


def features(db: Database, name: str) -> pl.DataFrame:
    source(db, name)
    schema = {
        **{"id": _TEXT, "contexts": _WHOLE, "strong": _WHOLE, "pattern": _TEXT, "reading": _TEXT, "support": _WHOLE},
        **{"kind": _TEXT, "syntax_score": _REAL, "main_pos": _TEXT, "main_dep": _TEXT},
        **{"construction": _TEXT, "inside": _REAL, "outside": _REAL, "rates_text": _TEXT},
        **{"max_activation": _REAL, "density": _REAL, "explanation": _TEXT},
    }
    return feature_properties(db, name, schema).rename({"id": "feature"})


def feature_properties(db: Database, source: str, schema: dict[str, Any]) -> pl.DataFrame:
    """A row for each feature, by index, and a column for each property in `schema`. A missing property is null."""
    rows = db.rows(CYPHER["features"], source=source, properties=list(schema))
    return pl.DataFrame([row["values"] for row in rows], schema=schema, orient="row")


def contexts(db: Database, name: str) -> pl.DataFrame:
    whole_feature(db, name)
    schema = {
        "rank": _WHOLE,
        "activation": _REAL,
        "text": _TEXT,
        "peak": _TEXT,
        "piece": _TEXT,
        "strong": _FLAG,
        "cut": _FLAG,
        "outlier": _FLAG,
    }
    rows = db.rows(CYPHER["contexts"], feature=name)
    for row in rows:
        row["peak"] = next(text for i, text, *_ in row["words"] if i == row["peak"])
    found = pl.DataFrame([{column: row[column] for column in schema} for row in rows], schema=schema)
    return found.with_columns(peak_starts(db, [row["token"] for row in db.rows(CYPHER["peak_ids"], feature=name)]))


def peak_starts(db: Database, tokens: list[str]) -> pl.Series:
    """Where each token, given by its element id, starts in its sentence, in characters."""
    starts = {row["id"]: row["start"] for row in db.rows(CYPHER["peak_starts"], tokens=list(set(tokens)))}
    return pl.Series("peak_start", [starts.get(token) for token in tokens], _WHOLE)


def patterns(db: Database, name: str, kind: str) -> pl.DataFrame:
    """`activations` has the mean on each word of the reading; `contexts` has the ranks of those that match."""
    owner = whole_feature(db, name)["source"]
    schema: dict[str, Any] = {
        "pattern": _TEXT,
        "reading": _TEXT,
        "support": _WHOLE,
        "weak_support": _WHOLE,
        "surprise": _REAL,
    }
    schema |= {"activations": pl.List(_REAL), "contexts": pl.List(_WHOLE)}
    rows = [row | {"pattern": row["text"]} for row in db.rows(CYPHER["patterns"], feature=name) if row["kind"] == kind]
    found = pl.DataFrame([{column: row[column] for column in schema} for row in rows], schema=schema)
    parsed = [Pattern.parse(text) for text in found["pattern"]]
    return found.with_columns(
        cypher=pl.Series([pattern.cypher(owner) for pattern in parsed], dtype=_TEXT),
        in_words=pl.Series([pattern.in_words() for pattern in parsed], dtype=_TEXT),
    )


def rules(db: Database, name: str) -> pl.DataFrame:
    """A row for the feature `name`, or for each feature of the source `name`."""
    is_feature = name not in source_nodes(db) and looks_like_feature(name)
    known = whole_feature(db, name) if is_feature else whole_source(db, name)
    schema: dict[str, Any] = {
        **{"id": _TEXT, "rules": pl.List(_TEXT), "kind": _TEXT, "syntax_score": _REAL, "estimated_f1": _REAL},
        **{"measured_f1": _REAL, "prose": _REAL, "strong": _WHOLE, "max_activation": _REAL},
        **{"word_rules": pl.List(_TEXT), "ngram_rules": pl.List(_TEXT)},
    }
    note = (
        pl.when(pl.col("strong") == 0)
        .then(pl.lit("no usable contexts"))
        .when(pl.col("prose") < MOSTLY_PROSE)
        .then(pl.lit("mostly code, lists or another language"))
        .when(pl.col("kind").is_null() & pl.col("prose").is_not_null())
        .then(pl.lit("too few contexts to tell its kind"))
    )
    if is_feature:
        found = pl.DataFrame([{column: known.get(column) for column in schema}], schema=schema)
    else:
        found = feature_properties(db, name, schema)
    return found.rename({"id": "feature"}).with_columns(pl.col(pl.List(_TEXT)).fill_null([]), note=note)


def pipeline(db: Database, name: str | None) -> str:
    """The spaCy pipeline that parsed a source; without a name, the one that parsed the first."""
    known = source(db, name) if name else next(iter(source_nodes(db).values()), {})
    return str(known.get("pipeline", pipelines.DEFAULT))
