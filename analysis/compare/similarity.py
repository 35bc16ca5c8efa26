"""The nearest features by structure, within a source or between two."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from syntaxlens.analysis.compare import sharing
from syntaxlens.analysis.signatures import signatures
from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.common.errors import NotFoundError
from syntaxlens.common.feature_ids import feature_id, id_column
from syntaxlens.queries.browse import listings
from syntaxlens.queries.readback import decoder
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
CHANCE_QUANTILE = 0.95
_PROBES = 15  # pairs of features, by which two decoders are judged to share a space


@dataclass
class Comparison:
    matches: pl.DataFrame  # feature, match, score, mutual, above_chance
    chance: float  # the best match of a feature made of unrelated contexts scores below this, 19 times in 20


def similar(db: Database, feature: str, source: str | None = None, limit: int = 20) -> pl.DataFrame:
    """The features of `source` (by default the feature's own) nearest to it. A `limit` of 0 gives all."""
    own = listings.feature(db, feature)
    source = source or own["source"]
    signature = signatures.load(db, own["source"]).of(own["index"])
    if signature.is_empty():
        raise NotFoundError(f"{feature} has no usable contexts, so nothing can be like it.")
    scores = (
        signatures.load(db, source).scores(signature).select(id_column(source, "feature").alias("feature"), "score")
    )
    scores = scores.filter(pl.col("feature") != feature).head(limit or len(scores))
    details = sharing.side_by_side(db, feature, scores["feature"].to_list())
    direction = decoder.of_features(db, [feature]).get(feature)
    is_comparable = direction is not None and (source == own["source"] or _share_a_space(db, own["source"], source))
    directions = decoder.of_features(db, scores["feature"].to_list()) if is_comparable else {}
    knows_silence = all(listings.source(db, name).get("coverage") != "firings" for name in (own["source"], source))
    overlaps = firing_overlaps(db, feature, scores["feature"].to_list()) if knows_silence else {}
    return scores.with_columns(
        decoder_cosine=pl.Series(
            [decoder.cosine(direction, directions.get(other)) for other in scores["feature"]], dtype=pl.Float64
        ),
        firing_overlap=pl.Series([overlaps.get(other) for other in scores["feature"]], dtype=pl.Float64),
    ).join(details, on="feature", how="left", maintain_order="left")


def compare(db: Database, first: str, second: str, top: int = 1) -> Comparison:
    """For each feature of `first`, its `top` best matches in `second`. One with nothing in common has a null match."""
    found = best_matches(signatures.load(db, first), signatures.load(db, second), top, same=first == second)
    found.matches = found.matches.with_columns(feature=id_column(first, "feature"), match=id_column(second, "match"))
    return found


def best_matches(ours: Signatures, theirs: Signatures, top: int, *, same: bool = False) -> Comparison:
    """Like `compare`, but features are given by their indexes. With `same`, none is matched with itself."""
    decoys = int((theirs.features < 0).sum())
    targets = theirs.features[decoys:]
    top = min(top, len(targets))
    columns, scores = np.zeros((len(ours.features), max(top, 1)), int), np.zeros((len(ours.features), max(top, 1)))
    best_for_target = np.zeros(len(targets), np.float32)
    for first, block in ours.cosines(theirs) if top else ():
        rows, block = slice(first, first + len(block)), block[:, decoys:]
        is_real = ours.features[rows] >= 0
        if same:
            block[np.flatnonzero(is_real), targets.searchsorted(ours.features[rows][is_real])] = 0
        columns[rows] = block.argmax(axis=1)[:, None] if top == 1 else np.argpartition(block, -top, axis=1)[:, -top:]
        scores[rows] = np.take_along_axis(block, columns[rows], axis=1)
        best_for_target = np.maximum(best_for_target, block.max(axis=0, where=is_real[:, None], initial=0))
    by_chance = scores[ours.features < 0].max(axis=1)
    chance = round(float(np.quantile(by_chance, CHANCE_QUANTILE)), 4) if len(by_chance) else 0.0
    is_best = (scores == scores.max(axis=1, keepdims=True)) & (scores > 0)
    found = {
        "feature": np.repeat(ours.features, scores.shape[1]),
        "match": np.append(targets, 0)[columns.ravel()],
        "score": scores.ravel().round(4),
        "mutual": (is_best & (scores >= np.append(best_for_target, 0)[columns])).ravel(),
    }
    matches = pl.DataFrame(found).filter(pl.col("feature") >= 0).sort("feature", -pl.col("score"), "match")
    matches = matches.filter((pl.col("score") > 0) | pl.col("feature").is_first_distinct())
    return Comparison(
        matches.with_columns(match=pl.when(pl.col("score") > 0).then("match"), above_chance=pl.col("score") > chance),
        chance,
    )


def _share_a_space(db: Database, first: str, second: str) -> bool:
    """Whether two decoders' directions can be compared, which equal width does not prove.

    They can if features that are alike in structure also point the same way, far more than random directions do.
    """
    ours, theirs = signatures.load(db, first), signatures.load(db, second)
    real = ours.features[ours.features >= 0]
    probes = ours.table.filter(pl.col("feature").is_in(real[:: max(1, len(real) // _PROBES)].tolist()))
    best = theirs.scores(probes).unique("probe", keep="first").select("probe", "feature")
    pairs = [(feature_id(first, probe), feature_id(second, match)) for probe, match in best.iter_rows()]
    directions = decoder.of_features(db, [name for pair in pairs for name in pair])
    cosines = [cosine for pair in pairs if (cosine := decoder.cosine(*map(directions.get, pair))) is not None]
    return bool(cosines) and bool(np.median(cosines) > 3 / np.sqrt(len(next(iter(directions.values())))))


def firing_overlaps(db: Database, feature: str, others: list[str]) -> dict[str, float]:
    return {row["feature"]: row["overlap"] for row in db.rows(CYPHER["firing_overlap"], feature=feature, others=others)}
