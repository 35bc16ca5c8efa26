"""A pattern as people read it: its words in order, shaded by the activation on each."""

from collections.abc import Sequence
from functools import lru_cache

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.framework import Tag, tag
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.patterns import Pattern, glossary
from syntaxlens.queries.patterns.nodes import Label, Slot, places
from syntaxlens.queries.patterns.notation import word_order


def reading(written: str | None, activations: Sequence[float] = (), maximum: float = 0, *, values: bool = False) -> Tag:
    """Without activations, only the peak is shaded. `values` puts each word's mean beneath it."""
    if not written:
        return tag("span", "no pattern", cls="quiet")
    slots, peak = _slots(written)
    activations = [mean if mean >= maximum / 1000 else 0 for mean in activations]
    words = []
    for n, slot in enumerate(slots):
        word = _word(slot, is_peak=n == peak, is_unread=n > peak)
        if activations:
            unread = "; not yet read at the peak" if n > peak else ""
            word["with"] |= {
                "style": {"background": colours.shade(activations[n], maximum)} if activations[n] > 0 else None,
                "title": f"{word['with']['title']}\nMean activation {number(activations[n])}{unread}".strip(),
            }
        words += [tag("span", word, tag("small", number(activations[n])), cls="valued") if values else word, " "]
    return tag("span", *words[:-1], cls="reading")


def relations(pattern: str) -> list[Tag]:
    """A subtree's links, which its reading leaves out, in plain words."""
    found, said = places(Pattern.parse(pattern).parts[0]), []
    words = [tag("span", _word(place.node.slot, is_peak=not place.link), cls="reading") for place in found]
    for n, (_, parent, link) in enumerate(found):
        if link and link.step in "<>" and len(link.relations) == 1:
            child, head = (n, parent) if link.step == ">" else (parent, n)
            (relation,) = link.relations
            role = f" is {glossary.role(relation)} "
            said.append(tag("span", words[child], role, words[head], title=glossary.meaning(relation)))
    return said


def notation(pattern: str | None) -> Tag:
    """A pattern's reading above its notation. The reading leaves out relations, negations and parts after AND."""
    return tag("span", reading(pattern), pattern and tag("code", pattern), cls="notation")


def spoken(pattern: str | None) -> str:
    """The reading as plain text, for a picture."""
    if not pattern:
        return "no pattern"
    slots, peak = _slots(pattern)
    return " ".join(f"[{_spelled(slot)}]" if n == peak else _spelled(slot) for n, slot in enumerate(slots))


@lru_cache(1 << 12)
def _slots(written: str) -> tuple[list[Slot], int]:
    """The nodes in word order, and which of them is the peak."""
    root = Pattern.parse(written).parts[0]
    found, order = places(root), word_order(root)
    return [found[n].node.slot for n in order], order.index(0)


def _word(slot: Slot, *, is_peak: bool, is_unread: bool = False) -> Tag:
    labels = [label for group in slot for label in group]
    meanings = (glossary.meaning(label.value) for label in labels if label.field == "pos")
    title = "\n".join(filter(None, meanings)) if labels else "Any word"
    classes = {"peak": is_peak, "unread": is_unread, "either": len(labels) > 1}
    return tag("span", _spelled(slot), cls=" ".join(name for name, holds in classes.items() if holds), title=title)


def _spelled(slot: Slot) -> str:
    return "&".join("|".join(map(_label, group)) for group in slot) or "ANY"


def _label(label: Label) -> str:
    shown = text.label(label.value)
    if label.field == "has":
        return f"…{shown}…"
    return f"“{shown}”" if shown in ("|", "&") else shown
