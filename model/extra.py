"""Whether the libraries of the `model` extra are installed."""

from importlib.util import find_spec

from syntaxlens.common.errors import InputError


def require() -> None:
    if not all(map(find_spec, ["torch", "transformers", "sae_lens"])):
        raise InputError(
            "This runs the model, which needs the extra `syntaxlens[model]`. "
            'In your clone of syntaxlens, run `pip install ".[model]"`.'
        )
