"""The named constructions with their best features in each source, and the features of any one construction."""

import re
from collections import defaultdict
from itertools import groupby
from typing import Any

from dash import html

from syntaxlens.analysis.grammar import survey
from syntaxlens.common.errors import InputError
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.framework import Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_map
from syntaxlens.dash_app.panels import construction
from syntaxlens.dash_app.panels.grammar import boxes
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listing, table
from syntaxlens.dash_app.panels.reading import in_words
from syntaxlens.queries.browse import freshness
from syntaxlens.queries.catalogue import named_constructions
from syntaxlens.queries.catalogue.named_constructions import Construction
from syntaxlens.store.database import Row

_TOP, _MOST_SOURCES = 3, 3
_KEY = (
    "Each feature has its firing rate inside the construction, and on the same words outside it. Rates on a feature's "
    "own windows run high, and those on the firing sample do not. Where none is found, the windows may be too few."
)


def _layout() -> Any:
    return html.Div([html.Div(id="head"), html.Div(id="body")], className="sheet alone grammar", tabIndex=0)


def _head(request: PageRequest) -> Props:
    title = tag("h1", "The features that a construction switches on")
    return {"head": {"children": markup(title, boxes(request.address, "Contrast"))}}


def _body(request: PageRequest) -> Props:
    try:
        found = _contrast(request) if request.address["construction"].strip() else _catalogue(request)
    except InputError as error:
        found = [markup(widgets.problem(str(error)))]
    return {"body": {"children": found}}


def _contrast(request: PageRequest) -> list[Any]:
    from syntaxlens.analysis.grammar import asking

    address = request.address
    pattern, against = (address[name].strip() for name in construction.SETTINGS)
    found = request.ask(asking.ask, request.source, pattern, against or None)
    settings: dict[str, Any] = {"view": "grammar", "construction": pattern, "against": against}
    columns: Columns = {
        "Feature": lambda row: feature_link(row["feature"], row["reading"], **settings),
        "Inside / outside": lambda row: construction.rates(row["inside"], row["outside"]),
        "95% interval of the difference": lambda row: f"{row['low']:.2f} to {row['high']:.2f}",
        "Significant": lambda row: "yes" if row["significant"] else "no",
        "Words": lambda row: f"{row['words']:,}",
        "Text": lambda row: construction.rests_on(row["text"]),
    }
    actions = [link(address, dict.fromkeys(construction.SETTINGS), "All constructions")]
    if best := found.rows.filter("significant")["feature"].head(50).to_list():
        actions.insert(0, link(address, to_map(request.source, best), f"The best {len(best)} on the map"))
    return [
        markup(
            widgets.with_actions(tag("p", tag("b", in_words(pattern)), cls="lead"), *actions),
            *(widgets.note(*widgets.marked_up(each)) for each in found.notes),
            listing(address, found.rows, columns) if len(found.rows) else None,
        )
    ]


def _catalogue(request: PageRequest) -> list[Any]:
    others = [name for name in request.sources if name != request.source and request.is_complete(name)]
    others.sort(key=lambda name: name != request.address["with"])
    sources = request.source, *others[: _MOST_SOURCES - 1]
    # An outdated source would have to be read whole, which can take minutes. That waits until it is the chosen one.
    outdated = tuple(name for name in sources[1:] if freshness.is_outdated(request.sources[name]))
    constructions = named_constructions.with_own()
    found = request.ask(survey.of_sources, sources, constructions, _TOP, outdated)
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in found.rows.iter_rows(named=True):
        rows[row["construction"]][row["source"]].append(row)
    parts = [widgets.warning(*widgets.marked_up(each)) for each in found.notes]
    parts += (
        widgets.warning(
            f"The analyses of {text.visible(name)} are out of date. ",
            link(request.address, {"source": name}, "Work out its constructions now"),
        )
        for name in outdated
    )
    for topic, members in groupby((each for each in constructions if each.name in rows), lambda each: each.topic):
        body = ([_name(request, each), *(_features(rows[each.name][source]) for source in sources)] for each in members)
        parts.append(table([text.visible(topic).capitalize(), *map(text.visible, sources)], body))
    menu = {name: f"Beside it: {name}" for name in sorted(others)}
    return [
        widgets.select("with", "Beside it", menu, others[0], w=300) if len(others) >= _MOST_SOURCES else None,
        markup(widgets.note(tag("small", _KEY)) if rows else None, tag("div", *parts, cls="catalogue")),
    ]


def _name(request: PageRequest, named: Construction) -> Tag:
    changes = construction.Shown(named.pattern, named.against).settings
    name = text.visible(named.name.replace("-", " "))
    pieces = re.split(r"\[([^\]]+)\]", text.visible(named.example), maxsplit=1)
    example = (tag("mark", piece) if n % 2 else piece for n, piece in enumerate(pieces))
    return tag(
        "div",
        link(request.address, changes, name[0].upper() + name[1:], title=str(named.pattern), cls="named"),
        tag("span", *example, cls="sentence"),
        tag("small", text.visible(named.description)),
        cls="stack",
    )


def _features(rows: list[Row]) -> Tag:
    if not rows:
        return tag("span", "not tried", cls="quiet")
    if rows[0]["feature"] is None:
        return tag("span", "no feature found" if rows[0]["tokens"] else "not in its text", cls="quiet")
    lines = (
        tag(
            "div",
            feature_link(row["feature"], view="grammar", construction=row["pattern"], against=row["against"]),
            construction.rates(row["inside"], row["outside"]),
            construction.rests_on(row["text"]),
            cls="best",
        )
        for row in rows
    )
    return tag("div", *lines)


PAGE = Page(
    "Grammar",
    ["/grammar"],
    _layout,
    [Part(construction.SETTINGS, _head), Part([*construction.SETTINGS, "with", "rows"], _body)],
)
