"""Which features a source's rules expect on each word of a sentence."""

from typing import Any

import polars as pl
from dash import html

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.framework import Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_map
from syntaxlens.dash_app.panels.listing import feature_link, table
from syntaxlens.dash_app.panels.reading import notation

_SENTENCES = (
    "It was too late to apologise, so I usually stay home.",
    "Depending on the weather, the bridge can be closed.",
)
_LONGEST = 10_000  # characters. The text is in the address, whose length the server limits


def _layout() -> Any:
    return html.Div(html.Div(id="prediction"), className="sheet alone", tabIndex=0)


def _draw(request: PageRequest) -> Props:
    address, written = request.address, request.address["text"]
    tries = (link(address, {"text": sentence}, sentence) for sentence in _SENTENCES)
    found = [
        tag("h1", "Predict the features of a text"),
        widgets.form(widgets.field("text", "Any English text", written, "textarea", rows=4), button="Predict"),
        tag("p", tag("span", "Try:", cls="quiet"), *tries, cls="several"),
        *(_predictions(request, written) if written.strip() else []),
    ]
    return {"prediction": {"children": markup(*found)}}


def _predictions(request: PageRequest, written: str) -> list[Tag]:
    from syntaxlens.analysis.rules.rulebook import predict

    if len(written) > _LONGEST:
        said = f"This text has {len(written):,} characters, and this page takes {_LONGEST:,}."
        return [widgets.problem(f"{said} syntaxlens predict SOURCE FILE takes longer ones.")]
    found = request.ask(predict, request.source, (written,))
    words = found.group_by("start", "end", "word", maintain_order=True).agg("feature", "rule")
    caution = widgets.warning(f"A prediction, from the rules of {request.source}. No model has read this text.")
    if found.is_empty():
        return [caution, widgets.note("No rule holds on any of its words.")]
    rows = [
        [tag("b", text.label(word)), tag("span", *map(_predicted, features, rules), cls="several")]
        for word, features, rules in words.select("word", "feature", "rule").iter_rows()
    ]
    title = widgets.heading(counted(found["feature"].n_unique(), "predicted feature"))
    lit = link(request.address, to_map(request.source, found["feature"]), "Show them on the map")
    return [
        caution,
        tag("p", *_underlined(request, written, words), cls="predicted", dir="auto"),
        widgets.with_actions(title, lit),
        table(["Word", "Features, each with the rule that holds"], rows),
    ]


def _predicted(feature: str, rule: str) -> Tag:
    return tag("span", feature_link(feature, view="rules"), notation(rule), cls="named")


def _underlined(request: PageRequest, written: str, words: pl.DataFrame) -> list[Tag | str]:
    """The text, in which each predicted word links to its features. No word is orange, as nothing was measured."""
    found: list[Tag | str] = []
    done = 0
    for start, end, features in words.select("start", "end", "feature").iter_rows():
        word = tag("u", text.visible(written[start:end])), tag("small", len(features))
        hint = f"Show its {counted(len(features), 'feature')} on the map"
        marked = link(request.address, to_map(request.source, features), *word, cls="valued", title=hint)
        found += [_lines(written[done:start]), marked, "\n" * written.count("\n", start, end)]
        done = end
    return [*found, _lines(written[done:])]


def _lines(written: str) -> str:
    return "↵\n".join(map(text.visible, written.split("\n")))


PAGE = Page("Predict", ["/predict"], _layout, [Part(["text"], _draw)])
