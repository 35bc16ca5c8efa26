"""What the benchmarks share."""

import random
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

import syntaxlens
from syntaxlens.queries import tables
from syntaxlens.queries.corpus import Corpus
from syntaxlens.store.database import connect

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WIDE, NARROW = "gpt2/h.6.wide", "gpt2/h.6.narrow"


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


@cache
def wide_corpus() -> Corpus:
    return Corpus(*wide_tables())
