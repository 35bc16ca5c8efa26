"""Which branches are drawn: the commonest that fit. The rest fold into "+ n other"."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Size
from syntaxlens.dash_app.pictures.branches import MAX_DEPTH, Branch, Merged
from syntaxlens.dash_app.pictures.canvas import MARGIN, SMALL

ROW, GAP, CENTRE_GAP, FOOT = 29, 20, 44, 18
MAX_LABELS = 150


@dataclass(eq=False)
class Box:
    branch: Branch
    total: int  # the number of contexts in the picture
    is_fold: bool = False
    shown: list["Box"] = field(default_factory=list)  # the first of the branch's children

    @cached_property
    def label(self) -> str:
        return f"+ {len(self.branch.ranks)} other" if self.is_fold else text.label(self.branch.label)

    @cached_property
    def bold(self) -> bool:
        return not self.is_fold and len(self.branch.ranks) >= max(2, 0.3 * self.total)

    @property
    def size(self) -> int:
        return 15 if self.bold else 12 if self.is_fold else 13

    @cached_property
    def count_width(self) -> int:
        return 0 if self.is_fold else text.width(str(len(self.branch.ranks)), SMALL) + 5

    @cached_property
    def width(self) -> int:
        return max(text.width(self.label, self.size, self.bold), 12) + self.count_width + 8

    @cached_property
    def relation_width(self) -> int:
        return text.width(self.branch.relation, SMALL) + 2 if self.branch.relation else 0

    @cached_property
    def _folds(self) -> dict[int, "Box"]:
        return {}

    def children(self) -> list["Box"]:
        """The children that are shown, then a fold for the others. A branch that shows no children has no fold."""
        count = len(self.shown)
        if (self.branch.depth and not count) or not (rest := self.branch.children[count:]):
            return self.shown
        if count not in self._folds:
            hits = [hit for branch in rest for hit in branch.hits]
            folded = Branch(f"{self.branch.name}.rest", hits, lambda _: [])
            self._folds[count] = Box(folded, self.total, is_fold=True)
        return [*self.shown, self._folds[count]]

    def show_next(self) -> "Box":
        self.shown.append(box := Box(self.branch.children[len(self.shown)], self.total))
        return box

    def descendants(self) -> list["Box"]:
        found = list(self.children())
        for box in found:
            found += box.children()
        return found

    def measure(self) -> tuple[list[int], int]:
        """The width of each column beyond this box, and the number of rows."""
        widths: dict[int, int] = defaultdict(int)
        boxes = self.descendants()
        for box in boxes:
            widths[box.branch.depth] = max(widths[box.branch.depth], box.width + box.relation_width)
        return list(widths.values()), sum(not box.shown for box in boxes)


def fold(merged: Merged, room: Size, minimum: int | None, opened: set[str], kept: Collection[str] = ()) -> list[Box]:
    """The left, centre and right roots.

    The branches named in `kept` are shown whether they fit or not. So are all with a `minimum` of contexts.
    """
    roots = [Box(branch, len(merged.centre.ranks)) for branch in merged]
    for root in roots:
        _reveal(root, kept)
    sides = {root.branch.name: root for root in roots}
    measures = {side: root.measure() for side, root in sides.items()}
    waiting: list[tuple[float, str, Box]] = []

    def offer(parent: Box) -> None:
        branch = parent.branch
        if branch.depth < MAX_DEPTH and (rest := branch.children[len(parent.shown) :]):
            count = len(rest[0].ranks)
            is_last = len(rest) == 1 and parent.shown  # a fold for one branch would take as much room as the branch
            if count >= (minimum or (1 if branch.name == "C" or is_last else 2)):
                # The commonest peak is shown first. After it, branches near the peak are preferred to far ones.
                urgency = parent.total + 1 if branch.name == "C" and not parent.shown else count * 0.8**branch.depth
                heapq.heappush(waiting, (-urgency, branch.name, parent))

    boxes = list(roots)
    for box in boxes:
        offer(box)
        boxes += box.shown
    labels = len(boxes) - len(roots)
    while waiting and labels < MAX_LABELS:
        parent = heapq.heappop(waiting)[2]
        box, side = parent.show_next(), parent.branch.name[0]
        grown = measures if minimum else measures | {side: sides[side].measure()}
        is_first_peak = side == "C" and len(parent.shown) == 1
        if not (is_first_peak or minimum or _fits(list(grown.values()), room)):
            parent.shown.pop()
        else:
            labels, measures = labels + 1, grown
            offer(parent)
            offer(box)
    for root in roots:
        _reveal(root, opened, with_children=True)
    return roots


def _reveal(box: Box, names: Collection[str], *, with_children: bool = False) -> None:
    """Show the named branches and the way to them, and `with_children` all their children too."""
    if not any(f"{name}.".startswith(f"{box.branch.name}.") for name in names):
        return
    for n, child in enumerate(box.branch.children):
        is_on_the_way = any(f"{name}.".startswith(f"{child.name}.") for name in names)
        if is_on_the_way or (with_children and box.branch.name in names):
            while len(box.shown) <= n:
                box.show_next()
    for shown in box.shown:
        _reveal(shown, names, with_children=with_children)


def _fits(measures: list[tuple[list[int], int]], room: Size) -> bool:
    width = sum(column + GAP for columns, _ in measures for column in columns) + 2 * CENTRE_GAP - 3 * GAP
    height = max(rows for _, rows in measures) * ROW + FOOT
    return width + 4 * MARGIN <= room.width and height + 2 * MARGIN <= room.height
