"""The tokens of a source's windows.

Each window is parsed only once. A window that the graph holds is read back, and what a load has parsed stays on disk
until that load has finished.
"""

import hashlib
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from syntaxlens.common import folders
from syntaxlens.common.chunks import by_count, by_weight
from syntaxlens.common.terminal import counted, progress
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.parsing.columns import Text
from syntaxlens.parsing.pipelines import Pipeline
from syntaxlens.parsing.workers import parse_batches
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import Database
from syntaxlens.store.statements import Statements

CYPHER = Statements(__file__)
_BATCH_CHARACTERS = 300_000  # a few seconds of parsing, which is the most that a kill can lose
_BATCHES_IN_A_PART = 12


@dataclass(frozen=True, eq=False)
class _Batch:
    windows: np.ndarray
    file: Path  # its `window` column counts within the batch


def folder_of(source: str) -> Path:
    return folders.home() / "parses" / hashlib.sha256(source.encode()).hexdigest()[:16]


def forget(source: str) -> None:
    """Delete the source's batches, whole or half written, and nothing else."""
    with suppress(OSError):
        for file in list(folder_of(source).iterdir()):
            if re.fullmatch(r"\.?[0-9a-f]{32}\.parquet(\.partial)?|\.syntaxlens-\w+\.partial", file.name):
                file.unlink()
        folder_of(source).rmdir()


def stored(db: Database, windows: Windows, numbers: np.ndarray) -> np.ndarray:
    """Tell, for each of the windows, whether the graph has it."""
    found: list[bool] = []
    for ids in by_count(map(windows.id, numbers), 20_000):
        found += db.rows(CYPHER["stored_windows"], ids=ids)[0]["stored"]
    return np.array(found, bool)


class Parses:
    def __init__(self, db: Database, folder: Path, windows: Windows, pipeline: Pipeline, scheduler: str | None) -> None:
        self._db, self._windows, self._pipeline, self._scheduler = db, windows, pipeline, scheduler
        self._folder = folders.private(folder)
        self._batches: list[_Batch] = []
        self._covered = np.zeros(len(windows.ids), bool)
        self.parsed = 0  # windows that this run had to parse

    def require(self, numbers: pl.Series) -> None:
        """Make sure that the tokens of these windows are on disk, by reading them back or parsing them."""
        wanted = np.setdiff1d(numbers.to_numpy(), np.flatnonzero(self._covered))
        self._covered[wanted] = True
        batches = list(self._split(wanted))
        self._batches += batches
        unsaved = [batch for batch in batches if not batch.file.exists()]
        # For each batch that is not on disk yet: which of its windows the graph has, and so need no parsing.
        missing = {batch: stored(self._db, self._windows, batch.windows) for batch in unsaved}
        if known := [batch for batch, is_stored in missing.items() if is_stored.all()]:
            with (
                progress("Reading windows that are parsed already", len(known)) as advance,
                ThreadPoolExecutor(2) as pool,
            ):
                for _ in pool.map(lambda batch: self._save(batch, missing.pop(batch), []), known):
                    advance(1)
        if not missing:
            return

        def texts() -> Iterator[tuple[_Batch, list[Text]]]:
            for batch, is_stored in missing.items():
                yield batch, [self._windows.text(window) for window in batch.windows[~is_stored]]

        count = sum(int((~is_stored).sum()) for is_stored in missing.values())
        with progress(f"Parsing {counted(count, 'window')}", count) as advance:
            for batch, tokens in parse_batches(self._pipeline.request, texts(), len(missing), self._scheduler):
                parsed = np.flatnonzero(~missing[batch])
                self._save(batch, missing[batch], [_renumber(tokens, parsed)])
                advance(len(parsed))
        self.parsed += count

    def parts(self, only: pl.Series) -> Iterator[pl.DataFrame]:
        """Yield the tokens of these windows, several hundred thousand at a time."""
        wanted = np.zeros(len(self._covered), bool)
        wanted[only.to_numpy()] = True
        batches = [batch for batch in self._batches if wanted[batch.windows].any()]
        for part in by_count(batches, _BATCHES_IN_A_PART):
            tokens = pl.concat(_renumber(pl.read_parquet(batch.file, glob=False), batch.windows) for batch in part)
            yield tokens.filter(wanted[tokens["window"].to_numpy()]).sort("window", maintain_order=True)

    def _split(self, numbers: np.ndarray) -> Iterator[_Batch]:
        for part in by_weight(self._windows.characters[numbers], _BATCH_CHARACTERS):
            windows = numbers[part]
            name = hashlib.sha256(self._windows.ids[windows].tobytes()).hexdigest()[:32]
            yield _Batch(windows, self._folder / f"{name}.parquet")

    def _save(self, batch: _Batch, is_stored: np.ndarray, frames: list[pl.DataFrame]) -> None:
        if is_stored.any():
            known = tables.read_tokens(self._db, [self._windows.id(window) for window in batch.windows[is_stored]])
            frames = [*frames, _renumber(known, np.flatnonzero(is_stored))]
        with folders.replacing(batch.file) as file:
            pl.concat(frames).sort("window", maintain_order=True).write_parquet(file, compression="lz4")


def _renumber(tokens: pl.DataFrame, numbers: np.ndarray) -> pl.DataFrame:
    return tokens.with_columns(window=pl.Series(numbers[tokens["window"].to_numpy()], dtype=pl.Int32))
