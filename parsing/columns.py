"""The tables that parsing gives, and what follows from them."""

from typing import NamedTuple

import numpy as np
import polars as pl

MAX_CHARACTERS = 1_000_000  # in one text: spaCy refuses more
MAX_LEMMA = 1000  # characters: Neo4j cannot index a string of more than about 8 kB

# One row for each token, ordered by window and `i`. `head` and `sentence` are the `i` of the token's head (its own,
# for a root) and of its sentence's first token. `start` counts characters in the window's text. `spacing` is what
# follows the token where that is not one plain space but, say, two or a no-break space; otherwise it is null.
TOKENS = pl.Schema(
    {
        "window": pl.Int32,
        "i": pl.Int32,
        "start": pl.Int32,
        "sentence": pl.Int32,
        "head": pl.Int32,
        "text": pl.String,
        "lemma": pl.String,
        "pos": pl.String,
        "tag": pl.String,
        "dep": pl.String,
        "space": pl.Boolean,
        "spacing": pl.String,
    }
)
END = pl.col("start") + pl.col("text").str.len_chars().cast(pl.Int32)
_AFTER = pl.when("space").then(pl.col("spacing").fill_null(" ")).otherwise(pl.lit(""))
WRITTEN = pl.col("text") + _AFTER
# Whether a token comes straight after the one before it, with no special token or window's edge between them.
FOLLOWS = (pl.col("i") > 0) & (pl.col("start") == (END + _AFTER.str.len_chars()).shift(1))


class Text(NamedTuple):
    """A window's text, and the stretches of it that lie between special tokens. Each is parsed alone."""

    text: str
    segments: list[tuple[int, int]]

    @classmethod
    def whole(cls, text: str) -> "Text":
        return cls(text, [(0, len(text))])


def sentences(tokens: pl.DataFrame) -> pl.DataFrame:
    """Make a row for each sentence: window, sentence, last (its last `i`), start, text, and whether it is `cut`."""
    is_last_token = (pl.col("sentence") != pl.col("sentence").shift(-1)) | (pl.col("i").shift(-1) == 0)
    written = pl.when(is_last_token.fill_null(True)).then("text").otherwise(WRITTEN)
    rows = (
        tokens.with_columns(written=written)
        .group_by("window", "sentence", maintain_order=True)
        .agg(pl.col("i").last().alias("last"), pl.col("start").first(), pl.col("written").str.join("").alias("text"))
    )
    text = pl.col("text")
    # Whether a sentence is cut is judged by its text. A `<bos>` token says nothing, as it also precedes windows that
    # begin in mid-sentence.
    opens = text.str.contains(r"""^\s*\n|^\s*["'“‘«„(\[¿¡*#-]*\s*[\p{Lu}\p{Lt}\p{Lo}\p{N}]""")
    closes = text.str.contains(r"""[.!?…。！？]\s*["'”’»“)\]]*\s*$|\n\s*$""")
    is_last = pl.col("window").ne_missing(pl.col("window").shift(-1))
    return rows.with_columns(cut=((pl.col("sentence") == 0) & ~opens) | (is_last & ~closes))


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows, and each row's index among them. `np.unique(axis=0)` takes several times as long."""
    keys = pl.DataFrame(rows, orient="row").select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], index
