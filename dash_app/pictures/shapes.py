"""A picture as plain shapes, from which every file format is written. Lengths are pixels, and y grows downward."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from syntaxlens.dash_app import colours
from syntaxlens.dash_app.pictures.canvas import ARC_LABEL_DROP, BRACKET_SIZE, FADED, SMALL, Canvas

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
_ARROW_LENGTH, _ARROW_HALF_WIDTH = 6, 3


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    fill: str
    radius: float = 0
    outline: str | None = None
    thickness: float = 1
    dashed: bool = False
    opacity: float = 1


class Text(NamedTuple):
    x: float
    baseline: float
    text: str
    size: float = 13
    colour: str = colours.INK
    bold: bool = False
    anchor: Anchor = "middle"  # the part of it that stands at `x`
    opacity: float = 1


class Curve(NamedTuple):
    points: list[Point]  # its start, and then three for each cubic Bézier segment
    colour: str
    thickness: float
    opacity: float = 1


class Polygon(NamedTuple):
    points: list[Point]
    fill: str


Shape = Rectangle | Text | Curve | Polygon


@dataclass(frozen=True)
class Drawing:
    shapes: list[Shape]  # from back to front
    left: float
    top: float
    width: float
    height: float
    description: str

    @classmethod
    def of(cls, canvas: Canvas, description: str) -> "Drawing":
        """The canvas as the app's stylesheet shows it."""
        nodes = {node["data"]["id"]: node["data"] | node["position"] for node in canvas.nodes}
        shapes: list[Shape] = []
        for node in nodes.values():
            if node["kind"] == "band":
                shapes.append(Rectangle(*_extent(node), colours.UNREAD, radius=8))
        for edge in (each["data"] for each in canvas.edges):
            draw = _arc if edge["kind"] == "arc" else _branch
            shapes += draw(edge, nodes[edge["source"]], nodes[edge["target"]])
        for node in nodes.values():
            shapes += _node(node)
        left, top, right, bottom = canvas.bounds()
        return cls(shapes, left, top, right - left, bottom - top, description)


def baseline(middle: float, size: float) -> float:
    """Where text must stand to look centred on `middle`."""
    return middle + 0.35 * size


def _node(node: dict[str, Any]) -> Iterator[Shape]:
    opacity, is_caption = FADED if node.get("faded") else 1, node["kind"] == "caption"
    if "fill" in node:
        box = Rectangle(*_extent(node), node["fill"], opacity=opacity)
        if node.get("chosen"):
            box = box._replace(radius=6, outline=colours.CHOSEN, thickness=2.5)
        elif node.get("unread"):
            box = box._replace(radius=6, outline=colours.UNREAD_LINE, dashed=True)
        elif node["kind"] != "stripe":
            box = box._replace(radius=6, outline=colours.LINE)
        yield box
    if node["kind"] == "bracket":
        yield Text(node["x"], baseline(node["y"], BRACKET_SIZE), node["label"], BRACKET_SIZE, colours.CHOSEN, bold=True)
    elif "label" in node:
        size = SMALL if is_caption else node.get("size", 13)
        is_muted = (is_caption or node.get("quiet")) and not node.get("inside")
        x, colour = node["x"] + node.get("shift", 0), colours.MUTED if is_muted else colours.INK
        yield Text(x, baseline(node["y"], size), node["label"], size, colour, bool(node.get("bold")), opacity=opacity)


def _extent(node: dict[str, Any]) -> tuple[float, float, float, float]:
    return node["x"] - node["w"] / 2, node["y"] - node["h"] / 2, node["w"], node["h"]


def _branch(edge: dict[str, Any], source: dict[str, Any], target: dict[str, Any]) -> Iterator[Shape]:
    start, end = (source["x"] + source["w"] / 2, source["y"]), (target["x"] - target["w"] / 2, target["y"])
    colour = colours.CHOSEN_LINE if edge.get("chosen") else colours.LINE
    yield Curve(
        _bent(start, end, edge["along"], edge["bends"]), colour, edge["weight"], FADED if edge.get("faded") else 1
    )


def _arc(edge: dict[str, Any], head: dict[str, Any], word: dict[str, Any]) -> Iterator[Shape]:
    x, y = word["x"], word["y"] - word["h"] / 2
    start = head["x"] + math.copysign(6, x - head["x"]), head["y"] - head["h"] / 2
    points = _bent(start, (x, y), [0.02, 0.98], edge["bends"])
    # The arrow lies along the curve's last stretch, which a long, low arc makes nearly level.
    length = math.dist(behind := _towards(points[-3], points[-2], 0.5), (x, y))
    dx, dy = (behind[0] - x) / length, (behind[1] - y) / length
    base = x + _ARROW_LENGTH * dx, y + _ARROW_LENGTH * dy
    wings = [(base[0] - side * dy, base[1] + side * dx) for side in (_ARROW_HALF_WIDTH, -_ARROW_HALF_WIDTH)]
    yield Curve(points, colours.ARC, 1.2)
    yield Polygon([(x, y), *wings], colours.MUTED)
    yield Text(x, baseline(y + ARC_LABEL_DROP, SMALL), edge["label"], SMALL, colours.MUTED)


def _bent(start: Point, end: Point, along: list[float], bends: list[float]) -> list[Point]:
    """Cytoscape's curve through two control points: two quadratic segments that meet halfway between them."""
    dx, dy, length = end[0] - start[0], end[1] - start[1], math.dist(start, end)
    first, second = (
        (start[0] + share * dx - bend * dy / length, start[1] + share * dy + bend * dx / length)
        for share, bend in zip(along, bends, strict=True)
    )
    middle, points = _towards(first, second, 0.5), [start]
    for control, stop in (first, middle), (second, end):
        points += [_towards(points[-1], control, 2 / 3), _towards(stop, control, 2 / 3), stop]
    return points


def _towards(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
