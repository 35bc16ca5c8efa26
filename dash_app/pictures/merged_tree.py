"""Merged branches laid out: a column of peaks, and a tidy tree fanning out on either side."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, count
from statistics import fmean

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Address, Changes
from syntaxlens.dash_app.pictures.branches import Branch
from syntaxlens.dash_app.pictures.canvas import BOX_HEIGHT, SMALL, Canvas
from syntaxlens.dash_app.pictures.folding import CENTRE_GAP, FOOT, GAP, ROW, Box
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.patterns import glossary

_UNREAD = "not yet read"


def clicks(
    address: Address, pick_setting: str, open_setting: str, chosen: str, prefix: str = ""
) -> Callable[[Box], Changes]:
    """A click opens a fold, picks a branch as `prefix` and its name, or drops the branch that is `chosen`."""

    def on_click(box: Box) -> Changes:
        if box.is_fold:
            return {open_setting: " ".join([*address[open_setting].split(), box.branch.name.rpartition(".")[0]])}
        return {pick_setting: None if box.branch.name == chosen else prefix + box.branch.name}

    return on_click


@dataclass
class MergedTree:
    roots: list[Box]
    maximum: float
    on_click: Callable[[Box], Changes]
    chosen: str  # the name of the picked branch
    picked: set[int] | None  # the ranks of the picked contexts; what they do not pass through fades
    stripes: Mapping[int, str] = field(default_factory=dict)  # a colour by rank; each box shows its mix of them
    canvas: Canvas = field(default_factory=Canvas)
    _spans: dict[Box, tuple[float, float, float]] = field(default_factory=dict)  # left, right, y

    def draw(self, *, shade_right: bool) -> Canvas:
        left, centre, right = self.roots
        height = max(root.measure()[1] for root in self.roots) * ROW
        self.canvas.focus = height / 2
        (peak_width,), rows = centre.measure()
        for n, box in enumerate(centre.children()):
            self._box(box, -peak_width / 2, peak_width, (height - rows * ROW) / 2 + (n + 0.5) * ROW, 0)
        for root, side in (left, -1), (right, 1):
            self._side(root, side, peak_width / 2 + CENTRE_GAP, height)
            for inner in centre.children():
                for outer in root.children():
                    self._join(inner, outer, side)
        if shade_right and right.children():
            start = peak_width / 2 + CENTRE_GAP - 8
            width = max(max(span[1] for span in self._spans.values()) + 8 - start, text.width(_UNREAD, SMALL) + 8)
            self.canvas.node("band", "band", start + width / 2, (height + FOOT) / 2, width, height + FOOT)
            self.canvas.caption("unread", start + width / 2, height + FOOT / 2 - 1, _UNREAD)
        return self.canvas

    def _side(self, root: Box, side: int, start: float, height: float) -> None:
        columns, rows = root.measure()
        starts = list(accumulate((column + GAP for column in columns), initial=start))
        lines = count((height - rows * ROW + ROW) / 2, ROW)

        def place(box: Box) -> float:
            ys = [place(child) for child in box.children()]
            weights = [len(child.branch.ranks) ** 2 for child in box.children()]  # keeps the main branch level
            y = round(fmean(ys, weights)) if ys else next(lines)
            inner = starts[box.branch.depth - 1] + box.relation_width
            self._box(box, inner if side > 0 else -inner - box.width, box.width, y, side)
            for child in box.children():
                self._join(box, child, side)
            return y

        for box in root.children():
            place(box)

    def _box(self, box: Box, left: float, width: float, y: float, side: int) -> None:
        branch, right = box.branch, left + width
        faded = self.picked is not None and not branch.ranks & self.picked
        self.canvas.node(
            "fold" if box.is_fold else "word",
            branch.name,
            left + width / 2,
            y,
            width,
            BOX_HEIGHT,
            label=box.label,
            fill=colours.shade(branch.activation, self.maximum),
            size=box.size,
            bold=box.bold,
            shift=-box.count_width / 2,
            room=width - box.count_width - 2,
            unread=branch.is_unread,
            faded=faded,
            chosen=branch.name == self.chosen,
            tip=f"{text.label(branch.label, 200) if not box.is_fold else 'Click to unfold'}\n"
            f"{len(branch.ranks)} of {box.total} contexts, mean activation {number(branch.activation)}"
            + _explained(branch),
            changes=self.on_click(box),
        )
        if self.stripes:
            self._stripe(box, left + 2, width - 4, y + BOX_HEIGHT / 2 - 2, faded)
        if not box.is_fold:
            x = right - box.count_width / 2 - 2
            self.canvas.caption(f"{branch.name} count", x, y + 1, str(len(branch.ranks)), faded=faded, inside=True)
        if branch.relation:
            left, right = (left - box.relation_width, right) if side > 0 else (left, right + box.relation_width)
            x = left + box.relation_width / 2 - 1 if side > 0 else right - box.relation_width / 2 + 1
            self.canvas.caption(f"{branch.name} relation", x, y, branch.relation, faded=faded)
        self._spans[box] = left, right, y

    def _stripe(self, box: Box, left: float, width: float, y: float, faded: bool) -> None:
        ranks = sorted(box.branch.ranks)
        for colour, contexts in Counter(map(self.stripes.get, ranks)).items():
            own = width * contexts / len(ranks)
            self.canvas.node(
                "stripe", f"{box.branch.name} {colour}", left + own / 2, y, own, 5, fill=colour, faded=faded
            )
            left += own

    def _join(self, inner: Box, outer: Box, side: int) -> None:
        if not (ranks := inner.branch.ranks & outer.branch.ranks):
            return
        ends = {inner: inner.branch.name, outer: outer.branch.name + (" relation" if outer.branch.relation else "")}
        first, second = (inner, outer) if side > 0 else (outer, inner)
        (_, x0, y0), (x1, _, y1) = self._spans[first], self._spans[second]
        # The curve bends in the gap between two columns, clear of wider boxes in the inner one.
        bend = min(GAP if inner.branch.name[0] != "C" else CENTRE_GAP, x1 - x0) / 2
        along, bends = s_curve(x1 - x0, y1 - y0, x1 - x0 - bend if side > 0 else bend)
        self.canvas.edge(
            "branch",
            ends[first],
            ends[second],
            weight=round(1 + 9 * len(ranks) / max(inner.total, 8), 1),
            along=along,
            bends=bends,
            faded=self.picked is not None and not ranks & self.picked,
            chosen=bool(self.picked and ranks & self.picked),
        )


def _explained(branch: Branch) -> str:
    role, is_head = glossary.role(branch.relation.removesuffix(" of")), branch.relation.endswith(" of")
    link = f"The word that leads here is {role} it" if is_head else f"It is {role} the word that leads here"
    return "".join(
        f"\n{line}" for line in (glossary.PARTS_OF_SPEECH.get(branch.label), branch.relation and link) if line
    )


def s_curve(dx: float, dy: float, turn: float) -> tuple[list[float], list[float]]:
    """An S-curve that turns at x = `turn`, as Cytoscape wants it: shares of the chord, and distances from it."""
    length = math.hypot(dx, dy)
    points = (turn, 0.0), (turn, dy)
    return (
        [round((x * dx + y * dy) / length**2, 3) for x, y in points],
        [round((y * dx - x * dy) / length, 1) for x, y in points],
    )
