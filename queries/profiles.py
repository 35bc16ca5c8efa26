"""Each feature's parts of speech, and its place on the maps."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from syntaxlens.queries import maps
from syntaxlens.queries.corpus import Corpus


def parts_of_speech(corpus: Corpus) -> pl.DataFrame:
    """index; main_pos and main_dep, of the strong peaks; pos_tags and pos_shares, of all activation, largest first."""
    firings = corpus.firings.select(
        index="feature", activation="activation", pos_tags=corpus.labels("pos", corpus.firings["token"].to_numpy())
    )
    shares = firings.group_by("index", "pos_tags").agg(pl.col("activation").sum())
    shares = shares.with_columns(
        pos_shares=(pl.col("activation") / pl.col("activation").sum().over("index")).round(4),
        pos_tags=corpus.names["pos"].gather(shares["pos_tags"]),
    )
    table = (
        shares.sort("index", -pl.col("pos_shares"), "pos_tags")
        .group_by("index", maintain_order=True)
        .agg("pos_tags", "pos_shares")
    )
    peaks = corpus.peaks.filter("strong")
    for column in "pos", "dep":
        name = f"main_{column}"
        counts = peaks.select("rank", corpus.strings(column, peaks["token"].to_numpy()).alias(name), index="feature")
        counts = (
            counts.group_by("index", name)
            .agg(pl.len(), pl.col("rank").min())
            .sort("len", "rank", descending=[True, False])
        )
        table = table.join(
            counts.unique("index", keep="first").select("index", name), on="index", maintain_order="left"
        )
    return table


def pos_maps(table: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """index and map_pos, then index and map_supervised, from the table of `parts_of_speech`."""
    cells = table.with_row_index("row").explode("pos_tags", "pos_shares")
    tags = cells["pos_tags"].rank("dense").to_numpy() - 1
    mix = np.zeros((len(table), tags.max() + 1), np.float32)
    mix[cells["row"].to_numpy(), tags] = np.sqrt(cells["pos_shares"].to_numpy())  # so that distance is Hellinger's
    yield placed(table["index"], "pos", maps.layout(mix))
    yield placed(table["index"], "supervised", maps.layout(mix, table["main_pos"].rank("dense").to_numpy().astype(int)))


def placed(indexes: pl.Series, name: str, points: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"index": indexes, f"map_{name}": points.round(4).astype(np.float64)})
