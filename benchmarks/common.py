"""What the benchmarks share."""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

import syntaxlens
from syntaxlens.analysis.corpus.feature_batches import FeatureBatches
from syntaxlens.queries.readback import tables
from syntaxlens.store.database import connect

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WIDE, NARROW = "gpt2/h.6.wide", "gpt2/h.6.narrow"
COMMAND = [sys.executable, "-m", "syntaxlens"]


def expanded(work: Path, name: str, form: str = "delphi") -> Path:
    """One of the GPT-2 sets, in a format that users bring."""
    folder = work / (name if form == "delphi" else f"{name}.{form}")
    if not folder.exists():
        subprocess.run([sys.executable, DATA / "expand.py", name, form, folder], check=True)
    return folder


@contextmanager
def other_home(folder: Path, *, empty: bool = True) -> Iterator[None]:
    """The usual home's server is stopped meanwhile, so that it takes no memory."""
    syntaxlens.db.stop()
    connect().disconnect()
    usual, os.environ["SYNTAXLENS_HOME"] = os.environ["SYNTAXLENS_HOME"], str(folder)
    if empty:
        shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    finally:
        syntaxlens.db.stop()
        connect().disconnect()
        os.environ["SYNTAXLENS_HOME"] = usual


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return round(time.perf_counter() - start, 3), result


def draw(source: str, count: int) -> list[str]:
    """Features with contexts, drawn afresh each run."""
    return random.sample(syntaxlens.features(source).filter(pl.col("contexts") > 0)["feature"].to_list(), count)


@cache
def wide_tables() -> tuple[list[pl.DataFrame], pl.DataFrame, pl.DataFrame]:
    parts, peaks, firings = tables.read_source(connect(), WIDE)
    return list(parts), peaks, firings


def wide_batches(file: Path, peaks: pl.DataFrame | None = None) -> FeatureBatches:
    """The wide source, or only some of its contexts."""
    parts, every_peak, firings = wide_tables()
    peaks = every_peak if peaks is None else peaks
    return FeatureBatches(
        tables.Streamed(parts, [(peaks, firings.join(peaks, on=["feature", "window"], how="semi"))]), file
    )
