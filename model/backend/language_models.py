"""Loading a language model and its tokenizer. No remote code runs, and only safetensors are read."""

from pathlib import Path
from typing import Any

import torch
from transformer_lens.supported_models import get_official_model_name
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.activations import NewGELUActivation
from transformers.utils import logging

from syntaxlens.common.errors import InputError
from syntaxlens.model.backend import hub


def best_device() -> Any:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load_model(given: Any, device: Any) -> tuple[Any, str | None]:
    """The model, and the name by which it can be loaded again. One that is in memory stays where it is."""
    if isinstance(given, PreTrainedModel):
        return given, None
    if not isinstance(given, str | Path):
        raise InputError(f"A {type(given).__name__} cannot be run. Give a model of transformers, or the name of one.")
    name = _full_name(given)
    logging.disable_progress_bar()
    with hub.fetching(name):
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
    for path, module in list(model.named_modules()):
        if isinstance(module, NewGELUActivation):  # the same function, in one pass over memory and not eight
            model.set_submodule(path, torch.nn.GELU(approximate="tanh"))
    return model.to(device), name


def load_tokenizer(given: Any) -> tuple[Any, str | None]:
    tokenizer, name = given, None
    if isinstance(given, str | Path):
        with hub.fetching(name := _full_name(given)):
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not getattr(tokenizer, "is_fast", False):
        raise InputError("The model's tokenizer cannot say where its tokens lie. Give --tokenizer a fast one.")
    return tokenizer, name


def _full_name(given: str | Path) -> str:
    """SAEs name their models as TransformerLens does, such as `gpt2-small`."""
    folder = Path(given).expanduser()
    if any(folder.glob("*config.json")):  # a folder of results may well be called `gpt2` too
        return str(folder.resolve())
    try:
        return get_official_model_name(str(given))
    except ValueError:
        return str(given)
