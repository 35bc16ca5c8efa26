"""Write windows and features over Bolt. A window, like a feature, is written whole or not at all."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from syntaxlens.common.chunks import by_weight
from syntaxlens.common.feature_ids import feature_id, id_column
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.prepare import parses, sampling
from syntaxlens.loader.prepare.contexts import Contexts
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.parsing.columns import FOLLOWS, sentences
from syntaxlens.queries.readback.tables import FEATURES_IN_MEMORY, Streamed
from syntaxlens.store.database import Database, Row
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
TOKEN_PROPERTIES = ["text", "lemma", "pos", "tag", "dep", "space", "spacing"]
_TOKENS_IN_A_TRANSACTION = 10_000
_FIRINGS_IN_A_TRANSACTION = 20_000
_WRITERS = 2


@dataclass
class Payload:
    """What a load adds to the graph, whether over Bolt or through the offline importer."""

    source: str
    fingerprints: dict[int, str]
    windows: Windows
    parses: parses.Parses
    contexts: Contexts
    sample: sampling.Parts | None

    @property
    def used(self) -> pl.Series:
        """The numbers of the windows that hold a context or are in the firing sample, ascending."""
        used = self.contexts.windows
        return pl.concat([used, self.sample.windows]).unique().sort() if self.sample else used

    def streamed(self) -> Streamed:
        """Give the payload in the form that the analyses read."""
        edges = ((peaks, firings) for _, peaks, firings in self.feature_batches())
        return Streamed(self.parses.parts(self.used), edges, self.sample.as_sample() if self.sample else None)

    def feature_batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]]:
        """Yield the features' properties, peaks and firings, for as many features at a time as fit in memory."""
        schema = {"index": pl.Int32, "fingerprint": pl.String}
        everything = pl.DataFrame(sorted(self.fingerprints.items()), schema, orient="row")
        for features in everything.iter_slices(FEATURES_IN_MEMORY):
            peaks, firings = self.contexts.between(features["index"][0], features["index"][-1])
            counts = peaks.group_by(index="feature").agg(
                contexts=pl.len(),
                strong=pl.col("strong").sum(),
                max_activation=pl.col("activation").filter(~pl.col("outlier")).max(),
            )
            features = features.join(counts, on="index", how="left", maintain_order="left").with_columns(
                pl.col("contexts", "strong").fill_null(0),
                id=id_column(self.source, "index"),
                source=pl.lit(self.source),
            )
            yield features, peaks, firings


def set_source(db: Database, source: str, properties: Row) -> None:
    """Set properties of the source's node, creating it if need be. A value of None removes its property."""
    db.write(CYPHER["set_source"], source=source, properties=properties)


def write(db: Database, payload: Payload, renewed: set[int]) -> None:
    """Write the payload. Stored features keep their explanations and directions, unless they are in `renewed`."""
    _write_windows(db, payload)
    if not payload.fingerprints:  # the load adds only a firing sample
        return
    with progress(f"Writing {counted(len(payload.fingerprints), 'feature')}", len(payload.fingerprints)) as advance:
        for features, peaks, firings in payload.feature_batches():
            rows = _sentence_rows(peaks, firings, payload.windows)
            ends = firings["feature"].to_numpy().searchsorted(features["index"].to_numpy(), "right")
            for part in by_weight(np.diff(ends, prepend=0), _FIRINGS_IN_A_TRANSACTION):
                batch = features[part]
                own = rows.filter(pl.col("feature").is_between(batch["index"][0], batch["index"][-1]))
                statements = (CYPHER[name] for name in ("clear_features", "write_features", "write_firings"))
                ids = [feature_id(payload.source, index) for index in batch["index"] if index in renewed]
                given = {"ids": ids, "features": batch.to_dicts(), "sentences": own.to_dicts()}
                db.write(*statements, source=payload.source, **given)
                advance(len(batch))


def _write_windows(db: Database, payload: Payload) -> None:
    used = payload.used
    is_stored = parses.stored(db, payload.windows, used.to_numpy())
    for numbers in used.filter(is_stored).to_frame().iter_slices(5000):
        db.write(CYPHER["link_windows"], source=payload.source, ids=list(map(payload.windows.id, numbers["window"])))
    new = used.filter(~is_stored)
    if new.is_empty():
        return

    def send(batch: pl.DataFrame) -> int:
        rows = batch.to_dicts()
        for row in rows:
            row |= {"id": payload.windows.id(row["window"]), "written": payload.windows.text(row["window"]).text}
        db.write(CYPHER["write_windows"], source=payload.source, windows=rows)
        return len(rows)

    with progress(f"Writing {counted(len(new), 'window')}", len(new)) as advance, ThreadPoolExecutor(_WRITERS) as pool:
        for tokens in payload.parses.parts(new):
            rows = window_rows(tokens)
            parts = by_weight(rows["tokens"].to_numpy(), _TOKENS_IN_A_TRANSACTION)
            for written in pool.map(send, (rows[part] for part in parts)):
                advance(written)


def window_rows(tokens: pl.DataFrame) -> pl.DataFrame:
    """Make a row for each window, with its tokens' columns and its sentences as lists."""
    by_window = sentences(tokens).group_by("window").agg(sentences=pl.struct(pl.exclude("window")))
    columns = tokens.with_columns(follows=FOLLOWS).group_by("window", maintain_order=True)
    return columns.agg(*TOKEN_PROPERTIES, "head", "follows", tokens=pl.len()).join(by_window, on="window")


def _sentence_rows(peaks: pl.DataFrame, firings: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    """Make a row for each feature and sentence, so that the server looks a sentence up once for all its firings."""
    keys = ["feature", "window", "sentence"]
    edge = pl.struct("activation", "rank", "strong", "outlier", "piece", "offset")
    rows = firings.group_by(keys, maintain_order=True).agg("i", "activation")
    rows = rows.join(peaks.select(*keys, peak="i", edge=edge), on=keys, how="left", maintain_order="left")
    return rows.with_columns(window=pl.Series(windows.ids[rows["window"].to_numpy()]).cast(pl.String))
