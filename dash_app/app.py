"""The Dash app: the frame around the pages, and the wiring that they share."""

from pathlib import Path
from typing import Any

import dash_cytoscape
import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, _dash_renderer, dcc, html
from flask import Response, request

from syntaxlens.dash_app.framework import routing
from syntaxlens.dash_app.framework.access import Access, protect
from syntaxlens.dash_app.framework.markup import as_json
from syntaxlens.dash_app.framework.page_request import Size
from syntaxlens.dash_app.pages import PAGES
from syntaxlens.store.database import Database

_THEME = {"primaryColor": "indigo", "primaryShade": 8, "fontFamily": "var(--font)", "defaultRadius": "sm"}


def create_app(db: Database, access: Access) -> Dash:
    _dash_renderer._set_react_version("19.2.4")  # Mantine needs it, and this is how Dash documents the choice
    dash_cytoscape.load_extra_layouts()  # this bundle has the SVG export
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        title="syntaxlens",
        update_title="",
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    app.server.before_request_funcs.setdefault(None, []).insert(0, access.check)
    app.server.after_request(protect)
    app.layout = _frame()
    _wire(app, db)
    for page in PAGES:
        page.wire(app, db)
    return app


def _frame() -> Any:
    search = dmc.TextInput(
        id="search",
        placeholder="Feature number, word, or a pattern: more [ADJ]",
        size="xs",
        w=340,
        **{"aria-label": "Search the features"},
    )
    header = [html.A("syntaxlens", href="/", className="brand"), html.Nav(id="menu"), search, html.Div(id="sources")]
    return dmc.MantineProvider(
        [
            html.Header(header, className="top"),
            html.Div(
                "The app is not answering. Is syntaxlens serve still running? This page keeps trying.", id="unanswered"
            ),
            html.Div(id="banner"),
            html.Main(id="page"),
            dcc.Store(id="address"),  # for the pages' own callbacks
        ],
        theme=_THEME,
        forceColorScheme="light",
    )


def _wire(app: Dash, db: Database) -> None:
    # Not a callback: Dash's bookkeeping and its JSON encoder would take longer than the answer does.
    @app.server.post("/_show")
    def respond() -> Response:
        asked = request.get_json()
        return as_json(routing.respond(db, asked["url"], Size(*asked["screen"]), asked["shown"]))

    def in_browser(name: str, *dependencies: Any, at_start: bool = False) -> None:
        app.clientside_callback(ClientsideFunction("address", name), *dependencies, prevent_initial_call=not at_start)

    in_browser("start", Input("page", "id"), at_start=True)
    in_browser("search", Input("search", "n_submit"), State("search", "value"))
    for prop in "value", "checked":
        control = {"setting": MATCH, "by": prop}
        in_browser("set", Output(control, "name"), Input(control, prop), State(control, "id"))
