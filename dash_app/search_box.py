"""What the search box finds. Each search takes a source's table of features, and returns indexes, best first."""

import re

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.common.feature_ids import index_of
from syntaxlens.dash_app.framework import PageRequest
from syntaxlens.queries.browse import views
from syntaxlens.queries.find.search import Result, find

_SECONDS = 60


def search(request: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    return list(dict.fromkeys(index for each in SEARCHES for index in each(request, features, query)))


def is_construction(query: str) -> bool:
    """Whether it marks a peak, as a pattern and an example both do."""
    return bool(re.search(r"\[.", query))


def matches(request: PageRequest, *, sentences: bool = False, group_by: str | None = None) -> Result:
    """The result of `find` for the pattern in the address."""
    pattern, any_firing = request.address["q"].strip(), bool(request.address["any"])
    return request.ask(
        find, pattern, request.source, any_firing=any_firing, sentences=sentences, group_by=group_by, seconds=_SECONDS
    )


def _by_pattern(request: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    try:
        return [index_of(feature) for feature in matches(request).rows["feature"]] if is_construction(query) else []
    except InputError:  # the Find page points at the mistake
        return []


def _by_number(request: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    return features.filter((pl.col("index").cast(pl.String) == query.removeprefix("#")) | (pl.col("id") == query))[
        "index"
    ].to_list()


def _by_peak(request: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    is_settled = " " in query or is_construction(query) or _by_number(request, features, query)
    return [] if is_settled else request.ask(views.peaking_on, request.source, query)


def _by_description(request: PageRequest, features: pl.DataFrame, query: str) -> list[int]:
    """Every word of the query must be in the feature's reading, or be the start of a word in its explanation."""
    if is_construction(query):
        return []
    tests = []
    for word in (pl.escape_regex(word[:200]) for word in query.split()):
        whole = rf"(^|[^\w:]){word}($|[^\w:])"
        # The table shows an open slot as ANY, which the word "any" must not find.
        shown = pl.col("spoken").str.contains(whole)
        written = pl.col("reading").str.contains(f"(?i){whole}")
        tests.append(shown | written | pl.col("explanation").str.contains(rf"(?i)(^|\W){word}"))
    return features.filter(tests)["index"].to_list()


SEARCHES = [_by_pattern, _by_number, _by_description, _by_peak]
