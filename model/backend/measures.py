"""What is measured of an SAE besides its firings: how well it reconstructs, and the words that its features promote."""

import time

import numpy as np
import polars as pl
import torch

from syntaxlens.model.backend import sites
from syntaxlens.model.backend.runner import Rows, Runner

_LOGITS, _FEATURES_AT_ONCE = 10, 512
_FIRINGS_TO_KEEP, _WORTHWHILE = 0.99, 0.9  # of float32's firings; of its time


def choose_dtype(runner: Runner, rows: Rows) -> tuple[str, str]:
    """A half precision if it is faster on this batch and keeps the firings, else float32. Also says why."""
    on_cpu = runner.model.device.type == "cpu"
    half = "bfloat16" if on_cpu else "float16"  # a CPU is fast only in the first, and the second is more exact
    seconds, firings = {}, {}
    for dtype in "float32", half:
        runner.fire([rows[0][:8]], dtype)  # the first call pays for setting up
        started = time.perf_counter()
        firings[dtype], outliers = runner.fire(rows, dtype)
        seconds[dtype] = time.perf_counter() - started
    exact = firings["float32"].filter(~outliers[firings["float32"]["row"], firings["float32"]["position"]])
    kept = len(exact.join(firings[half], on=["row", "position", "feature"], how="semi")) / max(len(exact), 1)
    is_better = kept >= _FIRINGS_TO_KEEP and seconds[half] < _WORTHWHILE * seconds["float32"]
    reason = f"{half} was {seconds['float32'] / seconds[half]:.1f} times as fast, and kept {kept:.1%} of the firings"
    return half if is_better else "float32", reason


def unexplained_variance(runner: Runner, rows: Rows) -> float:
    """The share of variance that the SAE fails to reconstruct, on ordinary positions."""
    ids, is_real = runner.padded(rows)
    hidden = runner.hidden(ids)
    target = hidden if runner.writes == runner.reads else runner.hidden(ids, site=runner.writes)
    counted = is_real & ~runner.is_outlier(hidden)
    counted[:, 0] = False  # a sink, even where a norm hides that
    with runner.running():
        output = torch.cat([runner.sae(row) for row in hidden.split(1)])[counted]
        target = target[counted]
        return float((output - target).square().sum() / (target - target.mean(0)).square().sum())


def decoder(runner: Runner) -> np.ndarray:
    return runner.sae.W_dec.detach().cpu().numpy()


def logits(runner: Runner) -> pl.DataFrame | None:
    """For each feature, the ids that its unit direction promotes and suppresses most, with their values.

    None if the SAE's output is not in the residual stream.
    """
    head, hook = runner.model.get_output_embeddings(), runner.sae.cfg.metadata.hook_name_out or runner.weights.hook
    width = runner.sae.W_dec.shape[-1]
    if head is None or head.weight.shape[1] != width or not sites.writes_to_residual_stream(hook):
        return None
    norms = [module for module in runner.model.get_decoder().children() if "Norm" in type(module).__name__]
    final_norm, parts = norms[-1] if norms else torch.nn.Identity(), []
    with runner.running():
        unembedding = head.weight[: len(runner.tokenizer)].float()  # the rows beyond are padding
        for directions in runner.sae.W_dec.split(_FEATURES_AT_ONCE):
            # At the length that the final norm gives every vector, the norm applies only its gain, and its bias.
            scaled = (torch.nn.functional.normalize(directions) * width**0.5).to(head.weight.dtype)
            effects = (final_norm(scaled) - final_norm(torch.zeros_like(scaled))).float() @ unembedding.T / width**0.5
            effects -= effects.mean(-1, keepdim=True)
            columns: dict[str, np.ndarray] = {}
            for end in "top", "bottom":
                values, ids = effects.topk(_LOGITS, largest=end == "top")
                columns |= {f"{end}_logits": ids.cpu().numpy(), f"{end}_logit_values": values.cpu().numpy()}
            parts.append(pl.DataFrame(columns))
    return pl.concat(parts)
