"""Arrays in safetensors and NumPy files, read by slice and never unpickled."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import safetensors

from syntaxlens.common.errors import InputError

SUFFIXES = (".safetensors", ".npz", ".npy")


class Array(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, rows: slice) -> np.ndarray: ...
    def transpose(self) -> "Array": ...


class _Tensor:
    def __init__(self, path: Path, name: str, shape: Sequence[int], is_transposed: bool = False) -> None:
        self._path, self._name, self.shape, self._is_transposed = path, name, tuple(shape), is_transposed

    def __getitem__(self, rows: slice) -> np.ndarray:
        # The file is opened for each slice, so that the pages of a huge one do not pile up in this process.
        with safetensors.safe_open(self._path, "numpy") as file:
            if not self.shape or 0 in self.shape:
                return np.asarray(file.get_tensor(self._name))
            stored, part = file.get_slice(self._name), slice(*rows.indices(self.shape[0])[:2])
            return np.asarray(stored[:, part]).T if self._is_transposed else np.asarray(stored[part])

    def transpose(self) -> "_Tensor":
        return _Tensor(self._path, self._name, self.shape[::-1], not self._is_transposed)


def open_arrays(path: Path) -> Any:
    """Open a file as a mapping from names to arrays. The one array of a .npy file has the empty name."""
    import ml_dtypes  # noqa: F401  teaches NumPy bfloat16

    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: only {', '.join(SUFFIXES)} files are read, since a pickle can run code. Convert it.")
    try:
        if path.suffix.lower() == ".safetensors":
            with safetensors.safe_open(path, "numpy") as file:
                names = file.keys()
                return {name: _Tensor(path, name, file.get_slice(name).get_shape()) for name in names}
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        return {"": loaded} if isinstance(loaded, np.ndarray) else loaded
    except (safetensors.SafetensorError, zipfile.BadZipFile, ValueError, EOFError, OSError) as error:
        raise InputError(
            f"{path}: no arrays can be read from it ({error}). If it was cut short, fetch it again."
        ) from None


def pick(path: Path, arrays: Any, *names: str) -> Array:
    """Return the first of the named arrays that the file has, or else its only array."""
    name = next((name for name in names if name in arrays), next(iter(arrays)) if len(arrays) == 1 else None)
    if name is None:
        raise InputError(f"{path}: it has no array called {' or '.join(names)}, only {', '.join(arrays) or 'nothing'}.")
    try:
        return arrays[name]
    except (ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: `{name}` cannot be read ({error}). Save it as a plain array of numbers.") from None
