"""A marked sentence as a tree, whose words a click loosens or tightens."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Address, Changes, PageRequest, Tag, link, markup, tag
from syntaxlens.dash_app.pictures.arcs import Arcs
from syntaxlens.dash_app.widgets import note
from syntaxlens.queries.browse import listings
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.queries.patterns import glossary
from syntaxlens.store.database import Database

if TYPE_CHECKING:
    from syntaxlens.queries.find.examples import Example, Level

_MEANINGS: dict["Level | None", str] = {
    "form": "this word with its fine tag",
    "lemma": "this word",
    "tag": "its fine tag",
    "pos": "its part of speech",
    "any": "any word",
    None: "left out",
}
_AFTER_CLICK: dict["Level | None", "Level | None"] = {
    None: "lemma",
    "form": "lemma",
    "lemma": "pos",
    "tag": "pos",
    "pos": "any",
    "any": None,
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


def tree(marked: "Example", address: Address) -> list[Any]:
    def following(word: Word) -> "Level | None":
        return _AFTER_CLICK[marked.marked.get(word.i)] or ("lemma" if word.i == marked.peak else None)

    def on_click(word: Word) -> Changes:
        return _marks({**marked.marked, word.i: following(word)})

    def label(word: Word) -> str:
        fine = text.shortened(glossary.tag_name(marked.tokens["tag"][word.i]), 22)
        return {"tag": fine, "pos": word.pos, "any": "ANY"}.get(marked.marked.get(word.i, ""), word.text)

    def tip(word: Word) -> str:
        return f"Now: {_MEANINGS[marked.marked.get(word.i)]}. After a click: {_MEANINGS[following(word)]}."

    rows = marked.tokens.select("i", "text", "lemma", "pos", "dep", "head", "space").iter_rows()
    shades = dict.fromkeys(marked.marked, 0.3) | {marked.peak: 1}
    words = {row[0]: Word._make([*row, shades.get(row[0], 0)]) for row in rows}
    context, arcs = Context(0, 1, True, "", 0, marked.peak, False, "", words), Arcs(1, label, tip)
    arcs.row(context, context.sentence, on_click, None)
    return [
        arcs.canvas.picture("example", address["like"], "The example's dependency tree", 220),
        markup(
            note("Click a word to tighten or loosen it: this word → its part of speech → any word → left out."),
            _offers(marked, address),
        ),
    ]


def _offers(marked: "Example", address: Address) -> Tag | None:
    """A link for each fine tag and each relation that the marked words have and the pattern lacks."""
    texts, tags, deps, heads = (marked.tokens[column].to_list() for column in ("text", "tag", "dep", "head"))
    said = {i: f"“{texts[i]}” as {glossary.TAGS.get(tags[i], tags[i])}" for i in marked.tag_marks()}
    for i in marked.relation_marks():
        child = i if heads[i] in marked.marked else next(n for n in marked.marked if heads[n] == i)
        name = glossary.PHRASES.get(deps[child], deps[child])
        said[i] = f"the {name} of “{texts[heads[i]]}”" if child == i else f"“{texts[child]}” in its role: {name}"
    links = [
        link(address, _marks({**marked.marked, i: level}), text.visible(said[i]))
        for i, level in (marked.tag_marks() | marked.relation_marks()).items()
        if marked.narrowed({i: level}).pattern() != marked.pattern()
    ]
    return tag("p", tag("span", "Also ask for", cls="quiet"), *links, cls="several") if links else None


def _marks(levels: Mapping[int, "Level | None"]) -> Changes:
    return {"marks": "_".join(f"{i}-{level}" for i, level in sorted(levels.items()) if level)}
