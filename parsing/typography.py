"""The text as the parser should read it. spaCy's pipelines were trained on straight apostrophes and single spaces."""

import re
from typing import NamedTuple

import numpy as np

_APOSTROPHE = re.compile(r"[‘’ʼ]|[´`](?<=\w.)(?=(?:s|t|d|m|re|ve|ll)\b)")
_SPACE = r"[\t \xa0\u1680\u2000-\u200b\u202f\u205f\u3000]"  # no line breaks: those are tokens
# This matches any spacing between two words other than one plain space.
_ODD_SPACING = re.compile(rf"{_SPACE}(?<=[^\s\u200b].)(?:{_SPACE}++|(?<! ))(?=\S)")


class Plain(NamedTuple):
    text: str
    shortened_at: list[int]  # the offsets in `text` at which each run of spaces, now one space, ends
    shortened_by: list[int]  # the characters lost so far: none at first, then the total after each run

    def original(self, offsets: np.ndarray) -> np.ndarray:
        """Convert offsets in the plain text to offsets in the text as it was written."""
        return offsets + np.array(self.shortened_by)[np.searchsorted(self.shortened_at, offsets, "right")]


def is_plain(text: str) -> bool:
    """Tell whether `plain` would leave the text as it is."""
    return not (_ODD_SPACING.search(text) or _APOSTROPHE.search(text))


def plain(text: str) -> Plain:
    shortened_at, shortened_by = [], [0]
    for run in _ODD_SPACING.finditer(text):
        shortened_by.append(shortened_by[-1] + len(run[0]) - 1)
        shortened_at.append(run.end() - shortened_by[-1])
    spaced = _ODD_SPACING.sub(" ", text) if shortened_at else text
    return Plain(_APOSTROPHE.sub("'", spaced), shortened_at, shortened_by)
