"""A feature's views as drawings, for files and notebooks. They use the layouts of the app's tabs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from syntaxlens.common.errors import InputError, NotFoundError, suggestion
from syntaxlens.common.terminal import counted
from syntaxlens.dash_app.framework import Changes, Size
from syntaxlens.dash_app.panels.construction import with_phrases
from syntaxlens.dash_app.pictures import branches
from syntaxlens.dash_app.pictures.arcs import Arcs, kept_words
from syntaxlens.dash_app.pictures.canvas import Canvas
from syntaxlens.dash_app.pictures.folding import fold
from syntaxlens.dash_app.pictures.lines import context_lines, table_lines
from syntaxlens.dash_app.pictures.merged_tree import MergedTree
from syntaxlens.dash_app.pictures.shapes import Drawing
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.queries.patterns import Pattern


@dataclass(frozen=True)
class Options:
    room: Size  # the merged views fold their rarer branches to fit it
    ranks: Collection[int] | None = None  # of the contexts to draw
    rows: int = 10  # without `ranks`, how many a view draws that gives each its own row
    by: str | None = None  # a key of `branches.LABELS`
    at_peak: bool = True  # otherwise contexts are merged where their firing starts
    minimum: int | None = None
    inactive: bool = False
    near: bool = False


def draw(subject: Subject, view: str, options: Options) -> Drawing:
    check_view(view)
    if options.by not in (None, *branches.LABELS):
        raise InputError(f"Words cannot be labelled by {options.by}. Choose from {', '.join(branches.LABELS)}.")
    if not subject.contexts:
        raise NotFoundError(f"{subject.id} has no contexts, so there is nothing to draw.")
    return VIEWS[view](subject, options)


def check_view(view: str) -> None:
    if view not in VIEWS:
        raise InputError(f"There is no view {view}.{suggestion(view, VIEWS)} Choose from {', '.join(VIEWS)}.")


def joint_trees(subject: Subject, contexts: list[Context], by: str, *, inactive: bool, near: bool) -> Canvas:
    """A row for each context. In the app, a click on a word opens its context."""

    def on_click(rank: int, word: Word) -> Changes:
        return {subject.own("context"): rank, "word": word.i}

    arcs = Arcs(subject.maximum, branches.LABELS[by])
    named = Pattern.parse(subject.headline.text).lemmas() if subject.headline else []
    for context in contexts:
        phrase = subject.phrases.get(context.rank, range(0))
        kept = kept_words(context, inactive=inactive, near=near, named=named, phrase=phrase)
        arcs.row(context, kept, partial(on_click, context.rank), None, phrase)
    return arcs.canvas


def _merged(steps: branches.Steps, title: str, subject: Subject, options: Options) -> Drawing:
    contexts = _chosen(subject, options, subject.strong)
    anchors = [(each, each.peak if options.at_peak else branches.firing_start(each)) for each in contexts]
    merged = branches.merge(anchors, steps, branches.LABELS[options.by or "lemma"])
    roots = fold(merged, options.room, options.minimum, set(), merged.showing(subject.headline))
    tree = MergedTree(roots, subject.maximum, lambda box: {}, "", None)
    canvas = tree.draw(shade_right=options.at_peak and steps is branches.by_order)
    return Drawing.of(canvas, f"{title} of {_which(subject, contexts)}, merged. Numbers count contexts.")


def _joint(subject: Subject, options: Options) -> Drawing:
    contexts = _chosen(subject, options, subject.contexts[: options.rows])
    subject = with_phrases(subject)
    canvas = joint_trees(subject, contexts, options.by or "word", inactive=options.inactive, near=options.near)
    is_bracketed = any(subject.phrases.get(context.rank) for context in contexts)
    key = " Brackets mark the phrase of its construction." if is_bracketed else ""
    return Drawing.of(canvas, f"The dependency trees of {_which(subject, contexts)}.{key}")


def _contexts(subject: Subject, options: Options) -> Drawing:
    contexts = _chosen(subject, options, subject.contexts[: options.rows])
    return context_lines(contexts, subject.maximum, options.room.width, f"The text of {_which(subject, contexts)}.")


def _rules(subject: Subject, options: Options) -> Drawing:
    from syntaxlens.analysis.rules.inspection import inspect

    rules, rows = subject.facts.get("rules") or [], [["No rule was found", "", ""]]
    if rules:
        found = inspect(subject.request.db, subject.id)
        counts = zip(rules, found.hits, found.firings, strict=True)
        rows = [[rule, f"{hits}/{len(subject.strong)}", f"{firings:,}"] for rule, hits, firings in counts]
    return table_lines(["Rule", "Strong peaks", "Any firing"], rows, f"The rules of {subject.id}.")


def _similar(subject: Subject, options: Options) -> Drawing:
    from syntaxlens.analysis.compare import similarity

    found = similarity.similar(subject.request.db, subject.id, None, options.rows)
    rows = [[row["feature"], row["reading"] or "", f"{row['score']:.2f}"] for row in found.iter_rows(named=True)]
    return table_lines(["Feature", "Pattern", "Structure"], rows, f"The features nearest to {subject.id} in structure.")


def _chosen(subject: Subject, options: Options, usual: list[Context]) -> list[Context]:
    if options.ranks is None:
        return usual
    if chosen := [context for context in subject.contexts if context.rank in options.ranks]:
        return chosen
    raise InputError(f"{subject.id} has none of these contexts. Its ranks go from 0 to {len(subject.contexts) - 1}.")


def _which(subject: Subject, contexts: list[Context]) -> str:
    """Says what a picture rests on."""
    everything = f"{counted(len(subject.contexts), 'context')} of {subject.id}"
    if contexts == subject.contexts:
        return f"the {everything}"
    if contexts == subject.analysed[: len(contexts)]:
        return f"the strongest {len(contexts)} of the {everything}"
    return f"{len(contexts)} of the {everything}"


VIEWS: dict[str, Callable[[Subject, Options], Drawing]] = {
    "merged": partial(_merged, branches.by_order, "The words around the peaks"),
    "tree": partial(_merged, branches.by_dependency, "The dependency trees"),
    "joint": _joint,
    "contexts": _contexts,
    "rules": _rules,
    "similar": _similar,
}
