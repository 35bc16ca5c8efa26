"""A pattern as people read it: its words in order, shaded by the activation on each."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Tag, tag
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.patterns import Pattern, glossary, plain_words
from syntaxlens.queries.patterns.nodes import KEYWORDS, Label, Slot, places
from syntaxlens.queries.patterns.notation import gaps_of, word_order

_GAP = "⋯"


def reading(written: str | None, activations: Sequence[float] = (), maximum: float = 0, *, values: bool = False) -> Tag:
    """Without activations, only the peak is shaded. `values` puts each word's mean beneath it."""
    if not written:
        return tag("span", "no pattern", cls="quiet")
    slots, peak, gaps, keywords = _read(written)
    activations = [mean if mean >= maximum / 1000 else 0 for mean in activations]
    words: list[Tag | str] = []
    for n, slot in enumerate(slots):
        if n in gaps:
            words += [tag("span", _GAP, cls="gap", title="Other words usually stand here"), " "]
        word = _word(slot, is_peak=n == peak, is_unread=n > peak)
        if activations:
            unread = "; not yet read at the peak" if n > peak else ""
            word["with"] |= {
                "style": {"background": colours.shade(activations[n], maximum)} if activations[n] > 0 else None,
                "title": f"{word['with']['title']}\nMean activation {number(activations[n])}{unread}".strip(),
            }
        words += [tag("span", word, tag("small", number(activations[n])), cls="valued") if values else word, " "]
    for keyword in keywords:
        words += [tag("span", keyword, cls="keyword"), " "]
    return tag("span", *words[:-1], cls="reading")


def in_words(pattern: str) -> Tag:
    """The pattern in plain words, with the relations that its reading leaves out."""
    said = text.visible(Pattern.parse(pattern).in_words())
    return tag("span", said[0].upper() + said[1:])


def explained(pattern: str | None) -> str:
    """The reading, and beneath it the pattern in plain words, for a tooltip."""
    return f"{spoken(pattern)}\n{text.visible(Pattern.parse(pattern).in_words())}" if pattern else spoken(pattern)


def notation(pattern: str | None) -> Tag:
    """A pattern's reading above its notation. The reading leaves out relations and the words after AND."""
    return tag("span", reading(pattern), pattern and tag("code", pattern), cls="notation")


def spoken(pattern: str | None) -> str:
    """The reading as plain text, for a picture."""
    if not pattern:
        return "no pattern"
    slots, peak, gaps, keywords = _read(pattern)
    words = (f"[{_spelled(slot)}]" if n == peak else _spelled(slot) for n, slot in enumerate(slots))
    return " ".join([*(f"{_GAP} {word}" if n in gaps else word for n, word in enumerate(words)), *keywords])


class _Reading(NamedTuple):
    slots: list[Slot]  # in word order
    peak: int
    gaps: set[int]  # the slots that come after one
    keywords: list[str]  # the peak's, in plain words


@lru_cache(1 << 12)
def _read(written: str) -> _Reading:
    parts = Pattern.parse(written).parts
    found, order = places(parts[0]), word_order(parts[0])
    keywords = [
        text.visible(plain_words.keyword(link)) for part in parts for link in part.links if link.step in KEYWORDS
    ]
    return _Reading([found[n].node.slot for n in order], order.index(0), gaps_of(parts[0]), keywords)


def _word(slot: Slot, *, is_peak: bool, is_unread: bool = False) -> Tag:
    labels = [label for group in plain_words.without_implied(slot) for label in group]
    meanings = [glossary.meaning(value) for field, value in labels if field == "pos"]
    meanings += [f"The fine tag {text.visible(value)}" for field, value in labels if field == "tag"]
    title = "\n".join(filter(None, meanings)) if labels else "Any word"
    classes = {"peak": is_peak, "unread": is_unread, "either": len(labels) > 1}
    classes["tag"] = any(label.field == "tag" for label in labels)
    return tag("span", _spelled(slot), cls=" ".join(name for name, holds in classes.items() if holds), title=title)


def _spelled(slot: Slot) -> str:
    return "&".join("|".join(map(_label, group)) for group in plain_words.without_implied(slot)) or "ANY"


def _label(label: Label) -> str:
    if label.field == "tag":
        return text.visible(glossary.tag_name(label.value))
    shown = text.label(label.value)
    if label.field == "shape":
        return f"‹{plain_words.shape(shown)}›"
    if label.field == "has":
        return f"…{shown}…"
    return f"“{shown}”" if shown in ("|", "&") else shown
