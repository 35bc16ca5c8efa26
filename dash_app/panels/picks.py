"""The contexts that the reader has picked, by a pattern or by a branch of a picture."""

from typing import NamedTuple

from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Tag, tag
from syntaxlens.dash_app.panels.reading import reading
from syntaxlens.dash_app.pictures.branches import Merged
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.browse.views import Mined

UNEXPLAINED = "unexplained"


class Pick(NamedTuple):
    ranks: set[int]
    title: Tag  # completes a heading that starts "3 contexts"
    mined: Mined | None = None
    word: str | None = None


def pattern_pick(mined: Mined) -> str:
    return f"{mined.kind}-{mined.rank}"


def picked(subject: Subject, merged: Merged | None = None) -> Pick | None:
    name = subject.address[subject.own("pick")]
    if name == UNEXPLAINED:
        return Pick(subject.unexplained, tag("span", "without a pattern"))
    for mined in subject.patterns:
        if name == pattern_pick(mined):
            return Pick(set(mined.contexts), tag("span", "with ", reading(mined.reading)), mined)
    if merged and (path := merged.path(name)):
        words = " ".join(text.label(branch.label) for branch in (path[::-1] if name.startswith("L") else path))
        context, i, _ = path[-1].hits[0]
        lemma = None if path[-1].label == context.words[i].pos else context.words[i].lemma
        return Pick(path[-1].ranks, tag("span", "through ", tag("bdi", f"“{words}”", cls="reading")), word=lemma)
    return None
