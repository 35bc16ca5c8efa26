"""Adding sources, analysing them again, and removing them."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntaxlens.common.errors import InputError
from syntaxlens.loader.options import Options
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

if TYPE_CHECKING:
    from syntaxlens.loader.prepare.input_reader import Input
    from syntaxlens.loader.summary import Summary

SAMPLE = Path(__file__).with_name("sample")
SAMPLE_SOURCES = {"sample/wide": "wide", "sample/narrow": "narrow"}


def load(*inputs: "Input", **options: Any) -> "list[Summary]":
    """Read, parse, write and analyse. Returns a summary for each source in the input.

    An input is a file, a folder, `"neuronpedia:MODEL/SOURCE"`, or the plain table in memory: a Polars or pandas frame,
    a list of rows, or a dict of columns such as `{"feature": [...], "tokens": [...], "values": array}`.
    With `text`, the input is an SAE, or its folder, which is run over that text: see docs/model.md.
    The other arguments are the flags of `syntaxlens load`, described in docs/loading.md.
    """
    from syntaxlens.loader import load as loader

    if not inputs:
        raise InputError("Give at least one input.")
    return loader.load(connect(), inputs, Options(**options))


# This makes `help(load)` and a notebook's completion list the options.
load.__signature__ = inspect.signature(load).replace(  # type: ignore[attr-defined]
    parameters=[inspect.signature(load).parameters["inputs"], *inspect.signature(Options).parameters.values()]
)


def load_sample() -> "list[Summary]":
    """Load the two shipped SAEs, `sample/wide` and `sample/narrow`, unless they are there already."""
    present = listings.source_nodes(connect())
    return [
        summary
        for source, name in SAMPLE_SOURCES.items()
        if not present.get(source, {}).get("complete")
        for summary in load(SAMPLE / f"{name}.parquet", source=source, decoder=SAMPLE / f"{name}.decoder.safetensors")
    ]


def analyse(source: str) -> None:
    """Work out a source's patterns, rules and maps again, from the stored graph. Its input files are not needed."""
    from syntaxlens.loader.write import reanalysis

    reanalysis.analyse(connect(), source)


def remove(source: str) -> None:
    """Delete a source, and the windows that no other source uses."""
    from syntaxlens.loader.write import removal

    removal.remove(connect(), source)
