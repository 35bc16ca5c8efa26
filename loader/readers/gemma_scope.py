"""Gemma Scope 2's examples.safetensors: each feature's strongest single firings in a shared corpus."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from syntaxlens.loader.readers import tensors, text_files, vocabulary
from syntaxlens.loader.readers.fields import FieldError
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import Facts, Firings, ReaderOptions, Record

_FEATURES_AT_ONCE = 2048
_MODEL = re.compile(r"(?:google/)?gemma-v?3-(\d+[mb])-(pt|it)")
_RELEASE = re.compile(r"gemma-scope-2-(\d+[mb])-(pt|it)")


def read_examples(path: Path, arrays: Any, options: ReaderOptions) -> Iterator[Record]:
    folder = path.parent.resolve()  # the file itself may be a link into a cache of blobs
    model = text_files.json_file(folder / "config.json").get("model_name")
    source = Inferred("/".join([Path(str(model)).name, folder.parent.name, folder.name] if model else [folder.name]))
    slots = [tensors.pick(path, arrays, name) for name in ("seq_ids", "positions", "activations")]
    if len({array.shape for array in slots}) > 1 or len(slots[0].shape) != 2:
        raise FieldError("`seq_ids`, `positions` and `activations` should have one shape, [features, examples].")
    words = vocabulary.find(options.tokenizer, _repository(model, folder), folder)
    matrix = words.matrix(tensors.pick(path, arrays, "tokens"))
    for first in range(0, slots[0].shape[0], _FEATURES_AT_ONCE):
        part = slice(first, first + _FEATURES_AT_ONCE)
        rows, positions, values = (array[part] for array in slots)
        used = rows >= 0
        features = np.nonzero(used)[0] + first
        activations = values[used].astype(np.float64)
        yield vocabulary.checked(Firings(source, matrix, features, rows[used], positions[used], activations, "firings"))
        facts = [Facts(source, first + n, whole=True, spelling=words.spelling) for n in range(len(rows))]
        if "feature_frequencies" in arrays:
            for feature, density in zip(facts, arrays["feature_frequencies"][part].tolist(), strict=True):
                feature.properties["density"] = density
        for side in "top", "bottom":
            if f"{side}_tokens" in arrays and f"{side}_logits" in arrays:
                lists = arrays[f"{side}_tokens"][part], arrays[f"{side}_logits"][part]
                for feature, ids, logits in zip(facts, *lists, strict=True):
                    known = (ids >= 0) & (ids < len(words.strings))
                    feature.properties[f"{side}_logits"] = words.strings_of(ids[known])
                    feature.properties[f"{side}_logit_values"] = logits[known].tolist()
        yield from facts


def _repository(model: object, folder: Path) -> object:
    """Find the model's name on Hugging Face, from the config's name (`gemma-v3-1b-pt`) or else from the path."""
    named = _MODEL.fullmatch(str(model)) if model else _RELEASE.search(folder.as_posix())
    if not named:
        return model
    size, tuning = named.groups()
    return "google/gemma-3-270m" if (size, tuning) == ("270m", "pt") else f"google/gemma-3-{size}-{tuning}"
