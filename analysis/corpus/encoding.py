"""Parsed text with its strings replaced by numbers, which is the form in which a whole source fits in memory."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.parsing.columns import FOLLOWS, TOKENS

_WORD = ["text", "lemma", "pos", "tag"]
_LONG_RUN = re.compile(r"(?s)(.)\1{4,}")


class Encoded(NamedTuple):
    tokens: pl.DataFrame  # window, word, space, dep, to_head, follows and opens_sentence, in the order of the text
    words: pl.DataFrame  # text, lemma, pos, tag, lower and shape. A token's `word` is a row of this


def encode(parts: Iterable[pl.DataFrame]) -> Encoded:
    """Replace strings by numbers part by part, so that the whole corpus is never in memory as strings."""
    frames, words = [], TOKENS.to_frame().select(_WORD).with_row_index("word")
    for part in chain([TOKENS.to_frame()], parts):
        new = part.select(_WORD).unique().join(words, on=_WORD, how="anti")
        words = pl.concat([words, new.with_row_index("word", len(words))], rechunk=True)
        frames.append(
            part.join(words, on=_WORD, how="left", maintain_order="left").select(
                "window",
                "word",
                "space",
                pl.col("dep").cast(pl.Categorical),
                to_head=pl.col("head") - pl.col("i"),
                follows=FOLLOWS,
                opens_sentence=pl.col("i") == pl.col("sentence"),
            )
        )
    words = words.sort(_WORD)
    tokens = pl.concat(frames).sort("window", maintain_order=True)
    renumbered = np.argsort(words["word"].to_numpy()).astype(np.int32)
    words = words.drop("word").with_columns(lower=pl.col("text").str.to_lowercase(), shape=_shapes(words["text"]))
    return Encoded(tokens.with_columns(word=renumbered[tokens["word"].to_numpy()]), words)


def _shapes(texts: pl.Series) -> pl.Series:
    """Word shapes as spaCy writes them: X, x and d for capitals, other letters and digits, with runs cut to four."""
    long = (
        texts.str.replace_all(r"[\p{L}--\p{Lu}]", "x").str.replace_all(r"\p{Lu}", "X").str.replace_all(r"\p{Nd}", "d")
    )
    distinct = long.unique()
    return long.replace(distinct, pl.Series([_LONG_RUN.sub(r"\1\1\1\1", shape) for shape in distinct], dtype=pl.String))
