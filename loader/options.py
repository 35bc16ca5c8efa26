"""The options of a load. The command's flags and the Python function's keywords are both made from this class.

`syntaxlens --help` imports this module, so it must import nothing that is slow.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from syntaxlens.common.errors import InputError
from syntaxlens.parsing import pipelines

# The convention by which a tool wrote a model's tokens as strings, such as `Ġcat` or `▁cat` for " cat".
Spelling = Literal["bytes", "sentencepiece", "wordpiece", "escaped", "plain"]


def _option(default: Any, metavar: str | None, help: str, **allowed: Any) -> Any:
    """Declare an option. `allowed` limits what its flag takes: one of some `choices`, or `least` and more."""
    return field(default=default, metadata={"metavar": metavar, "help": help, **allowed})


@dataclass(kw_only=True)
class Options:
    source: str | None = _option(None, "NAME", "What to call the SAE.  [default: the input's own name]")
    decoder: str | Path | None = _option(None, "FILE", "The SAE's weights, for the map of decoder directions.")
    top: int = _option(50, "N", "Strongest contexts to keep for a feature.", least=1)
    weaker: int = _option(20, "N", "More to keep from the rest of its range.", least=0)
    features: str | None = _option(None, "0-999", "Load only these indexes and ranges.")
    tokenizer: str | Path | None = _option(
        None, "MODEL|FILE", "For token ids: a Hugging Face name or a tokenizer.json."
    )
    tokens: str | Path | None = _option(None, "FILE", "The token matrix of a delphi cache that lacks one.")
    spelling: Spelling | None = _option(
        None, None, "How tokens are spelled.  [default: detected]", choices=get_args(Spelling)
    )
    special: Iterable[str] = _option((), "TOKEN", "One more token that is a marker and not text.")
    spacy_model: str | Path = _option(pipelines.DEFAULT, "NAME|FOLDER", "The spaCy pipeline.")
    scheduler: str | None = _option(None, "ADDRESS", "Parse on this Dask cluster.")
    replace: bool = _option(False, None, "Overwrite features that are there with other contexts.")
    dry_run: bool = _option(False, None, "Check the input and estimate time and disk. Write nothing.")

    def __post_init__(self) -> None:
        if self.top < 1 or self.weaker < 0:
            raise InputError("Give a `top` of 1 or more, and a `weaker` of 0 or more.")
        self.special = (self.special,) if isinstance(self.special, str) else tuple(self.special)
