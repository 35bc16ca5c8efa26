"""Users' text made visible, and the room that it needs."""

import math
import re
import unicodedata
from functools import lru_cache

from syntaxlens.common.terminal import printable

_SYMBOLS = str.maketrans({"\n": "↵", "\r": "␍", "\t": "⇥"})
# Each character's width in ems. These cover Verdana and DejaVu Sans, the widest fonts that a browser is likely to use.
_WIDTHS = {
    **dict.fromkeys(map(chr, range(32, 127)), 0.64),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZ", 0.79),
    **dict.fromkeys("ijl.,' ’‘", 0.36),
    **dict.fromkeys('ftrIJ()[]:;|!-/\\"', 0.46),
    **dict.fromkeys("w#&+<=>^~", 0.84),
    **dict.fromkeys("mMW@%…", 1.08),
}


def visible(text: str) -> str:
    """The text on one line, with line breaks and control characters shown."""
    return printable(text.translate(_SYMBOLS))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


@lru_cache(1 << 14)
def label(word: str, limit: int = 22) -> str:
    """A word that stands alone: never blank, and shortened in the middle if it is very long."""
    shown = re.sub(r"\s", "␣", visible(word))
    if all(unicodedata.category(character) in ("Cf", "Mn") for character in shown):
        shown = ascii(shown)[1:-1] or "∅"
    return shown if len(shown) <= limit else f"{shown[: limit - 7]}…{shown[-6:]}"


@lru_cache(1 << 14)
def width(text: str, size: float, bold: bool = False) -> int:
    """An upper bound in pixels, so that a layout holds whichever fonts the reader has."""
    return math.ceil(sum(map(_ems, unicodedata.normalize("NFD", text))) * size * (1.14 if bold else 1))


def _ems(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if unicodedata.combining(character):
        return 0
    return 1.4 if unicodedata.category(character) == "So" else 1.1
