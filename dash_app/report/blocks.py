"""What a document is made of. All of its strings are plain text, which each writer escapes for its own format."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from syntaxlens.dash_app.pictures.shapes import Drawing

MADE_BY = "Written by syntaxlens report"  # near the start of each file. Only such a file is overwritten unasked


class Span(NamedTuple):
    text: str
    style: Literal["plain", "bold", "code", "quiet"] = "plain"
    fill: str | None = None


Line = Sequence[Span | str]


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    line: Line


class Quote(NamedTuple):
    lines: Sequence[Line]


class Command(NamedTuple):
    text: str


class Column(NamedTuple):
    title: str
    share: float  # of the page's width, for a format that cannot work it out
    is_number: bool = False


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Line]]


Block = Heading | Paragraph | Quote | Command | Table | Drawing


class Document(NamedTuple):
    title: str
    blocks: Sequence[Block]


def spans(line: Line) -> list[Span]:
    return [Span(each) if isinstance(each, str) else each for each in line]
