"""A document as one LaTeX file, with its pictures in TikZ. It compiles with pdfLaTeX, XeLaTeX and LuaLaTeX."""

from collections.abc import Sequence

from syntaxlens.dash_app import text
from syntaxlens.dash_app.pictures.shapes import Curve, Drawing, Point, Polygon, Rectangle, Shape, Text
from syntaxlens.dash_app.report import blocks
from syntaxlens.dash_app.report.blocks import Block, Column, Document, Line, Span

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=18mm,top=15mm]{geometry}
\usepackage{iftex,array,longtable,tikz}
% \slchar{CODE}{CHARACTER} sets the character if the font has it, and else its code point.
\newcommand{\slcode}[1]{{\footnotesize$\langle$U+#1$\rangle$}\allowbreak}
\newcommand{\slbox}[1]{{\setlength{\fboxsep}{0pt}\framebox[.7em]{\rule{0pt}{.7em}}}} % its stand-in inside a picture
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  \DeclareRobustCommand{\slchar}[2]{\ifcsname u8:\detokenize{#2}\endcsname#2\else\slcode{#1}\fi}
\else
  \DeclareRobustCommand{\slchar}[2]{\iffontchar\font"#1 #2\else\slcode{#1}\fi}
\fi
\newcommand{\slshade}[2]{{\setlength{\fboxsep}{1pt}\colorbox[HTML]{#1}{\vphantom{lp}#2}}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\extrarowheight}{1pt}
\setlength{\LTpre}{4pt}
\setlength{\LTpost}{4pt}
\begin{document}
\raggedright\hyphenpenalty=10000
"""
_WIDTH, _HEIGHT, _POINTS_IN_A_PIXEL = 490, 640, 0.6  # the most room that a picture has, in points; its usual scale
_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # a command before them would take them as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "↵": r"\ensuremath{\hookleftarrow}",
    "⇥": r"\ensuremath{\mapsto}",
    "␣": r"\textvisiblespace{}",
}
_LIGATURES = {"--", "<<", ">>", ",,", "–-", "‘‘", "’’", "!‘", "?‘"}  # fonts would join these into another character
_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_STYLES = {"bold": r"\textbf{%s}", "code": r"\texttt{%s}", "quiet": r"{\small\color{black!70}%s}", "plain": "%s"}
_LONGEST_RUN, _LONGEST_LINE = 40, 400  # characters without a chance to break; characters of text in a line of the file


def write(document: Document) -> str:
    title = rf"{{\Large\bfseries {escape(document.title)}\par}}"
    body = "\n\n".join([title, *map(_block, document.blocks)])
    return f"% {blocks.MADE_BY}\n{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"


def escape(written: str) -> str:
    """LaTeX that prints the text, whatever it holds."""
    shown, parts, run = text.visible(written), [], 0
    for n, character in enumerate(shown):
        parts.append(_character(character))
        run = 0 if character == " " else run + 1
        if shown[n : n + 2] in _LIGATURES:
            parts.append(r"\kern0pt{}")
        if run and run % _LONGEST_RUN == 0:
            parts.append(r"\allowbreak{}")
        if (n + 1) % _LONGEST_LINE == 0:  # TeX refuses a very long line
            parts.append("%\n{}")
    return "".join(parts)


def _character(character: str) -> str:
    if character.isascii() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    if character.isspace():
        return "~"
    if not character.isprintable() or character == "\ufffd":  # LuaTeX takes U+FFFD for a fault in the file
        return rf"\slcode{{{ord(character):04X}}}"
    return rf"\slchar{{{ord(character):04X}}}{{{character}}}"


def _block(block: Block) -> str:
    match block:
        case blocks.Heading():
            return rf"\subsection*{{{escape(block.text)}}}"
        case blocks.Paragraph():
            return _line(block.line)
        case blocks.Quote():
            lines = "\n".join(rf"\leavevmode {_line(line)}\par" for line in block.lines)
            return f"\\begin{{quote}}\\setlength{{\\parskip}}{{0pt}}\n{lines}\n\\end{{quote}}"
        case blocks.Command():
            return rf"{{\small\ttfamily {escape(block.text)}\par}}"
        case blocks.Table():
            return _table(block.columns, block.rows)
        case Drawing():
            return _picture(block)


def _table(columns: Sequence[Column], rows: Sequence[Sequence[Line]]) -> str:
    def column_type(column: Column) -> str:
        alignment = "raggedleft" if column.is_number else "raggedright"
        return rf">{{\{alignment}\arraybackslash}}p{{\dimexpr{column.share}\linewidth-2\tabcolsep\relax}}"

    def row(cells: Sequence[Line]) -> str:
        return " & ".join(map(_line, cells)) + r" \\"

    header = row([[Span(column.title, "bold")] for column in columns])
    start = rf"{{\small\begin{{longtable}}{{{''.join(map(column_type, columns))}}}"
    return "\n".join([start, rf"\hline {header} \hline\endhead", *map(row, rows), r"\hline\end{longtable}}"])


def _line(line: Line) -> str:
    return "".join(map(_span, blocks.spans(line)))


def _span(span: Span) -> str:
    written = _STYLES[span.style] % escape(span.text)
    return rf"\slshade{{{span.fill[1:].upper()}}}{{{written}}}" if span.fill else written


def _picture(drawing: Drawing) -> str:
    """Lengths are scaled here, since those of a very wide picture would be too large for TeX."""
    scale = min(_POINTS_IN_A_PIXEL, _WIDTH / drawing.width, _HEIGHT / drawing.height)
    corners = (drawing.left, drawing.top), (drawing.left + drawing.width, drawing.top + drawing.height)
    return "\n".join(
        [
            r"\begin{minipage}{\linewidth}\centering",
            r"\begin{tikzpicture}[x=1pt,y=-1pt,font=\sffamily,inner sep=0pt]",
            r"\let\slcode\slbox",
            rf"\useasboundingbox {_point(corners[0], scale)} rectangle {_point(corners[1], scale)};",
            *(_shape(shape, scale) for shape in drawing.shapes),
            r"\end{tikzpicture}\par",
            _span(Span(drawing.description, "quiet")),
            r"\end{minipage}",
        ]
    )


def _shape(shape: Shape, scale: float) -> str:
    match shape:
        case Rectangle():
            options = [f"fill={_colour(shape.fill)}", f"rounded corners={shape.radius * scale:.2f}pt"]
            if shape.outline:
                options += [f"draw={_colour(shape.outline)}", f"line width={shape.thickness * scale:.2f}pt"]
            if shape.dashed:
                options.append("densely dashed")
            start, end = (shape.left, shape.top), (shape.left + shape.width, shape.top + shape.height)
            return rf"\path[{','.join(options)}] {_point(start, scale)} rectangle {_point(end, scale)};"
        case Text():
            options = [f"text={_colour(shape.colour)}", f"anchor={_ANCHORS[shape.anchor]}"]
            options.append(f"scale={max(shape.size * scale / 10, 0.01):.3f}")  # the font has 10 points
            label = _span(Span(shape.text, "bold" if shape.bold else "plain"))
            return rf"\node[{','.join(options)}] at {_point((shape.x, shape.baseline), scale)} {{{label}}};"
        case Curve():
            first, *rest = (_point(point, scale) for point in shape.points)
            segments = (f" .. controls {rest[n]} and {rest[n + 1]} .. {rest[n + 2]}" for n in range(0, len(rest), 3))
            options = [f"draw={_colour(shape.colour)}", f"line width={shape.thickness * scale:.2f}pt"]
            return rf"\path[{','.join(options)}] {first}{''.join(segments)};"
        case Polygon():
            corners = " -- ".join(_point(point, scale) for point in shape.points)
            return rf"\path[fill={_colour(shape.fill)}] {corners} -- cycle;"


def _point(point: Point, scale: float) -> str:
    return f"({point[0] * scale:.2f},{point[1] * scale:.2f})"


def _colour(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"
