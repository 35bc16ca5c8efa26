"""From a construction, written as a pattern or shown by example, to the features that fire in it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dash import html

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.pages import sheet
from syntaxlens.dash_app.panels.example import example, tree
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listed, listing, marked_sentence, table
from syntaxlens.dash_app.panels.reading import in_words
from syntaxlens.dash_app.search_box import matches
from syntaxlens.queries.browse import views
from syntaxlens.queries.find.search import Result
from syntaxlens.queries.patterns import Pattern, notation
from syntaxlens.store.database import Row

_EXAMPLES = {
    "It is *more [useful] than that": "“more” and any adjective",
    "We need *to [leave] now": "a verb after “to”",
    "The house *was [built] in May": "a passive",
    "She did *not [go] home": "a negated verb",
}
_PATTERNS = {
    "more [ADJ]": "neighbours: a word, then a part of speech as the peak",
    "[on|upon] _ NOUN": "| is either, _ is any word",
    "[ADJ] <acomp be": "A <relation B: B is the head of A",
    "[VERB] >dobj _ !>nsubj _": "A >relation B: A is the head of B; ! is “no such”",
}
_SHOWN = {"features": "Features", "sentences": "Sentences"}


def is_example(query: str) -> bool:
    """Whether the query is an example sentence: it marks a word with `*` or starts with a capital letter."""
    with suppress(InputError):
        Pattern.parse(query)
        if not _is_plain(query) or len(query.split()) < 4:
            return False
    return bool(re.search(r"\*|^\[?(I\b|A |[A-Z][a-z])", query))


def _is_plain(query: str) -> bool:
    return not re.search(r'[_|&<>"]|[A-Z]{3}', query)


def _settle(request: PageRequest) -> Address:
    """An example goes in `like`, so that `q` is always the pattern."""
    address = request.address
    if is_example(address["q"]):
        address = address.replaced({"like": address["q"], "q": None})
    if address["like"]:
        with suppress(InputError):
            return address.replaced({"q": str(example(replace(request, address=address)).pattern())})
    return address


def _head(request: PageRequest) -> Props:
    address = request.address
    label = "A sentence with [ ] around the word that the feature fires on and * before words to keep, or a pattern"
    box = widgets.field("q", label, address["like"] or address["q"], placeholder=next(iter(_EXAMPLES)))
    form = widgets.form(box, button="Find")
    return {
        "head": {"children": markup(tag("h1", "Find the features that fire in a construction"), form)},
        "beneath": {"children": markup(*_suggestions(request, brief=True)) if address["q"] else None},
    }


def _suggestions(request: PageRequest, *, brief: bool) -> list[Tag]:
    found = []
    for title, queries in ("Try an example", _EXAMPLES), ("Or a pattern", _PATTERNS):
        links = [link(request.address, to_page("/find", source=request.source, q=query), query) for query in queries]
        if brief:
            found += [widgets.heading(title), *(tag("div", each) for each in links)]
        else:
            found.append(table([title, "It finds"], zip(links, queries.values(), strict=True)))
    return found


def _body(request: PageRequest) -> Props:
    address, found = request.address, []
    try:
        if address["like"]:
            found += tree(example(request), address)
        found += _results(request) if address["q"].strip() else [markup(*_suggestions(request, brief=False))]
    except InputError as error:
        found.append(markup(widgets.problem(str(error))))
    return {"body": {"children": found}}


def _results(request: PageRequest) -> list[Any]:
    address, result = request.address, matches(request)
    words = [word for part in result.pattern.parts for word in notation.words(part)]
    groups = {"none": "No grouping"} | {str(n): f"Count what fills {word}" for n, word in enumerate(words, 1)}
    group, title = address.choice("group", groups), counted(len(result.rows), "feature")
    controls = [
        widgets.select("group", "Group by", groups, group, w=200),
        widgets.checkbox(address, "any", "Any firing, not only peaks"),
    ]
    if group == "none":
        controls.insert(0, widgets.segments(address, "show", _SHOWN))
        result = matches(request, sentences=address["show"] == "sentences")
    else:
        result = matches(request, group_by=group)
    kept = {"source": request.source, "q": address["q"], "any": address["any"]}
    actions = [
        link(address, to_page("/", **kept), "Explore them"),
        link(address, to_page("/patterns", view="common", **kept), "In common"),
    ]
    heading = widgets.heading(f"{title} in ", tag("code", text.visible(address["q"]), cls="reading"))
    nothing = widgets.note(f"Nothing in {request.source} matches. Loosen the pattern, or count any firing.")
    if _is_plain(address["q"]) and not address["like"]:
        retry = link(address, {"like": address["q"]}, "Read it as an example sentence")
        nothing = widgets.note(f"Nothing in {request.source} has exactly these words in a row. ", retry)
    return [
        markup(
            widgets.with_actions(heading, *actions) if len(result.rows) else heading,
            tag("p", in_words(address["q"]), cls="quiet"),
        ),
        html.Div(controls, className="controls"),
        markup(
            *map(widgets.warning, result.notes),
            tag(
                "details",
                tag("summary", "The Cypher that ran"),
                tag("pre", result.cypher),
                link(address, to_page("/query", source=request.source, cypher=result.cypher), "Open it in the console"),
            ),
            listing(address, result.rows, _columns(request, result)) if len(result.rows) else nothing,
        ),
    ]


def _columns(request: PageRequest, result: Result) -> Columns:
    address = request.address
    tokens = result.rows["token"].head(listed(address)).to_list() if "token" in result.rows else []
    marked = views.marked(request.db, tokens)

    def in_context(row: Row) -> Tag | None:
        return marked_sentence(*marked[row["token"]]) if row["token"] in marked else None

    kept: dict[str, Any] = {"q": address["q"], "any": address["any"]}
    known: dict[str, tuple[str, Any]] = {
        "feature": ("Feature", lambda row: feature_link(row["feature"], row.get("reading"), **kept)),
        "lemma": ("Word", lambda row: text.label(row["lemma"])),
        "support": ("Support", lambda row: f"{row['support']:,}"),
        "features": ("Features", lambda row: f"{row['features']:,}"),
        "share": ("Share of its contexts", lambda row: widgets.bar(row["share"], f"{row['share']:.0%}")),
        "activation": ("Activation", lambda row: widgets.number(row["activation"])),
        "example": ("Example", in_context),
        "text": ("Sentence", in_context),
    }
    return dict(known[name] for name in result.rows.columns if name in known)


PAGE = Page(
    "Find",
    ["/find"],
    sheet.layout,
    [*sheet.MAP_PARTS, Part(["q", "like"], _head), Part(["q", "like", "marks", "any", "show", "group", "rows"], _body)],
    _settle,
)
