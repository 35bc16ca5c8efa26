"""Rows of token ids in batches that need little padding."""

from collections.abc import Iterator, Sequence, Sized

TOKENS = 2048


def by_length(rows: Sequence[Sized], tokens: int = TOKENS) -> Iterator[list[int]]:
    """The places of the rows in each batch, longest rows first. Padded, a batch has at most so many tokens."""
    order = sorted(range(len(rows)), key=lambda place: -len(rows[place]))
    batch: list[int] = []
    for place in order:
        longest = len(rows[batch[0]]) if batch else 0
        if longest * (len(batch) + 1) > tokens or len(rows[place]) < 0.75 * longest:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
