"""Which features a source's rules expect on each word of a sentence."""

from functools import partial
from typing import Any

from dash import html

from syntaxlens.common.terminal import counted
from syntaxlens.dash_app import text, widgets
from syntaxlens.dash_app.framework import Address, Page, PageRequest, Part, Props, Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_map
from syntaxlens.dash_app.panels import running
from syntaxlens.dash_app.panels.listing import feature_link, table
from syntaxlens.dash_app.panels.reading import notation
from syntaxlens.store.database import Row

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
    caution = widgets.warning(f"A prediction, from the rules of {request.source} alone, with no model.")
    real = running.beside_predictions(request, written, found)
    if found.is_empty():
        return [caution, widgets.note("No rule holds on any of its words."), *real]
    rows = [
        [tag("b", text.label(word)), tag("span", *map(_predicted, features, rules), cls="several")]
        for word, features, rules in words.select("word", "feature", "rule").iter_rows()
    ]
    title = widgets.heading(counted(found["feature"].n_unique(), "predicted feature"))
    lit = link(request.address, to_map(request.source, found["feature"]), "Show them on the map")
    return [
        caution,
        tag(
            "p",
            *widgets.with_marks(written, words, partial(_underlined, request.address, request.source)),
            cls="predicted",
            dir="auto",
        ),
        *real,
        widgets.with_actions(title, lit),
        table(["Word", "Features, each with the rule that holds"], rows),
    ]


def _predicted(feature: str, rule: str) -> Tag:
    return tag("span", feature_link(feature, view="rules"), notation(rule), cls="named")


def _underlined(address: Address, source: str, word: str, row: Row) -> Tag:
    """A predicted word links to its features. It is not orange, as nothing was measured."""
    features = row["feature"]
    hint = f"Show its {counted(len(features), 'feature')} on the map"
    return link(
        address, to_map(source, features), tag("u", word), tag("small", len(features)), cls="valued", title=hint
    )


PAGE = Page("Predict", ["/predict"], _layout, [Part(["text"], _draw)])
