"""Tell whether an input has the activations that are stored, or those of another checkpoint of the SAE.

Fingerprints cannot tell, because they also change with `--top`, the parser and the repair of the text. So each
feature's strongest stored peaks are looked up among all the firings of the input.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from syntaxlens.common.chunks import by_count
from syntaxlens.common.feature_ids import feature_id
from syntaxlens.loader.prepare import same_windows, selection
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_PEAKS_COMPARED = 10  # for each feature
# These are limits on an activation's relative error. Running a model in half precision moves it by a few percent.
_IDENTICAL, _SAME, _DIFFERENT = 0.001, 0.03, 0.1
_PEAKS = {"feature": pl.Int32, "rank": pl.Int32, "id": pl.String, "stored": pl.Float64, "piece": pl.String}
_NEW, _STORED = pl.col("activation"), pl.col("stored")
_IS_ROUNDED = (_STORED.round(1) == _NEW) | (_NEW.round(1) == _STORED)
_ERROR = pl.min_horizontal((_NEW / _STORED - 1).abs(), pl.when(_IS_ROUNDED).then(_SAME))


@dataclass
class Comparison:
    """Features, by how the input's activations compare with their stored peaks. One that is in no set is undecided."""

    same: set[int] = field(default_factory=set)  # more than half of the peaks that could be compared agree
    identical: set[int] = field(default_factory=set)  # most peaks could be compared, and all of those are equal
    different: set[int] = field(default_factory=set)  # at least half of the peaks that could be compared are far off


def compare(db: Database, staged: StagedSource, windows: Windows, features: Collection[int]) -> Comparison:
    found = Comparison()
    if not features:
        return found
    ids = (feature_id(staged.name, feature) for feature in features)
    peaks = pl.concat(
        db.frame(CYPHER["strongest_peaks"], _PEAKS, ids=batch, count=_PEAKS_COMPARED) for batch in by_count(ids, 1000)
    )
    stored_peaks = dict(peaks.group_by("feature").len().rows())
    matched = peaks.join(same_windows.match(db, windows, peaks["id"].unique()), on="id")
    for bucket in staged.buckets():
        firings = selection.located(bucket, windows)
        pairs = firings.join(matched, on=["feature", "window"])
        errors = _errors(pairs, windows, _DIFFERENT)
        for feature, compared in pairs.group_by("feature").agg(pl.col("rank").n_unique()).iter_rows():
            own = errors[feature].values()
            if 2 * sum(error <= _SAME for error in own) > compared:
                found.same.add(feature)
            if 2 * len(own) <= compared:
                found.different.add(feature)
            if sum(error <= _IDENTICAL for error in own) == compared and 2 * compared >= stored_peaks[feature]:
                found.identical.add(feature)
        # If the input cuts its windows elsewhere, none of a feature's stored windows is found in it. The checkpoint is
        # still the same if most stored peaks recur anywhere, with the same activation on the same model token.
        unmatched = peaks.join(pairs, on="feature", how="anti")
        lowest = unmatched.group_by("feature").agg(lowest=_STORED.min() * (1 - _IDENTICAL))
        strong = firings.join(lowest, on="feature").filter(pl.col("lowest") <= _NEW)
        for feature, ranks in _errors(strong.join(unmatched, on="feature"), windows, _IDENTICAL).items():
            if 2 * len(ranks) > stored_peaks[feature]:
                found.same.add(feature)
    return found


def _errors(pairs: pl.DataFrame, windows: Windows, most: float) -> dict[int, dict[int, float]]:
    """Find each stored peak's smallest error among the firings on the same model token, by feature and rank.

    Errors above `most` are left out.
    """
    errors: dict[int, dict[int, float]] = defaultdict(dict)
    near = pairs.filter(most >= _ERROR).select("feature", "rank", "window", "start", "end", "piece", error=_ERROR)
    for feature, rank, window, start, end, piece, error in near.sort("error", descending=True).iter_rows():
        # A peak may have been stored on what is now known to be a special token or a fragment.
        if start < 0 or same_windows.is_same_piece(windows.text(window).text[start:end], piece):
            errors[feature][rank] = error
    return errors
