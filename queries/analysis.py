"""Everything that `load` works out for a source once its contexts are in the graph."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import neo4j
import numpy as np
import polars as pl

from syntaxlens.common.terminal import progress
from syntaxlens.queries import maps, mining, profiles, tables
from syntaxlens.queries.background import Background
from syntaxlens.queries.corpus import Corpus
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_MINED_AT_ONCE = 100


def analyse(db: Database, source: str, corpus: Corpus | None = None) -> None:
    """`corpus` spares reading the source back, if the caller has all of it."""
    if corpus is None:
        with progress("Reading the source back"):
            corpus = Corpus(*tables.read_source(db, source))
    if not corpus.peaks.is_empty():
        _mine(db, source, corpus)
    free_patterns(db)
    with progress("Mapping"):
        if not corpus.peaks.is_empty():
            _store(db, source, table := profiles.parts_of_speech(corpus))
            for points in profiles.pos_maps(table):
                _store(db, source, points)
        _map_decoder(db, source)


def free_patterns(db: Database) -> None:
    with db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.run(CYPHER["free_patterns"]).consume()


def evidence(corpus: Corpus) -> Iterator[tuple[int, mining.Evidence]]:
    features, peaks, strong = (corpus.peaks[name].to_numpy(writable=True) for name in ("feature", "token", "strong"))
    firing, tokens, activations = (
        corpus.firings[name].to_numpy(writable=True) for name in ("feature", "token", "activation")
    )
    for feature in np.unique(features):
        own, fired = (
            slice(rows.searchsorted(feature), rows.searchsorted(feature, "right")) for rows in (features, firing)
        )
        yield int(feature), mining.Evidence(peaks[own], int(strong[own].sum()), tokens[fired], activations[fired])


def _mine(db: Database, source: str, corpus: Corpus) -> None:
    background, contexts = Background(corpus), dict(evidence(corpus))
    features = list(contexts)
    batches = [features[first : first + _MINED_AT_ONCE] for first in range(0, len(features), _MINED_AT_ONCE)]

    def groups(batch: list[int]) -> dict[str, list[Row]]:
        return {kind: db.rows(CYPHER[f"mine_{kind}s"], ids=[f"{source}/{n}" for n in batch]) for kind in mining.KINDS}

    # The server mines the next batches, and stores the last one, while this thread ranks.
    with (
        progress("Mining patterns", len(features)) as advance,
        ThreadPoolExecutor(2) as miners,
        ThreadPoolExecutor(1) as writer,
    ):
        ahead = deque(miners.submit(groups, batch) for batch in batches[:3])
        writing: Future[None] = writer.submit(lambda: None)
        for number, batch in enumerate(batches):
            ahead += [miners.submit(groups, later) for later in batches[number + 3 : number + 4]]
            found: dict[int, dict[str, list[mining.Found]]] = {feature: {} for feature in batch}
            for kind, rows in ahead.popleft().result().items():
                for row in rows:
                    ranking = mining.Ranking(corpus, background, contexts[row["feature"]], row["atoms"])
                    found[row["feature"]][kind] = ranking.best(row["groups"])
            rows = [_pattern_row(feature, by_kind) for feature, by_kind in found.items()]
            writing.result()
            writing = writer.submit(db.write, CYPHER["write_patterns"], source=source, features=rows)
            advance(len(batch))
        writing.result()


def _pattern_row(feature: int, by_kind: dict[str, list[mining.Found]]) -> dict[str, Any]:
    best = max((found[0] for found in by_kind.values() if found), key=lambda found: found.surprise, default=None)
    headline = {
        "pattern": best and best.text,
        "reading": best and best.reading,
        "support": best and best.support,
        "surprise": best and best.surprise,
    }
    patterns = []
    for kind, ranked in by_kind.items():
        for rank, found in enumerate(ranked):
            edge = found._asdict() | {"rank": rank}
            patterns.append({"text": edge.pop("text"), "kind": kind, "edge": edge})
    return {"index": feature, "headline": headline, "patterns": patterns}


def _map_decoder(db: Database, source: str) -> None:
    rows = db.rows(CYPHER["decoder_directions"], source=source)
    if len({len(row["direction"]) for row in rows}) == 1:
        directions = np.frombuffer(b"".join(row.pop("direction") for row in rows), "<f2").reshape(len(rows), -1)
        _store(
            db, source, profiles.placed(pl.Series([row["index"] for row in rows]), "decoder", maps.layout(directions))
        )


def _store(db: Database, source: str, properties: pl.DataFrame) -> None:
    for rows in properties.iter_slices(5000):
        db.write(CYPHER["set_features"], source=source, features=rows.to_dicts())
