"""Pictures that are lines of text: contexts aligned on their peaks, and a small table."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.pictures.canvas import MARGIN, SMALL
from syntaxlens.dash_app.pictures.shapes import Curve, Drawing, Rectangle, Shape, Text, baseline
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.browse.views import Context, Word

_SIZE, _LINE, _GUTTER, _ELLIPSIS, _COLUMN_GAP = 13, 23, 44, 22, 14


def context_lines(contexts: Sequence[Context], maximum: float, width: float, description: str) -> Drawing:
    """Each line has the peak's activation, and as much of its sentence as fits."""
    shapes: list[Shape] = []
    peak_x = 0.6 * width  # the model had read only the words before the peak, so they get more room
    for row, context in enumerate(contexts):
        y = MARGIN + (row + 0.5) * _LINE
        shapes.append(
            Text(MARGIN, baseline(y, _SIZE), number(context.activation), SMALL, colours.MUTED, anchor="start")
        )
        at, peak = context.sentence.index(context.peak), context.words[context.peak]
        half = _width(peak, bold=True) / 2
        shapes += _shaded(peak, peak_x, y, maximum, bold=True)
        words = [context.words[i] for i in context.sentence]
        shapes += _outward(words[:at][::-1], peak_x - half, MARGIN + _GUTTER, y, maximum)
        shapes += _outward(words[at + 1 :], peak_x + half, width - MARGIN, y, maximum)
    return Drawing(shapes, 0, 0, width, len(contexts) * _LINE + 2 * MARGIN, description)


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]], description: str) -> Drawing:
    lines = [[text.visible(cell) for cell in line] for line in (header, *rows)]
    widths = [max(text.width(cell, _SIZE, bold=True) for cell in column) for column in zip(*lines, strict=True)]
    *lefts, end = accumulate((width + _COLUMN_GAP for width in widths), initial=MARGIN)
    right, rule = end - _COLUMN_GAP, MARGIN + _LINE
    shapes: list[Shape] = [Curve([(MARGIN, rule), (MARGIN, rule), (right, rule), (right, rule)], colours.LINE, 1)]
    for row, line in enumerate(lines):
        y = baseline(MARGIN + (row + 0.5) * _LINE, _SIZE)
        shapes += [Text(x, y, cell, _SIZE, bold=row == 0, anchor="start") for x, cell in zip(lefts, line, strict=True)]
    return Drawing(shapes, 0, 0, right + MARGIN, len(lines) * _LINE + 2 * MARGIN, description)


def _outward(words: list[Word], start: float, limit: float, y: float, maximum: float) -> Iterator[Shape]:
    """Set words from `start` towards `limit`, nearest first. A run of silent words is one text, spaced by its font."""
    side, room = (1 if limit > start else -1), abs(limit - start) - _ELLIPSIS
    fitting = [word for word, end in zip(words, accumulate(map(_width, words)), strict=True) if end <= room]
    if len(fitting) < len(words):
        fitting.append(words[len(fitting)]._replace(text="…", space=True, activation=0))
    x = start
    for is_active, group in groupby(fitting, lambda word: word.activation > 0):
        run = list(group)
        if is_active:
            for word in run:
                yield from _shaded(word, x + side * _width(word) / 2, y, maximum)
                x += side * _width(word)
        else:
            written = "".join(text.label(word.text) + (" " if word.space else "") for word in run[::side]).strip()
            yield Text(x + side * 3, baseline(y, _SIZE), written, _SIZE, anchor="start" if side > 0 else "end")
            x += side * (text.width(written, _SIZE) + 6)


def _width(word: Word, *, bold: bool = False) -> int:
    return text.width(text.label(word.text), _SIZE, bold) + 5


def _shaded(word: Word, x: float, y: float, maximum: float, *, bold: bool = False) -> Iterator[Shape]:
    width = _width(word, bold=bold) - 1
    yield Rectangle(x - width / 2, y - 9.5, width, 19, colours.shade(word.activation, maximum), radius=3)
    yield Text(x, baseline(y, _SIZE), text.label(word.text), _SIZE, bold=bold)
