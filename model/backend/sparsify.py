"""sparsify's SAEs and transcoders as SAELens's classes.

SAELens's own loader refuses transcoders and modules such as GPT-2's `h.6`, and adds a BOS that sparsify never used.
"""

import json
import re
from pathlib import Path
from typing import Any

from sae_lens import SAE

from syntaxlens.common.errors import InputError

FILE = "sae.safetensors"


def origin(folder: Path) -> dict[str, Any]:
    """What an SAE's place in its run says: the folder is named after the module, and the run may name the model."""
    if re.fullmatch(r"seed\d+", folder.name):
        folder = folder.parent
    runs = (parent / "config.json" for parent in folder.parents[:2])  # the second is for a run's `best/` folder
    settings = (json.loads(file.read_bytes()) for file in runs if file.is_file())
    run: dict[str, Any] = next((each for each in settings if "hookpoints" in each or "model" in each), {})
    return {"hook_name": folder.name, "model_name": run.get("model"), "context_size": run.get("ctx_len")}


def convert(settings: dict[str, Any], tensors: dict[str, Any], **metadata: Any) -> Any:
    is_transcoder, has_skip = bool(settings.get("transcode")), "W_skip" in tensors
    if (activation := settings.get("activation", "topk")) != "topk" or settings.get("signed"):
        raise InputError(f"Only sparsify's plain `topk` activation can be run, and this SAE has {activation!r}.")
    state = {"W_enc": tensors["encoder.weight"].T, "b_enc": tensors["encoder.bias"]}
    state |= {name: tensors[name] for name in ("W_dec", "b_dec")}
    d_in, d_sae = state["W_enc"].shape
    config = {"architecture": "topk", "d_in": d_in, "d_sae": d_sae, "k": settings["k"]}
    if is_transcoder:
        config |= {"architecture": "topk_transcoder", "d_out": state["W_dec"].shape[1], "apply_b_dec_to_input": False}
        if has_skip:
            config["architecture"], state["W_skip"] = "topk_skip_transcoder", tensors["W_skip"]
    sae = SAE.from_dict(config | {"metadata": metadata | {"prepend_bos": False, "reads_module_input": is_transcoder}})
    sae.load_state_dict(state)
    return sae
