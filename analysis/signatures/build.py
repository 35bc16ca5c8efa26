"""Working out the signatures of a source's features."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import COLUMNS, Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.signatures.signatures import FIRING, TABLE
from syntaxlens.common import folders
from syntaxlens.common.spool import Spool

_DECOYS = 200
_MOST_ATOMS = 250  # for a feature, besides those that half its contexts have
# Paths are numbered: these first, and then dependency steps.
_OFFSETS = ["", " -", " - -", " - - -", " +", " + +", FIRING, f"{FIRING} -"]
# Where a feature fires at all, however weakly, tells it from its near relatives better than its peaks do.
_PATH_WEIGHTS, _OTHER_PATHS = {0: 0.9, 1: 0.9, 4: 0.9, 6: 2.4, 7: 1.5}, 0.8
_CROWD = 50  # features. Rarer than that, an atom gains little, and a source of three features still has weights
_STEPS = 1 << 10  # more than twice the relations of any parser
_KEY = ["path", "column", "label"]


def build_signatures(batches: FeatureBatches) -> Iterator[pl.DataFrame]:
    """`signatures.TABLE` in parts: the decoys, then each of the batches."""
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
    place = pl.col("path").replace_strict(_PATH_WEIGHTS, default=_OTHER_PATHS)
    lemmas_first = pl.when(pl.col("column") == COLUMNS.index("lemma")).then(1).otherwise(0.8)
    atoms = atoms.with_columns(weight=(pl.col("mass") ** 0.65 * rarity**0.25 * place * lemmas_first).cast(pl.Float32))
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
    """feature, _KEY, share, and mass: the atom's part of the feature's activation."""
    peaks = peaks.with_columns(
        mass=pl.col("activation") / pl.col("activation").sum().over("feature"),
        share=pl.col("strong") / pl.col("strong").sum().over("feature"),
    ).select("feature", "mass", "share", "token")

    def counted(rows: pl.DataFrame, tokens: np.ndarray, path: np.ndarray, columns: int) -> Iterator[pl.DataFrame]:
        for column in (0, 1, 3, 4)[:columns]:
            labelled = rows.with_columns(
                path=path.astype(np.int32), column=pl.lit(column, pl.Int8), label=corpus.labels(COLUMNS[column], tokens)
            )
            totals = labelled.group_by("feature", *_KEY).agg(
                pl.col("mass", "share").sum().round(6).clip(0, 1).cast(pl.Float32), n=pl.len()
            )
            yield totals.filter(
                (pl.col("n") > 1) | pl.col("path").is_in([0, 1, 2, 4, 6]) | (pl.col("share") > 0.1)
            ).drop("n")

    def along(walked: np.ndarray, path: np.ndarray, columns: int = 2) -> Iterator[pl.DataFrame]:
        return counted(peaks[walked[0]], walked[1], path, columns)

    start = corpus.start_walk(peaks["token"].to_numpy())
    yield from along(start, np.zeros(len(peaks)), 4)
    for paths in _OFFSETS[1:4], _OFFSETS[4:6]:
        walked = start
        for path in paths:
            walked = corpus.step(walked, path[-1])
            yield from along(walked, np.full(walked.shape[1], _OFFSETS.index(path)), 3 if path == " -" else 2)
    for first in "><":
        near = corpus.step(start, first)
        codes = _step_codes(corpus, near, first)
        yield from along(near, codes)
        for second in "><":
            far = corpus.step(np.array([np.arange(near.shape[1], dtype=np.int32), *near[1:]]), second)
            yield from along(
                np.array([near[0][far[0]], *far[1:]]), codes[far[0]] + _STEPS * _step_codes(corpus, far, second)
            )
    shares = firings.with_columns(activation=pl.col("activation").sqrt()).select(
        "feature", mass=pl.col("activation") / pl.col("activation").sum().over("feature"), share=0.0
    )
    yield from counted(shares, firings["token"].to_numpy(), np.full(len(firings), _OFFSETS.index(FIRING)), 4)
    before = corpus.step(corpus.start_walk(firings["token"].to_numpy()), "-")
    yield from counted(shares[before[0]], before[1], np.full(before.shape[1], _OFFSETS.index(f"{FIRING} -")), 2)


def _step_codes(corpus: Corpus, walked: np.ndarray, step: str) -> np.ndarray:
    return len(_OFFSETS) + 2 * corpus.labels("dep", walked[1 if step == ">" else 2]).astype(np.int32) + (step == "<")


def _written(corpus: Corpus, code: int) -> str:
    if code < len(_OFFSETS):
        return _OFFSETS[code]
    steps = [divmod(step - len(_OFFSETS), 2) for step in (code % _STEPS, code // _STEPS) if step]
    return "".join(f" {'><'[up]}{corpus.names['dep'][relation]}" for relation, up in steps)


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
