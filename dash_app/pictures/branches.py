"""Contexts merged into branches that grow outward from one column, by word order or by dependency."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from syntaxlens.queries.browse.views import Context, Mined, Word
from syntaxlens.queries.patterns import Pattern
from syntaxlens.queries.patterns.nodes import places

MAX_DEPTH = 6  # steps from the centre that are drawn without a click
LABELS: dict[str, Callable[[Word], str]] = {
    "lemma": lambda word: word.lemma,
    "word": lambda word: word.text,
    "pos": lambda word: word.pos,
}


class Hit(NamedTuple):
    """A word of a context, and the word from which it was reached."""

    context: Context
    i: int
    came_from: int


_Groups = dict[tuple[str, str], list[Hit]]  # by label and relation
Steps = Callable[[Hit], Iterator[tuple[str, int]]]  # the relation to each further word, and its `i`


def by_order(hit: Hit) -> Iterator[tuple[str, int]]:
    for i in hit.i - 1, hit.i + 1:
        if i in hit.context.words:
            yield "", i


def by_dependency(hit: Hit) -> Iterator[tuple[str, int]]:
    words = hit.context.words
    word = words[hit.i]
    if word.head != word.i and word.head in words:
        yield f"{word.dep} of", word.head
    for i in hit.context.dependents.get(hit.i, []):
        yield words[i].dep, i


def firing_start(context: Context) -> int:
    """The first word of the unbroken run of firings that holds the peak."""
    i = context.peak
    while i - 1 in context.words and context.words[i - 1].activation > 0:
        i -= 1
    return i


@dataclass(eq=False)
class Branch:
    name: str  # L, C or R for the side, then its place among its siblings at each step: `L.0.2`
    hits: list[Hit]
    grow: Callable[["Branch"], list["Branch"]]
    label: str = ""
    relation: str = ""

    @cached_property
    def children(self) -> list["Branch"]:
        """Commonest first."""
        return self.grow(self)

    @cached_property
    def ranks(self) -> set[int]:
        return {hit.context.rank for hit in self.hits}

    @cached_property
    def activation(self) -> float:
        return fmean(hit.context.words[hit.i].activation for hit in self.hits)

    @property
    def is_unread(self) -> bool:
        """Whether it mostly comes after the peak."""
        return 2 * sum(hit.i > hit.context.peak for hit in self.hits) > len(self.hits)

    @property
    def depth(self) -> int:
        return self.name.count(".")


class Merged(NamedTuple):
    """Three unlabelled roots. Each side is merged across all the centre's words, so that it shows what they share."""

    left: Branch
    centre: Branch
    right: Branch

    def path(self, name: str) -> list[Branch]:
        """The branches from the centre out to the named one; none if there is no such branch."""
        found: list[Branch] = []
        among = [child for root in self for child in root.children]
        while branch := next((each for each in among if f"{name}.".startswith(f"{each.name}.")), None):
            found.append(branch)
            among = branch.children
        return found if found and found[-1].name == name else []

    def showing(self, mined: Mined | None) -> set[str]:
        """The names of the branches that show a pattern's words and parts of speech."""
        if mined is None:
            return set()
        slots = (place.node.slot for place in places(Pattern.parse(mined.text).parts[0]))
        labels = {label for slot in slots for group in slot for label in group if label.field in ("lemma", "pos")}
        found = (self._commonest(field, value, set(mined.contexts)) for field, value in labels)
        return {branch.name for branch in found if branch}

    def _commonest(self, field: str, value: str, ranks: set[int]) -> Branch | None:
        """The branch where most of these contexts have a word with this `lemma` or `pos`.

        Two contexts are enough for a lemma. A part of speech turns up anywhere, so it needs over half of them.
        """
        best, most = None, 1 if field == "lemma" else len(ranks) // 2
        waiting = [child for root in self for child in root.children]
        for branch in waiting:  # the nearest come first, and so win a tie
            if len(branch.ranks & ranks) > most:
                fitting = {hit.context.rank for hit in branch.hits if getattr(hit.context.words[hit.i], field) == value}
                if len(fitting & ranks) > most:
                    best, most = branch, len(fitting & ranks)
                if branch.depth < MAX_DEPTH:
                    waiting += branch.children
        return best


def merge(anchors: list[tuple[Context, int]], steps: Steps, label: Callable[[Word], str]) -> Merged:
    def group(parent: Branch, reached: list[tuple[str, Hit]]) -> list[Branch]:
        groups: _Groups = defaultdict(list)
        for relation, hit in reached:
            groups[label(hit.context.words[hit.i]), relation].append(hit)
        _pool_lone_words(groups)
        ordered = sorted(groups, key=lambda key: -len({hit.context.rank for hit in groups[key]}))
        return [Branch(f"{parent.name}.{n}", groups[key], grow, *key) for n, key in enumerate(ordered)]

    def grow(parent: Branch) -> list[Branch]:
        if parent.name.startswith("C"):
            return [] if parent.depth else group(parent, [("", hit) for hit in parent.hits])
        reached = [
            (relation, Hit(hit.context, i, hit.i))
            for hit in parent.hits
            for relation, i in steps(hit)
            if i != hit.came_from and (parent.depth or (i < hit.i) == (parent.name == "L"))
        ]
        return group(parent, reached)

    hits = [Hit(context, i, i) for context, i in anchors]
    return Merged(*(Branch(side, hits, grow) for side in "LCR"))


def _pool_lone_words(groups: _Groups) -> None:
    """In a tree, merge words that occur once by part of speech. Apart, they would hide what is shared beyond them."""
    lone = defaultdict(list)
    for (label, relation), (hit, *others) in groups.items():
        if relation and not others:
            lone[hit.context.words[hit.i].pos, relation].append((label, relation))
    for pool, keys in lone.items():
        if len(keys) > 1:
            groups[pool] = [groups.pop(key)[0] for key in keys] + groups.get(pool, [])
