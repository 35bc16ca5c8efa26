"""Documents as batches of windows."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from syntaxlens.common.chunks import by_count
from syntaxlens.common.errors import InputError
from syntaxlens.model import batches

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

_DOCUMENTS_AT_ONCE, _WINDOWS_AT_ONCE = 16, 256


class Document(NamedTuple):
    content: str | list[int]  # text, or token ids
    share: float  # of the whole corpus, or 0 if that is unknown


class Batch(NamedTuple):
    rows: list[list[int]]
    share: float


def in_batches(runner: "Runner", documents: Iterable[Document], size: int, max_tokens: int | None) -> Iterator[Batch]:
    """Windows of at most `size` tokens, BOS included. No window holds two documents."""
    tokens = batches.TOKENS if runner.model.device.type == "cpu" else 4 * batches.TOKENS
    for windows in by_count(_windows(runner, documents, size, max_tokens), _WINDOWS_AT_ONCE):
        rows, shares = zip(*windows, strict=True)
        for places in batches.by_length(rows, tokens):
            yield Batch([rows[place] for place in places], sum(shares[place] for place in places))


def _windows(
    runner: "Runner", documents: Iterable[Document], size: int, max_tokens: int | None
) -> Iterator[tuple[list[int], float]]:
    """Each window, and the share of the work that it is. The work ends with the text or at `max_tokens`."""
    step, left = size - len(runner.prefix), max_tokens
    for ids, share in _tokenized(runner, documents):
        for first in range(0, len(ids), step):
            window = ids[first : first + step][:left]
            of_limit = len(window) / max_tokens if max_tokens else 0
            yield runner.prefix + window, max(share * len(window) / len(ids), of_limit)
            if left is not None and (left := left - len(window)) == 0:
                return


def _tokenized(runner: "Runner", documents: Iterable[Document]) -> Iterator[tuple[list[int], float]]:
    vocabulary = len(runner.tokenizer)
    for some in by_count(documents, _DOCUMENTS_AT_ONCE):
        encodings = iter(runner.tokenize([content for content, _ in some if isinstance(content, str)]))
        for content, share in some:
            ids = next(encodings).ids if isinstance(content, str) else content
            if ids and not 0 <= min(ids) <= max(ids) < vocabulary:
                raise InputError(f"The text has token ids that are not among the model's {vocabulary:,}.")
            yield ids[len(runner.prefix) :] if ids[: len(runner.prefix)] == runner.prefix else ids, share
