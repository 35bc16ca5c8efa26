"""Edits that set a word's distance from the peak against its link to it."""

from collections.abc import Iterator

from syntaxlens.model.probe.edits import Case, Edit, Reparsed

GAP = "words put before the peak"
FARTHER = "the needed word moved away, still linked"
NEARER = "the needed word brought near, not linked"
# What can stand after a word, and before one, without changing how either is linked.
_AFTER = {"NOUN": ["in the city"], "PROPN": ["from the city"], "PRON": ["in the city"]}
_BEFORE = {
    **{"VERB": ["really", "actually"], "AUX": ["really", "also"], "ADV": ["really"], "ADJ": ["really", "rather"]},
    **{"NOUN": ["new", "other"], "PROPN": ["old"], "NUM": ["nearly"], "ADP": ["here", "today"]},
}
_ANYWHERE = ", of course,"


def gap(case: Case) -> Iterator[Edit]:
    """The word before the peak is no longer its neighbour."""
    if case.peak:
        yield from _lengthened(GAP, case, case.peak - 1)


def farther(case: Case, needed: int) -> Iterator[Edit]:
    return _lengthened(FARTHER, case, needed)


def nearer(loss: Edit) -> Iterator[Edit]:
    """After an edit that took the needed word away, put it back just before the peak, in a phrase of its own."""
    case, needed = loss.case, loss.case.words[loss.word or 0]
    text = needed.text if needed.pos == "PROPN" else needed.text.lower()
    if needed.dep == "neg":
        text, phrases = "not", [", not Tom,", ", if not today,"]
    elif needed.pos in ("NOUN", "PROPN"):
        phrases = [f"near the {text}", f", like the {text},"]
    elif needed.pos in ("AUX", "VERB"):
        phrases = [f", as it {text},"]
    else:
        phrases = [f', with "{text}" in it,']

    def holds(new: Reparsed) -> bool:
        added = [word for word in new.tree.words[: new.peak.i] if word.text == text]
        return new.keeps_peak() and new.tree.link(new.peak.i, added[-1].i) != case.link_to(needed.i)

    if _is_spaced(case, case.peak):
        for phrase in phrases:
            yield Edit(NEARER, case, holds, needed.i, loss.replaced, {case.peak: phrase})


def _lengthened(test: str, case: Case, earlier: int) -> Iterator[Edit]:
    def holds(new: Reparsed) -> bool:
        return new.keeps_peak() and new.link_to(earlier) == case.link_to(earlier)

    places = [i for i in dict.fromkeys([earlier + 1, case.peak]) if _is_spaced(case, i)]
    fillers = [
        (i, text)
        for i in places
        for text in [*_AFTER.get(case.words[i - 1].pos, []), *_BEFORE.get(case.words[i].pos, [])]
    ]
    for i, text in [*fillers, *((i, _ANYWHERE) for i in places)]:
        if text != case.words[earlier].text.lower():
            yield Edit(test, case, holds, earlier, inserted={i: text})


def _is_spaced(case: Case, i: int) -> bool:
    """Whether something can be put before word `i`: not into `don't`, but before a comma."""
    return i > 0 and (case.words[i - 1].written.endswith(" ") or case.words[i].pos == "PUNCT")
