"""Turn model tokens, however a tool spelled them, back into text, and find each token in that text."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

from syntaxlens.parsing.columns import Text

Spelling = Literal["bytes", "sentencepiece", "escaped", "plain"]
SPELLINGS = get_args(Spelling)

# A list, not "anything in angle brackets": web text has real tags.
SPECIAL_TOKENS = frozenset(
    """<|endoftext|> <|outofrange|> <|padding|> <bos> <eos> <pad> <unk> <s> </s> <start_of_turn> <end_of_turn>
    <|begin_of_text|> <|end_of_text|> <|eot_id|> <|start_header_id|> <|end_header_id|> <|im_start|> <|im_end|>
    <｜begin▁of▁sentence｜> <｜end▁of▁sentence｜> [CLS] [SEP] [PAD]""".split()  # noqa: SIM905
)

# Byte-level BPE writes each byte as one printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): bytes([byte]) for byte in _PRINTABLE} | {
    chr(256 + n): bytes([byte]) for n, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}
# Anything but the stand-ins and what SAEDashboard converts of them.
_NOT_BYTE_LEVEL = re.compile(f"[^{re.escape(''.join(_BYTE_OF))} \n\t—–‘’“”]")
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_BYTE_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f])")  # below 0x80 it would be a program's own escape


class Evidence:
    """Votes on how a source is spelled. One window can mislead: `Ã©` is also real text."""

    def __init__(self) -> None:
        self._votes: Counter[Spelling] = Counter()

    def add(self, tokens: Sequence[str]) -> None:
        text = "".join(tokens)
        if ("▁" in text or "<0x" in text) and _is_sentencepiece(tokens):
            self._votes["sentencepiece"] += 1
        elif not text.isascii() and (vote := _vote(tokens, text)):
            self._votes[vote] += 1

    def verdict(self) -> Spelling:
        candidates: list[Spelling] = ["plain", "bytes", "sentencepiece"]
        return max(candidates, key=self._votes.__getitem__)


def _is_sentencepiece(tokens: Sequence[str]) -> bool:
    marked = sum(token.startswith("▁") or bool(_BYTE_TOKEN.fullmatch(token)) for token in tokens)
    return marked > sum(token.startswith((" ", "Ġ")) for token in tokens)


def _vote(tokens: Sequence[str], text: str) -> Spelling | None:
    if _NOT_BYTE_LEVEL.search(text):
        return "plain"
    data = b"".join(_bytes(token, "bytes") for token in tokens)
    # A window can be cut inside a character, so a fragment at either edge proves nothing.
    inner = data[:3].lstrip(bytes(range(0x80, 0xC0))) + data[3:]
    repaired = codecs.getincrementaldecoder("utf-8")("replace").decode(inner)
    if "\ufffd" in repaired:
        return "plain"
    return "bytes" if repaired not in text else None


def repair(tokens: Sequence[str], spelling: Spelling) -> tuple[Text, np.ndarray]:
    """The window's text, and each token's (start, end) in it, in characters. Special tokens get (-1, -1).

    Special tokens at the ends are left out, and so is the space that a tokenizer puts before a text's first word.
    """
    spans = np.full((len(tokens), 2), -1, np.int32)
    specials = [] if SPECIAL_TOKENS.isdisjoint(tokens) else [n for n, t in enumerate(tokens) if t in SPECIAL_TOKENS]
    text, segments, previous = "", list[tuple[int, int]](), 0
    for first, stop in zip([0, *(n + 1 for n in specials)], [*specials, len(tokens)], strict=True):
        decoded, found = _decode([_bytes(token, spelling) for token in tokens[first:stop]])
        skipped = int(decoded.startswith(" "))
        if len(decoded) == skipped:
            continue
        if segments:
            text += "".join(tokens[previous:first]) + decoded[:skipped]
        spans[first:stop] = np.maximum(found - skipped, 0) + len(text)
        segments.append((len(text), len(text) + len(decoded) - skipped))
        text, previous = text + decoded[skipped:], stop
    return Text(text, segments), spans


def repair_token(token: str, spelling: Spelling) -> str:
    """One token alone, as in a list of logits. Part of a character shows as its bytes."""
    return _bytes(token, spelling).decode(errors="backslashreplace")


def _decode(pieces: list[bytes]) -> tuple[str, np.ndarray]:
    data = b"".join(pieces)
    if data.isascii():
        lengths = np.fromiter(map(len, pieces), np.int32, len(pieces))
        ends = lengths.cumsum()
        starts = ends - lengths
    else:
        starts, ends = np.array(_character_spans(pieces)).T
    # The space before a word is not part of it, even where spaCy makes a token of that space.
    indents = np.fromiter(map(_indent, pieces), np.int32, len(pieces))
    return data.decode(errors="replace"), np.column_stack([starts + indents, ends])


def _character_spans(pieces: list[bytes]) -> list[tuple[int, int]]:
    """Pieces that share a character each span it."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    spans, done, pending = [], 0, False
    for piece in pieces:
        # A fragment that this piece does not continue becomes a replacement character before it.
        start = done + (pending and bool(piece) and not 0x80 <= piece[0] < 0xC0)
        done += len(decoder.decode(piece))
        pending = bool(decoder.getstate()[0])
        spans.append((start, done + pending))
    return spans


@lru_cache(1 << 18)
def _indent(piece: bytes) -> int:
    word = piece.lstrip(b" ")
    return len(piece) - len(word) if word else 0


@lru_cache(1 << 18)
def _bytes(token: str, spelling: Spelling) -> bytes:
    if spelling == "bytes":
        return b"".join(_BYTE_OF.get(character) or _utf8(character) for character in token)
    if spelling == "plain":
        return _utf8(token)
    if byte := _BYTE_TOKEN.fullmatch(token):
        return bytes.fromhex(byte[1])
    token = token.replace("▁", " ")
    if spelling == "sentencepiece":
        return _utf8(token)
    data = _utf8(token.replace("⏎", "\n").replace("↵", "\r"))  # its arrow for a tab is also ordinary text
    return _BYTE_ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), data)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # JSON can hold half a surrogate pair; decoding then replaces it
