"""The rows of a data set on Hugging Face, streamed."""

from collections.abc import Iterator
from typing import Any

from datasets import load_dataset

from syntaxlens.model.backend import hub


def rows(address: str) -> Iterator[dict[str, Any]]:
    """`address` is `NAME[:CONFIG[:SPLIT]]`."""
    name, config, split = [*address.split(":", 2), "", ""][:3]
    with hub.fetching(f"The data set {name}"):
        yield from load_dataset(name, config or None, split=split or "train", streaming=True)
