"""The Cypher console and the catalogue. The address only fills the editor: nothing but Run runs a query."""

from importlib.resources import files
from typing import Any

from dash import Dash, html
from flask import Response, request, send_from_directory

from syntaxlens.dash_app import console, widgets
from syntaxlens.dash_app.framework.address import Address, to_page
from syntaxlens.dash_app.framework.markup import Tag, as_json, link, markup, tag
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props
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


def _catalogue(visit: PageRequest) -> Props:
    def entry(question: Question) -> Tag:
        changes = to_page("/query", source=visit.source, question=question.name)
        is_open = question.name == visit.address["question"]
        return link(visit.address, changes, question.title, cls="pattern", **widgets.current(is_open))

    return {"catalogue": {"children": markup(widgets.heading("Questions"), *map(entry, catalogue().values()))}}


def _schema(visit: PageRequest) -> Props:
    properties = visit.ask(views.properties, visit.source)
    found = [
        widgets.heading("The graph"),
        *(tag("div", tag("code", f"{start} ", tag("b", edge), f" → {end}")) for start, edge, end in views.EDGES),
        widgets.heading("Properties"),
        *(
            tag("p", tag("b", owner), " ", tag("code", ", ".join(names), cls="quiet"))
            for owner, names in properties.items()
        ),
        widgets.heading("Relations, in Token.dep"),
        tag("code", ", ".join(visit.sources[visit.source].get("relations", [])), cls="quiet"),
    ]
    return {"schema": {"children": markup(*found)}}


def _console(visit: PageRequest) -> Props:
    address, question = visit.address, catalogue().get(visit.address["question"])
    properties = visit.ask(views.properties, visit.source)
    words = {name: "property" for names in properties.values() for name in names}
    words |= {name: "label" for edge in views.EDGES for name in edge}
    if question:
        fields = [_field(visit, name, parameter) for name, parameter in question.parameters.items()]
        fields.append(tag("input", type="hidden", name="question", value=question.name))
    else:
        fields = []
    others = "Other parameters, as JSON" if question else "Parameters, as JSON"
    fields.append(widgets.field("parameters", others, address["parameters"], placeholder='{"lemma": "more"}'))
    cypher = address["cypher"] or (question.cypher.strip() if question else _FIRST)
    found = [
        tag("h1", question.title if question else "Ask the graph in Cypher"),
        widgets.note(
            *widgets.marked_up(question.description if question else "Queries can only read. Ctrl+Enter runs one.")
        ),
        tag("Console", *fields, cypher=cypher, words=words, key=address["question"]),
    ]
    return {"console": {"children": markup(*found)}}


def _field(visit: PageRequest, name: str, parameter: Parameter) -> Tag:
    given = visit.address[f"${name}"]
    if name == "source":
        given = given or ("" if visit.address["cypher"] else visit.source)  # a query that was run keeps its choice
        options = (tag("option", source or "All sources", value=source) for source in ("", *visit.sources))
        return tag("label", tag("small", name), tag("select", *options, name="$source", defaultValue=given, key=given))
    kind = {"type": "number", "step": 1 if parameter.kind == "integer" else "any"} if parameter.kind != "string" else {}
    return widgets.field(
        f"${name}", name, given or ("" if parameter.default is None else str(parameter.default)), **kind
    )


def _wire(app: Dash, db: Database) -> None:
    @app.server.post("/_run")
    def run() -> Response:
        asked = request.get_json()
        return as_json(console.answer(db, Address(settings=asked["settings"]), asked["ticket"]))

    @app.server.post("/_cancel")
    def cancel() -> Response:
        return as_json({"remark": guard.cancel(db, request.get_json()["ticket"])})

    # Not among the assets, which every page loads.
    @app.server.get("/_ace/<name>")
    def ace(name: str) -> Response:
        return send_from_directory(str(files("djangocms_static_ace") / "static/admin/vendor/ace"), name)


PAGE = Page(
    "Query",
    ["/query"],
    _layout,
    [Part(["question"], _catalogue), Part([], _schema), Part(["question", "cypher", "parameters", *_FIELDS], _console)],
    wire=_wire,
)
