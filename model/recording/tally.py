"""What a recording keeps of the firings that stream past. Its size depends on the SAE, and not on the text.

A window is known by a hash of its tokens. The hash is also its lot in every random draw, so what is kept does not
depend on the order of the text, and the features' weaker contexts share many of their windows.
"""

import hashlib
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from syntaxlens.model.recording.histograms import Histograms

# A row for each feature and window, with the feature's firings there.
CONTEXTS = pl.Schema(
    [
        *[("feature", pl.Int32), ("window", pl.Int64), ("peak", pl.Float32)],
        *[("position", pl.List(pl.Int32)), ("activation", pl.List(pl.Float32))],
    ]
)
WINDOWS = pl.Schema([("window", pl.Int64), ("ids", pl.List(pl.Int32))])
_BANDS_IN_AN_OCTAVE, _OCTAVES = 4, 4  # weaker contexts are drawn from bands of peaks, down to so far below the top ones
_FEWEST_TO_PRUNE = 500_000  # contexts


@dataclass(frozen=True)
class Quota:
    top: int  # windows for each feature
    weaker: int
    sample_tokens: int  # in the windows on which every firing is kept


@dataclass
class Tally:
    quota: Quota
    histograms: Histograms
    tokens: int = 0  # on which firings were counted
    outliers: int = 0  # positions of outlying norm
    contexts: pl.DataFrame = field(default_factory=CONTEXTS.to_frame)
    windows: pl.DataFrame = field(default_factory=WINDOWS.to_frame)
    _kept: int = 0  # contexts after the last pruning

    def add(self, rows: list[list[int]], firings: pl.DataFrame, outliers: np.ndarray, special: list[int]) -> None:
        """Take in a batch, as `Runner.fire` gave it. Special tokens and outliers are left out."""
        is_text = np.zeros_like(outliers)
        for row, ids in enumerate(rows):
            is_text[row, : len(ids)] = ~np.isin(ids, special)
        counted = is_text & ~outliers
        self.tokens += int(counted.sum())
        self.outliers += int((is_text & outliers).sum())
        firings = firings.filter(counted[firings["row"].to_numpy(), firings["position"].to_numpy()])
        self.histograms.add(firings["feature"].to_numpy(), firings["activation"].to_numpy())

        windows = pl.DataFrame({"window": list(map(_hash, rows)), "ids": rows}, WINDOWS)
        contexts = firings.group_by("feature", "row").agg("position", "activation", peak=pl.col("activation").max())
        contexts = contexts.with_columns(window=windows["window"].gather(contexts["row"]))
        self.windows = self.windows.vstack(windows)
        self.contexts = self.contexts.vstack(contexts.select(CONTEXTS.names()))
        if len(self.contexts) > max(2 * self._kept, _FEWEST_TO_PRUNE):
            self.prune()

    def sample(self) -> pl.Series:
        """The windows on which every firing is kept."""
        drawn = self.windows.unique("window").sort("window")
        before = pl.col("ids").list.len().cum_sum().shift(1, fill_value=0)
        return drawn.filter(before < self.quota.sample_tokens)["window"]

    def prune(self) -> None:
        sample = self.sample().implode()
        contexts = self.contexts.unique(["feature", "window"], keep="first")
        self.contexts = self.chosen(contexts, besides=pl.col("window").is_in(sample))
        is_used = pl.col("window").is_in(self.contexts["window"].unique().implode()) | pl.col("window").is_in(sample)
        self.windows = self.windows.unique("window").filter(is_used).sort("window")
        self._kept = len(self.contexts)

    def chosen(self, contexts: pl.DataFrame, besides: pl.Expr) -> pl.DataFrame:
        """Each feature's strongest contexts, a few from each band below them, and those that are wanted `besides`."""
        peak, in_a_band = pl.col("peak"), math.ceil(self.quota.weaker / (2 * _BANDS_IN_AN_OCTAVE))
        ranked = contexts.sort("feature", -peak, "window").with_columns(
            is_top=pl.int_range(pl.len()).over("feature") < self.quota.top,
            band=(peak.log(2) * _BANDS_IN_AN_OCTAVE).floor(),
        )
        band = pl.col("band")
        is_drawn = pl.col("window").rank("ordinal").over("feature", "band") <= in_a_band
        is_in_range = band >= band.filter("is_top").min().over("feature") - _OCTAVES * _BANDS_IN_AN_OCTAVE
        return ranked.filter(pl.col("is_top") | (is_drawn & is_in_range) | besides).select(CONTEXTS.names())

    def to_arrays(self) -> dict[str, Any]:
        frames = {"contexts": self.contexts, "windows": self.windows}
        return {
            **{name: np.frombuffer(frame.write_ipc(None).getbuffer(), np.uint8) for name, frame in frames.items()},
            **{"counts": self.histograms.counts, "exponents": self.histograms.exponents},
            **{"tokens": self.tokens, "outliers": self.outliers},
        }

    @classmethod
    def from_arrays(cls, quota: Quota, arrays: Mapping[str, np.ndarray]) -> "Tally":
        contexts, windows = (pl.read_ipc(io.BytesIO(arrays[name].tobytes())) for name in ("contexts", "windows"))
        histograms = Histograms(arrays["counts"], arrays["exponents"])
        return cls(quota, histograms, int(arrays["tokens"]), int(arrays["outliers"]), contexts, windows)


def _hash(ids: list[int]) -> int:
    return int.from_bytes(hashlib.blake2b(np.array(ids, "<i4").tobytes(), digest_size=8).digest(), signed=True)
