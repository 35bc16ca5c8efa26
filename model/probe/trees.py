"""One parsed sentence, and the links between its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from syntaxlens.parsing import parser
from syntaxlens.parsing.columns import WRITTEN, Text

Link = tuple[str, ...]  # the steps from one word to another: `<rel` up to a head, `>rel` down to a dependent


class Word(NamedTuple):
    i: int
    start: int
    text: str
    written: str  # with the spacing that follows
    lemma: str
    pos: str
    tag: str
    dep: str
    head: int


@dataclass(frozen=True)
class Tree:
    words: list[Word]

    def lineage(self, i: int) -> list[int]:
        """The word, its head, and so on up to the root."""
        path = [i]
        while (head := self.words[path[-1]].head) != path[-1]:
            path.append(head)
        return path

    def phrase(self, i: int) -> list[int]:
        return [word.i for word in self.words if i in self.lineage(word.i)]

    def link(self, start: int, end: int) -> Link | None:
        """None if the parser put the two in different sentences."""
        up, down = self.lineage(start), self.lineage(end)
        if up[-1] != down[-1]:
            return None
        steps = [f"<{self.words[i].dep}" for i in up if i not in down]
        return (*steps, *(f">{self.words[i].dep}" for i in reversed(down) if i not in up))

    def distance(self, start: int, end: int) -> int:
        link = self.link(start, end)
        return len(self.words) if link is None else len(link)

    def word_at(self, character: int) -> int | None:
        return next((word.i for word in self.words if word.start == character), None)


def notation(link: Link) -> str:
    """The link from the peak as a pattern, such as `[_] <pobj (_ <prep _)`."""
    rest = "_"
    for step in reversed(link[1:]):
        rest = f"(_ {step} {rest})"
    return f"[_] {link[0]} {rest}"


def parse(pipeline: str, texts: Sequence[str]) -> list[Tree]:
    tokens = parser.parse(pipeline, list(map(Text.whole, texts))).with_columns(written=WRITTEN)
    trees = [Tree([]) for _ in texts]
    for window, *word in tokens.select("window", *Word._fields).iter_rows():
        trees[window].words.append(Word(*word))
    return trees
