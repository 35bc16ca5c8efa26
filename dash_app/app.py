"""The Dash app: the frame around the pages, and the wiring that they share."""

import json
from pathlib import Path
from typing import Any

import dash_cytoscape  # noqa: F401  # Dash serves the scripts of the component packages that are imported
import dash_mantine_components as dmc
import flask
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, _dash_renderer, dcc, html

from syntaxlens.dash_app.framework import Size, as_json, markup, routing, tag
from syntaxlens.dash_app.framework.access import Access, protect
from syntaxlens.dash_app.framework.jobs import JOBS
from syntaxlens.dash_app.framework.settings import SETTINGS
from syntaxlens.dash_app.pages import PAGES
from syntaxlens.dash_app.pictures import files
from syntaxlens.dash_app.pictures.canvas import Canvas
from syntaxlens.dash_app.pictures.shapes import Drawing
from syntaxlens.store.database import Database

_THEME = {"primaryColor": "indigo", "primaryShade": 8, "fontFamily": "var(--font)", "defaultRadius": "sm"}


def create_app(db: Database, access: Access) -> Dash:
    _dash_renderer._set_react_version("19.2.4")  # Mantine needs React 19, and Dash has no public way to choose it
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        external_scripts=["/_framework.js"],  # Dash loads these before the assets, which build on it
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
    hint = "Feature number, word, or a pattern: more [ADJ]"
    # A plain input, which address.js reads and writes. A Dash component would report its text a moment late.
    search = markup(
        tag("input", id="search", placeholder=hint, autoComplete="off", **{"aria-label": "Search the features"})
    )
    header = [html.A("syntaxlens", href="/", className="brand"), html.Nav(id="menu"), search, html.Div(id="sources")]
    return dmc.MantineProvider(
        [
            html.Header(header, className="top"),
            html.Div(id="trouble", role="alert"),
            html.Div(id="banner", role="status"),
            html.Main(id="page"),
            dcc.Store(id="address"),  # for the pages' own callbacks
        ],
        theme=_THEME,
        forceColorScheme="light",
    )


def _wire(app: Dash, db: Database) -> None:
    @app.server.get("/_framework.js")
    def script() -> flask.Response:
        table = json.dumps({name: setting._asdict() for name, setting in SETTINGS.items()})
        scripts = (file.read_text("utf-8") for file in sorted(Path(routing.__file__).parent.glob("*.js")))
        start = f"window.syntaxlens = {{ settings: {table} }}; window.dash_clientside ??= {{}};"
        return flask.Response("\n".join([start, *scripts]), mimetype="text/javascript")

    # An ordinary Dash callback is slower than this route. docs/app.md has the figure.
    @app.server.post("/_show")
    def respond() -> flask.Response:
        asked = flask.request.get_json()
        return as_json(routing.respond(db, asked["url"], Size(*asked["screen"]), asked["shown"]))

    @app.server.post("/_state")
    def state() -> flask.Response:
        return as_json({"state": routing.state(db)})

    @app.server.post("/_draw")
    def draw() -> flask.Response:
        """The picture that is on screen, as a file."""
        asked = flask.request.get_json()
        drawing = Drawing.of(Canvas.of(asked["elements"]), asked["description"])
        return flask.Response(files.as_file(drawing, asked["format"]), mimetype=files.FORMATS[asked["format"]])

    JOBS.serve(app.server)

    def in_browser(name: str, *dependencies: Any, at_start: bool = False) -> None:
        app.clientside_callback(ClientsideFunction("address", name), *dependencies, prevent_initial_call=not at_start)

    in_browser("start", Input("page", "id"), at_start=True)
    for prop in "value", "checked":
        control = {"setting": MATCH, "by": prop}
        in_browser("set", Output(control, "name"), Input(control, prop), State(control, "id"))
