"""Everything that `load` works out for a source from its contexts."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np
import polars as pl

from syntaxlens.analysis.compare import supports
from syntaxlens.analysis.corpus.corpus import Corpus
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.analysis.grammar import known, survey
from syntaxlens.analysis.kinds import Explainer
from syntaxlens.analysis.maps import profiles
from syntaxlens.analysis.ranking.mine import mine
from syntaxlens.analysis.rules import evaluation
from syntaxlens.analysis.signatures.build import build_signatures
from syntaxlens.common import folders, processes
from syntaxlens.common.chunks import by_count, until
from syntaxlens.common.spool import Spool
from syntaxlens.common.terminal import progress
from syntaxlens.parsing import pipelines
from syntaxlens.queries.browse import freshness, listings
from syntaxlens.queries.mining import mining
from syntaxlens.queries.readback import decoder, stored_tables, tables
from syntaxlens.queries.readback.tables import Streamed
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_EXPLAINED_AT_ONCE, _CLEARED_AT_ONCE = 256, 500


class _Findings(NamedTuple):
    signatures: Spool[pl.DataFrame]
    table: pl.DataFrame
    maps: list[profiles.Map]
    rules: Spool[list[Row]]
    firings: known.KnownFirings | None
    grammar: list[pl.DataFrame]


class Analysis:
    """Only mining needs the graph. The rest is done in a thread, on the cores that writing and mining leave idle."""

    def __init__(self, db: Database, source: str, folder: Path, thread: Executor, stop: Event) -> None:
        self._db, self._source, self._folder, self._thread, self._stop = db, source, folder, thread, stop
        self._begun: tuple[Future[FeatureBatches], Future[_Findings | None]] | None = None

    def begin(self, streamed: Streamed, state: Row) -> None:
        """`streamed` is all of the source, and `state` its properties. It need not be in the graph yet."""
        indexed = self._thread.submit(self._index, streamed)
        self._begun = indexed, self._thread.submit(lambda: self._compute(indexed.result(), state))

    def finish(self) -> None:
        """Once the source is in the graph, from which it is read back unless the analysis has begun."""
        db, source = self._db, self._source
        if not self._begun:
            for indexes in by_count(tables.feature_indexes(db, source), _CLEARED_AT_ONCE):
                db.write(CYPHER["clear_analyses"], source=source, indexes=indexes)
            self.begin(tables.stream_source(db, source), listings.source(db, source))
        assert self._begun
        indexed, worked_out = self._begun
        batches, maps = indexed.result(), list[profiles.Map]()
        if batches.features:
            if directions := decoder.of_source(db, source):
                maps.append(profiles.start_map("decoder", *directions))
            mine(db, source, batches)
        counted = self._thread.submit(supports.count, db, source, batches)
        found = worked_out.result()
        stored_tables.write(db, source, "Signatures", found.signatures if found else [])
        known.store(db, source, found.firings if found else None)
        survey.store(db, source, found.grammar if found else [])
        if found:
            _store(db, source, found.table)
            for rows in found.rules:
                db.write(CYPHER["set_features"], source=source, features=rows)
            _store(db, source, evaluation.measure(db, source, batches))
            with progress("Mapping"):
                for points in *found.maps, *maps:
                    _store(db, source, points())
        mining.set_headlines(db, source, tables.feature_indexes(db, source))  # they depend on the kinds
        supports.store(db, source, counted.result())
        db.write(CYPHER["write_lexicon"], source=source, **_inflections(batches.text).to_dict(as_series=False))
        mining.free_patterns(db)
        db.write(CYPHER["set_version"], source=source, version=freshness.ANALYSIS_VERSION)

    def _index(self, streamed: Streamed) -> FeatureBatches:
        with progress("Indexing the text"):
            return FeatureBatches(streamed, self._folder / "edges", self._stop)

    def _compute(self, batches: FeatureBatches, state: Row) -> _Findings | None:
        if not batches.features:
            return None
        with progress("Profiling"):
            signed = Spool(self._folder / "signatures", until(self._stop, build_signatures(batches)))
            table = profiles.parts_of_speech(batches)
            maps = profiles.start_maps(table, signed)
        firings = None if state["coverage"] == "firings" else known.KnownFirings.of(batches)
        rules = Spool(self._folder / "rules", until(self._stop, _explain(batches, firings, state["language"])))
        grammar = list(until(self._stop, survey.of_built_in(firings, state)))
        return _Findings(signed, table, maps, rules, firings, grammar)


@contextmanager
def background_analysis(db: Database, source: str) -> Iterator[Analysis]:
    """Leaving the block gives up what is unfinished."""
    stop = Event()
    with folders.scratch() as folder, ThreadPoolExecutor(1) as thread:
        try:
            yield Analysis(db, source, folder, thread, stop)
        finally:
            stop.set()


def _explain(batches: FeatureBatches, firings: known.KnownFirings | None, language: str) -> Iterator[list[Row]]:
    with (
        progress("Finding constructions and rules", batches.features) as advance,
        ThreadPoolExecutor(processes.workers()) as pool,
    ):
        explainer = Explainer(batches, firings, pipelines.stop_words(language))
        for batch in by_count(batches.by_feature(), _EXPLAINED_AT_ONCE):
            yield list(pool.map(lambda each: explainer.explain(*each), batch))
            advance(len(batch))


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
