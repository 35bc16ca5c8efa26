"""What the tests say that a feature follows."""

from typing import Literal, NamedTuple

import polars as pl

from syntaxlens.model.probe.distances import FARTHER, GAP, NEARER
from syntaxlens.model.probe.experiment import LOST
from syntaxlens.model.probe.substitutions import CONTENT, EARLIER, ELSEWHERE, PEAK

NEIGHBOUR = "the word before the peak replaced"
FEWEST_CONTEXTS = 3
_SMALLEST_SHARE = 1 / 3  # of the contexts. A test that applies to fewer does not speak for the feature
_SOME_KEPT = 0.3  # with every content word changed, sentences turn to nonsense, and any feature weakens
_NOT_BREAKS = (PEAK, ELSEWHERE, NEIGHBOUR, GAP, EARLIER, CONTENT, FARTHER, NEARER)


class Verdict(NamedTuple):
    follows: Literal["word", "neighbour", "structure"] | None
    sentence: str


def of(tests: pl.DataFrame, contexts: int) -> Verdict:
    if contexts < FEWEST_CONTEXTS:
        return _unknown(f"fewer than {FEWEST_CONTEXTS} of its strong contexts fire when their sentence is run alone")
    enough = pl.col("contexts") >= max(FEWEST_CONTEXTS, _SMALLEST_SHARE * contexts)
    kept: dict[str, float] = dict(tests.filter(enough, pl.col("link").is_null()).select("test", "kept").iter_rows())
    lost = {test for test, share in kept.items() if share < LOST}
    held = kept.keys() - lost
    broken = min(lost.difference(_NOT_BREAKS), key=kept.__getitem__, default=None)

    def because(*names: str | None) -> str:
        return ", and ".join(f"{kept[name]:.0%} with {name}" for name in names if name in kept) + "."

    if GAP in lost and (NEIGHBOUR in lost or not broken):
        return Verdict("neighbour", f"It follows its neighbour: it keeps {because(NEIGHBOUR, GAP)}")
    is_general = kept.get(CONTENT, 1) >= _SOME_KEPT
    if broken and FARTHER not in lost and (is_general or FARTHER in held):
        contrast = CONTENT if is_general and CONTENT in kept else FARTHER
        return Verdict("structure", f"It follows the structure: it keeps {because(broken, contrast)}")
    if FARTHER in held and NEARER in lost:
        return Verdict("structure", f"It follows the structure: it keeps {because(FARTHER, NEARER)}")
    if PEAK in lost and ELSEWHERE in held and not broken:
        return Verdict("word", f"It follows the word: it keeps {because(PEAK, ELSEWHERE)}")
    if PEAK in held and ELSEWHERE in held:
        return _unknown("it fires on other words of the same tag, and in other sentences too")
    if ELSEWHERE in lost:
        return _unknown("it needs its context, but no single word or construction that was tested explains that")
    return _unknown("too few of the edits did what they were meant to")


def _unknown(reason: str) -> Verdict:
    return Verdict(None, f"The tests cannot tell what it follows: {reason}.")
