"""The strings that a model's token ids stand for, read straight from its tokenizer.json."""

import hashlib
import json
import math
import os
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from syntaxlens.common import folders
from syntaxlens.common.errors import InputError
from syntaxlens.loader.options import Spelling
from syntaxlens.loader.readers import fields
from syntaxlens.loader.readers.fields import FieldError
from syntaxlens.loader.readers.records import Firings, TokenMatrix
from syntaxlens.loader.readers.tensors import Array

_FILE = "tokenizer.json"
_SHORT_NAMES = {"gpt2": "openai-community/gpt2", "gpt2-small": "openai-community/gpt2"}
_ROWS_AT_ONCE = 4096
_UNUSED_ID = "<|outofrange|>"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    name: str
    strings: np.ndarray
    spelling: Spelling
    special: frozenset[str]

    def strings_of(self, ids: np.ndarray) -> list[str]:
        if len(ids) and (ids.min() < 0 or ids.max() >= len(self.strings)):
            wrong = ids.min() if ids.min() < 0 else ids.max()
            raise FieldError(
                f"token id {wrong} is not among the {len(self.strings):,} of {self.name}. "
                "Name the model's own tokenizer with --tokenizer."
            )
        return self.strings[ids].tolist()

    def matrix(self, ids: Array) -> TokenMatrix:
        """Check a matrix of ids, and give access to its rows as strings."""
        if len(ids.shape) != 2 or ids[:1].dtype.kind not in "iu":
            raise FieldError(
                f"`tokens` should be a matrix of whole numbers, one row a window. Its shape is {ids.shape}."
            )
        fields.check_window_length(ids.shape[1])

        @lru_cache(1)
        def block(number: int) -> np.ndarray:
            return ids[number * _ROWS_AT_ONCE : (number + 1) * _ROWS_AT_ONCE]

        digest = hashlib.sha256(os.fsencode(self.name))
        for number in range(math.ceil(ids.shape[0] / _ROWS_AT_ONCE)):
            if (rows := block(number)).size:
                self.strings_of(np.array([rows.min(), rows.max()]))  # fails if an id is not in the vocabulary
            digest.update(rows.tobytes())
        return TokenMatrix(
            digest.hexdigest(),
            (ids.shape[0], ids.shape[1]),
            lambda row: self.strings_of(block(row // _ROWS_AT_ONCE)[row % _ROWS_AT_ONCE]),
            self.spelling,
            self.special,
        )


def checked(firings: Firings) -> Firings:
    fields.check_finite(firings.activation, "activations")
    rows, positions = firings.matrix.shape
    for name, indexes, size in ("row", firings.row, rows), ("position", firings.position, positions):
        if len(indexes) and not 0 <= indexes.min() <= indexes.max() < size:
            wrong = indexes.max() if indexes.max() >= size else indexes.min()
            raise FieldError(
                f"a firing lies at {name} {wrong}, outside the token matrix of {rows:,} × {positions}. "
                "Do the two belong together?"
            )
    return firings


def find(request: str | Path | None, model: object, beside: Path) -> Vocabulary:
    """Load the tokenizer that the user named, or else one beside the data, or else the model's from Hugging Face."""
    if not request and (beside / _FILE).is_file():
        request = beside / _FILE
    if not request and not model:
        raise FieldError(
            "its tokens are ids, and no config names their model. Give --tokenizer MODEL or a tokenizer.json."
        )
    return _load(str(request or model))


@lru_cache(2)
def _load(name: str) -> Vocabulary:
    path = Path(name).expanduser()
    path = next(filter(Path.is_file, [path, path / _FILE]), None) or _download(name)
    try:
        tokenizer = json.loads(path.read_bytes())
        entries = tokenizer["model"]["vocab"]
        ids = entries if isinstance(entries, dict) else {entry[0]: n for n, entry in enumerate(entries)}
        strings = {number: string for string, number in ids.items()}
        added = tokenizer.get("added_tokens") or []
        strings |= {token["id"]: token["content"] for token in added}
        special = frozenset(token["content"] for token in added if token.get("special"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a Hugging Face tokenizer.json. Give --tokenizer one that is.") from None
    is_byte_level = "ByteLevel" in json.dumps([tokenizer.get("decoder"), tokenizer.get("pre_tokenizer")])
    spelling: Spelling = "bytes" if is_byte_level else "sentencepiece"
    if prefix := tokenizer["model"].get("type") == "WordPiece" and tokenizer["model"].get("continuing_subword_prefix"):
        spelling = "wordpiece"
        strings = {n: f"##{s.removeprefix(prefix)}" if s.startswith(prefix) else s for n, s in strings.items()}
    elif sum(string.startswith("Ġ") for string in ids) > sum(string.startswith("▁") for string in ids):
        spelling = "bytes"
    by_id = np.array([strings.get(n, _UNUSED_ID) for n in range(max(strings) + 1)], object)
    return Vocabulary(name, by_id, spelling, special)


def _download(name: str) -> Path:
    """Find the tokenizer in our cache or in the user's Hugging Face cache, or else download it.

    Downloads go to our cache, because in the user's they could move the model's `main` to another revision.
    """
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    repository, cache = _SHORT_NAMES.get(name, name), folders.cache() / "tokenizers"
    try:
        for folder, known_as in product([cache, Path(constants.HF_HUB_CACHE)], [repository, name]):
            if isinstance(main := try_to_load_from_cache(known_as, _FILE, cache_dir=folder), str):
                return Path(main)
            # A model that was fetched only at a checkpoint's revision has no `main`.
            if others := list((folder / f"models--{known_as.replace('/', '--')}").glob(f"snapshots/*/{_FILE}")):
                return min(others)
        return Path(hf_hub_download(repository, _FILE, cache_dir=cache))
    except Exception as error:  # the client's errors share no base class
        raise InputError(
            f"The tokenizer of {name} could not be fetched from Hugging Face ({type(error).__name__}). "
            "Give --tokenizer another model's name or a tokenizer.json. For a gated model, run `hf auth login` first."
        ) from None
