"""Find the batches of a Neuronpedia export that hold some features, without fetching the others.

Exports come from two tools. Both give each batch of activations a run of features, which ascend with the batch's
number, and neither splits a feature. They differ in the length of the runs and in the order of the rows, so a binary
search on each batch's first row finds the right ones. If a feature is not found, the order of all the batches is
checked before it is taken to be absent.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

Ranges = Sequence[tuple[int, int]]


class Export(Protocol):
    def lowest(self, key: str) -> int:
        """Return the lowest feature that a batch is known to cover from its first row alone."""

    def indexes(self, keys: Sequence[str]) -> set[int]:
        """Fetch these batches, and give the features in them."""


def activations(export: Export, keys: list[str], ranges: Ranges) -> list[str]:
    """Pick the batches that hold the wanted features' contexts. `keys` must be in the order of their numbers."""
    chosen: set[str] = set()
    for low, high in ranges:
        first, last = (max(bisect_right(keys, end, key=export.lowest) - 1, 0) for end in (low, high))
        if high > max(export.indexes(keys[first : last + 1]), default=-1):
            last += 1  # the next batch can hold features below that of its first row
        chosen.update(keys[first : last + 1])
    found = export.indexes(sorted(chosen))
    if any(sum(low <= index <= high for index in found) <= high - low for low, high in ranges):
        known = [export.indexes([key]) if key in chosen else {export.lowest(key)} for key in keys]
        if not all(max(earlier) < min(later) for earlier, later in pairwise(known)):
            return keys
    return [key for key in keys if key in chosen]


def features(export: Export, keys: list[str], wanted: set[int]) -> list[str]:
    """Pick the batches that hold the wanted features' statistics. Each feature has one row there."""
    orders: list[Callable[[int], str]] = ["{:012}".format, str]  # one tool sorts indexes as numbers, the other as text
    chosen: set[str] = set()
    for order in orders:
        firsts = [order(export.lowest(key)) for key in keys]
        if keys and firsts == sorted(firsts):
            missing = wanted - export.indexes(sorted(chosen))
            chosen.update(keys[max(bisect_right(firsts, order(index)) - 1, 0)] for index in missing)
    return [key for key in keys if key in chosen] if wanted <= export.indexes(sorted(chosen)) else keys
