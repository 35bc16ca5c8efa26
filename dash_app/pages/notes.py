"""All notes and saved searches, and the routes that change them. Only these routes write to the graph."""

import io
import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import flask
from dash import Dash, html

from syntaxlens.common.errors import InputError, SyntaxlensError
from syntaxlens.common.export import to_csv
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import console, text, widgets
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, as_json, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.panels import notes
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listed, listing, table
from syntaxlens.dash_app.report import document
from syntaxlens.queries.browse import listings, views
from syntaxlens.queries.notes import reading, records, writing
from syntaxlens.queries.notes.records import Note, Saved
from syntaxlens.store.database import Database, Row

_NONE_YET = "There are no notes yet. Open a feature, and write under its headline or press `s` to star it."


def _layout() -> Any:
    return html.Div([html.Div(id="head"), html.Div(id="body")], className="sheet alone", tabIndex=0)


def _head(request: PageRequest) -> Props:
    box = widgets.field("search", "Words in a note, a tag or a saved search", request.address["search"])
    return {"head": {"children": markup(tag("h1", "Notes"), widgets.form(box, button="Search"))}}


def _body(request: PageRequest) -> Props:
    address, tags = request.address, reading.tags(request.db)
    found = reading.notes(request.db, tag=address["tag"] or None, search=address["search"])
    readings = views.readings(request.db, found["feature"].head(listed(address)).to_list())

    def feature(row: Row) -> Tag:
        if row["status"] == reading.NOT_LOADED:
            return tag("span", text.visible(row["feature"]), " ", tag("small", reading.NOT_LOADED))
        return feature_link(row["feature"], readings.get(row["feature"]), in_full=True)

    columns: Columns = {"Feature": feature, "Note": lambda row: notes.editor(row, list(tags))}
    nothing = "No note matches." if address["tag"] or address["search"] else _NONE_YET
    shown = [
        tag("div", *notes.tag_links(request, tags), cls="chips"),
        widgets.with_actions(
            widgets.heading(counted(len(found), "note")), *(_downloads(address) if len(found) else [])
        ),
        tag("div", listing(address, found, columns), cls="notes")
        if len(found)
        else widgets.note(*widgets.marked_up(nothing)),
        *_saved(request),
    ]
    return {"body": {"children": markup(*shown)}}


def _downloads(address: Address) -> list[Tag]:
    query = urlencode({name: address[name] for name in ("tag", "search") if address[name]})
    titles = {"html": "Report", "tex": "LaTeX", "csv": "CSV", "jsonl": "JSON Lines"}
    return [tag("a", title, href=f"/notes.{suffix}?{query}", download="") for suffix, title in titles.items()]


def _saved(request: PageRequest) -> list[Tag]:
    def row(saved: Saved) -> list[Any]:
        if saved.kind == "pattern":
            changes = to_page("/find", source=request.source, q=saved.text)
        else:
            changes = to_page("/query", source=request.source, cypher=saved.text, parameters=saved.parameters)
        shown = tag("code", text.shortened(saved.text, 300))
        return [link(request.address, changes, saved.name), saved.kind, shown, tag("Forget", name=saved.name)]

    found = [
        each for each in reading.saved(request.db) if reading.matches(request.address["search"], each.name, each.text)
    ]
    return (
        [widgets.heading("Saved searches"), table(["Name", "Kind", "Text", "Delete"], map(row, found))] if found else []
    )


def _write_note(db: Database, asked: Row) -> Row:
    """`base` is the text that the tab started from. If the note has changed since, both texts are kept."""
    feature = records.checked_text(asked.get("feature"))
    for name in reading.unknown(db, [feature]):
        listings.feature(db, name)  # fails, and says why
    written, base = (records.checked_text(asked.get(key, "")) for key in ("text", "base"))

    def change(note: Note) -> Note:
        if "text" in asked and written != base:
            note = note.rewritten(written if note.text == base else records.merged_text(note.text, written))
        return note.retagged(*([records.checked_name(asked[key])] if key in asked else [] for key in ("tag", "untag")))

    writing.edit(db, [feature], change, reviewed=bool(asked.get("reviewed")))
    return {"note": notes.for_editor(notes.stored(db, feature))}


def _write_saved(db: Database, asked: Row) -> Row:
    name = records.checked_name(asked.get("name"))
    if asked.get("delete"):
        writing.forget(db, name)
        return {}
    address = Address(settings=asked["settings"])
    if asked.get("kind") == "query":
        values = console.parameters(db, address)
        saved = records.checked_saved(name, "query", address["cypher"], json.dumps(values) if values else "")
    else:
        saved = records.checked_saved(name, "pattern", address["q"])
    if not asked.get("replace") and any(each.name == name and each != saved for each in reading.saved(db)):
        return {"isTaken": True}
    writing.save(db, saved, overwrite=bool(asked.get("replace")))
    return {}


def _file(db: Database, suffix: str, tag: str | None, search: str | None) -> str:
    if suffix == "jsonl":
        return records.to_json_lines(reading.chosen(db, tag, search))
    found = reading.notes(db, tag=tag, search=search)
    if suffix == "csv":
        return to_csv(found)
    if tag and not search:
        return document.write(db, document.Request(f"notes.{suffix}", tag=tag))
    return document.write(db, document.Request(f"notes.{suffix}", found["feature"].to_list()))


def _wire(app: Dash, db: Database) -> None:
    def accept(path: str, write: Callable[[Database, Row], Row]) -> None:
        def respond() -> flask.Response:
            # `Access` refuses any other origin. A browser names one in every POST, so nothing else gets this far.
            if "Origin" not in flask.request.headers:
                return flask.Response("Only the app's own pages write notes.\n", 403, mimetype="text/plain")
            try:
                if not isinstance(asked := flask.request.get_json(), dict):
                    raise InputError("Send a JSON object.")
                return as_json(write(db, asked))
            except SyntaxlensError as error:
                return as_json({"problem": str(error)})

        app.server.add_url_rule(path, path, respond, methods=["POST"])

    accept("/_note", _write_note)
    accept("/_save", _write_saved)

    @app.server.get("/notes.<any(html, tex, csv, jsonl):suffix>")
    def download(suffix: str) -> flask.Response:
        try:
            content = _file(db, suffix, flask.request.args.get("tag") or None, flask.request.args.get("search"))
        except SyntaxlensError as error:
            return flask.Response(f"{error}\n", 400, mimetype="text/plain")
        return flask.send_file(io.BytesIO(content.encode()), as_attachment=True, download_name=f"notes.{suffix}")


PAGE = Page(
    "Notes", ["/notes"], _layout, [Part(["search"], _head), Part(["search", "tag", "notes", "rows"], _body)], wire=_wire
)
