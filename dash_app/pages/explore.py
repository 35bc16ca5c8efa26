"""The main page: the map and its table, beside one feature or two."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, html

from syntaxlens.common.errors import DatabaseError, IncompleteError, NotFoundError
from syntaxlens.dash_app import downloads, widgets
from syntaxlens.dash_app.atlas import Atlas
from syntaxlens.dash_app.framework import (
    Address,
    Page,
    PageRequest,
    Part,
    Props,
    Size,
    Tag,
    component,
    link,
    markup,
    tag,
)
from syntaxlens.dash_app.framework.address import to_feature
from syntaxlens.dash_app.panels import drawer, feature_map, feature_table, notes, picks, tabs
from syntaxlens.dash_app.panels.aside import aside
from syntaxlens.dash_app.panels.headline import headline
from syntaxlens.dash_app.subject import PINNED, Subject
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import Database

_ASIDE_WIDTH, _PADDING = 210, 48
_SUBJECTS = ("path", "beside")


def _layout() -> Any:
    feature = [
        html.Div(id="headlines", className="columns"),
        html.Div(id="notes", className="columns"),
        html.Div(id="tabs"),
        html.Div(id="controls", className="controls"),
        html.Div(id="views", className="columns"),
    ]
    overlay = dmc.Drawer(
        id="drawer",
        position="bottom",
        size="62%",
        closeButtonProps={"aria-label": "Close"},
        withinPortal=False,  # outside <main>, screen readers would take its header for a second top of the page
        overlayProps={"backgroundOpacity": 0.15},
        transitionProps={"duration": 0},
    )
    return html.Div(
        [
            feature_map.finder(html.Div(id="tags"), html.Div(id="summary"), html.Div(id="table")),
            html.Div(feature, id="feature", className="from-top"),
            html.Aside(id="aside", className="from-top", tabIndex=0),
            overlay,
        ],
        className="explore",
        style={"--aside": f"{_ASIDE_WIDTH}px"},
    )


def _settle(request: PageRequest) -> Address:
    """Open the first feature of the table when none is named, after a search, and in a newly chosen source."""
    address = request.address
    if address.feature is None or address["source"] or address["first"]:
        atlas = Atlas(request)
        first = atlas.listed["id"].first()
        if first is None and address.feature is not None and not address["source"]:
            return address.changed({"first": None})  # a search that finds nothing leaves the open feature
        first = first or atlas.features["id"].first()
        return address.changed((to_feature(str(first)) if first else {"path": "/"}) | {"first": None})
    return address


def _subjects(request: PageRequest) -> list[Subject]:
    """The chosen feature, then the pinned one. None at all if the chosen one does not exist."""
    found = []
    with suppress(NotFoundError):
        found.append(Subject.read(request, request.address.feature or ""))
        if request.address["beside"]:
            found.append(Subject.read(request, request.address["beside"], PINNED))
    return found


def _table(request: PageRequest) -> Props:
    atlas = Atlas(request)
    # A new key makes a new grid, which asks for its rows afresh.
    grid = html.Div(
        component("Later", children=feature_table.grid(atlas)),
        key=f"{request.address} {request.state}",
    )
    return {"summary": {"children": markup(*feature_table.summary(atlas))}, "table": {"children": grid}}


def _headlines(request: PageRequest) -> Props:
    atlas, subjects = Atlas(request), _subjects(request)
    columns = [tag("div", *headline(each, [] if each.suffix else _steps(atlas, each))) for each in subjects]
    if len(subjects) < 1 + bool(request.address["beside"]):
        columns.append(_missing(request, request.address["beside"] if subjects else request.address.feature))
    return {"headlines": {"children": markup(*columns)}}


def _missing(request: PageRequest, feature: str | None) -> Tag:
    problem = f"{request.source} has no features yet."
    if feature is not None:
        try:
            listings.feature(request.db, feature)
        except NotFoundError as error:
            problem = f"{error} Or choose one on the map."
    unpin = link(request.address, {"beside": None}, "Unpin") if feature == request.address["beside"] else None
    return tag("div", widgets.message("No such feature", problem), unpin)


def _steps(atlas: Atlas, subject: Subject) -> list[Tag]:
    """Links to the feature's neighbours in the table."""
    ids = atlas.listed["id"]
    place = ids.index_of(subject.id)
    neighbours = (-1, 0) if place is None else (place - 1, place + 1)
    return [
        link(subject.address, to_feature(ids[n]), title, title=f"Key: {key}", **{"aria-keyshortcuts": key})
        for n, title, key in zip(neighbours, ("‹ Previous", "Next ›"), "kj", strict=True)
        if 0 <= n < len(ids)
    ]


