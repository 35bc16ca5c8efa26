"""A pattern as people read it: its words in order, shaded by the activation on each."""

from collections.abc import Sequence
from functools import lru_cache

from syntaxlens.dash_app import colours, text
from syntaxlens.dash_app.markup import Tag, tag
from syntaxlens.dash_app.widgets import number
from syntaxlens.queries.patterns import Pattern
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
        word = tag("span", _spelled(slot), cls="peak" if n == peak else "unread" if n > peak else None)
        if activations:
            word["with"] |= {
                "style": {"background": colours.shade(activations[n], maximum)} if activations[n] > 0 else None,
                "title": f"Mean activation {number(activations[n])}" + "; not yet read at the peak" * (n > peak),
            }
        words += [tag("span", word, tag("small", number(activations[n])), cls="valued") if values else word, " "]
    return tag("span", *words[:-1], cls="reading")


def notation(pattern: str | None) -> Tag:
    """A pattern's reading above its notation, which alone has its relations, negations and further parts."""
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


def _spelled(slot: Slot) -> str:
    return "&".join("|".join(map(_label, group)) for group in slot) or "ANY"


def _label(label: Label) -> str:
    shown = text.label(label.value)
    return f"…{shown}…" if label.field == "has" else f"“{shown}”" if shown in ("|", "&") else shown
