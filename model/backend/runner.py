"""A model and its SAE: from token ids to firings."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl
import torch

from syntaxlens.common.errors import InputError
from syntaxlens.model.backend.sites import Site
from syntaxlens.model.weights import Weights

Rows = Sequence[Sequence[int]]  # token ids, with any BOS
# Norms are outlying from so many times the median. In the residual stream, ordinary ones stay under twice the median.
_OUTLYING_IN_STREAM, _OUTLYING_ELSEWHERE = 4, 10
_STREAM = re.compile(r"hook_resid_|\b(layers|h|blocks)\.\d+$")
_LONGEST = 2048  # tokens in one pass, whatever the model allows
_ENCODED_AT_ONCE = 1 << 24  # tokens times features
_ORDINARY_TEXT = (
    "The river rose overnight, and by morning the road to the village was closed. "
    "People who had lived there for years said that they could not remember a wetter spring."
)


class _Reached(Exception):
    """Ends the model's forward pass at the hook."""


class Runner:
    def __init__(self, model: Any, tokenizer: Any, sae: Any, reads: Site, writes: Site, weights: Weights) -> None:
        """`writes` is where the SAE's output belongs. It differs from `reads` for a transcoder."""
        self.model, self.tokenizer, self.sae, self.weights = model, tokenizer, sae, weights
        self.reads, self.writes = reads, writes
        self.features: int = sae.cfg.d_sae
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.prefix: list[int] = [start] if weights.bos else []
        self.longest = min(getattr(model.config.get_text_config(), "max_position_embeddings", _LONGEST), _LONGEST)
        self._lock = threading.RLock()  # hooks are on the model, so two threads would see each other's tensors

        ordinary = self.hidden(self.padded([self.prefix + self.tokenize([_ORDINARY_TEXT])[0].ids])[0])
        if ordinary.shape[-1] != sae.cfg.d_in:
            raise InputError(
                f"The SAE takes vectors of width {sae.cfg.d_in}, but at {weights.hook} those of "
                f"{weights.model or 'the model'} have {ordinary.shape[-1]}. Check --model and --hook."
            )
        factor = _OUTLYING_IN_STREAM if _STREAM.search(weights.hook) else _OUTLYING_ELSEWHERE
        self._norm_limit = factor * ordinary.norm(dim=-1).median()

    def tokenize(self, texts: Sequence[str]) -> list[Any]:
        """For each text, its `ids` and their `offsets` in characters, with no BOS."""
        return self.tokenizer(list(texts), add_special_tokens=False, verbose=False).encodings if texts else []

    def padded(self, rows: Rows) -> tuple[Any, Any]:
        """The ids as a matrix, and which are real. Padding goes last, where a causal model's tokens cannot see it."""
        lengths = np.array([len(row) for row in rows])
        is_real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(is_real.shape, np.int64)
        ids[is_real] = np.concatenate(rows)
        return torch.from_numpy(ids).to(self.model.device), torch.from_numpy(is_real).to(self.model.device)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Have the model alone, without dropout or gradients. A user's own model is left in the mode that it had."""
        with self._lock, torch.inference_mode():
            training = [module for module in self.model.modules() if module.training]
            self.model.eval()
            try:
                yield
            finally:
                for module in training:
                    module.training = True

    def hidden(self, ids: Any, dtype: str = "float32", site: Site | None = None) -> Any:
        """What the SAE reads, or the tensor at another `site`. The layers after it are not run."""
        site, found = site or self.reads, []

        def stop(tensor: Any) -> None:
            found.append(tensor)
            raise _Reached

        precision = torch.autocast(ids.device.type, getattr(torch, dtype), enabled=dtype != "float32")
        with self.running(), site.hooked(stop), precision, suppress(_Reached):
            self.model(input_ids=ids, use_cache=False)
        if not found:
            raise InputError(f"The model never runs {self.weights.hook}. Name the SAE's place with --hook.")
        return site.prepare(found[0].float())

    def is_outlier(self, hidden: Any) -> Any:
        return hidden.norm(dim=-1) > self._norm_limit

    def fire(self, rows: Rows, dtype: str = "float32") -> tuple[pl.DataFrame, np.ndarray]:
        """Run one batch. Returns its firings (row, position, feature, activation), and which positions are outliers."""
        ids, is_real = self.padded(rows)
        hidden = self.hidden(ids, dtype)
        step, parts = max(1, _ENCODED_AT_ONCE // (ids.shape[1] * self.features)), []
        with self.running():
            for first in range(0, len(rows), step):
                activations = self.sae.encode(hidden[first : first + step])
                places = ((activations > 0) & is_real[first : first + step, :, None]).nonzero(as_tuple=True)
                row, position, feature = (column.int().cpu().numpy() for column in places)
                columns = {"row": row + first, "position": position, "feature": feature}
                parts.append(pl.DataFrame(columns | {"activation": activations[places].cpu().numpy()}))
        return pl.concat(parts), (self.is_outlier(hidden) & is_real).cpu().numpy()
