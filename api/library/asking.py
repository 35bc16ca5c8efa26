"""Asking the graph: pattern search, Cypher, and the catalogue of questions."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from syntaxlens.common.terminal import counted, notice
from syntaxlens.library.outdated import connect_to_analyses
from syntaxlens.queries import answers
from syntaxlens.queries.browse import listings
from syntaxlens.queries.catalogue.questions import catalogue, question
from syntaxlens.queries.find import examples, search
from syntaxlens.queries.patterns import Pattern
from syntaxlens.store import guard
from syntaxlens.store.database import connect


def find(
    pattern: str | Pattern,
    source: str | None = None,
    *,
    any_firing: bool = False,
    sentences: bool = False,
    group_by: str | int | None = None,
    show_cypher: bool = False,
) -> pl.DataFrame:
    """The features, of one source or of all, that peak in a pattern such as `too [ADJ]`, by support.

    With `any_firing`, every active token counts and not only the peaks of strong contexts. With `sentences`, the rows
    are the matches. With `group_by` (`"peak"`, a node as written, or its number), they count what fills that node.
    """
    node = None if group_by is None else str(group_by)
    result = search.find(
        connect_to_analyses(source), pattern, source, any_firing=any_firing, sentences=sentences, group_by=node
    )
    for note in result.notes:
        notice(note)
    if show_cypher:
        notice(result.cypher)
    starts = [listings.peak_starts(connect(), result.rows["token"].to_list())] if sentences else []
    return result.rows.with_columns(starts).drop("token", strict=False)


def like(sentence: str, source: str | None = None, *, tags: bool = False, relations: bool = False) -> Pattern:
    """The pattern that joins the marked words of a sentence: `It was *too [heavy] to lift`.

    With `tags`, the marked words keep their fine tags. With `relations`, they keep their links to all other words.
    """
    example = examples.read(sentence, listings.pipeline(connect(), source))
    kept = (example.tag_marks() if tags else {}) | (example.relation_marks() if relations else {})
    return example.narrowed(kept).pattern()


def query(
    cypher: str, parameters: Mapping[str, Any] | None = None, *, limit: int = 0, timeout: float = guard.DEFAULT_SECONDS
) -> pl.DataFrame:
    """Run read-only Cypher. At most `limit` rows (0 for all), within `timeout` seconds."""
    for note in listings.partial_graph_notes(connect_to_analyses()):
        notice(note)
    answer = guard.run(connect(), cypher, parameters, limit=limit, seconds=timeout)
    for warning in answer.warnings:
        notice(f"Neo4j: {warning}")
    if answer.truncated:
        why = "--limit 0 gives all" if len(answer.rows) == limit > 0 else f"it passed {guard.MAX_BYTES >> 20} MB"
        notice(f"The result was cut off after {counted(len(answer.rows), 'row')}: {why}.")
    return answers.frame(answer)


def questions() -> pl.DataFrame:
    """The catalogue: what `ask` can be asked."""
    return pl.DataFrame(
        {
            "name": q.name,
            "question": q.title,
            "parameters": q.signature,
            "description": q.description,
            "cypher": q.cypher,
        }
        for q in catalogue().values()
    )


def ask(
    name: str, parameters: Mapping[str, Any] | None = None, *, limit: int = 0, timeout: float = guard.DEFAULT_SECONDS
) -> pl.DataFrame:
    """Run a question of the catalogue."""
    asked = question(name)
    values = asked.bind(parameters or {})
    listings.check_parameters(connect(), values)
    return query(asked.cypher, values, limit=limit, timeout=timeout)
