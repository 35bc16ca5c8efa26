"""Adding and removing sources."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from syntaxlens.common.errors import InputError
from syntaxlens.parsing.pipelines import DEFAULT
from syntaxlens.queries.browse import listings
from syntaxlens.store.database import connect

if TYPE_CHECKING:
    from syntaxlens.loader.prepare.input_reader import Input
    from syntaxlens.loader.readers.detokenize import Spelling
    from syntaxlens.loader.summary import Summary

SAMPLE = Path(__file__).with_name("sample")
SAMPLE_SOURCES = {"sample/wide": "wide", "sample/narrow": "narrow"}


def load(
    *inputs: "Input",
    source: str | None = None,
    decoder: str | Path | None = None,
    top: int = 50,
    weaker: int = 20,
    features: str | None = None,
    tokenizer: str | Path | None = None,
    tokens: str | Path | None = None,
    spelling: "Spelling | None" = None,
    special: str | Iterable[str] = (),
    spacy_model: str | Path = DEFAULT,
    scheduler: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
) -> "list[Summary]":
    """Read, parse, write and analyse. Returns a summary for each source in the input.

    An input is a file, a folder, `"neuronpedia:MODEL/SOURCE"`, or the plain table in memory: a Polars or pandas frame,
    a list of rows, or a dict of columns such as `{"feature": [...], "tokens": [...], "values": array}`.
    The other arguments are the flags of `syntaxlens load`, described in docs/loading.md.
    """
    from syntaxlens.loader import load as loader
    from syntaxlens.loader.prepare.validation import Options

    if not inputs or top < 1 or weaker < 0:
        raise InputError("Give at least one input, a `top` of 1 or more, and a `weaker` of 0 or more.")
    options = Options(
        source=source,
        decoder=Path(decoder).expanduser() if decoder else None,
        top=top,
        weaker=weaker,
        features=features,
        tokenizer=str(tokenizer) if tokenizer else None,
        tokens=Path(tokens).expanduser() if tokens else None,
        spelling=spelling,
        special=(special,) if isinstance(special, str) else tuple(special),
        spacy_model=str(spacy_model),
        scheduler=scheduler,
        replace=replace,
        dry_run=dry_run,
    )
    return loader.load(connect(), inputs, options)


def load_sample() -> "list[Summary]":
    """Load the two shipped SAEs, `sample/wide` and `sample/narrow`, unless they are there already."""
    present = listings.source_nodes(connect())
    return [
        summary
        for source, name in SAMPLE_SOURCES.items()
        if not present.get(source, {}).get("complete")
        for summary in load(SAMPLE / f"{name}.parquet", source=source, decoder=SAMPLE / f"{name}.decoder.safetensors")
    ]


def remove(source: str) -> None:
    """Delete a source, and the windows that no other source uses."""
    from syntaxlens.loader.write import removal

    removal.remove(connect(), source)
