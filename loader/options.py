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
_DTYPES = ("float32", "bfloat16", "float16")


def _option(default: Any, metavar: str | None, help: str, **allowed: Any) -> Any:
    """Declare an option. `allowed` says what its flag takes: `choices`, `least` to `most`, `multiple`, or `on_off`."""
    return field(default=default, metadata={"metavar": metavar, "help": help, **allowed})


@dataclass(kw_only=True)
class Options:
    source: str | None = _option(None, "NAME", "What to call the SAE.  [default: the input's own name]")
    decoder: str | Path | None = _option(None, "FILE", "The SAE's weights, for the map of decoder directions.")
    text: Any = _option(
        None, "PATH", "Run the SAE over this file, folder, or hf:NAME[:CONFIG[:SPLIT]] on Hugging Face.", multiple=True
    )
    model: Any = _option(None, "NAME", "The SAE's language model.  [default: the one that it names]")
    hook: str | None = _option(None, "NAME", "Where the SAE reads the model.  [default: where it says]")
    bos: bool | None = _option(
        None, None, "Begin each text with a BOS.  [default: as the SAE was trained]", on_off=True
    )
    max_tokens: int | None = _option(
        None, "N", "Stop after so much --text.  [default: all, or 10 million of a data set]", least=1, most=None
    )
    window: int | None = _option(
        None, "N", "Tokens of --text that the model reads at once.  [default: at most 256]", least=2
    )
    dtype: str | None = _option(
        None, None, "The model's precision.  [default: half, where faster and as good]", choices=_DTYPES
    )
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
        if isinstance(self.text, tuple) and not self.text:  # the flag was not given
            self.text = None
        of_model = self.model, self.hook, self.bos, self.max_tokens, self.window, self.dtype
        if self.text is None and any(value is not None for value in of_model):
            raise InputError("--model, --hook, --bos, --max-tokens, --window and --dtype go with --text.")
        if (self.max_tokens is not None and self.max_tokens < 1) or (self.window is not None and self.window < 2):
            raise InputError("Give a `max_tokens` of 1 or more, and a `window` of 2 or more.")
        if self.dtype not in (None, *_DTYPES):
            raise InputError(f"Give a `dtype` among {', '.join(_DTYPES)}.")
        self.special = (self.special,) if isinstance(self.special, str) else tuple(self.special)
