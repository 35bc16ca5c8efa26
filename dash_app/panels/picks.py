"""The contexts that the reader has picked, by a pattern or by a branch of a picture."""

from collections.abc import Collection
from operator import contains
from typing import NamedTuple

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Address, Tag, tag
from syntaxlens.dash_app.panels.reading import reading
from syntaxlens.dash_app.pictures.branches import LABELS, Merged, by_dependency, by_order, firing_start, merge
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.browse.views import Mined

UNEXPLAINED = "unexplained"


_STEPS = {"merged": by_order, "tree": by_dependency}
_OPTIONS: tuple[Collection[str], ...] = (
    _STEPS,
    LABELS,
    ("peak", "start"),
    ("strong", "weak"),
)  # for each field of Merging


class Merging(NamedTuple):
    """The settings that decide the branches of a merged picture. A pick records them, so it holds in every view."""

    view: str
    by: str
    align: str
    contexts: str

    @classmethod
    def of(cls, address: Address) -> "Merging":
        view, by, align = map(address.choice, ("view", "by", "align"), _OPTIONS)
        return cls(view, by, align, "weak" if address["weak"] else "strong")

    @classmethod
    def read(cls, fields: list[str]) -> "Merging | None":
        is_valid = len(fields) == len(_OPTIONS) and all(map(contains, _OPTIONS, fields))
        return cls(*fields) if is_valid else None

    @property
    def prefix(self) -> str:
        return "-".join([*self, ""])

    def merge(self, subject: Subject) -> Merged:
        contexts = subject.analysed if self.contexts == "weak" else subject.strong
        anchors = [(context, context.peak if self.align == "peak" else firing_start(context)) for context in contexts]
        return merge(anchors, _STEPS[self.view], LABELS[self.by])


class Pick(NamedTuple):
    ranks: set[int]
    title: Tag  # completes a heading that starts "3 contexts"
    mined: Mined | None = None
    word: str | None = None


def pattern_pick(mined: Mined) -> str:
    return f"{mined.kind}-{mined.rank}"


def setting(subject: Subject) -> str:
    """The feature's `pick`. A branch is written as its picture and then its name: `tree-lemma-peak-strong-L.0.2`."""
    name = subject.address[subject.own("pick")]
    is_bare_branch = name[:2] in ("L.", "C.", "R.")  # it is taken to be in the picture on screen
    return Merging.of(subject.address).prefix + name if is_bare_branch else name


def picked(subject: Subject) -> Pick | None:
    name = setting(subject)
    if name == UNEXPLAINED:
        return Pick(subject.unexplained, tag("span", "without a pattern"))
    for mined in subject.patterns:
        if name == pattern_pick(mined):
            return Pick(set(mined.contexts), tag("span", "with ", reading(mined.reading)), mined)
    *picture, name = name.split("-")
    if (merging := Merging.read(picture)) and (path := merging.merge(subject).path(name)):
        words = " ".join(text.label(branch.label) for branch in (path[::-1] if name.startswith("L") else path))
        context, i, _ = path[-1].hits[0]
        lemma = None if path[-1].label == context.words[i].pos else context.words[i].lemma
        return Pick(path[-1].ranks, tag("span", "through ", tag("bdi", f"“{words}”", cls="reading")), word=lemma)
    return None
