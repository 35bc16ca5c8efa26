"""delphi's latent caches: shards of (row, position, latent) and activations, over a matrix of token ids."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from syntaxlens.common.terminal import counted
from syntaxlens.loader.readers import fields, tensors, text_files, vocabulary
from syntaxlens.loader.readers.fields import FieldError, UnknownFormatError
from syntaxlens.loader.readers.names import Inferred
from syntaxlens.loader.readers.records import MAX_FEATURE, Facts, Firings, Note, ReaderOptions, Record

EXPLANATION = re.compile(r"(.+)_latent(\d+)\.txt")
_SHARD = re.compile(r"(\d+)_(\d+)")
_OTHER_RESULTS = ("scores", "neighbours", "log", "visualize")
_FIRINGS_AT_ONCE = 2_000_000


def read_shard(path: Path, arrays: Any, options: ReaderOptions) -> Iterator[Record]:
    locations, activations = arrays["locations"], tensors.pick(path, arrays, "activations")
    if locations.shape[1:] != (3,) or activations.shape != locations.shape[:1]:
        raise FieldError(
            f"`locations` {locations.shape} and `activations` {activations.shape} should be [n, 3] and [n]."
        )
    shard = _SHARD.fullmatch(path.stem)
    source, model = _source(path.parent, path.parent.resolve().name if shard else path.stem)
    ids = arrays["tokens"] if "tokens" in arrays else _separate_tokens(path, options)
    matrix = vocabulary.find(options.tokenizer, model, path.parent).matrix(ids)
    first, last = map(int, shard.groups()) if shard else (0, MAX_FEATURE)
    # A shard counts its latents from the first one in its name. The oldest caches and unsplit ones count from 0
    # instead, and only they use int64.
    is_below_first = locations.shape[0] > 0 and locations[:10_000][:, 2].min() < first
    is_absolute = locations[:1].dtype == np.int64 and not is_below_first
    if not shard and not is_absolute:
        raise FieldError(
            "a shard's name holds its first latent. Give this one its name back, such as 0_3275.safetensors."
        )
    for start in range(0, locations.shape[0], _FIRINGS_AT_ONCE):
        part = slice(start, start + _FIRINGS_AT_ONCE)
        row, position, latent = locations[part].astype(np.int64).T
        feature = latent if is_absolute else latent + first
        if feature.min() < first or feature.max() > last:
            raise FieldError(
                f"it holds latents {feature.min()} to {feature.max()}, not those of its name. Was it renamed?"
            )
        values = activations[part]
        if values.dtype == np.float16 and (overflows := np.isinf(values)).any():
            yield Note(
                f"left out: {counted(int(overflows.sum()), 'firing')} in {path} that overflowed half precision "
                f"(beyond 65,504), such as one of feature {feature[overflows][0]}"
            )
            values = np.where(overflows, 0, values)
        yield vocabulary.checked(Firings(source, matrix, feature, row, position, values.astype(np.float64), "corpus"))


def is_companion(folder: Path) -> bool:
    """Tell whether this folder holds a run's other results. Its scores have the same file names as its explanations."""
    is_in_run = any((folder.parent / name).exists() for name in ("latents", "explanations", "run_config.json"))
    return folder.name in _OTHER_RESULTS and is_in_run


def read_explanation(path: Path) -> Iterator[Record]:
    hookpoint, latent = EXPLANATION.fullmatch(path.name).groups()  # type: ignore[union-attr]
    with text_files.open_text(path) as file:
        explanation = json.load(file)
    if isinstance(explanation, list | dict):
        raise UnknownFormatError("it holds scores or other records, and delphi's explanations are strings.")
    caches = [run / "latents" / hookpoint for run in (path.parent.resolve() / path.name).parents[1:3]] or [path.parent]
    source, _ = _source(next(filter(Path.is_dir, caches), caches[0]), hookpoint)
    yield Facts(source, int(latent), {"explanations": fields.explanations(explanation)})


def _source(folder: Path, hookpoint: str) -> tuple[str, str | None]:
    """Return the name of the source and that of its model."""
    model = text_files.json_file(folder / "config.json").get("model_name")
    model = model or text_files.json_file(folder.resolve().parent.parent / "run_config.json").get("model")
    return Inferred(Path(str(model)).name if model else "", hookpoint), model


def _separate_tokens(path: Path, options: ReaderOptions) -> tensors.Array:
    nearby = (
        folder / f"tokens{suffix}"
        for folder in (path.parent.resolve() / path.name).parents[:3]
        for suffix in tensors.SUFFIXES
    )
    file = Path(options.tokens).expanduser() if options.tokens else next(filter(Path.is_file, nearby), None)
    if file is None:
        raise FieldError(
            "this cache has no `tokens`, as was usual before 2025. Give --tokens the matrix of token ids that it was "
            "computed on (.safetensors, .npy or .npz), one row for each window."
        )
    return tensors.pick(file, tensors.open_arrays(file), "tokens", "input_ids")