def _tabs(request: PageRequest) -> Props:
    address, subjects = request.address, [each for each in _subjects(request) if each.contexts]
    if not subjects:
        return {"tabs": {"children": None}}
    view = address.choice("view", tabs.TABS)
    titles = widgets.choices(address, "view", {name: tab.title for name, tab in tabs.TABS.items()}, view)
    return {"tabs": {"children": markup(titles, *(_exports(subject, view) for subject in subjects))}}


def _exports(subject: Subject, view: str) -> Tag:
    address, named = subject.address, {"feature": subject.id}
    pictured = tabs.TABS[view].has_picture
    pick = picks.setting(subject)
    contexts = urlencode(named | {"pick": pick} if pick else named)
    return tag(
        "span",
        tag("span", "Pinned:", cls="quiet") if subject.suffix else None,
        *(widgets.save_buttons(f"#{subject.own('picture')}", f"{subject.id} {view}") if pictured else []),
        tag("a", "CSV", href=f"/contexts.csv?{contexts}", download="", title="The picked contexts, or else all"),
        tag("a", "Patterns CSV", href=f"/patterns.csv?{urlencode(named)}", download=""),
        None if subject.suffix else link(address, {"cypher": 1}, "Cypher"),
        cls="actions",
    )


def _controls(request: PageRequest) -> Props:
    return {"controls": {"children": tabs.chosen(request.address).controls(request.address)}}


def _views(request: PageRequest) -> Props:
    subjects, tab = _subjects(request), tabs.chosen(request.address)
    is_pair = bool(request.address["beside"])
    width = request.screen.width - feature_map.FINDER_WIDTH - _PADDING
    room = Size(width / 2 - 12 if is_pair else width - _ASIDE_WIDTH, max(0.44 * request.screen.height, 300))
    silent = "The input has no text on which this feature fires: it may be dead, or rarer than the sample could show."

    def content(subject: Subject) -> Any:
        try:
            return tab.content(subject, room) if subject.contexts else html.P(silent)
        except IncompleteError as error:
            return markup(widgets.warning(str(error)))

    columns = [html.Div(content(each)) for each in subjects]
    return {
        "views": {"children": columns},
        "aside": {"children": markup(*aside(subjects[0])) if subjects else None, "hidden": is_pair},
    }


def _drawer(request: PageRequest) -> Props:
    opened = drawer.drawer(_subjects(request))
    title, children = opened or ("", None)
    return {"drawer": {"opened": bool(opened), "title": title, "children": children}}


def _wire(app: Dash, db: Database) -> None:
    @app.callback(
        Output("features", "getRowsResponse"),
        Input("features", "getRowsRequest"),
        State("address", "data"),
        prevent_initial_call=True,
    )
    def fetch_rows(wanted: dict[str, Any], url: str) -> dict[str, Any]:
        with suppress(DatabaseError, IncompleteError):  # the page soon says so, and later draws the table again
            if wanted and (sources := listings.source_nodes(db)):
                return feature_table.rows(
                    Atlas(PageRequest(db, Address.parse(url), sources)), wanted["startRow"], wanted["endRow"]
                )
        return {"rowData": [], "rowCount": 0}

    app.clientside_callback(
        ClientsideFunction("explore", "close"), Input("drawer", "opened"), prevent_initial_call=True
    )
    for table in downloads.features, downloads.contexts, downloads.patterns:
        downloads.offer(app.server, db, table)


PAGE = Page(
    "Explore",
    ["/", "/feature/"],
    _layout,
    [
        Part(feature_map.SETTINGS, feature_map.draw),
        Part(["path", *feature_map.SETTINGS, "sort"], feature_map.marker),
        Part([*feature_map.SETTINGS, "sort"], _table),
        Part([*_SUBJECTS, *feature_map.SETTINGS, "sort"], _headlines),
        Part(_SUBJECTS, notes.editors),
        Part(["notes"], notes.tag_filter),
        Part([*_SUBJECTS, *tabs.SETTINGS, "pick", "pick2"], _tabs),
        Part(tabs.SETTINGS, _controls),
        Part([*_SUBJECTS, *tabs.SETTINGS, "pick", "open", "pick2", "open2", "screen"], _views),
        Part([*_SUBJECTS, *drawer.SETTINGS, "view", "pick"], _drawer),
    ],
    _settle,
    _wire,
)
