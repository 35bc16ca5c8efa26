"""Paths and atoms: the pieces from which mining, signatures and rules build their patterns.

A path is the steps from the peak, each after a space: " <acomp >nsubj", " ENDS <nsubj", or " - -" for the
second word before it. The peak itself has the empty path.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, cast

from syntaxlens.queries.patterns.nodes import DEPENDENCIES, KEYWORDS, NEIGHBOURS, Field, Label, Link, Node, Slot, Step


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


def length(path: str) -> int:
    return path.count(" ")


def split_last(path: str) -> tuple[str, str]:
    """The path without its last step, and that step."""
    before, _, step = path.rpartition(" ")
    return before, step


def step_of(link: Link) -> str:
    """A link with at most one relation, as a step of a path."""
    return link.step + "".join(link.relations)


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
        kind, relation = split_step(step)
        links[parent].append(Link(kind, (relation,) if relation else (), Node(slots[path], tuple(links[path]))))
    return Node(slots[""], tuple(links[""]))


def _writing_order(path: str) -> tuple[int, str]:
    """Long paths first, as their nodes are needed first. Then children before the head, and left before right."""
    return -length(path), path.replace(">", "!").replace("..", "").replace("-", "!")
