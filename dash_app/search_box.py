"""What the search box finds. Each search takes a source's table of features, and returns indexes, best first."""

import re
from collections.abc import Callable

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import index_of
from syntaxlens.dash_app.framework.page_request import PageRequest
from syntaxlens.queries.browse import views
from syntaxlens.queries.find.search import Result, find

_SECONDS = 60


def search(visit: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    return list(dict.fromkeys(index for each in SEARCHES for index in each(visit, features, query)))


def is_construction(query: str) -> bool:
    """Whether it marks a peak, as a pattern and an example both do."""
    return bool(re.search(r"\[.", query))


def matches(visit: PageRequest, *, sentences: bool = False, group_by: str | None = None) -> Result:
    """Of the address's pattern."""
    pattern, any_firing = visit.address["q"].strip(), bool(visit.address["any"])
    return visit.ask(
        find, pattern, visit.source, any_firing=any_firing, sentences=sentences, group_by=group_by, seconds=_SECONDS
    )


def _by_pattern(visit: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    try:
        return [index_of(feature) for feature in matches(visit).rows["feature"]] if is_construction(query) else []
    except InputError:  # the Find page points at the mistake
        return []


def _by_number(visit: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    return features.filter((pl.col("index").cast(pl.String) == query) | (pl.col("id") == query))["index"].to_list()


def _by_peak(visit: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    is_settled = " " in query or is_construction(query) or _by_number(visit, features, query)
    return [] if is_settled else visit.ask(views.peaking_on, visit.source, query)


def _by_description(visit: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    """Each word is a word of the pattern, or starts one of the explanation."""
    if is_construction(query):
        return []
    tests = [
        pl.col("reading").str.contains(rf"(?i)(^|[^\w:]){word}($|[^\w:])")
        | pl.col("explanation").str.contains(rf"(?i)(^|\W){word}")
        for word in (pl.escape_regex(word[:200]) for word in query.split())
    ]
    return features.filter(tests)["index"].to_list()


SEARCHES: list[Callable[[PageRequest, pl.DataFrame, str], list[int]]] = [
    _by_pattern,
    _by_number,
    _by_description,
    _by_peak,
]
