"""Finding the same feature again by structure alone, beside a baseline that has only the peaks' lemmas."""

import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import NARROW, WIDE, draw, timed, wide_batches, wide_tables

import syntaxlens
from syntaxlens.analysis.compare import similarity
from syntaxlens.analysis.signatures import signatures
from syntaxlens.analysis.signatures.build import build_signatures
from syntaxlens.analysis.signatures.signatures import Signatures
from syntaxlens.queries.readback import decoder
from syntaxlens.store.database import connect

_COMPARE = f"""import syntaxlens
syntaxlens.compare({WIDE!r}, {WIDE!r})
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def measure(work: Path) -> dict[str, Any]:
    seconds, kilobytes = timed(subprocess.check_output, [sys.executable, "-c", _COMPARE])
    answers = [timed(syntaxlens.similar, feature)[0] for feature in draw(WIDE, 30)]
    return {
        "the other half comes first": _halves(work),
        "the nearest decoder is in the first five": _decoders(),
        "similar, s": {
            "first": answers[0],
            "median": statistics.median(answers),
            "slowest after the first": max(answers[1:]),
        },
        "compare with itself": {"seconds": seconds, "GB": round(int(kilobytes) / 1e6, 2)},
    }


def _halves(work: Path) -> dict[str, float]:
    """Each feature's windows are dealt into two halves, and each half is signed as a source of its own would be."""
    peaks = wide_tables()[1].with_columns(half=pl.int_range(pl.len()).shuffle().over("feature") % 2)
    dealt = peaks.partition_by("half", include_key=False)
    halves = [pl.concat(build_signatures(wide_batches(work / "edges", half))) for half in dealt]
    return {name: _found(*pair, 1, None) for name, pair in _variants(*halves).items()}


def _decoders() -> dict[str, float]:
    (narrow, ours), (wide, theirs) = (decoder.of_source(connect(), source) for source in (NARROW, WIDE))
    cosines = ours.astype(np.float32) @ theirs.astype(np.float32).T
    pairs = (
        pl.DataFrame({"feature": narrow, "match": wide[cosines.argmax(axis=1)]})
        .filter(cosines.max(axis=1) >= 0.8)
        .cast(pl.Int32)
    )
    tables = (signatures.load(connect(), source).table.select(signatures.TABLE.names()) for source in (NARROW, WIDE))
    return {"pairs": len(pairs)} | {name: _found(*pair, 5, pairs) for name, pair in _variants(*tables).items()}


def _variants(*tables: pl.DataFrame) -> dict[str, list[pl.DataFrame]]:
    unit = pl.col("share") / (pl.col("share") ** 2).sum().over("feature").sqrt()
    lemmas = [table.filter(pl.col("share") > 0, path="", field="lemma").with_columns(weight=unit) for table in tables]
    return {"structure": list(tables), "lemma only": lemmas}


def _found(first: pl.DataFrame, second: pl.DataFrame, top: int, pairs: pl.DataFrame | None) -> float:
    matches = similarity.best_matches(Signatures(first), Signatures(second), top).matches.cast({"match": pl.Int32})
    pairs = matches.select("feature", match="feature").unique() if pairs is None else pairs
    return round(len(pairs.join(matches, on=["feature", "match"], how="semi")) / len(pairs), 4)
