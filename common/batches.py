"""Cutting a list into batches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def by_count(items: Iterable[T], most: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, most)):
        yield batch


def by_weight(weights: Sequence[int] | np.ndarray, most: int) -> list[slice]:
    """Runs of neighbours that weigh about `most` together. An item is never split."""
    before = np.cumsum(weights, dtype=np.int64) - weights
    starts = np.unique(before // most, return_index=True)[1].tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(weights)])]
