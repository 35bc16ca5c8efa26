"""A drawing as SVG, PNG or PDF. The command line, notebooks, reports and the app's buttons all come here."""

import math
import re
from html import escape

from syntaxlens.dash_app import text
from syntaxlens.dash_app.pictures.shapes import Curve, Drawing, Point, Polygon, Rectangle, Shape, Text

FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"  # the converter has Liberation Sans built in
_PNG_SCALE, _MOST_PIXELS = 4, 50_000_000
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # beside the control characters


def as_file(drawing: Drawing, form: str) -> bytes:
    if form == "svg":
        return svg(drawing).encode()
    import vl_convert

    # The built-in font lacks the sign for a line break, and one missing sign would put its whole line in another font.
    source = svg(drawing).replace("↵", "¶")
    if form == "pdf":
        return vl_convert.svg_to_pdf(source)
    scale = min(_PNG_SCALE, math.sqrt(_MOST_PIXELS / (drawing.width * drawing.height)))
    return vl_convert.svg_to_png(source, scale=scale)


def svg(drawing: Drawing) -> str:
    """It has no ids, styles or links, so any number of them can stand in one page."""
    frame = {"width": drawing.width, "height": drawing.height}
    view = " ".join(map(_number, (drawing.left, drawing.top, drawing.width, drawing.height)))
    inside = [
        _element("title", _escaped(drawing.description)),
        _element("rect", x=drawing.left, y=drawing.top, **frame, fill="#ffffff"),
        *map(_shape, drawing.shapes),
    ]
    return _element(
        "svg",
        "\n".join(inside),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=view,
        **frame,
        role="img",
        font_family=_FONTS,
    )


def _shape(shape: Shape) -> str:
    match shape:
        case Rectangle():
            return _element(
                "rect",
                x=shape.left,
                y=shape.top,
                width=shape.width,
                height=shape.height,
                rx=shape.radius or None,
                fill=shape.fill,
                stroke=shape.outline,
                stroke_width=_unless_one(shape.thickness),
                stroke_dasharray="4 2" if shape.dashed else None,
                opacity=_unless_one(shape.opacity),
            )
        case Text():
            return _element(
                "text",
                _escaped(shape.text),
                x=shape.x,
                y=shape.baseline,
                font_size=shape.size,
                fill=shape.colour,
                font_weight="bold" if shape.bold else None,
                text_anchor=shape.anchor,
                opacity=_unless_one(shape.opacity),
            )
        case Curve():
            return _element(
                "path",
                d=f"M{_points(shape.points[:1])}C{_points(shape.points[1:])}",
                fill="none",
                stroke=shape.colour,
                stroke_width=shape.thickness,
                opacity=_unless_one(shape.opacity),
            )
        case Polygon():
            return _element("polygon", points=_points(shape.points), fill=shape.fill)


def _element(name: str, markup: str = "", /, **attributes: str | float | None) -> str:
    written = "".join(
        f' {key.replace("_", "-")}="{_escaped(value) if isinstance(value, str) else _number(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{markup}</{name}>"


def _escaped(written: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text.visible(written)))


def _points(points: list[Point]) -> str:
    return " ".join(f"{_number(x)},{_number(y)}" for x, y in points)


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _unless_one(value: float) -> float | None:
    return None if value == 1 else value
