"""Real activations: beside the rules' guesses, and on a context that the reader has edited."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from syntaxlens.common.errors import InputError
from syntaxlens.dash_app import colours, text, widgets
from syntaxlens.dash_app.framework import PageRequest, Tag, tag
from syntaxlens.dash_app.framework.jobs import JOBS
from syntaxlens.dash_app.panels.listing import feature_link, table
from syntaxlens.dash_app.subject import Subject
from syntaxlens.model import activations, weights
from syntaxlens.queries.browse.views import Context
from syntaxlens.store.database import Row

_STRONGEST = 8  # features on a word


def why_not(source: Row) -> Tag | None:
    """A note on what the model needs before it can be run for this source, if it needs anything."""
    try:
        weights.of_source(source)
    except InputError as error:
        return widgets.note(*widgets.marked_up(str(error)))
    return None


def beside_predictions(request: PageRequest, written: str, predicted: pl.DataFrame) -> list[Tag]:
    def draw(found: pl.DataFrame) -> list[Tag]:
        words = pl.concat([frame.select("start", "word") for frame in (found, predicted)]).unique().sort("start")
        rows = [
            _word_row(word, found.filter(start=start), predicted.filter(start=start)["feature"])
            for start, word in words.iter_rows()
        ]
        return [table(["Word", "The strongest features, with their activations", "The rules' guesses"], rows)]

    return [widgets.heading("What the model does"), *_run(request.sources[request.source], [written], None, draw)]


def editor(subject: Subject, context: Context) -> list[Tag]:
    """A box with the context's sentence. Both versions are run alone, so that only the edit differs between them."""
    source, edited = subject.request.sources[subject.facts["source"]], subject.address["edit"]
    title = widgets.heading("Edit it and run it again")
    if note := why_not(source):
        return [title, note]
    texts = [context.text.strip(), edited]

    def draw(found: pl.DataFrame) -> list[Tag]:
        halves = (
            tag("div", tag("small", name), tag("p", *_shaded(texts[line], found.filter(line=line), subject.maximum)))
            for line, name in enumerate(["The original sentence, run alone", "Edited"])
        )
        return [tag("div", *halves, cls="columns rerun")]

    box = widgets.field("edit", "The sentence", edited or " ".join(texts[0].splitlines()))
    return [
        title,
        widgets.form(box, button="Run"),
        *(_run(source, texts, subject.facts["index"], draw) if edited else []),
    ]


def _run(source: Row, texts: list[str], feature: int | None, draw: Callable[[pl.DataFrame], list[Tag]]) -> list[Tag]:
    if note := why_not(source):
        return [note]
    key = source["name"], source["weights"], texts, feature
    job = JOBS.ask(key, activations.on_words, lambda: (source, texts, feature))
    return [job.shown("Running the model.")] if job.result is None else draw(job.result)


def _word_row(word: str, firing: pl.DataFrame, guessed: Sequence[str] | pl.Series) -> list[Any]:
    real = dict(firing.select("feature", "activation").iter_rows())
    strongest = [_with_value(feature, real[feature]) for feature in list(real)[:_STRONGEST]]
    if len(real) > _STRONGEST:
        strongest.append(tag("small", f"and {len(real) - _STRONGEST} more", cls="quiet"))
    if firing["outlier"].any():
        strongest.append(tag("small", "an attention sink, where activations mean little", cls="doubt"))
    guesses = (_with_value(feature, real.get(feature, 0)) for feature in guessed)
    return [tag("b", text.label(word)), tag("span", *strongest, cls="several"), tag("span", *guesses, cls="several")]


def _with_value(feature: str, activation: float) -> Tag:
    value = tag("b", widgets.number(activation)) if activation else tag("span", "silent", cls="quiet")
    return tag("span", feature_link(feature), " ", value)


def _shaded(written: str, firing: pl.DataFrame, maximum: float) -> list[Tag | str]:
    def shade(word: str, row: Row) -> Tag:
        mark = tag("mark", word, style={"background": colours.shade(row["activation"], maximum)})
        return tag("span", mark, tag("small", widgets.number(row["activation"])), cls="valued")

    return widgets.with_marks(written, firing, shade)
