"""What opens over the page: one context in full, or the Cypher behind a view."""

from dataclasses import replace
from typing import Any

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Tag, link, markup, tag
from syntaxlens.dash_app.framework.address import to_feature
from syntaxlens.dash_app.panels import running, tabs
from syntaxlens.dash_app.panels.picks import picked
from syntaxlens.dash_app.panels.reading import reading
from syntaxlens.dash_app.panels.sentences import shaded
from syntaxlens.dash_app.pictures.arcs import Arcs
from syntaxlens.dash_app.pictures.branches import LABELS
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import heading, number, save_buttons, with_actions
from syntaxlens.queries.browse import views
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.queries.patterns import Pattern

SETTINGS = ("context", "context2", "word", "edit", "cypher")


def drawer(subjects: list[Subject]) -> tuple[str, list[Any]] | None:
    """The title and the content, if the address opens any."""
    for subject in subjects:
        rank = subject.address.whole(subject.own("context"))
        if context := next((context for context in subject.contexts if context.rank == rank), None):
            title = f"Context {rank} of {text.visible(subject.id)}, activation {number(context.activation)}"
            return title, _context(subject, context)
    if subjects and subjects[0].address["cypher"]:
        return "The Cypher behind this view", [markup(*_cypher(subjects[0]))]
    return None


def _context(subject: Subject, context: Context) -> list[Any]:
    context = replace(context, words=views.window(subject.request.db, subject.id, context.window))
    i = subject.address.whole("word")
    word = context.words[i if i in context.words else context.peak]
    arcs = Arcs(subject.maximum, LABELS["word"])
    arcs.row(context, context.sentence, lambda word: {"word": word.i}, word.i)
    title = "Its tree, less sure because the window's edge cuts the sentence" if context.cut else "Its tree"
    window = tag("p", *shaded(context, context.words.values(), subject.maximum), cls="window", dir="auto")
    others = tag("div", *_other_features(subject, context, word), cls="firing")
    return [
        markup(with_actions(heading(title), *save_buttons("#sentence", f"{subject.id} context {context.rank}"))),
        arcs.canvas.picture("sentence", f"{subject.id} {context.rank}", "The sentence's dependency tree", 200),
        markup(*running.editor(subject, context)),
        markup(tag("div", tag("div", heading("The text around it"), window), others, cls="halves")),
    ]


def _other_features(subject: Subject, context: Context, word: Word) -> list[Tag]:
    address, closed = subject.address, dict.fromkeys(SETTINGS)
    rows = [
        link(
            address,
            to_feature(row["feature"]),
            tag("small", text.visible(row["feature"])),
            reading(row["reading"]),
            tag("small", number(row["activation"])),
            cls="feature",
        )
        for row in views.firing_on(subject.request.db, context.window, word.i)
        if row["feature"] != subject.id
    ]
    wider = link(address, closed | {"q": word.lemma}, f"Features that peak on “{text.label(word.lemma)}” anywhere")
    return [
        heading("Other features on this ", tag("bdi", f"“{text.label(word.text)}”", cls="reading")),
        *(rows or [tag("p", "None is known to fire here.")]),
        tag("p", wider if word.lemma.strip() else None),
        tag("p", "Click a word of the tree for its features.", cls="quiet"),
    ]


def _cypher(subject: Subject) -> list[Tag]:
    tab, pick = tabs.chosen(subject.address), picked(subject)
    queries = [views.cypher(name, subject.id) for name in (*tab.queries, "patterns")]
    if mined := (pick.mined if pick else None) or subject.headline:
        counting = Pattern.parse(mined.text).cypher(subject.facts["source"])
        queries.append(f"// Every feature that peaks in {mined.text}\n{counting}")
    return [
        tag("p", "Each of these runs as it stands in ", tag("code", "syntaxlens query"), " or in Neo4j's own tools."),
        *(tag("pre", query) for query in queries),
    ]
