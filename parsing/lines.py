"""Parsing the texts that a user gives to a command."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from syntaxlens.common.chunks import by_weight
from syntaxlens.common.errors import InputError
from syntaxlens.parsing.columns import MAX_CHARACTERS, Text
from syntaxlens.parsing.workers import parse_batches

_BATCH_CHARACTERS = 300_000


def parse_lines(pipeline: str, texts: Sequence[str]) -> Iterator[tuple[slice, pl.DataFrame]]:
    """Runs of the texts with their tokens, in any order. `window` counts from the start of the run."""
    lengths = np.array([len(text) for text in texts], int)
    if lengths.max(initial=0) > MAX_CHARACTERS:
        raise InputError(
            f"Line {lengths.argmax()} (from 0) has over {MAX_CHARACTERS:,} characters. Cut it into several."
        )
    parts = by_weight(lengths, _BATCH_CHARACTERS)
    batches = ((part, [Text.whole(storable(text)) for text in texts[part]]) for part in parts)
    return parse_batches(pipeline, batches, len(parts))


def storable(text: str) -> str:
    """Through UTF-8 and back, so that half a surrogate pair becomes one harmless character."""
    return text.encode(errors="replace").decode()
