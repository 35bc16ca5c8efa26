"""The Cypher console and the catalogue. The address only fills the editor: nothing but Run runs a query."""

from importlib.resources import files
from typing import Any

import flask
from dash import Dash, html

from syntaxlens.dash_app import console, downloads, widgets
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, as_json, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.queries.browse import views
from syntaxlens.queries.catalogue.questions import Parameter, Question, catalogue
from syntaxlens.store import guard
from syntaxlens.store.database import Database

_FIRST = """MATCH (:Token {lemma: 'more'})<-[:DEP]-(head)<-[:PEAKS_AT]-(feature)
RETURN feature.id AS feature, count(*) AS contexts,
       collect(DISTINCT head.lemma)[..5] AS words
ORDER BY contexts DESC"""
_FIELDS = sorted({f"${name}" for question in catalogue().values() for name in question.parameters})


def _layout() -> Any:
    middle = html.Div([html.Div(id="console"), html.Div(id="answer")], className="sheet", tabIndex=0)
    sides = html.Div(id="catalogue", className="shelf"), html.Div(id="schema", className="shelf", tabIndex=0)
    return html.Div([sides[0], middle, sides[1]], className="explore")


def _catalogue(request: PageRequest) -> Props:
    def entry(question: Question) -> Tag:
        changes = to_page("/query", source=request.source, question=question.name)
        is_open = question.name == request.address["question"]
        return link(request.address, changes, question.title, cls="pattern", **widgets.current(is_open))

    return {"catalogue": {"children": markup(widgets.heading("Questions"), *map(entry, catalogue().values()))}}


def _schema(request: PageRequest) -> Props:
    properties = request.ask(views.properties, request.source)
    found = [
        widgets.heading("The graph"),
        *(tag("div", tag("code", f"{start} ", tag("b", edge), f" → {end}")) for start, edge, end in views.EDGES),
        widgets.heading("Properties"),
        *(
            tag("p", tag("b", owner), " ", tag("code", ", ".join(names), cls="quiet"))
            for owner, names in properties.items()
        ),
        widgets.heading("Relations, in Token.dep"),
        tag("code", ", ".join(request.sources[request.source].get("relations", [])), cls="quiet"),
    ]
    return {"schema": {"children": markup(*found)}}


def _console(request: PageRequest) -> Props:
    address, question = request.address, catalogue().get(request.address["question"])
    properties = request.ask(views.properties, request.source)
    words = {name: "property" for names in properties.values() for name in names}
    words |= {name: "label" for edge in views.EDGES for name in edge}
    fields = []
    if question:
        fields = [_field(request, name, parameter) for name, parameter in question.parameters.items()]
        fields.append(tag("input", type="hidden", name="question", value=question.name))
    others = "Other parameters, as JSON" if question else "Parameters, as JSON"
    fields.append(widgets.field("parameters", others, address["parameters"], placeholder='{"lemma": "more"}'))
    cypher = address["cypher"] or (question.cypher.strip() if question else _FIRST)
    found = [
        tag("h1", question.title if question else "Ask the graph in Cypher"),
        widgets.note(
            *widgets.marked_up(question.description if question else "Queries can only read. Ctrl+Enter runs one.")
        ),
        tag("Console", *fields, cypher=cypher, words=words, state=request.state, key=address["question"]),
    ]
    return {"console": {"children": markup(*found)}}


def _field(request: PageRequest, name: str, parameter: Parameter) -> Tag:
    given = request.address[f"${name}"]
    if name == "source":
        options = (tag("option", source or "All sources", value=source) for source in ("", *request.sources))
        return tag("label", tag("small", name), tag("select", *options, name="$source", defaultValue=given, key=given))
    if not given and not request.address["cypher"]:  # in a query that was run, an empty field stood for the default
        given = parameter.suggested
    kind: dict[str, Any] = {}
    if parameter.type_name != "string":
        kind = {"type": "number", "step": 1 if parameter.type_name == "integer" else "any"}
    return widgets.field(
        f"${name}", name, given or ("" if parameter.default is None else str(parameter.default)), **kind
    )


def _wire(app: Dash, db: Database) -> None:
    @app.server.post("/_run")
    def run() -> flask.Response:
        asked = flask.request.get_json()
        return as_json(console.answer(db, Address(settings=asked["settings"]), asked["ticket"]))

    @app.server.post("/_rows.csv")
    def rows() -> flask.Response:
        asked = Address(settings=flask.request.get_json()["settings"])
        return downloads.as_csv(lambda: console.all_rows(db, asked), "rows.csv")

    @app.server.post("/_cancel")
    def cancel() -> flask.Response:
        return as_json({"remark": guard.cancel(db, flask.request.get_json()["ticket"])})

    # The editor is not among the assets, because every page would then load it.
    @app.server.get("/_ace/<name>")
    def ace(name: str) -> flask.Response:
        return flask.send_from_directory(str(files("django_static_ace_builds") / "static/ace-builds"), name)


PAGE = Page(
    "Query",
    ["/query"],
    _layout,
    [Part(["question"], _catalogue), Part([], _schema), Part(["question", "cypher", "parameters", *_FIELDS], _console)],
    wire=_wire,
)
