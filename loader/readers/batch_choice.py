"""Find the batches of a Neuronpedia export that hold some features, without fetching the others.

Both of the export's writers give each batch of activations a run of features, ascending with the batch's number, and
neither splits a feature. The length of the runs and the order of the rows differ, so the batches are searched by
their first rows. Before a feature that is not found is taken to be absent, the order of all the batches is checked.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

Ranges = Sequence[tuple[int, int]]


class FeatureBatches(Protocol):
    def lowest(self, key: str) -> int:
        """The lowest feature that a batch is known to cover from its first row alone."""

    def indexes(self, keys: Sequence[str]) -> set[int]:
        """Fetch these batches, and give the features in them."""


def activations(batches: FeatureBatches, keys: list[str], ranges: Ranges) -> list[str]:
    """Those of `keys`, which are in the order of their numbers, that hold the wanted features' contexts."""
    chosen: set[str] = set()
    for low, high in ranges:
        first, last = (max(bisect_right(keys, end, key=batches.lowest) - 1, 0) for end in (low, high))
        if high > max(batches.indexes(keys[first : last + 1]), default=-1):
            last += 1  # the next batch can hold features below that of its first row
        chosen.update(keys[first : last + 1])
    found = batches.indexes(sorted(chosen))
    if any(sum(low <= index <= high for index in found) <= high - low for low, high in ranges):
        known = [batches.indexes([key]) if key in chosen else {batches.lowest(key)} for key in keys]
        if not all(max(earlier) < min(later) for earlier, later in pairwise(known)):
            return keys
    return [key for key in keys if key in chosen]


def features(batches: FeatureBatches, keys: list[str], wanted: set[int]) -> list[str]:
    """Those of `keys` that hold the wanted features' statistics, of which each feature has one row."""
    orders: list[Callable[[int], str]] = ["{:012}".format, str]  # the converters' order, and the database dump's
    chosen: set[str] = set()
    for order in orders:
        firsts = [order(batches.lowest(key)) for key in keys]
        if keys and firsts == sorted(firsts):
            missing = wanted - batches.indexes(sorted(chosen))
            chosen.update(keys[max(bisect_right(firsts, order(index)) - 1, 0)] for index in missing)
    return [key for key in keys if key in chosen] if wanted <= batches.indexes(sorted(chosen)) else keys
