"""Paths and atoms: the pieces from which mining, signatures and rules build their patterns.

A path is the steps from the peak, each after a space: " <acomp >nsubj", " ENDS <nsubj", or " - -" for the
second word before it. The peak itself has the empty path. The step "BETWEEN()" stays on a token that stands between
those two lemmas, which have one character each.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, cast

from syntaxlens.queries.patterns.nodes import (
    DEPENDENCIES,
    GAPS,
    KEYWORDS,
    NEIGHBOURS,
    Field,
    Label,
    Link,
    Node,
    Slot,
    Step,
    between,
)


class Atom(NamedTuple):
    """A path from the peak, and what the token at its end must have."""

    path: str
    field: Field | None  # None asks only that the path exists
    values: tuple[str, ...]  # any of these

    @property
    def labels(self) -> tuple[Label, ...]:
        return tuple(Label(self.field, value) for value in sorted(self.values)) if self.field else ()


def is_dependency(path: str) -> bool:
    """Whether a path leads through the tree, and not along the text."""
    return bool(path) and not path.startswith((" -", " +", " .."))


def is_far(path: str) -> bool:
    """Whether a path starts with a keyword or a gap, and so can lead any distance."""
    return path[1:].startswith((*KEYWORDS, *GAPS))


def length(path: str) -> int:
    return path.count(" ")


def split_last(path: str) -> tuple[str, str]:
    """The path without its last step, and that step."""
    before, _, step = path.rpartition(" ")
    return before, step


def step_of(link: Link) -> str:
    """A link with at most one relation, as a step of a path."""
    if link.step == "BETWEEN":
        return link.step + "".join(label.value for slot in link.brackets for group in slot for label in group)
    return link.step + "".join(link.relations)


def link_of(step: str, node: Node) -> Link:
    """The link that takes a step to a node. BETWEEN leads to no other token, so it leaves the node out."""
    kind, rest = split_step(step)
    if kind == "BETWEEN":
        return between(*(((Label("lemma", bracket),),) for bracket in rest))
    return Link(kind, (rest,) if rest else (), node)


def node_after(link: Link) -> Node:
    """What must hold at the end of a link's step."""
    return Node() if link.step == "BETWEEN" else link.node


@cache
def split_step(step: str) -> tuple[Step, str]:
    """A step's kind of link, and its relation, which may be empty."""
    kind = max((kind for kind in (*DEPENDENCIES, *NEIGHBOURS, *KEYWORDS) if step.startswith(kind)), key=len)
    return cast(Step, kind), step[len(kind) :]


def joined(atoms: Iterable[Atom]) -> Node:
    """The tree or sequence in which all the atoms hold. Paths that begin alike share those nodes."""
    slots: dict[str, Slot] = {"": ()}
    for atom in atoms:
        path = atom.path
        slots[path] = (*slots.get(path, ()), atom.labels) if atom.field else slots.get(path, ())
        while path := split_last(path)[0]:
            slots.setdefault(path, ())
    links: dict[str, list[Link]] = {path: [] for path in slots}
    for path in sorted(slots.keys() - {""}, key=_writing_order):
        parent, step = split_last(path)
        links[parent].append(link_of(step, Node(slots[path], tuple(links[path]))))
    return Node(slots[""], tuple(links[""]))


def _writing_order(path: str) -> tuple[int, str]:
    """Long paths first, as their nodes are needed first. Then children, the head and keywords, or left and right."""
    return -length(path), path.replace(">", "!").replace("..", "").replace("-", "!")
