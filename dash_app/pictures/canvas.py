"""Cytoscape elements at fixed places, and their style. Pictures are drawn at zoom 1, and scroll if need be."""

from dataclasses import dataclass, field
from typing import Any

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import component

BOX_HEIGHT, MARGIN, SMALL, BRACKET_SIZE = 24, 10, 11, 18
ARC_LABEL_DROP, FADED = BOX_HEIGHT + 9, 0.3  # from a word's top to its relation; the opacity of what is not picked


@dataclass
class Canvas:
    """Nodes are placed by their centres, with the peaks around x = 0."""

    nodes: list[dict[str, Any]] = field(default_factory=list)
    edges: list[dict[str, Any]] = field(default_factory=list)
    focus: float = 0  # the y that is in sight at first

    @classmethod
    def of(cls, elements: list[dict[str, Any]]) -> "Canvas":
        """From the elements that `picture` gave to the browser."""
        return cls(
            [each for each in elements if "position" in each], [each for each in elements if "position" not in each]
        )

    def node(self, kind: str, name: str, x: float, y: float, w: float, h: float = BOX_HEIGHT, **data: Any) -> None:
        """`changes` in the data are applied to the address on a click, and `tip` shows on hover."""
        self.nodes.append({"data": {"id": name, "kind": kind, "w": w, "h": h, **data}, "position": {"x": x, "y": y}})

    def caption(self, name: str, x: float, y: float, label: str, **data: Any) -> None:
        self.node("caption", name, x, y, text.width(label, SMALL), 14, label=label, **data)

    def edge(self, kind: str, source: str, target: str, **data: Any) -> None:
        self.edges.append(
            {"data": {"id": f"{source}>{target}", "kind": kind, "source": source, "target": target, **data}}
        )

    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom. Arcs rise to y = 0, and their labels hang below their words."""
        hanging = {edge["data"]["target"]: edge["data"]["label"] for edge in self.edges if "label" in edge["data"]}
        xs, ys = [], [0.0]
        for node in self.nodes:
            at, box = node["position"], node["data"]
            below = hanging.get(box["id"], "")
            half = max(box["w"], text.width(below, SMALL)) / 2
            xs += [at["x"] - half, at["x"] + half]
            ys += [at["y"] - box["h"] / 2, at["y"] + box["h"] / 2 + (SMALL if below else 0)]
        return min(xs) - MARGIN, min(ys) - MARGIN, max(xs) + MARGIN, max(ys) + MARGIN

    def picture(self, name: str, scene: str, description: str, height: float, *, in_rows: bool = False) -> Any:
        """The scroll position is kept while `scene` stays the same.

        `in_rows` lets the browser draw from the top down. Every edge must then join nodes at the same height.
        """
        return component(
            "Picture",
            name=name,
            scene=scene,
            description=description,
            elements=self.nodes + self.edges,
            stylesheet=_STYLESHEET,
            bounds=self.bounds(),
            focus=self.focus,
            height=height,
            inRows=in_rows,
        )


# shapes.py draws the same for files, so a change here belongs there too.
_TEXT = {"font-family": "Helvetica, Arial, sans-serif", "color": colours.INK, "overlay-opacity": 0}
_STYLES: dict[str, dict[str, Any]] = {
    "node": _TEXT
    | {"width": "data(w)", "height": "data(h)", "shape": "round-rectangle", "font-size": 13}
    | {"text-valign": "center", "z-index-compare": "manual", "z-index": 2, "background-opacity": 0},
    # A rare glyph can be wider than `text.width` allows. Its label is then cut short, so that it stays in its box.
    "node[label]": {"label": "data(label)", "text-wrap": "ellipsis", "text-max-width": "data(w)"},
    "node[fill]": {"background-color": "data(fill)", "background-opacity": 1}
    | {"border-width": 1, "border-color": colours.LINE},
    "node[size]": {"font-size": "data(size)", "text-margin-x": "data(shift)", "text-max-width": "data(room)"},
    "node[?bold]": {"font-weight": "bold"},
    "node[?unread]": {"border-style": "dashed", "border-color": colours.UNREAD_LINE},
    "node[?quiet]": {"color": colours.MUTED},
    "node[kind = 'caption']": {"font-size": SMALL, "color": colours.MUTED, "events": "no", "z-index": 3},
    "node[kind = 'bracket']": {"font-size": BRACKET_SIZE, "color": colours.CHOSEN, "events": "no"},
    "node[?inside]": {"color": colours.INK},
    "node[kind = 'band']": {"background-color": colours.UNREAD, "background-opacity": 1, "events": "no", "z-index": 0},
    "node[kind = 'stripe']": {"shape": "rectangle", "border-width": 0, "events": "no", "z-index": 3},
    "edge": _TEXT
    | {"line-color": colours.LINE, "width": 1.2, "events": "no", "z-index-compare": "manual", "z-index": 1}
    | {"curve-style": "unbundled-bezier", "control-point-distances": "data(bends)", "edge-distances": "endpoints"}
    | {"target-arrow-color": colours.MUTED, "arrow-scale": 0.7},
    "edge[kind = 'branch']": {"width": "data(weight)", "control-point-weights": "data(along)"}
    | {"source-endpoint": "50% 0", "target-endpoint": "-50% 0"},
    "edge[kind = 'arc']": {"source-endpoint": "data(start)", "target-endpoint": "0 -50%", "line-color": colours.ARC}
    | {"control-point-weights": "0.02 0.98", "target-arrow-shape": "triangle"}
    | {"target-label": "data(label)", "target-text-margin-y": ARC_LABEL_DROP}
    | {"font-size": SMALL, "color": colours.MUTED},
    "[?faded]": {"opacity": FADED},
    "node[?chosen]": {"border-width": 2.5, "border-color": colours.CHOSEN, "border-style": "solid"},
    "edge[?chosen]": {"line-color": colours.CHOSEN_LINE},
}
_STYLESHEET = [{"selector": selector, "style": style} for selector, style in _STYLES.items()]
