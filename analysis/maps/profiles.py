"""Each feature's parts of speech, and its place on the maps."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.maps import layout
from syntaxlens.analysis.signatures.signatures import ATOM, Signatures

_ATOMS, _DIRECTIONS = 20_000, 48  # the structure map uses so many of the commonest atoms, reduced to so many dimensions
Map = Callable[[], pl.DataFrame]  # waits for the layout, and gives each `index` and its point


def parts_of_speech(batches: Iterable[Corpus]) -> pl.DataFrame:
    """A row for each feature, with the properties that docs/graph.md gives from `main_pos` to `pos_shares`."""
    return pl.concat(map(_parts_of_speech, batches))


def start_maps(table: pl.DataFrame, signatures: Iterable[pl.DataFrame]) -> list[Map]:
    """Begin to lay out the maps of a table of `parts_of_speech`."""
    indexes, mix, classes = table["index"].to_numpy(), _pos_mix(table), table["main_pos"].rank("dense").to_numpy()
    return [
        start_map("pos", indexes, mix),
        start_map("supervised", indexes, mix, classes.astype(int)),
        start_map("structure", indexes, _condensed(signatures)),
    ]


def start_map(name: str, indexes: np.ndarray, vectors: np.ndarray, classes: np.ndarray | None = None) -> Map:
    points = layout.start(vectors, classes)
    return lambda: pl.DataFrame({"index": indexes, f"map_{name}": points().astype(np.float64).round(4)})


def _parts_of_speech(corpus: Corpus) -> pl.DataFrame:
    firings = corpus.firings.select(
        index="feature", activation="activation", pos_tags=corpus.labels("pos", corpus.firings["token"].to_numpy())
    )
    shares = firings.group_by("index", "pos_tags").agg(pl.col("activation").sum())
    shares = shares.with_columns(
        pos_shares=(pl.col("activation") / pl.col("activation").sum().over("index")).round(4),
        pos_tags=corpus.names["pos"].gather(shares["pos_tags"]),
    )
    shares = shares.sort("index", -pl.col("pos_shares"), "pos_tags")
    table = shares.group_by("index", maintain_order=True).agg("pos_tags", "pos_shares")
    peaks = corpus.peaks.filter("strong")
    for column in "pos", "dep":
        name = f"main_{column}"
        counts = peaks.select("rank", corpus.strings(column, peaks["token"].to_numpy()).alias(name), index="feature")
        counts = counts.group_by("index", name).agg(pl.len(), pl.col("rank").min())
        commonest = counts.sort("len", "rank", descending=[True, False]).unique("index", keep="first")
        table = table.join(commonest.select("index", name), on="index", maintain_order="left")
    return table.join(_peak_links(corpus, peaks), on="index", maintain_order="left")


def _peak_links(corpus: Corpus, peaks: pl.DataFrame) -> pl.DataFrame:
    """One string for each feature that lists the links of its peaks. It lets a search skip most features."""
    start = corpus.start_walk(peaks["token"].to_numpy())
    entries = [peaks.select(index="feature", peak_links=corpus.strings("pos", start.token))]
    for step in "><+-":
        peak, there, here = corpus.step(start, step)
        relation = corpus.strings("dep", there if step == ">" else here) if step in "<>" else ""
        entry = corpus.strings("pos", here) + step + relation + ":" + corpus.strings("pos", there)
        entries.append(peaks[peak].select(index="feature", peak_links=entry))
    return (
        pl.concat(entries).unique().group_by("index").agg(peak_links=(" " + pl.col("peak_links")).sort().str.join(""))
    )


def _pos_mix(table: pl.DataFrame) -> np.ndarray:
    cells = table.with_row_index("row").explode("pos_tags", "pos_shares")
    tags = cells["pos_tags"].rank("dense").to_numpy() - 1
    mix = np.zeros((len(table), tags.max() + 1), np.float32)
    mix[cells["row"].to_numpy(), tags] = np.sqrt(cells["pos_shares"].to_numpy())  # so that distance is Hellinger's
    return mix


def _condensed(signatures: Iterable[pl.DataFrame]) -> np.ndarray:
    """Reduce the signatures to their main directions, which keep the atoms that many features share."""
    from scipy.sparse import vstack
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    def parts() -> Iterator[Signatures]:
        return (Signatures(part) for part in signatures if part["feature"][0] >= 0)

    counts = pl.DataFrame()
    for part in parts():
        counts = pl.concat([counts, part.table.group_by(*ATOM, "atom").len()]).group_by(*ATOM, "atom").sum()
    # Atoms' numbers differ from run to run, so they must not decide the order of the columns.
    commonest = counts.sort("len", *ATOM).tail(_ATOMS)["atom"].to_numpy()
    matrix = vstack([part.matrix(commonest) for part in parts()])
    vectors, scales, _ = randomized_svd(matrix, min(_DIRECTIONS, *matrix.shape), n_iter=3, random_state=0)
    return np.asarray(normalize(vectors * scales)).round(4)
