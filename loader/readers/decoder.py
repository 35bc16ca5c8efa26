"""An SAE's decoder directions, from the weights that SAELens, sparsify, Gemma Scope or Llama Scope saved."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from syntaxlens.common.errors import InputError
from syntaxlens.loader.readers import tensors

_FILES = (
    "sae_weights.safetensors",
    "sae.safetensors",
    "params.safetensors",
    "params.npz",
    "final.safetensors",
    "checkpoints/final.safetensors",
)
_LINEAR = "decoder.weight"  # PyTorch's linear layer has a column for each feature
_ROWS_AT_ONCE = 2048


class Decoder:
    """A decoder that has been checked against its features. Row n is feature n, unless a `features` array says
    otherwise.
    """

    def __init__(self, path: str | Path, features: np.ndarray) -> None:
        path = Path(path).expanduser()
        if path.is_dir():
            path = next((path / name for name in _FILES if (path / name).exists()), path / _FILES[0])
        if not path.is_file():
            raise InputError(f"{path}: no such file. --decoder takes one of {', '.join(_FILES)}, or its folder.")
        arrays = tensors.open_arrays(path)
        self._path, self._wanted = path, features
        self._weights = tensors.pick(path, arrays, "W_dec", "w_dec", _LINEAR)
        bias = next((arrays[name] for name in ("b_dec", "decoder.bias") if name in arrays), None)
        if _LINEAR in arrays and len(shape := self._weights.shape) == 2 and {"W_dec", "w_dec"}.isdisjoint(arrays):
            width = min(shape) if bias is None else bias.shape[-1]
            self._weights = self._weights.transpose() if shape[0] == width else self._weights
        if len(self._weights.shape) not in (2, 3):
            raise InputError(f"{path}: the decoder's shape is {self._weights.shape}. It should be [features, width].")
        rows, self.width = self._weights.shape[0], self._weights.shape[-1]
        self._features = arrays["features"][:] if "features" in arrays else np.arange(rows)
        size = f"{path}: the decoder has {rows} rows of width {self.width}"
        turn = "If it is transposed, save it with one row for each feature."
        if len(missing := np.setdiff1d(features, self._features)):
            raise InputError(f"{size}, and none for feature {missing[-1]}. Is it this SAE's? {turn}")
        # An SAE has more features than dimensions, so fewer rows than columns suggest a transposed matrix. That is
        # accepted only if the rows are just these features. A bias, if there is one, settles the question.
        is_upright = rows >= self.width or "features" in arrays or rows == features.max(initial=0) + 1
        if bias is not None:
            is_upright = bias.shape[-1] == self.width
        if not is_upright:
            raise InputError(f"{size}, which looks transposed. {turn}")
        for _ in self.directions():  # so that a bad number is found before anything is written
            pass

    def directions(self) -> Iterator[dict[int, bytes]]:
        """Yield the features' unit vectors in batches, as little-endian float16."""
        for first in range(0, len(self._features), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            if (wanted := np.isin(self._features[part], self._wanted)).any():
                rows = self._weights[part][wanted].astype(np.float32)
                rows = rows.sum(axis=1) if rows.ndim == 3 else rows  # a cross-layer transcoder writes to many layers
                if not np.isfinite(rows).all():
                    raise InputError(f"{self._path}: the decoder holds NaN or infinity. Is the checkpoint sound?")
                units = (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)).astype("<f2")
                yield dict(zip(self._features[part][wanted].tolist(), map(np.ndarray.tobytes, units), strict=True))
