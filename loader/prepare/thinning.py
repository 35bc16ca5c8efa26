"""Detect an input that was thinned to its features' top-activating examples.

In such an input, a missing firing does not mean that the feature was silent, so rules cannot be scored on it.
"""

import numpy as np
import polars as pl

from syntaxlens.loader.prepare.selection import is_thinned, located
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows


def why_incomplete(staged: StagedSource, windows: Windows) -> str | None:
    """Return a reason to think that the input does not list every firing in its windows, or None."""
    total, has_firing, summaries = int(np.count_nonzero(windows.characters)), np.zeros(len(windows.ids), bool), []
    for bucket in staged.buckets():
        firings = located(bucket, windows).filter(pl.col("start") >= 0)
        has_firing[firings["window"].to_numpy()] = True
        summaries.append(_by_feature(firings))
    if not has_firing.any():
        return "nothing fires in it"
    if "firings" in staged.coverage:
        return "it lists single firings"
    if staged.neuronpedia:
        return "Neuronpedia keeps only some contexts of each feature"
    if "windows" in staged.coverage and not staged.has_every_row():
        return "some features have no row for some of its windows, not even one of zeros"
    features = pl.concat(summaries)
    counts = features["windows"].to_numpy()
    if is_thinned(counts, total):
        return "several features stop at the same number of windows"
    if has_firing.sum() >= total and _expects_silent_windows(counts, total):
        return "something fires in each of its windows, as if they were chosen for that"
    if features.select(_lacks_weak_windows(total).mean()).item() >= 0.5:
        return "it lacks the windows in which a feature fires only weakly"
    return None


def _by_feature(firings: pl.DataFrame) -> pl.DataFrame:
    peaks = firings.group_by("feature", "window").agg(peak=pl.col("activation").max(), low=pl.col("activation").min())
    weakest_peak = pl.col("peak").min()
    return peaks.group_by("feature").agg(
        windows=pl.len(),
        weakest_share=weakest_peak / pl.col("peak").max(),
        windows_with_weaker=(pl.col("low") < weakest_peak).sum(),  # that have a firing below its weakest peak
    )


def _expects_silent_windows(counts: np.ndarray, windows: int) -> bool:
    """Tell whether ordinary text would have some windows in which none of the features fires.

    The features are taken to fire independently, each in `counts` windows. A single feature is assumed to be silent
    somewhere.
    """
    expected = windows * np.prod(1 - counts / windows)
    # Where 7 are expected, finding none has a chance of 1 in 1,000. A small input is held to 5% of its windows.
    return len(counts) == 1 or bool(expected >= np.clip(0.05 * windows, 1, 7))


def _lacks_weak_windows(windows: int) -> pl.Expr:
    """Select the features that look as if their windows were chosen by the strength of their peaks."""
    own = pl.col("windows")
    # It often fires below its weakest peak, yet only in windows where it also fires strongly.
    only_beside_strong = (pl.col("windows_with_weaker") >= pl.max_horizontal(3, 0.2 * own)) & (own < 0.9 * windows)
    # It is rare, and even its weakest peak is near its strongest.
    is_never_weak = own.is_between(5, 0.1 * windows) & (pl.col("weakest_share") >= 0.4)
    return only_beside_strong | is_never_weak
