"""Recording beside SAELens's own way, and `run` and `probe` with the model loaded. It needs the `model` extra."""

import resource
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from common import DATA, NARROW, timed

import syntaxlens
from syntaxlens.common.chunks import by_count
from syntaxlens.model import weights
from syntaxlens.model.recording import recorder
from syntaxlens.model.recording.tally import Quota
from syntaxlens.model.recording.windows import Document

WEIGHTS = DATA / "gpt2" / "sae-narrow"
_WINDOWS, _BATCH = 200, 8


def measure(work: Path) -> dict[str, Any]:
    if not find_spec("sae_lens"):
        return {"skipped": "install the `model` extra, as `make test-model` does"}
    figures = {
        "SAELens": _alone(_saelens),
        "recording": _alone(_record, None),
        "recording in float32": _alone(_record, "float32"),
    }
    syntaxlens.attach(NARROW, WEIGHTS)
    sentences = [f"The {count} farmers near the river sold their boats before the winter." for count in range(2, 23)]
    runs = [timed(syntaxlens.run, NARROW, sentence)[0] for sentence in sentences][1:]  # the first loads the model
    probes = {feature: timed(syntaxlens.probe, f"{NARROW}/{feature}")[0] for feature in (314, 865, 1133)}
    return figures | {"run, median seconds": statistics.median(runs), "probe, seconds": probes}


def _alone(work: Any, *arguments: Any) -> dict[str, Any]:
    """In a process of its own, so that its memory can be told."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def _windows() -> list[list[int]]:
    return np.load(DATA / "gpt2" / "full.tokens.npz")["tokens"][:_WINDOWS].tolist()


def _record(dtype: str | None) -> dict[str, Any]:
    """The time includes the measurements on the first batch, and keeping contexts, histograms and the sample."""
    runner = weights.open_request(weights.Request(WEIGHTS), on_best_device=True)
    documents = [Document(ids, 1 / _WINDOWS) for ids in _windows()]
    settings = recorder.Settings(Quota(100, 20, 256_000), dtype=dtype)
    seconds, recording = timed(recorder.record, runner, documents, settings, None)
    return _figures(seconds) | {"dtype": recording.dtype}


def _saelens() -> dict[str, Any]:
    import torch
    from sae_lens import SAE
    from sae_lens.load_model import load_model

    model = load_model("TransformerBridge", "gpt2", "cpu")
    sae = SAE.load_from_disk(WEIGHTS, dtype="float32")

    @torch.no_grad()
    def encode_all() -> None:
        for rows in by_count(_windows(), _BATCH):
            sae.encode(model.run_with_cache(torch.tensor(rows))[1][sae.cfg.metadata.hook_name])

    return _figures(timed(encode_all)[0])


def _figures(seconds: float) -> dict[str, Any]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"tokens a second": round(_WINDOWS * 256 / seconds), "peak GB": round(peak / 1e9, 2)}
