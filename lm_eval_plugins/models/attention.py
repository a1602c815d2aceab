"""Plugs our attention into transformers' own models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import torch
import transformers
from torch import Tensor

from lm_eval_plugins.models.passes import NewPrefix, Pass, Sight, Span
from lm_eval_plugins.models.products import Copies, fast_linear_layers
from lm_eval_plugins.models.slots import Slots

_NAME = "cocogen_shared_prefix"
#: The pass, each layer's sight, and whether logits are wanted.
_current: ContextVar[tuple[Pass, Sequence[Sight], bool]] = ContextVar(_NAME)


class _KeysStored(Exception):
    """Ends a pass whose logits nobody reads. A model has no other way to stop inside its last layer."""


def sights_of(model: Any) -> list[Sight]:
    """Reads each layer's window and cap from the configuration, since some models tell only their masks."""
    config = model.config.get_text_config()
    window, cap = getattr(config, "sliding_window", None), getattr(config, "attn_logit_softcapping", None)
    kinds = getattr(config, "layer_types", None) or ["sliding_attention"] * config.num_hidden_layers
    return [Sight(window if kind == "sliding_attention" else None, cap) for kind in kinds]


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: Any, scaling: float | None = None, **more: Any
) -> tuple[Tensor, None]:
    step, sights, wants_logits = _current.get()
    step.store(module.layer_idx, key[0], value[0])
    if not wants_logits and step.layers_seen == len(sights):
        raise _KeysStored
    grouped = query[0].unflatten(0, (key.shape[1], -1)).transpose(0, 2)
    factor = query.shape[-1] ** -0.5 if scaling is None else scaling
    scaled = torch.mul(grouped, factor, out=query.new_empty(grouped.shape))
    output, total = step.attend(module.layer_idx, scaled, key[0], value[0], sights[module.layer_idx])
    if (sinks := more.get("s_aux")) is not None:  # gpt-oss gives each head a score that belongs to no value
        output *= torch.sigmoid(total - sinks.reshape(key.shape[1], -1).T)[..., None]
    return output.transpose(1, 2).flatten(1, 2)[None].to(query.dtype).contiguous(), None


@contextmanager
def shared_attention(model: Any, copies: Copies | None) -> Iterator[None]:
    """Switches a model to our attention, and back afterwards for the requests that take the stock path."""
    transformers.AttentionInterface.register(_NAME, _attention)
    config = model.config.get_text_config()
    stock, config._attn_implementation = config._attn_implementation, _NAME
    try:
        with torch.inference_mode(), fast_linear_layers(model, copies):
            yield
    finally:
        config._attn_implementation = stock


def forward(model: Any, slots: Slots, spans: Sequence[Span], decoding: int, new: Sequence[NewPrefix]) -> Tensor:
    """Runs one pass. It gives the logits after each token of the first `decoding` spans, and after each other span."""
    return _run(model, Pass(slots, spans, decoding, model.device, new), wants_logits=True)


def fill(model: Any, slots: Slots, span: Span) -> None:
    """Stores the span's keys and values, and spares the rest of the last layer."""
    with suppress(_KeysStored):
        _run(model, Pass(slots, [span], 0, model.device), wants_logits=False)


def _run(model: Any, step: Pass, wants_logits: bool) -> Tensor:
    sights = sights_of(model)
    token = _current.set((step, sights, wants_logits))
    try:
        output = model(step.tokens[None], position_ids=step.positions[None], use_cache=False, logits_to_keep=step.read)
    finally:
        _current.reset(token)
    if step.layers_seen != len(sights):
        raise RuntimeError("This model does not use the attention function that it is given. Run it with --model hf.")
    return output.logits[0]
