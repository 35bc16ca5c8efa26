"""Everything that `load` works out for a source once its contexts are in the graph."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import neo4j
import numpy as np
import polars as pl

from syntaxlens.common.terminal import progress
from syntaxlens.parsing import pipelines
from syntaxlens.parsing.workers import local_workers
from syntaxlens.queries import browse, mining, profiles, signatures, signing, tables
from syntaxlens.queries.background import Background
from syntaxlens.queries.corpus import Corpus
from syntaxlens.queries.rules.learning import Learner
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_MINED_AT_ONCE = 100


def analyse(db: Database, source: str, corpus: Corpus | None = None) -> None:
    """`corpus` spares reading the source back, if the caller has all of it."""
    if corpus is None:
        with progress("Reading the source back"):
            corpus = Corpus(*tables.read_source(db, source))
    table = signatures.TABLE.to_frame()
    if len(corpus):
        mine(db, source, corpus)
        _explain(db, source, corpus)
        with progress("Mapping"):
            table = signing.sign(corpus)
            for properties in profiles.profiles(corpus, table, directions(db, source)):
                _store(db, source, properties)
    signatures.store(db, source, table)
    db.write(CYPHER["write_lexicon"], source=source, **_inflections(corpus).to_dict(as_series=False))
    free_patterns(db)


def free_patterns(db: Database) -> None:
    with db.session(default_access_mode=neo4j.WRITE_ACCESS) as session:
        session.run(CYPHER["free_patterns"]).consume()


def mine(db: Database, source: str, corpus: Corpus) -> None:
    background, contexts = Background(corpus), corpus.evidence()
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


def _explain(db: Database, source: str, corpus: Corpus) -> None:
    state, contexts = browse.source(db, source), corpus.evidence()
    with progress("Learning rules", len(contexts)) as advance, ThreadPoolExecutor(local_workers()) as pool:
        learner = Learner(
            corpus, pipelines.stop_words(state["language"]), silence_is_known=state["coverage"] != "firings"
        )
        features = list(contexts)
        for first in range(0, len(features), 1000):
            batch = features[first : first + 1000]
            found = pool.map(
                lambda feature: {"index": feature, **vars(learner.explain(feature, contexts[feature]))}, batch
            )
            db.write(CYPHER["set_features"], source=source, features=list(found))
            advance(len(batch))


def directions(db: Database, source: str) -> dict[int, bytes]:
    return {row["index"]: row["direction"] for row in db.rows(CYPHER["decoder_directions"], source=source)}


def _inflections(corpus: Corpus) -> pl.DataFrame:
    """The `forms` that are seldom their own lemma, and their usual `lemmas`."""
    counts = corpus.words.with_columns(count=np.bincount(corpus.trees.word, minlength=len(corpus.words)))
    counts = counts.filter(pl.col("lower").str.len_chars() <= 60).group_by("lower", "lemma").agg(pl.col("count").sum())
    as_lemma = counts.group_by(lower="lemma").agg(as_lemma=pl.col("count").sum())
    usual = counts.sort("lower", -pl.col("count"), "lemma").unique("lower", keep="first", maintain_order=True)
    usual = usual.join(as_lemma, on="lower", how="left", maintain_order="left")
    return usual.filter(4 * pl.col("as_lemma").fill_null(0) < pl.col("count")).select(forms="lower", lemmas="lemma")


def _store(db: Database, source: str, properties: pl.DataFrame) -> None:
    for rows in properties.iter_slices(5000):
        db.write(CYPHER["set_features"], source=source, features=rows.to_dicts())
