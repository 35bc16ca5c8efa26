"""Any nodes and edges of the graph, as trees that span them."""

from collections import defaultdict
from collections.abc import Iterable

from neo4j.graph import Entity, Node, Relationship

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework.address import feature_path, to_page
from syntaxlens.dash_app.pictures.outline import TreeNode


def trees(entities: Iterable[Entity]) -> list[TreeNode]:
    """Every edge appears once. One that closes a cycle leads to a dashed copy of its node."""
    steps: dict[Node, list[tuple[Relationship, Node]]] = defaultdict(list)
    for entity in entities:
        if isinstance(entity, Node):
            steps.setdefault(entity, [])
        elif isinstance(entity, Relationship) and entity.start_node is not None and entity.end_node is not None:
            steps[entity.start_node].append((entity, entity.end_node))
            steps[entity.end_node].append((entity, entity.start_node))
    roots, placed, used = [], set[Node](), set[Relationship]()
    # Start from the nodes that no edge points at, so that a sentence is drawn from its root.
    for first in sorted(steps, key=lambda node: any(edge.end_node == node for edge, _ in steps[node])):
        if first in placed:
            continue
        placed.add(first)
        roots.append(_tree_node(first))
        waiting = [(first, roots[-1])]
        for node, drawn in waiting:
            for edge, other in steps[node]:
                if edge not in used:
                    used.add(edge)
                    drawn.children.append(child := _tree_node(other))
                    child.before, child.dashed = _caption(edge, node), other in placed
                    if other not in placed:
                        placed.add(other)
                        waiting.append((other, child))
    return roots


def name(node: Node) -> str:
    """A node's label in a picture. It has no properties if the query returned only an edge of it."""
    known = (node[key] for key in ("text", "name", "id") if key in node)
    return str(next(known, ":".join(sorted(node.labels)) or "a node"))


def _tree_node(node: Node) -> TreeNode:
    lines = [*node.labels, *(f"{key}: {text.visible(str(value)[:80])}" for key, value in sorted(node.items()))]
    drawn = TreeNode(name(node), tip="\n".join(lines), fill="#ffffff" if "Token" in node.labels else colours.UNREAD)
    if "Feature" in node.labels and "id" in node:
        drawn.fill, drawn.changes = colours.shade(1, 2), to_page(feature_path(node["id"]))
    return drawn


def _caption(edge: Relationship, seen_from: Node) -> str:
    relation = edge.end_node.get("dep") if edge.type == "DEP" and edge.end_node is not None else None
    return f"{relation or edge.type} →" if edge.start_node == seen_from else f"← {relation or edge.type}"
