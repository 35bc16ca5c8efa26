"""These tests run real GPT-2 and Pythia, so they need the `model` extra: `make test-model`."""

import numpy as np
import pytest
import torch
from sae_lens import SAE
from transformers import AutoModelForCausalLM, AutoTokenizer

import syntaxlens
from syntaxlens.model import weights

PROBED = 314, 865, 1133


@pytest.fixture(scope="session")
def narrow(shared_data):
    return shared_data / "gpt2" / "sae-narrow"


@pytest.fixture(scope="session")
def pythia_sae(shared_data):
    return shared_data / "pythia-sae" / "layers.3"


@pytest.fixture(scope="session")
def gpt2():
    """The model as transformers gives it, for reference."""
    return AutoModelForCausalLM.from_pretrained("gpt2")


@pytest.fixture(scope="session")
def pythia():
    return AutoModelForCausalLM.from_pretrained("EleutherAI/pythia-70m-deduped", dtype=torch.float32)


@pytest.fixture(scope="session")
def tokenizer():
    return AutoTokenizer.from_pretrained("gpt2")


@pytest.fixture(scope="session")
def runner(narrow):
    return weights.open_request(weights.Request(narrow))


@pytest.fixture(scope="session")
def random_sae():
    def build(hook, d_in=768, architecture="standard", settings=(), **metadata):
        torch.manual_seed(0)
        config = {"architecture": architecture, "d_in": d_in, "d_sae": 32, **dict(settings)}
        return SAE.from_dict(config | {"metadata": {"model_name": "gpt2", "hook_name": hook, **metadata}})

    return build


@pytest.fixture(scope="session")
def stored_contexts(shared_data, tokenizer):
    """The rows of the plain table for some of the narrow SAE's features, from firings that were computed elsewhere."""
    tokens = np.load(shared_data / "gpt2" / "large.tokens.npz")["tokens"]
    firings = dict(np.load(shared_data / "gpt2" / "large.narrow.npz"))

    def rows(features, windows=50):
        for feature in features:
            own = {name: column[firings["feature"] == feature] for name, column in firings.items()}
            for window in np.unique(own["window"])[:windows]:
                values, here = np.zeros(tokens.shape[1]), own["window"] == window
                values[own["position"][here]] = own["activation"][here]
                strings = tokenizer.convert_ids_to_tokens(tokens[window].tolist())
                yield {"feature": feature, "tokens": strings, "values": values.tolist()}

    return rows


@pytest.fixture(scope="session")
def attached(db, narrow, stored_contexts):
    """A source with three grammatical features, loaded from a table and then given its weights."""
    syntaxlens.load(list(stored_contexts(PROBED)), source="attached")
    syntaxlens.attach("attached", narrow)
    return "attached"
