"""The experiments on a feature's contexts, and the words that each context needs."""

from functools import partial
from typing import Any

from syntaxlens.dash_app.framework import Changes, Size, Tag, markup, tag
from syntaxlens.dash_app.framework.jobs import JOBS
from syntaxlens.dash_app.panels.listing import sentence, stack, table
from syntaxlens.dash_app.panels.running import why_not
from syntaxlens.dash_app.pictures.arcs import Arcs, kept_words
from syntaxlens.dash_app.pictures.canvas import Canvas
from syntaxlens.dash_app.subject import Subject
from syntaxlens.dash_app.widgets import bar, heading, note
from syntaxlens.model.probe import material, report
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.store.database import Row

_NOTICEABLE = 0.3  # of the peak's activation, lost with a word


def probe(subject: Subject, room: Size) -> list[Any]:
    source = subject.request.sources[subject.facts["source"]]
    if missing := why_not(source):
        return [markup(missing)]
    key = subject.id, source.get("revision"), source["weights"]
    job = JOBS.ask(key, report.probe, lambda: (material.read(subject.request.db, subject.id),))
    found: report.Report | None = job.result
    if found is None:
        return [markup(job.shown("Editing the contexts and running them."))]
    verdict = tag("p", found.verdict.sentence, cls="verdict")
    if not found.needs:
        return [markup(verdict)]
    titles = ["Test", "Activation kept", "Contexts", "For example"]
    return [
        markup(
            verdict,
            table(titles, map(_test, found.tests.iter_rows(named=True))),
            heading("The words that each context needs"),
            note("The darker a word, the more of the peak's activation is lost when others of its tag replace it."),
        ),
        _trees(subject, found.needs).picture(
            subject.own("picture"), f"{subject.id} probe", "The needed words in each tree", room.height, in_rows=True
        ),
    ]


def _test(row: Row) -> list[Any]:
    name: Tag = stack(tag("span", row["test"]), *([tag("code", row["link"])] if row["link"] else []))
    example = stack(tag("span", sentence(row["original"]), cls="quiet"), sentence(row["example"]))
    return [name, bar(min(row["kept"], 1), f"{row['kept']:.0%}"), row["contexts"], example]


def _trees(subject: Subject, contexts: list[report.Needs]) -> Canvas:
    def tip(word: Word) -> str:
        return f"Replacing it loses {word.activation:.0%}" if word.activation else "Not needed, or not tested"

    def on_click(rank: int, word: Word) -> Changes:
        return {subject.own("context"): rank}

    arcs = Arcs(1, lambda word: word.text, tip)
    for needs in contexts:
        lost = {i: 1 - kept for i, kept in needs.kept.items() if 1 - kept >= _NOTICEABLE}
        words = {
            word.i: Word(word.i, word.text, word.lemma, word.pos, word.dep, word.head, True, lost.get(word.i, 0))
            for word in needs.words
        }
        context = Context(needs.rank, needs.activation, True, "", 0, needs.peak, False, "", words)
        shown = kept_words(context, inactive=False, near=False)
        arcs.row(context, shown, partial(on_click, needs.rank), None)
    return arcs.canvas
