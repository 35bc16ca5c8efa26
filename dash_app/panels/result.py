"""The answer to a user's Cypher: a table, and a picture if it has nodes or paths."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from neo4j.graph import Entity, Node, Path

from syntaxlens.common.feature_ids import looks_like_feature, source_of
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.framework import Address, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_map
from syntaxlens.dash_app.panels.listing import feature_link, sentence, table
from syntaxlens.dash_app.pictures import subgraph
from syntaxlens.dash_app.pictures.outline import outline
from syntaxlens.queries import answers
from syntaxlens.queries.browse import views
from syntaxlens.queries.browse.listings import partial_graph_notes
from syntaxlens.store.database import Database
from syntaxlens.store.guard import Answer

_MOST_DRAWN, _HEIGHT = 150, 420


def result(db: Database, answer: Answer) -> list[Any]:
    values = [value for row in answer.rows for value in _leaves(row)]
    named = (value.get("id") if isinstance(value, Node) else value for value in values)
    ids = dict.fromkeys(name for name in named if isinstance(name, str) and looks_like_feature(name))
    features = views.readings(db, list(ids))
    title = widgets.heading(counted(len(answer.rows), "row"))
    cut = f"The result was cut off after {counted(len(answer.rows), 'row')}. The CSV has them all."
    return [
        markup(
            widgets.with_actions(title, *_maps(features), widgets.save_button("#console form", "rows", "csv")),
            *(widgets.warning(f"Neo4j: {warning}") for warning in answer.warnings),
            *map(widgets.warning, partial_graph_notes(db)),
            widgets.warning(cut) if answer.truncated else None,
        ),
        *_picture(list(dict.fromkeys(value for value in values if isinstance(value, Entity)))),
        markup(table(answer.columns, ([_cell(value, features) for value in row] for row in answer.rows))),
    ]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Path):
        yield from (*value.nodes, *value.relationships)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _maps(features: dict[str, str | None]) -> Iterator[Tag]:
    by_source = defaultdict(list)
    for feature in features:
        by_source[source_of(feature)].append(feature)
    for source, own in by_source.items():
        yield link(Address(), to_map(source, own), f"Show {len(own):,} on the map of {text.visible(source)}")


def _picture(entities: list[Entity]) -> list[Any]:
    if not entities:
        return []
    drawn = entities[:_MOST_DRAWN]
    canvas = outline(subgraph.trees(drawn))
    part = f"The first {len(drawn)} of {len(entities):,} nodes and edges are drawn. " if drawn != entities else ""
    scene = " ".join(entity.element_id for entity in drawn)
    return [
        canvas.picture("picture", scene, "The nodes and edges of the result", _HEIGHT),
        markup(widgets.note(f"{part}Hover for properties. A dashed node is also drawn elsewhere.")),
    ]


def _cell(value: Any, features: dict[str, str | None]) -> Any:
    name = value.get("id") if isinstance(value, Node) else value
    if isinstance(name, str) and name in features:
        return feature_link(name, features[name], in_full=True)
    if isinstance(value, list) and value and all(isinstance(item, str) and item in features for item in value):
        return tag("span", *(feature_link(item, in_full=True) for item in value), cls="several")
    if isinstance(value, Path):
        return sentence(" – ".join(map(subgraph.name, value.nodes)))
    return sentence(value if isinstance(value, str) else json.dumps(answers.plain(value), ensure_ascii=False))
