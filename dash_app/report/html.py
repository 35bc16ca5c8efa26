"""A document as one HTML file, which needs no network and runs no script."""

from collections.abc import Sequence
from html import escape

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.pictures.files import svg
from syntaxlens.dash_app.pictures.shapes import Drawing
from syntaxlens.dash_app.report import blocks
from syntaxlens.dash_app.report.blocks import Block, Column, Document, Line, Span

_TAGS = {"bold": "b", "code": "code", "quiet": "small"}
_HEAD = f"""<!doctype html>
<!-- {blocks.MADE_BY} -->
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body {{ max-width: 900px; margin: 2em auto; padding: 0 1em; color: {colours.INK}; overflow-wrap: anywhere;
  font: 15px/1.4 Helvetica, Arial, sans-serif; print-color-adjust: exact; }}
h1 {{ font-size: 1.5em; margin: 0; }}
h2 {{ font-size: 1.2em; margin: 1.3em 0 .3em; break-after: avoid; }}
p, table, figure, blockquote, pre {{ margin: .6em 0; }}
small, figcaption, th {{ color: {colours.MUTED}; font-size: .87em; }}
table {{ width: 100%; border-collapse: collapse; }}
th, td {{ padding: .2em .5em; text-align: left; vertical-align: baseline; border-bottom: 1px solid {colours.UNLIT}; }}
th, .number {{ white-space: nowrap; }}
.number {{ text-align: right; width: 1%; }}
tr, figure {{ break-inside: avoid; }}
figure {{ text-align: center; }}
svg {{ max-width: 100%; height: auto; }}
mark {{ color: inherit; border-radius: 3px; }}
blockquote, pre {{ padding: .4em .8em; background: {colours.UNREAD}; white-space: pre-wrap; }}
@page {{ margin: 14mm; }}
@media print {{ body {{ margin: 0 auto; zoom: .74; }} }}
</style>
"""


def write(document: Document) -> str:
    title = _text(document.title)
    body = "\n".join(map(_block, document.blocks))
    return f"{_HEAD}<title>{title}</title>\n<main>\n<h1>{title}</h1>\n{body}\n</main>\n</html>\n"


def _block(block: Block) -> str:
    match block:
        case blocks.Heading():
            return f"<h2>{_text(block.text)}</h2>"
        case blocks.Paragraph():
            return f"<p>{_line(block.line)}</p>"
        case blocks.Quote():
            return f"<blockquote>{'<br>'.join(map(_line, block.lines))}</blockquote>"
        case blocks.Command():
            return f"<pre>{_text(block.text)}</pre>"
        case blocks.Table():
            header = _row("th", block.columns, [[column.title] for column in block.columns])
            rows = "\n".join(_row("td", block.columns, row) for row in block.rows)
            return f"<table>\n<thead>{header}</thead>\n<tbody>\n{rows}\n</tbody></table>"
        case Drawing():
            return f"<figure>{svg(block)}<figcaption>{_text(block.description)}</figcaption></figure>"


def _row(name: str, columns: Sequence[Column], cells: Sequence[Line]) -> str:
    opening = (f'<{name} class="number">' if column.is_number else f"<{name}>" for column in columns)
    return f"<tr>{''.join(f'{start}{_line(cell)}</{name}>' for start, cell in zip(opening, cells, strict=True))}</tr>"


def _line(line: Line) -> str:
    return "".join(map(_span, blocks.spans(line)))


def _span(span: Span) -> str:
    written = _text(span.text)
    if name := _TAGS.get(span.style):
        written = f"<{name}>{written}</{name}>"
    return f'<mark style="background:{span.fill}">{written}</mark>' if span.fill else written


def _text(written: str) -> str:
    return escape(text.visible(written))
