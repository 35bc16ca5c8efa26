"""Carry activations from the model's tokens to spaCy's, and find each window's peak."""

import numpy as np
import polars as pl

from syntaxlens.parsing.columns import END


def align(tokens: pl.DataFrame, firings: pl.DataFrame) -> pl.DataFrame:
    """Pair each firing (window, start, end) with each token that it overlaps. `token` is that token's row number.

    A firing on the spacing between two words overlaps no token. It goes to the word that follows.
    """
    # Offsets are made unique across windows, so that one binary search serves them all.
    origin = pl.col("window").cast(pl.Int64) * 2**32
    spaced_start = pl.col("start") - pl.col("spacing").str.len_chars().shift(1).fill_null(0)
    token_start, token_end = tokens.select(origin + spaced_start, end=origin + END).to_numpy().T
    start, end = firings.select(origin + pl.col("start"), end=origin + pl.col("end")).to_numpy().T
    first = np.searchsorted(token_end, start, "right")
    count = np.searchsorted(token_start, end, "left") - first
    # A firing that overlaps no token goes to the one that starts where it ends, or else to the one just before it.
    leads_in = (count <= 0) & (np.append(token_start, -1)[first] == end)
    trails = (count <= 0) & ~leads_in & (np.append(-2, token_end)[first] >= start - 1)
    first, count = first - trails, np.maximum(count, leads_in | trails)
    firing = np.repeat(np.arange(len(firings)), count)
    token = first[firing] + np.arange(len(firing)) - (count.cumsum() - count)[firing]
    return firings[firing].with_columns(token=token)


def token_firings(tokens: pl.DataFrame, aligned: pl.DataFrame) -> pl.DataFrame:
    """Give each token the greatest activation of the model tokens that overlap it, for each feature."""
    strongest = aligned.group_by("feature", "token").agg(pl.col("activation").max()).sort("feature", "token")
    return strongest.hstack(tokens.select("window", "sentence", "i")[strongest["token"]]).drop("token")


def peaks(tokens: pl.DataFrame, aligned: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Find each feature's strongest token in each window. `texts` has the columns `window` and `text`.

    `piece` is the model token that fired most, and `offset` is where it starts, in characters from the token's start.
    """
    is_strongest = pl.col("activation") == pl.col("activation").max().over("feature", "window")
    best = (
        aligned.filter(is_strongest)
        .sort("feature", "token", "start")
        .unique(["feature", "window"], keep="first", maintain_order=True)
    )
    best = best.hstack(tokens.select("sentence", "i", token_start="start")[best["token"]])
    return best.join(texts, on="window").select(
        "feature",
        "window",
        "sentence",
        "i",
        "activation",
        piece=pl.col("text").str.slice(pl.col("start"), pl.col("end") - pl.col("start")),
        offset=pl.col("start") - pl.col("token_start"),
    )
