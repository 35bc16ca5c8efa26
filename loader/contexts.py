"""From candidate windows to contexts: parse, align, drop repeated sentences, and rank."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from syntaxlens.loader import alignment
from syntaxlens.loader.parses import Parses
from syntaxlens.loader.selection import SPARES, Selection
from syntaxlens.loader.windows import Windows
from syntaxlens.parsing.columns import sentences
from syntaxlens.queries.tables import FIRINGS, PEAKS

STRONG_SHARE, ALWAYS_STRONG = 0.5, 10
_PAIR = ["feature", "window"]


@dataclass
class Contexts:
    peaks: pl.DataFrame  # `tables.PEAKS`, by feature and rank
    repeats: int  # windows left out because a stronger one has the same sentence
    _files: list[Path]

    def firings(self, first: int, last: int) -> pl.DataFrame:
        """`tables.FIRINGS` of the features from `first` to `last`."""
        if not self._files:
            return FIRINGS.to_frame()
        in_range = pl.col("feature").is_between(first, last)
        found = pl.scan_parquet(self._files, glob=False).filter(in_range).collect()
        return found.join(self.peaks.filter(in_range), on=_PAIR, how="semi").sort("feature", "window", "i")


def build(selection: Selection, windows: Windows, parses: Parses, top: int, folder: Path) -> Contexts:
    files: list[Path] = []

    def peaks_of(candidates: pl.DataFrame) -> list[pl.DataFrame]:
        parses.require(candidates["window"])
        found = []
        for tokens in parses.parts(candidates["window"]):
            numbers = tokens["window"].unique().sort()
            here = pl.col("window").is_between(numbers[0], numbers[-1])
            wanted = candidates.filter(here & pl.col("window").is_in(numbers.implode()))
            firings = pl.scan_parquet(selection.files, glob=False).filter(here).collect()
            aligned = alignment.align(tokens, firings.join(wanted, on=_PAIR, how="semi"))
            files.append(folder / f"aligned-{len(files)}.parquet")
            active = alignment.token_firings(tokens, aligned).select(FIRINGS.names())
            active.write_parquet(files[-1], compression="lz4", row_group_size=20_000)
            texts = numbers.to_frame().with_columns(text=pl.Series([windows.text(window).text for window in numbers]))
            said = sentences(tokens).select("window", "sentence", said=pl.col("text").str.strip_chars().hash())
            found.append(
                alignment.peaks(tokens, aligned, texts).join(said, on=["window", "sentence"]).join(wanted, on=_PAIR)
            )
        return found

    is_top = pl.col("place") < top
    found = peaks_of(selection.candidates.filter(is_top | pl.col("weaker")))
    if not found:
        return Contexts(PEAKS.to_frame(), 0, files)
    short = (
        pl.concat(found).filter(is_top).group_by("feature").agg(short=top - pl.col("said").n_unique().cast(pl.Int32))
    )
    spares = selection.candidates.filter(~is_top & ~pl.col("weaker")).join(short, on="feature")
    found += peaks_of(spares.filter(pl.col("place") < top + SPARES * pl.col("short")).drop("short"))

    peaks = pl.concat(found).sort("feature", -pl.col("activation"), "window")
    distinct = peaks.unique(["feature", "said"], keep="first", maintain_order=True)
    rank = pl.int_range(pl.len(), dtype=pl.Int32).over("feature")
    is_strong = (rank < ALWAYS_STRONG) | (
        pl.col("activation") >= STRONG_SHARE * pl.col("activation").max().over("feature")
    )
    kept = distinct.filter((rank < top) | pl.col("weaker")).with_columns(rank=rank, strong=is_strong)
    return Contexts(kept.select(PEAKS.names()), len(peaks) - len(distinct), files)
