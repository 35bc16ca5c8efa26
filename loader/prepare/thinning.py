"""Signs that an input holds only features' top contexts, where a missing firing is unknown and not silent."""

import numpy as np
import polars as pl

from syntaxlens.loader.prepare.selection import is_thinned
from syntaxlens.loader.prepare.staging import StagedSource


def why_incomplete(staged: StagedSource, firings: pl.DataFrame, windows: int) -> str | None:
    """Why the input cannot be taken to list every firing in its `windows`, or None. `firings` are located."""
    if firings.is_empty():
        return "nothing fires in it"
    if "firings" in staged.coverage:
        return "it lists single firings"
    if staged.neuronpedia:
        return "Neuronpedia keeps only some contexts of each feature"
    if "windows" in staged.coverage and not staged.has_every_row():
        return "some features have no row for some of its windows, not even one of zeros"
    peaks = firings.group_by("feature", "window").agg(peak=pl.col("activation").max(), low=pl.col("activation").min())
    floor = pl.col("peak").min()
    features = peaks.group_by("feature").agg(
        windows=pl.len(), floor=floor / pl.col("peak").max(), reach_lower=(pl.col("low") < floor).sum()
    )
    if is_thinned(features["windows"], windows):
        return "several features stop at the same number of windows"
    if peaks["window"].n_unique() >= windows and _expects_silent_windows(features["windows"].to_numpy(), windows):
        return "something fires in each of its windows, as if they were chosen for that"
    if features.select(_lacks_weak_windows(windows).mean()).item() >= 0.5:
        return "it lacks the windows in which a feature fires only weakly"
    return None


def _expects_silent_windows(counts: np.ndarray, windows: int) -> bool:
    """Whether unchosen text would have windows in which none of the features fires. For one feature, assume so."""
    expected = windows * np.prod(1 - counts / windows)
    return len(counts) == 1 or bool(expected >= np.clip(0.05 * windows, 1, 7))


def _lacks_weak_windows(windows: int) -> pl.Expr:
    """Either a feature fires weakly only beside strong firings, or it is rare and never fires weakly at all."""
    own = pl.col("windows")
    only_beside = (pl.col("reach_lower") >= pl.max_horizontal(3, 0.2 * own)) & (own < 0.9 * windows)
    return only_beside | ((pl.col("floor") >= 0.4) & own.is_between(5, 0.1 * windows))
