"""Detect how each window's tokens are spelled. One source can mix spellings, as when its files came from two tools."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from syntaxlens.loader.options import Spelling
from syntaxlens.loader.readers.detokenize import BYTE_OF, BYTE_TOKEN, to_bytes

# This matches a character that byte-level tokens cannot hold, even after SAEDashboard has converted some of them.
_NOT_BYTE_LEVEL = re.compile(f"[^{re.escape(''.join(BYTE_OF))} \n\t—–‘’“”]")
# This matches a multi-byte character in byte-level spelling, as in `âĢ`: a first byte, and later one of the bytes 0x80
# to 0xA0. No language has such letters in a row.
_ENCODED_CHARACTER = re.compile("[Â-ô][¡-¿]?[Ģ-ł]")
_ACCENTED_WORD = re.compile("[A-Za-z][Æ-ÿ]|[À-ÿ][A-Za-z]")
_ANY_SPACE = re.compile(r"[\s▁ĠĊ]")
# When Gemma's tokens are decoded one by one, they get real spaces, but runs of spaces and single bytes keep their
# marks.
_LEFT_AS_PIECE = re.compile(rf"▁{{2,}}|▁\w.*|{BYTE_TOKEN.pattern}")
_WORDPIECE_MARK = re.compile(r"##\w+|\[CLS\]|\[SEP\]")
_WORD_END, _WORD_START = re.compile(r"(\w|</w>)$"), re.compile(r"[^\W\d_]{2}")
_FEWEST_GLUED_WORDS = 4  # fewer could be the pieces of one long word
# A window looks glued if this share of its tokens are words that follow a word. URLs and base64 have fewer.
_MOSTLY_WORDS = 0.4
# A glued window can have this many spaces for each token, as indents survive where the spaces before words are lost.
_FEW_SPACES = 0.1
# A source is refused if this share of its windows look glued. In ordinary text, one short window in 20,000 does.
_TOO_MANY_GLUED = 0.02


class Vote(NamedTuple):
    """What one list of tokens says about its own spelling."""

    spelling: Spelling | None  # None if the tokens read the same in every spelling
    is_certain: bool


class SpellingVotes:
    """Decides spellings by vote. A window whose tokens leave no doubt keeps its own spelling.

    The others follow the majority of the source's windows, because `Ã©` can be a byte-level `é` or real text.
    """

    def __init__(self) -> None:
        self._votes: Counter[Spelling] = Counter()
        self._windows = self._with_spaces = self._glued = self._briefly_glued = 0
        self._glued_example = ""

    def add_window(self, tokens: Sequence[str]) -> Vote:
        """Count a window's vote, and note whether its words look glued together."""
        vote = self.add(tokens)
        self._windows += 1
        self._with_spaces += any(map(_ANY_SPACE.search, tokens))
        if (words := _glued_words(tokens)) >= 2 and (not vote.is_certain or vote.spelling == "plain"):
            self._glued += words >= _FEWEST_GLUED_WORDS
            self._briefly_glued += 1
            self._glued_example = self._glued_example or "".join(tokens)[:60]
        return vote

    def add(self, tokens: Sequence[str]) -> Vote:
        if (vote := _vote(tokens)).spelling:
            self._votes[vote.spelling] += 1
        return vote

    def spelling_of(self, tokens: Sequence[str], vote: Vote | None = None) -> Spelling:
        """Decide the tokens' spelling, once all votes are in. Passing their own `vote` saves examining them again."""
        vote = vote or _vote(tokens)
        if vote.is_certain and vote.spelling:
            return vote.spelling
        if self._votes["wordpiece"] and (not self._with_spaces or _glued_words(tokens) >= _FEWEST_GLUED_WORDS):
            return "wordpiece"
        candidates: list[Spelling] = ["plain", "bytes", "sentencepiece"]
        if vote.spelling == "bytes":
            candidates.remove("sentencepiece")
        return max(candidates, key=self._votes.__getitem__)

    def lost_spaces(self) -> str | None:
        """Return a message if the tokens have lost the spaces between words, so that the text cannot be recovered."""
        glued = self._glued
        if not self._with_spaces and self._briefly_glued >= max(_FEWEST_GLUED_WORDS, self._windows / 2):
            glued = self._briefly_glued  # one short window proves nothing, but many of them do
        if self._votes["wordpiece"] or not glued or glued < _TOO_MANY_GLUED * self._windows:
            return None
        return (
            f"the tokens of {glued:,} of its {self._windows:,} windows have lost their spaces, so words cannot "
            f"be told from pieces of words: {self._glued_example!r}. Decoding SentencePiece tokens one at a time does "
            "that. Save them with `tokenizer.convert_ids_to_tokens`. If each token is a whole word, give --spelling "
            "wordpiece; if the text really has no spaces, give --spelling plain."
        )


def _vote(tokens: Sequence[str]) -> Vote:
    text = "".join(tokens)
    if marked := _marked_spelling(tokens, text):
        return Vote(marked, True)
    if text.isascii():
        return Vote(None, False)
    likely, has_encoded_character = _likely_spelling(tokens, text), bool(_ENCODED_CHARACTER.search(text))
    if likely == "bytes" or has_encoded_character:
        return Vote(likely, likely == "bytes" and has_encoded_character)
    if any(map(str.isalpha, _NOT_BYTE_LEVEL.findall(text))) or any(map(_ACCENTED_WORD.search, tokens)):
        return Vote("plain", True)
    return Vote(likely, False)


def _marked_spelling(tokens: Sequence[str], text: str) -> Spelling | None:
    """Recognise a spelling by its marks, such as `▁`, `Ġ` or `##`."""
    if "▁" in text or "<0x" in text or "Ġ" in text:
        spaced = sum(token.startswith(" ") for token in tokens)
        byte_level = sum(token.startswith("Ġ") for token in tokens)
        pieces = sum(token.startswith("▁") or bool(BYTE_TOKEN.fullmatch(token)) for token in tokens)
        if pieces > spaced + byte_level or (not byte_level and any(map(_LEFT_AS_PIECE.fullmatch, tokens))):
            return "sentencepiece"
        if byte_level > spaced + pieces:
            return "bytes"
    if _ANY_SPACE.search(text) or _ENCODED_CHARACTER.search(text):
        return None
    return "wordpiece" if any(map(_WORDPIECE_MARK.fullmatch, tokens)) else None


def _likely_spelling(tokens: Sequence[str], text: str) -> Spelling | None:
    """Guess that the tokens are byte-level if reading their characters as bytes gives other text, in valid UTF-8."""
    if _NOT_BYTE_LEVEL.search(text):
        return "plain"
    data = b"".join(to_bytes(token, "bytes") for token in tokens)
    # A window can be cut inside a character, so a fragment at either edge proves nothing.
    inner = data[:3].lstrip(bytes(range(0x80, 0xC0))) + data[3:]
    repaired = codecs.getincrementaldecoder("utf-8")("replace").decode(inner)
    if "\ufffd" in repaired:
        return "plain"
    return "bytes" if repaired not in text else None


def _glued_words(tokens: Sequence[str]) -> int:
    """Count the words that follow a word without a space, or return 0 if the window does not mostly consist of them.

    Words are recognised by their case, so scripts that have no case never count.
    """
    text = "".join(tokens)
    if sum(map(text.count, " ▁Ġ")) > _FEW_SPACES * len(tokens):
        return 0
    words = sum(
        bool(_WORD_END.search(before) and _WORD_START.match(token))
        and (token.islower() or (token.istitle() and len(token) > 3))
        for before, token in pairwise(tokens)
    )
    return words if words >= _MOSTLY_WORDS * len(tokens) else 0
