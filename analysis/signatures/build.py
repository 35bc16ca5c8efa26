"""Working out the signatures of a source's features."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.corpus.trees import ARGUMENT_BITS, FORWARD, STEP_BITS, Walk, last_steps, walk_on
from syntaxlens.analysis.signatures.signatures import FIRING, TABLE
from syntaxlens.common import folders
from syntaxlens.common.spool import Spool

_DECOYS = 200  # enough to place the 95th percentile of chance scores
_MOST_ATOMS = 250  # for a feature, besides those that half its contexts have
# Paths are packed as `Corpus.path_of` reads them. Those that start from every firing, not only the peak, have this bit.
_FROM_FIRING = 1 << 2 * STEP_BITS
_PEAK, _BEFORE, _TWO_BEFORE, _AFTER = 0, 1, 2, FORWARD << ARGUMENT_BITS | 1
_NEAR = [_PEAK, _BEFORE, _TWO_BEFORE, _AFTER, _FROM_FIRING]  # at these paths, even an atom that occurs once is kept
# The weights and the two exponents were tuned so that the halves of one feature find each other: see
# docs/performance.md. Where a feature fires at all tells it from its near relatives better than its peaks do.
_PATH_WEIGHTS = {_PEAK: 0.9, _BEFORE: 0.9, _AFTER: 0.9, _FROM_FIRING: 2.4, _FROM_FIRING | _BEFORE: 1.5}
_OTHER_PATHS, _OTHER_THAN_LEMMAS = 0.8, 0.8
_MASS_EXPONENT, _RARITY_EXPONENT = 0.65, 0.25  # below 1, so that no single atom decides a score
_CROWD = 50  # features. It smooths an atom's rarity, so that a source of three features still has weights
_KEY = ["path", "column", "label"]
_PLAIN, _SPELLED = ("lemma", "pos"), ("lemma", "pos", "lower", "shape")


def build_signatures(batches: FeatureBatches) -> Iterator[pl.DataFrame]:
    """Give `signatures.TABLE` in parts: first the decoys, and then each batch of features."""
    text, sizes = batches.text, np.concatenate([batch.peaks["feature"].rle().struct["len"] for batch in batches])
    with folders.scratch() as folder:
        parts = Spool(folder / "atoms", [pl.concat(_atoms(text, *_decoys(batches, sizes)))])
        having = parts[0].select(*_KEY, having=pl.lit(0, pl.UInt32)).clear()
        for batch in batches:
            parts.append(atoms := pl.concat(_atoms(text, batch.peaks, batch.firings)))
            having = pl.concat([having, atoms.group_by(_KEY).agg(having=pl.len())]).group_by(_KEY).sum()
        for atoms in parts:
            yield _weigh(text, atoms.join(having, on=_KEY, how="left"), len(sizes))


def _weigh(corpus: Corpus, atoms: pl.DataFrame, features: int) -> pl.DataFrame:
    rarity = ((features + 2 * _CROWD) / (pl.col("having").fill_null(0) + _CROWD)).log()
    by_path = pl.col("path").replace_strict(_PATH_WEIGHTS, default=_OTHER_PATHS)
    by_column = pl.when(pl.col("column") == COLUMNS.index("lemma")).then(1).otherwise(_OTHER_THAN_LEMMAS)
    weight = pl.col("mass") ** _MASS_EXPONENT * rarity**_RARITY_EXPONENT * by_path * by_column
    atoms = atoms.with_columns(weight=weight.cast(pl.Float32))
    atoms = atoms.sort("feature", -pl.col("weight"), *_KEY)
    atoms = atoms.filter((pl.int_range(pl.len()).over("feature") < _MOST_ATOMS) | (pl.col("share") >= 0.5))
    atoms = atoms.with_columns(pl.col("weight") / (pl.col("weight").cast(pl.Float64) ** 2).sum().over("feature").sqrt())
    paths = atoms["path"].unique()
    names = [corpus.names[column] for column in COLUMNS]
    first = np.cumsum([0, *map(len, names)])
    return atoms.select(
        "feature",
        path=pl.col("path").replace_strict(paths, [_written(corpus, code) for code in paths], return_dtype=pl.String),
        field=pl.Series(COLUMNS).gather(atoms["column"]),
        value=pl.concat(names).gather(first[atoms["column"].to_numpy()] + atoms["label"].to_numpy()),
        share="share",
        weight="weight",
    ).cast(TABLE)


def _atoms(corpus: Corpus, peaks: pl.DataFrame, firings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each `feature`'s atoms, with their `share` of its strong contexts and their `mass`, or share of activation."""
    peaks = peaks.select("feature", "token", mass=_share_of(pl.col("activation")), share=_share_of(pl.col("strong")))
    firings = firings.select("feature", "token", mass=_share_of(pl.col("activation").sqrt()), share=0.0)

    def counted(
        rows: pl.DataFrame, walk: Walk, path: np.ndarray | int, columns: Sequence[str]
    ) -> Iterator[pl.DataFrame]:
        rows = rows[walk.origin].with_columns(path=np.full(len(walk.token), path, np.int32))
        for column in columns:
            number, labels = pl.lit(COLUMNS.index(column), pl.Int8), corpus.labels(column, walk.token)
            groups = rows.with_columns(column=number, label=labels).group_by("feature", *_KEY)
            totals = groups.agg(pl.col("mass", "share").sum().round(6).clip(0, 1).cast(pl.Float32), n=pl.len())
            yield totals.filter((pl.col("n") > 1) | pl.col("path").is_in(_NEAR) | (pl.col("share") > 0.1)).drop("n")

    start = corpus.start_walk(peaks["token"].to_numpy())
    yield from counted(peaks, start, _PEAK, _SPELLED)
    for step in _BEFORE, _TWO_BEFORE, _TWO_BEFORE + 1, _AFTER, _AFTER + 1:
        yield from counted(peaks, walk_on(corpus.trees, start, step), step, _SPELLED[:3] if step == _BEFORE else _PLAIN)
    for first in "><":
        near = corpus.step(start, first)
        steps = last_steps(corpus.trees, near)
        yield from counted(peaks, near, steps, _PLAIN)
        for second in "><":
            far = corpus.step(corpus.restart(near), second)
            paths = steps[far.origin] | last_steps(corpus.trees, far) << STEP_BITS
            yield from counted(peaks, far._replace(origin=near.origin[far.origin]), paths, _PLAIN)
    start = corpus.start_walk(firings["token"].to_numpy())
    yield from counted(firings, start, _FROM_FIRING, _SPELLED)
    yield from counted(firings, corpus.step(start, "-"), _FROM_FIRING | _BEFORE, _PLAIN)


