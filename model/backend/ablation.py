"""How likely the model finds a text, with or without one feature."""

from contextlib import ExitStack
from typing import Any

import numpy as np
import torch

from syntaxlens.model.backend.runner import Rows, Runner


def log_probabilities(runner: Runner, rows: Rows, without: int | None = None) -> np.ndarray:
    """Of each row of one batch, in nats. A row's first token is given, and not scored.

    Only what the feature `without` adds to the SAE's output is taken from the model's own activations. The SAE's
    error stays in them, so a text on which the feature is silent is unchanged.
    """
    ids, is_real = runner.padded(rows)
    contributions = []

    def measure(tensor: Any) -> Any:
        hidden = runner.reads.prepare(tensor.float())
        # Each is encoded afresh, since an SAE that normalises its input forgets the scale when it has decoded once.
        whole = runner.sae.decode(runner.sae.encode(hidden))
        others = runner.sae.encode(hidden)
        others[..., without] = 0
        is_ordinary = ~runner.is_outlier(hidden)
        is_ordinary[:, : len(runner.prefix)] = False
        contributions.append((whole - runner.sae.decode(others)) * is_ordinary[..., None])
        return tensor

    with runner.running(), ExitStack() as hooks:
        if without is not None:
            hooks.enter_context(runner.reads.hooked(measure))
            hooks.enter_context(runner.writes.hooked(lambda tensor: tensor - contributions.pop().to(tensor.dtype)))
        logits = runner.model(input_ids=ids, use_cache=False).logits[:, :-1].float()
        chosen = logits.gather(-1, ids[:, 1:, None])[..., 0] - torch.logsumexp(logits, -1)
        return (chosen.cpu().double() * is_real[:, 1:].cpu()).sum(-1).numpy()
