"""A construction as the app shows it: the one that is on show, its two rates, and the brackets around its phrase."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from syntaxlens.common.errors import InputError, NotFoundError
from syntaxlens.dash_app import text
from syntaxlens.dash_app.framework import Changes, Tag, link, tag
from syntaxlens.dash_app.subject import Subject
from syntaxlens.queries.find import search
from syntaxlens.queries.patterns import Pattern

SETTINGS = ("construction", "against")
TEXTS = {
    "firing sample": "Measured on the firing sample: random windows in which every firing is known.",
    "own windows": "Measured on the feature's own windows. They were chosen for its firing, so the rates run high.",
}


class Shown(NamedTuple):
    pattern: Pattern
    against: Pattern | None = None

    @property
    def settings(self) -> Changes:
        return {"construction": str(self.pattern), "against": str(self.against) if self.against else None}


def shown(subject: Subject) -> Shown | None:
    """The construction that the address names, or else the feature's own. Raises InputError for a wrong pattern."""
    request, own = subject.request, subject.facts.get("construction")
    if not subject.address["construction"].strip():
        return Shown(Pattern.parse(own)) if own else None
    source = request.sources[subject.facts["source"]]
    typed = filter(str.strip, (subject.address[name] for name in SETTINGS))
    return Shown(*(search.as_searched(request.db, each, source)[0] for each in typed))


def with_phrases(subject: Subject) -> Subject:
    """The feature, with the words to bracket in its contexts. The Grammar tab says what is wrong with a pattern."""
    with suppress(InputError, NotFoundError):
        if subject.request.is_complete(subject.facts["source"]) and (construction := shown(subject)):
            from syntaxlens.analysis.grammar import evidence

            phrases = subject.request.ask(evidence.peak_phrases, subject.id, construction.pattern)
            return replace(subject, phrases=phrases)
    return subject


def key(subject: Subject) -> Tag | None:
    """Says what the brackets mean, if there are any."""
    construction = shown(subject) if any(subject.phrases.values()) else None
    if construction is None:
        return None
    said = f" marks the phrase where the peak is {text.visible(construction.pattern.in_words())}."
    return tag("p", tag("small", bracket("opens"), "…", bracket("closes"), said))


def bracket(side: str) -> Tag:
    """`side` is `opens` or `closes`. The style sheet draws the mark, so that it is no part of the copied text."""
    return tag("span", cls=f"bracket {side}")


def rates(inside: float, outside: float) -> Tag:
    bars = (tag("i", style={"width": f"{rate:.0%}"}) for rate in (inside, outside))
    said = f"It fires on {inside:.0%} of tokens inside the construction, and on {outside:.0%} of the same words outside"
    return tag("span", tag("span", *bars), f"{inside:.2f} / {outside:.2f}", cls="rates", title=said)


def rests_on(name: str) -> Tag:
    return tag("small", name, title=TEXTS[name], cls="brief")


def summary(subject: Subject) -> Tag | None:
    """A syntactic feature's own construction, for its headline."""
    facts = subject.facts
    if not facts.get("construction"):
        return None
    said = text.visible(Pattern.parse(facts["construction"]).in_words())
    opens = link(subject.address, {"view": "grammar", **dict.fromkeys(SETTINGS)}, said, title=facts["construction"])
    line = ["Construction: ", opens]
    if facts.get("inside") is not None:
        line += [
            f" · fires on {facts['inside']:.0%} inside, {facts['outside']:.0%} outside (",
            rests_on(facts["rates_text"]),
            ")",
        ]
    return tag("p", *line, cls="construction")
