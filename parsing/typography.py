"""The text as the parser should read it. spaCy's pipelines were trained on straight apostrophes and single spaces."""

import re
from typing import NamedTuple

import numpy as np

_APOSTROPHE = re.compile(r"[‘’ʼ]|[´`](?<=\w.)(?=(?:s|t|d|m|re|ve|ll)\b)")
_SPACE = r"[\t \xa0\u1680\u2000-\u200b\u202f\u205f\u3000]"  # no line breaks: those are tokens
# Between two words, and other than one plain space.
_ODD_SPACING = re.compile(rf"{_SPACE}(?<=[^\s\u200b].)(?:{_SPACE}++|(?<! ))(?=\S)")


class Plain(NamedTuple):
    text: str
    shortened_at: list[int]  # in `text`: where each run of spaces that became one space ends
    shortened_by: list[int]  # characters lost before the first run, before the second, and so on

    def original(self, offsets: np.ndarray) -> np.ndarray:
        """Where these offsets lie in the text as it was written."""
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
