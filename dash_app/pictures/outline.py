"""Labelled trees, from left to right. Each leaf has a row and each depth a column, so nothing can overlap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count
from typing import Any

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Changes
from syntaxlens.dash_app.pictures.canvas import SMALL, Canvas
from syntaxlens.dash_app.pictures.folding import ROW
from syntaxlens.dash_app.pictures.merged_tree import s_curve

_GAP, _LONGEST = 28, 44


@dataclass(eq=False)
class TreeNode:
    label: str
    children: list["TreeNode"] = field(default_factory=list)
    before: str = ""  # a caption between the node and its parent
    after: str = ""  # a caption to the right of a leaf
    fill: str = "#ffffff"
    dashed: bool = False
    tip: str = ""
    changes: Changes | None = None

    @property
    def shown(self) -> str:
        return text.shortened(text.visible(self.label[: _LONGEST + 1]).strip() or text.label(self.label), _LONGEST)

    @property
    def widths(self) -> tuple[int, int]:
        """The width of the caption before the node, and of its box."""
        return text.width(self.before, SMALL) + 4 if self.before else 0, text.width(self.shown, 13) + 10

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "TreeNode"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


def outline(roots: Sequence[TreeNode]) -> Canvas:
    canvas, columns = Canvas(), defaultdict[int, int](int)
    for depth, node in (each for root in roots for each in root.walk()):
        columns[depth] = max(columns[depth], sum(node.widths))
    starts = list(accumulate((column + _GAP for column in columns.values()), initial=0))
    lines, numbers = count(ROW / 2, ROW), count()

    def place(node: TreeNode, depth: int) -> tuple[str, float]:
        """Returns the node at which an edge arrives, and its y."""
        children = [place(child, depth + 1) for child in node.children]
        y = (children[0][1] + children[-1][1]) / 2 if children else next(lines)
        name, (caption, box) = str(next(numbers)), node.widths
        right = starts[depth] + caption + box
        data: dict[str, Any] = {"label": node.shown, "fill": node.fill, "unread": node.dashed}
        if node.changes:
            data["changes"] = node.changes
        canvas.node("word", name, right - box / 2, y, box, tip=node.tip or node.shown, **data)
        if node.before:
            canvas.caption(f"{name} before", starts[depth] + caption / 2 - 1, y, node.before)
        if node.after:
            canvas.caption(f"{name} after", right + text.width(node.after, SMALL) / 2 + 4, y, node.after)
        for child, child_y in children:
            run = starts[depth + 1] - right
            along, bends = s_curve(run, child_y - y, run - _GAP / 2)
            canvas.edge("branch", name, child, weight=1.5, along=along, bends=bends)
        return f"{name} before" if node.before else name, y

    for root in roots:
        place(root, 0)
    return canvas
