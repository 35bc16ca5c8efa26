"""From candidate windows to contexts: parse, align, drop repeated sentences, and rank."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.common import folders
from syntaxlens.common.chunks import by_count
from syntaxlens.loader.prepare.parses import Parses
from syntaxlens.loader.prepare.selection import SPARES, Selection
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.parsing import alignment
from syntaxlens.parsing.columns import sentences
from syntaxlens.queries.readback.tables import FEATURES_IN_MEMORY, FIRINGS, PEAKS

STRONG_SHARE, ALWAYS_STRONG = 0.5, 10
_PAIR = ["feature", "window"]
_HASH = pl.col("text").str.strip_chars().hash()  # equal for repeats of a sentence
_IS_OUTLIER = pl.col("order") < 0


class ByFeature:
    """Keeps rows on disk, to be read back a range of features at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folders.private(folder), list[Path]()

    def add(self, rows: pl.DataFrame) -> None:
        self._files.append(self._folder / f"{len(self._files)}.parquet")
        rows = rows.sort("feature", maintain_order=True)
        rows.write_parquet(self._files[-1], compression="lz4", row_group_size=20_000)

    def between(self, first: int, last: int) -> pl.DataFrame:
        return pl.scan_parquet(self._files, glob=False).filter(pl.col("feature").is_between(first, last)).collect()


@dataclass
class Contexts:
    count: int
    outliers: int
    repeats: int  # windows left out because a stronger one has the same sentence
    windows: pl.Series  # the numbers of the windows that hold a context, ascending
    _peaks: ByFeature
    _firings: ByFeature

    def between(self, first: int, last: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Read `tables.PEAKS` and `tables.FIRINGS` of the features from `first` to `last`."""
        if not self.count:
            return PEAKS.to_frame(), FIRINGS.to_frame()
        peaks = self._peaks.between(first, last)
        firings = self._firings.between(first, last).join(peaks, on=_PAIR, how="semi")
        return peaks, firings.sort("feature", "window", "i")


def build(selection: Selection, windows: Windows, parses: Parses, top: int, folder: Path) -> Contexts:
    found, firings, kept = (ByFeature(folder / name) for name in ("found", "firings", "kept"))
    features = selection.candidates["feature"].unique().sort()
    ranges = [(batch[0], batch[-1]) for batch in by_count(features, 4 * FEATURES_IN_MEMORY)]

    def add(candidates: pl.DataFrame) -> None:
        parses.require(candidates["window"])
        for tokens in parses.parts(candidates["window"]):
            numbers = tokens["window"].unique().sort()
            here = pl.col("window").is_between(numbers[0], numbers[-1])
            wanted = candidates.filter(here & pl.col("window").is_in(numbers.implode()))
            active = pl.scan_parquet(selection.files, glob=False).filter(here).collect()
            aligned = alignment.align(tokens, active.join(wanted, on=_PAIR, how="semi"))
            firings.add(alignment.token_firings(tokens, aligned).select(FIRINGS.names()))
            texts = numbers.to_frame().with_columns(text=pl.Series([windows.text(window).text for window in numbers]))
            hashes = sentences(tokens).select("window", "sentence", sentence_hash=_HASH)
            peaks = alignment.peaks(tokens, aligned, texts)
            found.add(peaks.join(hashes, on=["window", "sentence"]).join(wanted, on=_PAIR))

    is_top = pl.col("order") < top
    add(selection.candidates.filter(is_top | pl.col("weaker")))
    spares = selection.candidates.filter(~is_top & ~pl.col("weaker"))
    if len(spares):  # features whose top windows repeat a sentence are short of contexts, and get some spares parsed
        short = top - pl.col("sentence_hash").filter(~_IS_OUTLIER).n_unique().cast(pl.Int32)
        lacking = pl.concat(found.between(*ends).filter(is_top).group_by("feature").agg(short=short) for ends in ranges)
        add(spares.join(lacking, on="feature").filter(pl.col("order") < top + SPARES * pl.col("short")).drop("short"))

    count, outliers, repeats, is_used = 0, 0, 0, np.zeros(len(windows.ids), bool)
    for ends in ranges:
        peaks = found.between(*ends).sort("feature", _IS_OUTLIER, -pl.col("activation"), "window")
        distinct = peaks.unique(["feature", "sentence_hash"], keep="first", maintain_order=True)
        kept.add(ranked := _ranked(distinct, top))
        count, repeats = count + len(ranked), repeats + len(peaks) - len(distinct)
        outliers += int(ranked["outlier"].sum())
        is_used[ranked["window"].to_numpy()] = True
    return Contexts(count, outliers, repeats, pl.Series("window", np.flatnonzero(is_used), pl.Int32), kept, firings)


def _ranked(peaks: pl.DataFrame, top: int) -> pl.DataFrame:
    """Rank each feature's contexts: the strong ones first, then the weak ones, then the outliers."""
    rank, activation = pl.int_range(pl.len(), dtype=pl.Int32).over("feature"), pl.col("activation")
    is_strong = (rank < ALWAYS_STRONG) | (activation >= STRONG_SHARE * activation.first().over("feature"))
    kept = peaks.filter((rank < top) | pl.col("weaker") | _IS_OUTLIER)
    return kept.with_columns(rank=rank, strong=is_strong & ~_IS_OUTLIER, outlier=_IS_OUTLIER).select(PEAKS.names())
