"""Turn model tokens, however a tool spelled them, back into text, and find each token in that text."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from syntaxlens.loader.options import Spelling
from syntaxlens.parsing.columns import Text

SPECIAL, FRAGMENT = -1, -2  # the `start` and `end` given to tokens that are left out of the text

# Byte-level BPE writes each byte as one printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(byte): bytes([byte]) for byte in _PRINTABLE} | {
    chr(256 + n): bytes([byte]) for n, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}
BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
# an escape below 0x80 is taken for part of the text, as in source code
_BYTE_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f])")
_REPLACEMENT = "\ufffd"
_CLITICS = ("s", "t", "d", "m", "re", "ve", "ll")
_JOINS_LEFT = re.compile(rf"[.,!?;:%)\]}}”]+|n['’]t|['’]({'|'.join(_CLITICS)})")
_JOINS_RIGHT = ("(", "[", "{", "$", "“")


def detokenize(tokens: Sequence[str], spelling: Spelling, special: Collection[str] = ()) -> tuple[Text, np.ndarray]:
    """Return the window's text, and each token's (start, end) in it, in characters.

    The text leaves out fragments of characters, the `special` tokens at its ends, and the space that a tokenizer puts
    before a text's first word.
    """
    spans = np.full((len(tokens), 2), SPECIAL, np.int32)
    cuts = [n for n, token in enumerate(tokens) if token in special] if special else []
    text, segments, previous = "", list[tuple[int, int]](), 0
    for first, stop in zip([0, *(n + 1 for n in cuts)], [*cuts, len(tokens)], strict=True):
        decoded, found = _decode(_pieces(tokens[first:stop], spelling))
        skipped = int(decoded.startswith(" "))
        if len(decoded) == skipped:
            continue
        if segments:
            text += "".join(token for token in tokens[previous:first] if token in special) + decoded[:skipped]
        spans[first:stop] = np.where(found == FRAGMENT, FRAGMENT, np.maximum(found - skipped, 0) + len(text))
        segments.append((len(text), len(text) + len(decoded) - skipped))
        text, previous = text + decoded[skipped:], stop
    return Text(text, segments), spans


def repair_token(token: str, spelling: Spelling) -> str:
    """Turn one token into text, as for a list of logits. A part of a character is shown as its bytes."""
    return to_bytes(token, spelling).decode(errors="backslashreplace")


@lru_cache(1 << 18)
def to_bytes(token: str, spelling: Spelling) -> bytes:
    if spelling == "bytes":
        return b"".join(BYTE_OF.get(character) or _utf8(character) for character in token)
    if spelling in ("plain", "wordpiece"):
        return _utf8(token)
    if byte := BYTE_TOKEN.fullmatch(token):
        return bytes.fromhex(byte[1])
    token = token.replace("▁", " ")
    if spelling == "sentencepiece":
        return _utf8(token)
    data = _utf8(token.replace("⏎", "\n").replace("↵", "\r"))  # the arrow for a tab is left alone, as it is also text
    return _BYTE_ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), data)


def _pieces(tokens: Sequence[str], spelling: Spelling) -> list[bytes]:
    """Return each token's bytes, with the space that comes before it."""
    pieces = [to_bytes(token, spelling) for token in (_spaced(tokens) if spelling == "wordpiece" else tokens)]
    if _REPLACEMENT in tokens:
        # GPT-2 cuts ’ into two tokens, and decoding them one by one loses it. Two lost tokens between a word and a
        # clitic, as in `it??s`, can only have been that apostrophe.
        for n in range(1, len(tokens) - 2):
            is_lost = tokens[n] == tokens[n + 1] == _REPLACEMENT
            if is_lost and tokens[n - 1][-1:].isalnum() and tokens[n + 2] in _CLITICS:
                pieces[n : n + 2] = b"\xe2\x80", b"\x99"
    return pieces


def _spaced(tokens: Sequence[str]) -> list[str]:
    """Put spaces between WordPiece tokens, which keep none. Punctuation is spaced as is usual in English."""
    spaced, joins_right = [], False
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        is_apostrophe = token in ("'", "’") and following in _CLITICS
        if token.startswith("##") and len(token) > 2:
            spaced.append(token[2:])
        elif joins_right or is_apostrophe or _JOINS_LEFT.fullmatch(token):
            spaced.append(token)
        else:
            spaced.append(f" {token}")
        joins_right = is_apostrophe or token in _JOINS_RIGHT
    return spaced


def _decode(pieces: list[bytes]) -> tuple[str, np.ndarray]:
    """Return the text, and each piece's span in it. If pieces share a character, each one's span includes it."""
    data = b"".join(pieces)
    lengths = np.fromiter(map(len, pieces), np.int32, len(pieces))
    ends = lengths.cumsum()
    # The space before a word is not part of it, even where spaCy makes a token of that space.
    starts = ends - lengths + np.fromiter(map(_indent, pieces), np.int32, len(pieces))
    if data.isascii():
        return data.decode(), np.column_stack([starts, ends])

    decoded = data.decode(errors="surrogateescape")
    codes = np.frombuffer(decoded.encode("utf-32-le", "surrogatepass"), "<u4")
    is_stray_byte = (codes >= 0xDC80) & (codes <= 0xDCFF)
    widths = np.where(is_stray_byte, 1, np.searchsorted([0, 0x80, 0x800, 0x10000], codes, "right"))
    # At a window's edge, a replacement character is what another tool made of a fragment.
    is_whole = ~is_stray_byte & (codes != ord(_REPLACEMENT))
    is_inside = np.logical_or.accumulate(is_whole) & np.logical_or.accumulate(is_whole[::-1])[::-1]
    is_kept = is_inside & ~is_stray_byte
    character_ends, kept_before = widths.cumsum(), np.append(0, is_kept.cumsum())
    first, stop = character_ends.searchsorted(starts, "right"), (character_ends - widths).searchsorted(ends)
    spans = np.column_stack([kept_before[first], kept_before[stop]])
    spans[(spans[:, 0] == spans[:, 1]) & (starts < ends)] = FRAGMENT
    return codes[is_kept].tobytes().decode("utf-32-le"), spans


@lru_cache(1 << 18)
def _indent(piece: bytes) -> int:
    word = piece.lstrip(b" ")
    return len(piece) - len(word) if word else 0


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # JSON can hold half a surrogate pair, which decoding then drops
