"""Each feature's parts of speech, and its place on the maps."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from syntaxlens.queries import maps
from syntaxlens.queries.corpus import Corpus
from syntaxlens.queries.signatures import ATOM, Signatures

_ATOMS, _DIRECTIONS = 20_000, 48


def profiles(corpus: Corpus, signatures: pl.DataFrame, directions: dict[int, bytes]) -> Iterator[pl.DataFrame]:
    """Tables of `index` and properties for those features."""
    yield (table := _parts_of_speech(corpus))
    mix, classes = _pos_mix(table), table["main_pos"].rank("dense").to_numpy().astype(int)
    yield _placed(table["index"], "pos", maps.layout(mix))
    yield _placed(table["index"], "supervised", maps.layout(mix, classes))
    known = Signatures(signatures.filter(pl.col("feature") >= 0))
    yield _placed(pl.Series(known.features), "structure", maps.layout(_condensed(known)))
    if len(set(map(len, directions.values()))) == 1:
        vectors = np.frombuffer(b"".join(directions.values()), "<f2").reshape(len(directions), -1)
        yield _placed(pl.Series(list(directions)), "decoder", maps.layout(vectors))


def _parts_of_speech(corpus: Corpus) -> pl.DataFrame:
    """index; main_pos and main_dep, of the strong peaks; pos_tags and pos_shares, of all activation, largest first."""
    firings = corpus.firings.select(
        index="feature", activation="activation", pos_tags=corpus.labels("pos", corpus.firings["token"].to_numpy())
    )
    shares = firings.group_by("index", "pos_tags").agg(pl.col("activation").sum())
    shares = shares.with_columns(
        pos_shares=(pl.col("activation") / pl.col("activation").sum().over("index")).round(4),
        pos_tags=corpus.names["pos"].gather(shares["pos_tags"]),
    )
    table = (
        shares.sort("index", -pl.col("pos_shares"), "pos_tags")
        .group_by("index", maintain_order=True)
        .agg("pos_tags", "pos_shares")
    )
    peaks = corpus.peaks.filter("strong")
    for column in "pos", "dep":
        name = f"main_{column}"
        counts = peaks.select("rank", corpus.strings(column, peaks["token"].to_numpy()).alias(name), index="feature")
        counts = (
            counts.group_by("index", name)
            .agg(pl.len(), pl.col("rank").min())
            .sort("len", "rank", descending=[True, False])
        )
        table = table.join(
            counts.unique("index", keep="first").select("index", name), on="index", maintain_order="left"
        )
    return table


def _pos_mix(table: pl.DataFrame) -> np.ndarray:
    cells = table.with_row_index("row").explode("pos_tags", "pos_shares")
    tags = cells["pos_tags"].rank("dense").to_numpy() - 1
    mix = np.zeros((len(table), tags.max() + 1), np.float32)
    mix[cells["row"].to_numpy(), tags] = np.sqrt(cells["pos_shares"].to_numpy())  # so that distance is Hellinger's
    return mix


def _condensed(known: Signatures) -> np.ndarray:
    """The signatures' main directions, which is where the atoms that many features share lie."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    commonest = known.table.group_by(*ATOM, "atom").len().sort("len", *ATOM).tail(_ATOMS)["atom"].to_numpy()
    # Hashes differ between versions of Polars, so they must not decide the order of the columns.
    matrix = known.matrix(np.sort(commonest))[:, commonest.argsort().argsort()]
    vectors, scales, _ = randomized_svd(matrix, min(_DIRECTIONS, *matrix.shape), n_iter=3, random_state=0)
    return np.asarray(normalize(vectors * scales)).round(4)


def _placed(indexes: pl.Series, name: str, points: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"index": indexes, f"map_{name}": points.astype(np.float64).round(4)})
