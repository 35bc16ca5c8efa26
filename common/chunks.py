"""Cutting a list into batches."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import islice, pairwise
from threading import Event
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def by_count(items: Iterable[T], most: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, most)):
        yield batch


def by_weight(weights: Sequence[int] | np.ndarray, most: int) -> list[slice]:
    """Cut a list into slices whose weights add up to about `most`. An item is never split."""
    before = np.cumsum(weights, dtype=np.int64) - weights
    starts = np.unique(before // most, return_index=True)[1].tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(weights)])]


def until(stop: Event, items: Iterable[T]) -> Iterator[T]:
    """Yield the items, and raise CancelledError once `stop` is set. A thread cannot be interrupted in any other way."""
    for item in items:
        if stop.is_set():
            raise CancelledError
        yield item
