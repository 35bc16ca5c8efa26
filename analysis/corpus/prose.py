"""Telling running text from code, tables and rows of dots, in which trees and patterns mean little."""

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus

_REACH, _CLOSE = 20, 3  # tokens on each side
_CODE = r"[={}_;<>\[\]\\]|\w\("


class Prose:
    def __init__(self, corpus: Corpus, stop_words: frozenset[str]) -> None:
        kinds = corpus.words.select(
            word=pl.col("text").str.contains(r"\p{L}"),
            function=pl.col("lower").is_in(list(stop_words)) & (pl.col("text").str.len_chars() > 1),
            code=pl.col("text").str.contains(_CODE),
        )
        self._corpus, self._is_space = corpus, (corpus.words["text"].str.strip_chars() == "").to_numpy()
        self._totals = [np.append(np.int32(0), k.to_numpy()[corpus.trees.word].cumsum(dtype=np.int32)) for k in kinds]

    def around(self, tokens: np.ndarray) -> np.ndarray:
        """Whether the text around each token has the function words of prose, and little code."""
        size, words, functions, codes = self._counts(tokens, _REACH)
        return np.asarray((functions >= 0.2 * words) & (codes <= 0.12 * size))

    def within(self, tokens: np.ndarray) -> np.ndarray:
        """A stricter test than `around`: the token is not white space, and most of its neighbours are words."""
        (size, words, *_), (close, close_words, *_) = self._counts(tokens, _REACH), self._counts(tokens, _CLOSE)
        is_layout = self._is_space[self._corpus.trees.word[tokens]]
        return np.asarray(self.around(tokens) & (words >= 0.6 * size) & (close_words >= 0.4 * close) & ~is_layout)

    def _counts(self, tokens: np.ndarray, reach: int) -> list[np.ndarray]:
        first, end = self._corpus.window_bounds(tokens)
        first, end = np.maximum(first, tokens - reach), np.minimum(end, tokens + reach + 1)
        return [end - first, *(total[end] - total[first] for total in self._totals)]
