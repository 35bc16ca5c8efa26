"""Where a source's SAE and model are. The graph keeps this reference, and never the weights themselves."""

import json
import shlex
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntaxlens.common.errors import InputError
from syntaxlens.model import extra
from syntaxlens.store.database import Row

if TYPE_CHECKING:
    from syntaxlens.model.backend.runner import Runner

SAELENS = "saelens:"


@dataclass(frozen=True)
class Request:
    """The weights that a user asks for. What is None comes from the SAE's own settings."""

    sae: Any  # a folder, `saelens:RELEASE/ID`, or an SAE in memory
    model: Any = None  # a name on Hugging Face, a folder, or a model in memory
    tokenizer: Any = None
    hook: str | None = None
    bos: bool | None = None


@dataclass(frozen=True)
class Weights:
    sae: str | None  # None, here and in `model`, if it was given in memory
    model: str | None
    tokenizer: str | None
    hook: str
    bos: bool
    fingerprint: str  # of the SAE's numbers

    def to_json(self) -> str:
        return json.dumps(asdict(self))


# Runners that were made from objects in memory. They cannot be loaded again, so they serve until the process ends.
_in_memory: dict[Weights, "Runner"] = {}


def open_request(request: Request, *, on_best_device: bool = False) -> "Runner":
    extra.require()
    from syntaxlens.model.backend import assembly

    return assembly.assemble(request, on_best_device)


def reference(runner: "Runner") -> str:
    """What a source stores to use this runner from now on."""
    if runner.weights.sae is None or runner.weights.model is None:
        _in_memory[runner.weights] = runner
    return runner.weights.to_json()


def of_source(source: Row) -> Weights:
    """Read the reference from the properties of a source's node."""
    extra.require()
    if not source.get("weights"):
        raise InputError(f"{source['name']} has no weights yet. {_how_to_attach(source['name'])}")
    return Weights(**json.loads(source["weights"]))


def runner_of(source: Row) -> "Runner":
    """The source's model and SAE, in float32 on the CPU. They are loaded once."""
    weights = of_source(source)
    try:
        return _in_memory.get(weights) or _reopen(weights)
    except InputError as error:
        name = source["name"]
        raise InputError(f"The weights of {name} cannot be used. {error} {_how_to_attach(name)}") from None


@lru_cache(1)
def _reopen(weights: Weights) -> "Runner":
    if weights.sae is None or weights.model is None:
        raise InputError("They were given in memory, to another process.")
    if not weights.sae.startswith(SAELENS) and not Path(weights.sae).is_dir():  # told without the slow imports
        raise InputError(f"They were in {weights.sae}, which is gone.")
    runner = open_request(Request(weights.sae, weights.model, weights.tokenizer, weights.hook, weights.bos))
    if runner.weights.fingerprint != weights.fingerprint:
        raise InputError(f"{weights.sae} now holds another SAE than the one that was attached.")
    return runner


def _how_to_attach(source: str) -> str:
    return f"Run `syntaxlens attach {shlex.quote(source)} SAE`, where SAE is their folder or saelens:RELEASE/ID."