def _share_of(value: pl.Expr) -> pl.Expr:
    return value / value.sum().over("feature")


def _written(corpus: Corpus, path: int) -> str:
    return FIRING + corpus.path_of(path - _FROM_FIRING) if path & _FROM_FIRING else corpus.path_of(path)


def _decoys(batches: FeatureBatches, sizes: np.ndarray) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Made-up features, as large as real ones, whose contexts are drawn from all features at random."""
    random = np.random.default_rng(0)
    decoy = np.repeat(-1 - np.arange(_DECOYS, dtype=np.int32), random.choice(np.sort(sizes), _DECOYS))
    rows = random.integers(sizes.sum(), size=len(decoy))
    peaks, firings = [], []
    for batch in batches:
        is_here = (rows >= 0) & (rows < len(batch.peaks))
        drawn = batch.peaks[rows[is_here]].with_columns(decoy=decoy[is_here])
        owners = drawn.select("feature", "decoy", first=batch.window_bounds(drawn["token"].to_numpy())[0])
        fired = batch.firings.with_columns(first=batch.window_bounds(batch.firings["token"].to_numpy())[0])
        peaks.append(drawn.with_columns(feature="decoy", strong=True))
        firings.append(fired.join(owners, on=["feature", "first"]).with_columns(feature="decoy"))
        rows -= len(batch.peaks)
    return pl.concat(peaks), pl.concat(firings)
