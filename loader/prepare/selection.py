"""Choose the windows that are worth parsing.

A feature's candidates are its strongest windows, some spares in case those repeat a sentence, and a few weaker ones
that show the rest of its range.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.loader.readers.detokenize import FRAGMENT
from syntaxlens.loader.readers.records import Coverage, Facts

SPARES = 3  # spare windows for each top one, in case parsing shows that it repeats a sentence
NO_CONTEXTS = "none"  # the fingerprint of a feature that has no contexts
# Outliers, such as attention sinks, are a few peaks that stand far above all the rest. The more they are, the further
# above they must be, since a rare feature's true contexts can stand well above its noise too.
_OUTLIER_GAP, _OUTLIER_HEIGHT, _OUTLIER_SHARE = 4, 5, 1 / 3
_ENOUGH_FOR_OUTLIERS = 6  # windows
_HISTOGRAM_BINS = 40
_ENOUGH_TO_TELL = 10  # features
_CANDIDATES = pl.Schema({"feature": pl.Int32, "window": pl.Int32, "order": pl.Int32, "weaker": pl.Boolean})


@dataclass
class Selection:
    # One row for each feature and window. `order` counts from 0 for the strongest, and is negative for outliers.
    # `weaker` marks the windows that were drawn to show the range.
    candidates: pl.DataFrame
    files: list[Path]  # the candidates' firings on model tokens: feature, window, start, end, activation
    fingerprints: dict[int, str]  # by feature; equal for equal candidates and firings
    coverage: Coverage


def select(staged: StagedSource, windows: Windows, top: int, weaker: int) -> Selection:
    candidates, files, statistics = [_CANDIDATES.to_frame()], list[Path](), list[tuple[int, Facts]]()
    fingerprints = dict.fromkeys(sorted(staged.features), NO_CONTEXTS)
    id_prefixes = np.array([int(window_id[:15], 16) for window_id in windows.ids.tolist()], np.int64)
    for bucket in staged.buckets():
        firings = located(bucket, windows)
        records = _strongest_records(firings, staged)
        if staged.coverage == {"corpus"}:
            statistics += _statistics(firings, staged)
        chosen = _choose(records, top, weaker)
        staged.left_out["windows beyond --top and --weaker"] += len(records) - len(chosen.filter(is_kept(top)))
        firings = (
            firings.filter(pl.col("start") >= 0)
            .join(chosen.select("feature", "record", "weaker", spare=pl.col("order") >= top), on=["feature", "record"])
            .group_by("feature", "window", "start", "end", "weaker", "spare")
            .agg(pl.col("activation").max())
            .sort("feature", "window", "start", "end")
        )
        fingerprints |= _fingerprints(firings, id_prefixes)
        files.append(staged.folder / f"selected-{len(files)}.parquet")
        firings.drop("weaker", "spare").write_parquet(files[-1], compression="lz4")
        candidates.append(chosen.select(_CANDIDATES.names()).cast(_CANDIDATES))
    coverage: Coverage = "firings" if "firings" in staged.coverage else "windows"
    counts = np.array([records for records, _ in statistics])
    if len(statistics) >= _ENOUGH_TO_TELL and not is_thinned(counts, len(windows.ids)):
        coverage = "corpus"
        for _, facts in statistics:
            staged.add_facts(facts)
    return Selection(pl.concat(candidates), files, fingerprints, coverage)


def is_kept(top: int) -> pl.Expr:
    """Select the candidates that are not spares."""
    return (pl.col("order") < top) | pl.col("weaker")


def located(bucket: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    """Add each firing's `window`, and its `start` and `end` in that window's text."""
    return bucket.with_columns(**windows.locate(bucket["token_list"].to_numpy(), bucket["position"].to_numpy()))


def is_thinned(counts: np.ndarray, windows: int) -> bool:
    """Tell whether a cache kept only each feature's top windows. `counts` has each feature's number of windows.

    In such a cache, many features stop at the same count, and few have one window less.
    """
    most = counts.max(initial=0)
    at_most, just_below = int((counts == most).sum()), int((counts == most - 1).sum())
    if at_most < 2 or not 1 < most < windows:
        return False
    if most <= 3:  # such counts are often equal by chance
        return at_most > 2 and at_most > 0.9 * len(counts)
    return at_most > 0.2 * len(counts) or (at_most > 5 * (just_below + 1) and bool(most < 0.9 * windows))


def _strongest_records(firings: pl.DataFrame, staged: StagedSource) -> pl.DataFrame:
    """Keep one record for each feature and window, with its peak activation, and sort the strongest first."""
    peak = pl.when(pl.col("start") >= 0).then("activation").max()
    records = firings.group_by("feature", "record").agg(
        pl.col("window").first(), activation=peak, on_fragment=(pl.col("start") == FRAGMENT).any()
    )
    on_fragments = len(records.filter("on_fragment", pl.col("activation").is_null()))
    usable = records.drop_nulls().sort("feature", -pl.col("activation"), "window", "record")
    distinct = usable.unique(["feature", "window"], keep="first", maintain_order=True)
    staged.left_out["rows that fire only on special tokens"] += len(records) - len(usable) - on_fragments
    staged.left_out["rows that fire only on a character that the window cuts"] += on_fragments
    staged.left_out["repeats of a window"] += len(usable) - len(distinct)
    return distinct


def _choose(records: pl.DataFrame, top: int, weaker: int) -> pl.DataFrame:
    """Number each feature's windows, and keep the top ones, the spares, and `weaker` more.

    For those, the range of activations is cut into equal bands, and one window is drawn from each band in turn.
    """
    activation, so_far = pl.col("activation"), pl.int_range(1, pl.len() + 1)
    below = activation.shift(-1)
    are_outliers = (
        (so_far <= _OUTLIER_SHARE * pl.len())
        & (pl.len() >= _ENOUGH_FOR_OUTLIERS)
        & (activation >= _OUTLIER_GAP * below)
        & (activation.first() >= _OUTLIER_HEIGHT * (so_far + 1) * below)
    )
    outliers = pl.when(are_outliers).then(so_far).otherwise(0).max()
    records = records.with_columns(order=(so_far - 1 - outliers).over("feature"))
    band = (activation / activation.filter(pl.col("order") >= 0).max().over("feature") * weaker).ceil()
    drawn = (
        records.filter(pl.col("order") >= top)
        .with_columns(band=band)
        .sort("feature", pl.col("window").rank("ordinal").over("feature", "band"), "band")  # ids are in random order
        .filter(pl.int_range(pl.len()).over("feature") < weaker)
        .select("feature", "window", weaker=True)
    )
    records = records.join(drawn, on=["feature", "window"], how="left").with_columns(pl.col("weaker").fill_null(False))
    return records.filter(is_kept((1 + SPARES) * top))


def _fingerprints(firings: pl.DataFrame, id_prefixes: np.ndarray) -> dict[int, str]:
    # Activations are hashed in single precision, so that they agree whether they came as text or as binary.
    values = firings["activation"].to_numpy().astype("<f4").view("<i4")
    others = firings.select("start", "end", pl.col("weaker", "spare").cast(pl.Int32)).to_numpy()
    rows = np.ascontiguousarray(np.column_stack([id_prefixes[firings["window"].to_numpy()], values, others]), "<i8")
    features, starts = np.unique(firings["feature"].to_numpy(), return_index=True)
    digests = (hashlib.blake2b(part.tobytes(), digest_size=12).hexdigest() for part in np.split(rows, starts)[1:])
    return dict(zip(features.tolist(), digests, strict=True))


def _statistics(firings: pl.DataFrame, staged: StagedSource) -> Iterator[tuple[int, Facts]]:
    """For each feature, count the records in which it fires, and work out its density and histogram."""
    for (feature,), own in firings.filter(pl.col("start") >= 0).group_by("feature"):
        values = own["activation"].to_numpy()
        counts, edges = np.histogram(values, _HISTOGRAM_BINS, (0, values.max()))
        properties = {
            "density": len(own) / staged.corpus_tokens,
            "histogram_centres": ((edges[1:] + edges[:-1]) / 2).tolist(),
            "histogram_counts": counts.astype(float).tolist(),
        }
        yield own["record"].n_unique(), Facts(staged.name, feature, properties)
