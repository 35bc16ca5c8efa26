"""What the search box finds. Each search takes a source's table of features, and returns indexes, best first."""

from collections.abc import Callable

import polars as pl

from syntaxlens.queries import views
from syntaxlens.store.database import Database


def search(db: Database, source: str, features: pl.DataFrame, query: str) -> list[int]:
    return list(dict.fromkeys(index for each in SEARCHES for index in each(db, source, features, query)))


def _by_number(db: Database, source: str, features: pl.DataFrame, query: str) -> list[int]:
    return features.filter((pl.col("index").cast(pl.String) == query) | (pl.col("id") == query))["index"].to_list()


def _by_peak(db: Database, source: str, features: pl.DataFrame, query: str) -> list[int]:
    is_settled = " " in query or _by_number(db, source, features, query)
    return [] if is_settled else views.peaking_on(db, source, query)


def _by_description(db: Database, source: str, features: pl.DataFrame, query: str) -> list[int]:
    """Each word is a word of the pattern, or starts one of the explanation."""
    tests = [
        pl.col("reading").str.contains(rf"(?i)(^|[^\w:]){word}($|[^\w:])")
        | pl.col("explanation").str.contains(rf"(?i)(^|\W){word}")
        for word in (pl.escape_regex(word[:200]) for word in query.split())
    ]
    return features.filter(tests)["index"].to_list()


SEARCHES: list[Callable[[Database, str, pl.DataFrame, str], list[int]]] = [_by_number, _by_description, _by_peak]
