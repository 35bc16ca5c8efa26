"""What a pattern is made of. Trees and sequences alike are nodes linked outward from the peak."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple, get_args

Field = Literal["lemma", "pos", "text", "lower", "shape", "tag", "has"]
# To a child or to the head: on either side, or only if that comes earlier (--) or later (++).
Dependency = Literal[">", "<", ">--", "<++", ">++", "<--"]
Neighbour = Literal["-", "+", "..-", "..+"]  # to the token before or after, or to any such token of the sentence
Keyword = Literal["INSIDE", "STARTS", "ENDS", "FOLLOWS", "BETWEEN"]
Step = Dependency | Neighbour | Keyword
DEPENDENCIES, NEIGHBOURS, KEYWORDS = get_args(Dependency), get_args(Neighbour), get_args(Keyword)
PHRASE_KEYWORDS: tuple[Keyword, ...] = ("INSIDE", "STARTS", "ENDS", "FOLLOWS")
GAPS = ("..-", "..+")
REVERSE: dict[Step, Step] = {step: DEPENDENCIES[n ^ 1] for n, step in enumerate(DEPENDENCIES)}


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

    @property
    def binds(self) -> bool:
        """Whether its node is a token of the match. Otherwise the link only tests the token on which it hangs."""
        return not self.negated and self.step not in KEYWORDS

    @property
    def brackets(self) -> tuple[Slot, Slot]:
        """What opens and what closes, in a BETWEEN link."""
        return self.node.slot, self.node.links[0].node.slot


class Node(NamedTuple):
    slot: Slot = ()
    links: tuple[Link, ...] = ()

    @property
    def is_sequence(self) -> bool:
        return any(link.step in NEIGHBOURS for link in self.links)


class Place(NamedTuple):
    """A node that a match binds to a token."""

    node: Node
    parent: int  # its number among the places; -1 for the peak
    link: Link | None


def places(root: Node) -> list[Place]:
    """The nodes that a match binds: not those of a negation or a keyword. A parent comes before its children."""
    found: list[Place] = []
    waiting = [Place(root, -1, None)]
    while waiting:
        found.append(place := waiting.pop())
        waiting += [Place(link.node, len(found) - 1, link) for link in reversed(place.node.links) if link.binds]
    return found


def all_nodes(root: Node) -> Iterator[Node]:
    """Every node of a pattern, including those after a negation or a keyword."""
    yield root
    for link in root.links:
        yield from all_nodes(link.node)


def has_grammar(root: Node) -> bool:
    """Whether a pattern names a dependency, a keyword or a fine tag."""
    return any(
        any(link.step not in NEIGHBOURS for link in node.links)
        or any(label.field == "tag" for group in node.slot for label in group)
        for node in all_nodes(root)
    )


def between(opening: Slot, closing: Slot) -> Link:
    """The two slots are held as nodes, so that whatever goes through a pattern's words finds them."""
    return Link("BETWEEN", (), Node(opening, (Link("..+", (), Node(closing)),)))


def chain(slots: list[Slot], peak: int, gaps: Collection[int] = ()) -> Node:
    """The sequence of these slots, hung on the one numbered `peak`. A gap comes before each slot listed in `gaps`."""
    left: tuple[Link, ...] = ()
    right: tuple[Link, ...] = ()
    for n in range(peak):
        left = (Link("..-" if n + 1 in gaps else "-", (), Node(slots[n], left)),)
    for n in range(len(slots) - 1, peak, -1):
        right = (Link("..+" if n in gaps else "+", (), Node(slots[n], right)),)
    return Node(slots[peak], left + right)
