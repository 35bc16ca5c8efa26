"""A marked sentence as a tree, whose words a click loosens or tightens."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from syntaxlens.dash_app.framework import Changes, PageRequest, markup
from syntaxlens.dash_app.pictures.arcs import Arcs
from syntaxlens.dash_app.widgets import note
from syntaxlens.queries.browse import listings
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.store.database import Database

if TYPE_CHECKING:
    from syntaxlens.queries.find.examples import Example, Level

_MEANINGS: dict["Level | None", str] = {
    "lemma": "this word",
    "pos": "its part of speech",
    "any": "any word",
    None: "left out",
}


def example(request: PageRequest) -> "Example":
    """The sentence in the setting `like`. The setting `marks`, such as `2-lemma_3-pos`, overrides its own marks."""
    read = request.ask(_read, request.address["like"], request.source)
    given = dict(mark.partition("-")[::2] for mark in request.address["marks"].split("_"))
    marked = {i: level for i in range(len(read.tokens)) for level in _MEANINGS if level and given.get(str(i)) == level}
    return replace(read, marked=marked) if read.peak in marked else read


def _read(db: Database, sentence: str, source: str) -> "Example":
    from syntaxlens.queries.find import examples

    return examples.read(sentence, listings.pipeline(db, source))


def tree(marked: "Example", scene: str) -> list[Any]:
    def following(word: Word) -> "Level | None":
        levels = [level for level in _MEANINGS if level or word.i != marked.peak]
        return levels[(levels.index(marked.marked.get(word.i)) + 1) % len(levels)]

    def on_click(word: Word) -> Changes:
        levels = {**marked.marked, word.i: following(word)}
        return {"marks": "_".join(f"{i}-{level}" for i, level in sorted(levels.items()) if level)}

    def label(word: Word) -> str:
        return {"pos": word.pos, "any": "ANY"}.get(marked.marked.get(word.i, ""), word.text)

    def tip(word: Word) -> str:
        return f"Now: {_MEANINGS[marked.marked.get(word.i)]}. After a click: {_MEANINGS[following(word)]}."

    rows = marked.tokens.select("i", "text", "lemma", "pos", "dep", "head", "space").iter_rows()
    shades = dict.fromkeys(marked.marked, 0.3) | {marked.peak: 1}
    words = {row[0]: Word._make([*row, shades.get(row[0], 0)]) for row in rows}
    context, arcs = Context(0, 1, True, "", 0, marked.peak, False, "", words), Arcs(1, label, tip)
    arcs.row(context, context.sentence, on_click, None)
    return [
        arcs.canvas.picture("example", scene, "The example's dependency tree", 220),
        markup(note("Click a word to tighten or loosen it: this word → its part of speech → any word → left out.")),
    ]
