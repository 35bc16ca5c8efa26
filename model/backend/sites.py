"""The place in a model of transformers that an SAE's hook names.

A hook is a module's own name, as sparsify has it, or one of TransformerLens's names. Plain hooks on the plain model
are faster than TransformerLens's wrappers, and they can stop the model where the SAE reads it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import torch

from syntaxlens.common.errors import InputError

_ATTENTION = ("attn", "self_attn", "attention", "self_attention")
_BEFORE_MLP = ("pre_feedforward_layernorm", "ln_2", "post_attention_layernorm")
# For each hook of a block: whether it is a module's input, and that module's names in various models.
_IN_BLOCK: dict[str, tuple[bool, tuple[str, ...]]] = {
    "hook_resid_pre": (True, ("",)),
    "hook_resid_mid": (True, _BEFORE_MLP),
    "hook_resid_post": (False, ("",)),
    "hook_attn_out": (False, _ATTENTION),
    "attn.hook_z": (True, tuple(f"{name}.{out}" for name in _ATTENTION for out in ("o_proj", "c_proj", "dense"))),
    "hook_mlp_in": (True, _BEFORE_MLP),
    "ln2.hook_normalized": (True, _BEFORE_MLP),
    "mlp.hook_in": (True, ("mlp",)),
    "mlp.hook_post": (True, ("mlp.down_proj", "mlp.c_proj", "mlp.dense_4h_to_h")),
    "hook_mlp_out": (False, ("post_feedforward_layernorm", "mlp")),
}
_IN_RESIDUAL_STREAM = re.compile(r"hook_(resid_\w+|attn_out|mlp_in|mlp_out|embed)$")
_INNER = re.compile(r"hook_(z|post)$|\.(act|act_fn|c_fc|c_attn|[qkv]_proj|up_proj|gate_proj|dense_h_to_4h)$")


@dataclass(frozen=True)
class Site:
    module: Any
    is_input: bool
    prepare: Callable[[Any], Any]  # from the model's tensor to the one that the SAE was trained on

    @contextmanager
    def hooked(self, visit: Callable[[Any], Any]) -> Iterator[None]:
        """Call `visit` with the tensor at this site. What it returns takes the tensor's place."""

        def on_input(module: Any, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
            if inputs:
                return (visit(inputs[0]), *inputs[1:]), named
            return inputs, named | {"hidden_states": visit(named["hidden_states"])}

        def on_output(module: Any, inputs: Any, output: Any) -> Any:
            return (visit(output[0]), *output[1:]) if isinstance(output, tuple) else visit(output)

        if self.is_input:
            handle = self.module.register_forward_pre_hook(on_input, with_kwargs=True)
        else:
            handle = self.module.register_forward_hook(on_output)
        with handle:
            yield


def find(model: Any, hook: str, *, centred: bool = False, module_input: bool = False) -> Site:
    """`centred` is TransformerLens's `center_writing_weights`. `module_input` is for a hook that names a module."""
    has_layer_norm = any(isinstance(module, torch.nn.LayerNorm) for module in model.modules())
    prepare = _centre if centred and has_layer_norm and _IN_RESIDUAL_STREAM.search(hook) else _unchanged
    if hook == "hook_embed":
        return Site(model.get_input_embeddings(), False, prepare)
    named = re.fullmatch(r"blocks\.(\d+)\.(.+)", hook)
    if not named or named[2] not in _IN_BLOCK:
        module = _first(model, [hook]) or _first(model.base_model, [hook])
        if module is None:
            raise InputError(
                f"The model has no module or hook {hook}. Name the SAE's place with --hook: a module, such as "
                f"layers.3, or blocks.N. and one of {', '.join(_IN_BLOCK)}."
            )
        return Site(module, module_input, prepare)

    blocks, layer = _blocks(model), int(named[1])
    if layer >= len(blocks):
        raise InputError(f"The SAE reads {hook}, but the model has only {len(blocks)} layers. Check --model.")
    is_input, names = _IN_BLOCK[named[2]]
    if named[2] == "hook_attn_out" and hasattr(blocks[layer], "post_feedforward_layernorm"):
        names = ("post_attention_layernorm",)  # Gemma normalises what attention adds to the residual stream
    if (module := _first(blocks[layer], names)) is None:
        raise InputError(f"{hook} was not found in a {type(model).__name__}. Name its module with --hook.")
    return Site(module, is_input, _normaliser(module) if named[2] == "ln2.hook_normalized" else prepare)


def writes_to_residual_stream(hook: str) -> bool:
    return not _INNER.search(hook)


def _blocks(model: Any) -> Any:
    count = model.config.get_text_config().num_hidden_layers
    lists = (module for module in model.get_decoder().modules() if isinstance(module, torch.nn.ModuleList))
    return next((blocks for blocks in lists if len(blocks) == count), [])


def _first(parent: Any, names: Any) -> Any:
    for name in names:
        with suppress(AttributeError):
            return parent.get_submodule(name)
    return None


def _unchanged(tensor: Any) -> Any:
    return tensor


def _centre(tensor: Any) -> Any:
    return tensor - tensor.mean(-1, keepdim=True)


def _normaliser(norm: Any) -> Callable[[Any], Any]:
    """What the norm computes before its learned gain and bias."""
    normalise = torch.nn.functional.layer_norm if isinstance(norm, torch.nn.LayerNorm) else torch.nn.functional.rms_norm
    epsilon = getattr(norm, "eps", None) or norm.variance_epsilon
    return lambda tensor: normalise(tensor, tensor.shape[-1:], eps=epsilon)
