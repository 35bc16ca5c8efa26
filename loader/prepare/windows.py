"""A source's distinct windows: their repaired text, their ids, and where each model token lies in them."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from syntaxlens.common.spool import Spool
from syntaxlens.loader.options import Spelling
from syntaxlens.loader.prepare import special_tokens
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.readers.detokenize import detokenize
from syntaxlens.parsing import typography
from syntaxlens.parsing.columns import Text


def window_id(parser: str, text: Text) -> str:
    """Hash all that decides a window's tokens and trees, so that a stored window with this id can be reused."""
    if not typography.is_plain(text.text):  # format 1 stored other trees for such a text
        parser = f"{parser} with plain typography"
    cuts = " ".join(f"{start}-{end}" for start, end in text.segments)
    return hashlib.blake2b(f"{parser}\n{cuts}\n{text.text}".encode(), digest_size=16).hexdigest()


class Windows:
    """Windows are numbered in the order of their ids, which is the same for any input that holds them."""

    def __init__(
        self, staged: StagedSource, parser: str, spelling: Spelling | None = None, special: Iterable[str] = ()
    ) -> None:
        """`spelling` is the user's, in place of the detected one. `special` adds to the known special tokens."""
        self.special: Counter[str] = Counter()  # how many windows have each special token
        extra = frozenset([*staged.special, *special])
        self._texts = Spool[Text](staged.folder / "texts")
        self._spans_file = staged.folder / "spans"
        ids, lengths, has_words, first_span = [], array("q"), array("b"), array("q", [0])
        with self._spans_file.open("wb") as file:
            for tokens, declared, vote in staged.token_lists:
                self.special.update(markers := special_tokens.among(tokens, extra))
                text, spans = detokenize(
                    tokens, declared or spelling or staged.votes.spelling_of(tokens, vote), markers
                )
                self._texts.append(text)
                file.write(spans.tobytes())
                ids.append(window_id(parser, text))
                lengths.append(len(text.text))
                has_words.append(any(text.text[start:end].strip() for start, end in text.segments))
                first_span.append(first_span[-1] + len(tokens))
        hashes = np.array(ids, "S32")
        self.ids, self._text_of, self._window_of = np.unique(hashes, return_index=True, return_inverse=True)
        self.characters = np.array(lengths, np.int64)[self._text_of]
        self.has_words = np.array(has_words, bool)[self._text_of]
        self._first_span = np.array(first_span)

    def id(self, window: int) -> str:
        return str(self.ids[window].decode())

    def text(self, window: int) -> Text:
        return self._texts[self._text_of[window]]

    def of(self, token_list: np.ndarray) -> np.ndarray:
        return self._window_of[token_list].astype(np.int32)

    def locate(self, token_list: np.ndarray, position: np.ndarray) -> dict[str, np.ndarray]:
        """Find model tokens in the text: their `window`, `start` and `end`. A token that is left out has a negative
        start.
        """
        spans = np.memmap(self._spans_file, np.int32, "r").reshape(-1, 2)[self._first_span[token_list] + position]
        return {"window": self.of(token_list), "start": spans[:, 0], "end": spans[:, 1]}
