"""Dependency trees as rows of words under arcs, with their peaks in one column."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Changes
from syntaxlens.dash_app.pictures.canvas import BOX_HEIGHT, SMALL, Canvas
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.browse.views import Context, Word
from syntaxlens.queries.patterns import glossary

REACH = 40  # a row shows at most this many words on either side of the peak
_NEARBY = 5
_SPACING, _LEVEL, _MAX_LEVEL = 6, 8, 12
_MARK_WIDTHS = {"…": 16, "[": 10, "]": 10}


def kept_words(
    context: Context, *, inactive: bool, near: bool, named: Collection[str] = (), phrase: range = range(0)
) -> list[int]:
    """A row's words: the active ones, the peak's head, the nearest with each `named` lemma, and the ends of `phrase`.

    The words that join these to the peak are shown too, so that the row is still a tree.
    """
    words, peak = context.words, context.peak
    wanted = {i for i in context.sentence if abs(i - peak) <= REACH and (inactive or words[i].activation > 0)}
    wanted |= {i for i in context.sentence if i == words[peak].head or (near and words[i].head == peak)}
    farthest_first = sorted((i for i in context.sentence if abs(i - peak) <= _NEARBY), key=lambda i: -abs(i - peak))
    wanted.update({words[i].lemma: i for i in farthest_first if words[i].lemma in named}.values())
    wanted |= {i for i in (*phrase[:1], *phrase[-1:]) if i in context.sentence and abs(i - peak) <= REACH}
    kept, spine = {peak}, context.lineage(peak)
    on_spine = set(spine)
    for i in wanted:
        while i not in on_spine:
            kept.add(i)
            i = words[i].head
        kept.update(spine[: spine.index(i) + 1])
    return sorted(kept)


def _facts(word: Word) -> str:
    labels = (glossary.meaning(label) or label for label in (word.pos, word.dep))
    return "\n".join([*labels, f"Activation {number(word.activation)}"])


@dataclass
class Arcs:
    maximum: float
    label: Callable[[Word], str]
    tip: Callable[[Word], str] = _facts
    canvas: Canvas = field(default_factory=Canvas)
    _top: float = 0

    def row(
        self,
        context: Context,
        kept: list[int],
        on_click: Callable[[Word], Changes],
        chosen: int | None,
        phrase: range = range(0),
    ) -> None:
        words = context.words
        heads = {i: words[i].head for i in kept if words[i].head != i and words[i].head in kept}
        cells = list(_cells(context.sentence, set(kept), phrase))
        labels = {i: text.label(self.label(words[i])) for i in kept}
        boxes = {i: max(text.width(labels[i], 13, i == context.peak), 14) + 8 for i in kept}
        widths = [
            _MARK_WIDTHS[i]
            if isinstance(i, str)
            else max(boxes[i], text.width(words[i].dep, SMALL) if i in heads else 0)
            for i in cells
        ]
        starts = accumulate((width + _SPACING for width in widths), initial=0)
        xs = [start + width / 2 for start, width in zip(starts, widths, strict=False)]
        origin, levels = xs[cells.index(context.peak)], _levels(heads, kept)
        y = self._top + _rise(max(levels.values(), default=0)) + BOX_HEIGHT / 2
        self._top = y + BOX_HEIGHT / 2 + (24 if heads else 7)
        for n, (i, x) in enumerate(zip(cells, xs, strict=True)):
            if i == "…":
                self.canvas.caption(f"{context.rank} gap {n}", x - origin, y, "…")
                continue
            if isinstance(i, str):
                self.canvas.node("bracket", f"{context.rank} {i}", x - origin, y, widths[n], label=i, bold=True)
                continue
            word = words[i]
            self.canvas.node(
                "word",
                f"{context.rank}:{i}",
                x - origin,
                y,
                boxes[i],
                label=labels[i],
                fill=colours.shade(word.activation, self.maximum),
                bold=i == context.peak,
                quiet=word.activation <= 0,
                unread=i > context.peak,
                chosen=i == chosen,
                tip=f"{text.label(word.text, 200)}\n{self.tip(word)}",
                changes=on_click(word),
            )
        for i, head in heads.items():
            way = 1 if i > head else -1
            ends = f"{context.rank}:{head}", f"{context.rank}:{i}"
            bends = [-way * _rise(levels[i])] * 2
            self.canvas.edge("arc", *ends, label=words[i].dep, bends=bends, start=f"{6 * way}px -50%")


def _rise(level: int) -> int:
    return 5 + min(level, _MAX_LEVEL) * _LEVEL if level else 0


def _cells(sentence: list[int], kept: set[int], phrase: range) -> Iterable[int | str]:
    """The kept words, with `…` for each run of others, and square brackets around the phrase."""
    for n, i in enumerate(sentence):
        if i in kept:
            if i in phrase[:1]:
                yield "["
            yield i
            if i in phrase[-1:]:
                yield "]"
        elif n == 0 or sentence[n - 1] in kept:
            yield "…"


def _levels(heads: dict[int, int], kept: list[int]) -> dict[int, int]:
    """The height of each word's arc: one above all that it spans."""
    place = {i: n for n, i in enumerate(kept)}
    skyline, levels = [0] * len(kept), {}
    for i in sorted(heads, key=lambda i: abs(place[i] - place[heads[i]])):
        start, end = sorted((place[i], place[heads[i]]))
        levels[i] = max(skyline[start:end]) + 1
        skyline[start:end] = [levels[i]] * (end - start)
    return levels
