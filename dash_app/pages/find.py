"""From a construction, written as a pattern or shown by example, to the features that fire in it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl
from dash import html

from syntaxlens.common.errors import InputError
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.atlas import Atlas
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_page
from syntaxlens.dash_app.pages import sheet
from syntaxlens.dash_app.panels import feature_map
from syntaxlens.dash_app.panels.example import example, tree
from syntaxlens.dash_app.panels.listing import Columns, feature_link, listed, listing, marked_sentence, table
from syntaxlens.dash_app.panels.reading import in_words
from syntaxlens.dash_app.search_box import is_construction, matches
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
    """Whether it is an example sentence: plain text in which `*` marks a word. All else is read as a pattern."""
    return _parsed(query) is None and _is_plain(query) and bool(re.search(r"\*[\w\[]", query))


def _is_plain(query: str) -> bool:
    """Whether it has none of the signs that only a pattern would have."""
    return not re.search(r"[_|&<>]", query)


def _parsed(query: str) -> Pattern | None:
    with suppress(InputError):
        return Pattern.parse(query)
    return None


def _settle(request: PageRequest) -> Address:
    """An example goes in `like`, so that `q` is always the pattern, with the brackets by which other pages know one."""
    address = request.address
    if is_example(address["q"]):
        address = address.replaced({"like": address["q"], "q": None})
    if address["like"]:
        with suppress(InputError):
            return address.replaced({"q": str(example(replace(request, address=address)).pattern())})
    elif not is_construction(address["q"]) and (pattern := _parsed(address["q"])):
        return address.replaced({"q": str(pattern)})
    return address


def _head(request: PageRequest) -> Props:
    address = request.address
    label = "A pattern, or a sentence with [ ] around the word that the feature fires on and * before each word to keep"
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
        found.append(markup(widgets.problem(str(error)), _as_example(address)))
    return {"body": {"children": found}}


def _as_example(address: Address) -> Tag | None:
    """A way to search by a sentence that has no `*`, and was therefore read as a pattern."""
    if address["like"] or not _is_plain(address["q"]) or " " not in address["q"]:
        return None
    return widgets.note(link(address, {"like": address["q"]}, "Read it as an example sentence"))


def _results(request: PageRequest) -> list[Any]:
    address, result = request.address, matches(request)
    words = [word for part in result.pattern.parts for word in notation.words(part)]
    groups = {"none": "No grouping"} | {str(n): f"Count what fills {word}" for n, word in enumerate(words, 1)}
    group, selected = address.choice("group", groups), Atlas(request).listed["id"].to_list()
    title, narrowed = counted(len(result.rows), "feature"), None
    if len(selected) < len(result.rows):
        title = f"{len(selected):,} of {title}"
        scope = "Only those chosen on the map are listed." if group == "none" else "The groups count all of them."
        narrowed = widgets.note(f"{scope} ", link(address, dict.fromkeys(("zoom", "lasso", "only")), "Show all"))
    controls = [
        widgets.select("group", "Group by", groups, group, w=200),
        widgets.checkbox(address, "any", "Any firing, not only peaks"),
    ]
    if group == "none":
        controls.insert(0, widgets.segments(address, "show", _SHOWN))
        result = matches(request, sentences=address["show"] == "sentences")
        result = replace(result, rows=result.rows.filter(pl.col("feature").is_in(selected)))
    else:
        result = matches(request, group_by=group)
    actions = [
        link(address, feature_map.carried(request, "/"), "Explore them"),
        link(address, feature_map.carried(request, "/patterns", view="common"), "In common"),
        tag("SaveAs", kind="pattern", settings={"q": address["q"]}),
    ]
    heading = widgets.heading(f"{title} in ", tag("code", text.visible(address["q"]), cls="reading"))
    said = widgets.note(f"Nothing in {request.source} matches. Loosen the pattern, or count any firing.")
    nothing = None if narrowed else tag("div", said, _as_example(address))
    return [
        markup(
            widgets.with_actions(heading, *actions) if len(result.rows) else heading,
            tag("p", in_words(address["q"]), cls="quiet"),
            narrowed,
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
    [
        *sheet.MAP_PARTS,
        Part(["q", "like"], _head),
        Part(["like", "marks", "show", "group", "rows", *feature_map.SETTINGS], _body),
    ],
    _settle,
)
