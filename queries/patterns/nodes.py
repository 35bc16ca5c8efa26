"""What a pattern is made of. Trees and sequences alike are nodes linked outward from the peak."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Field = Literal["lemma", "pos", "text", "lower", "shape", "has"]
Step = Literal[">", "<", "+", "-"]  # to a child, to the head, to the next token, to the one before
REVERSE: dict[Step, Step] = {">": "<", "<": ">", "+": "-", "-": "+"}


class Label(NamedTuple):
    field: Field
    value: str


# A token fits a slot if it has one label from each group. The empty slot is `_`.
Slot = tuple[tuple[Label, ...], ...]


class Link(NamedTuple):
    step: Step
    relations: tuple[str, ...]  # any of these; none for any at all
    node: "Node"
    negated: bool = False


class Node(NamedTuple):
    slot: Slot = ()
    links: tuple[Link, ...] = ()

    @property
    def is_sequence(self) -> bool:
        return any(link.step in "+-" for link in self.links)


class Place(NamedTuple):
    """A node that a match binds to a token."""

    node: Node
    parent: int  # its number among the places; -1 for the peak
    link: Link | None


def places(root: Node) -> list[Place]:
    """The nodes that a match binds, which are those outside any negation. A parent comes before its children."""
    found: list[Place] = []
    waiting = [Place(root, -1, None)]
    while waiting:
        found.append(place := waiting.pop())
        waiting += [Place(link.node, len(found) - 1, link) for link in reversed(place.node.links) if not link.negated]
    return found


def all_nodes(root: Node) -> Iterator[Node]:
    """Every node of a pattern, including those after a negation."""
    yield root
    for link in root.links:
        yield from all_nodes(link.node)


def chain(slots: list[Slot], peak: int) -> Node:
    """The sequence of these slots, hung on the one numbered `peak`."""

    def side(step: Step, outward: list[Slot]) -> tuple[Link, ...]:
        return (Link(step, (), Node(outward[0], side(step, outward[1:]))),) if outward else ()

    return Node(slots[peak], side("-", slots[:peak][::-1]) + side("+", slots[peak + 1 :]))
