"""Loading an SAE as one of SAELens's classes, in float32, whichever tool saved it."""

import copy
import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

from sae_lens import SAE
from sae_lens.loading.pretrained_saes_directory import get_pretrained_saes_directory
from safetensors import SafetensorError
from safetensors.torch import load_file

from syntaxlens.common.errors import InputError, suggestion
from syntaxlens.model.backend import hub, sparsify
from syntaxlens.model.weights import SAELENS

_SAELENS_FILE = "sae_weights.safetensors"
# SAELens's loaders that read only safetensors or NumPy arrays. The others call `torch.load`, which unpickles.
_SAFE_LOADERS = {
    *(None, "sae_lens", "sparsify", "temporal", "befond", "gemma_2", "gemma_3", "llama_scope"),
    *("llama_scope_r1_distill", "gemma_2_transcoder", "mwhanna_transcoder", "mntss_clt_layer_transcoder"),
}
_FINGERPRINTED = 1 << 16  # numbers of each tensor


def load(given: Any) -> tuple[Any, str | None]:
    """The SAE, and the location from which it can be loaded again. One that is in memory is copied."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*This SAE has non-empty model_from_pretrained_kwargs")  # sites obey them
        if isinstance(given, SAE):
            return copy.deepcopy(given).float().eval(), None
        if hasattr(given, "num_latents"):
            return sparsify.convert(given.cfg.to_dict(), given.state_dict()), None
        if not isinstance(given, str | Path):
            raise InputError(f"A {type(given).__name__} is not an SAE of SAELens or sparsify, nor the folder of one.")
        if str(given).startswith(SAELENS):
            return _from_release(str(given)), str(given)
        folder = Path(given).expanduser().resolve()
        folder = folder.parent if folder.is_file() else folder
        return _from_folder(folder), str(folder)


def on_neuronpedia(name: str) -> str | None:
    """The location of the SAE that Neuronpedia calls `MODEL/SOURCE`, if SAELens knows it."""
    found = (
        f"{SAELENS}{release}/{sae_id}"
        for release, entry in get_pretrained_saes_directory().items()
        for sae_id, known in entry.neuronpedia_id.items()
        if known == name
    )
    return next(found, None)


def fingerprint(sae: Any) -> str:
    """A hash of evenly spaced numbers of each tensor. Any further training changes it."""
    digest = hashlib.sha256()
    for _, tensor in sorted(sae.state_dict().items()):
        digest.update(tensor.flatten()[:: 1 + tensor.numel() // _FINGERPRINTED].cpu().float().numpy().tobytes())
    return digest.hexdigest()[:16]


def _from_folder(folder: Path) -> Any:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give an SAE's folder, or {SAELENS}RELEASE/ID.")
    try:
        if (folder / _SAELENS_FILE).is_file():
            return SAE.load_from_disk(folder, dtype="float32")
        if (folder / sparsify.FILE).is_file():
            settings = json.loads((folder / "cfg.json").read_bytes())
            return sparsify.convert(settings, load_file(folder / sparsify.FILE), **sparsify.origin(folder))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: the SAE cannot be read ({type(error).__name__}: {error}).") from None
    inner = sorted(str(file.parent) for name in (_SAELENS_FILE, sparsify.FILE) for file in folder.glob(f"*/{name}"))
    if inner:
        raise InputError(f"{folder} holds the folders of SAEs. Name one, such as {inner[0]}.")
    raise InputError(
        f"{folder} has neither SAELens's {_SAELENS_FILE} nor sparsify's {sparsify.FILE}. "
        "Pickled weights (.pt, .pkl, .bin) are never read: save the SAE with one of those tools."
    )


def _from_release(location: str) -> Any:
    release, _, sae_id = location.removeprefix(SAELENS).partition("/")
    releases = get_pretrained_saes_directory()
    if release not in releases:
        raise InputError(f"SAELens has no release {release}.{suggestion(release, releases)} Write {SAELENS}RELEASE/ID.")
    entry = releases[release]
    if sae_id not in entry.saes_map:
        hint = suggestion(sae_id, entry.saes_map) or f" Its first is {next(iter(entry.saes_map))}."
        raise InputError(f"The release {release} has no SAE {sae_id!r}.{hint}")
    if entry.conversion_func not in _SAFE_LOADERS:
        raise InputError(
            f"The release {release} is pickled, and syntaxlens unpickles nothing. If you trust it, load it with "
            "SAELens, call its `save_model(FOLDER)`, and give that folder."
        )
    with hub.fetching(entry.repo_id):
        sae = SAE.from_pretrained(release, sae_id, dtype="float32")
    if entry.conversion_func == "sparsify":
        sae.cfg.metadata.prepend_bos = False  # SAELens assumes one, but sparsify trains without
    return sae
