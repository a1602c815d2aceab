"""Attention over shared prefixes, after Hydragen (Juravsky et al. 2024), plugged into transformers' own models.

One forward pass takes the tokens of many rows as a single sequence. Each token attends to its row's own keys and to its
prefixes' separately, and the results are merged, so that a prefix is stored once and read once per pass.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor

from lm_eval_plugins.models.kernels import Block, Partial, attend, fast_linear_layers, merge

_NAME = "cocogen_shared_prefix"
_GROWTH = 64


class Slots:
    """The rows' own keys and values: per layer, (2, slots, heads, positions, width). It grows as rows do."""

    def __init__(self, count: int, positions: int = 0) -> None:
        self.count, self.positions = count, positions
        self.layers: dict[int, Tensor] = {}

    def reserve(self, positions: int) -> None:
        if positions > self.positions:
            self.positions = -(-positions // _GROWTH) * _GROWTH

    def layer(self, index: int, keys: Tensor) -> Tensor:
        old = self.layers.get(index)
        if old is None or old.shape[3] < self.positions:
            # Zeros, since a masked position is still multiplied, and garbage there could be NaN.
            self.layers[index] = keys.new_zeros(2, self.count, keys.shape[0], self.positions, keys.shape[2])
            if old is not None:
                self.layers[index][:, :, :, : old.shape[3]] = old
        return self.layers[index]

    def move(self, source: int, target: int, length: int) -> None:
        for layer in self.layers.values():
            layer[:, target, :, :length] = layer[:, source, :, :length]

    def seal(self, packed: bool) -> dict[int, Block]:
        """Hands over the one slot, layer by layer, as a finished prefix."""
        taken = ((index, self.layers.pop(index)) for index in list(self.layers))
        return {index: Block(layer[0, 0], layer[1, 0], packed) for index, layer in taken}


@dataclass(frozen=True)
class Span:
    """The next tokens of the row in `slot`, which holds `start` tokens and follows `offset` tokens of `prefixes`."""

    tokens: Sequence[int]
    slot: int
    start: int
    offset: int
    prefixes: Sequence[dict[int, Block]]


class Pass:
    """One forward pass. The first `decoding` spans are single tokens, in slots 0, 1, 2 and so on."""

    def __init__(self, slots: Slots, spans: Sequence[Span], decoding: int, device: Any, dtype: Any) -> None:
        self.slots, self.spans, self.decoding = slots, spans, decoding
        self.layers_seen = 0
        slots.reserve(max(span.start + len(span.tokens) for span in spans))
        self.tokens = torch.tensor([token for span in spans for token in span.tokens], device=device)
        places = [(span.slot, span.start + step, span.offset) for span in spans for step in range(len(span.tokens))]
        self.slot, self.place, offset = torch.tensor(places, device=device).T
        self.positions = self.place + offset
        self.last = torch.tensor([len(span.tokens) for span in spans], device=device).cumsum(0) - 1
        if decoding:
            seen = torch.arange(max(span.start for span in spans[:decoding]) + 1, device=device)
            hidden = seen > self.place[:decoding, None, None, None]
            self.mask = torch.zeros(hidden.shape, dtype=dtype, device=device).masked_fill_(hidden, -math.inf)
        readers: dict[int, tuple[dict[int, Block], list[int]]] = {}
        first = 0
        for span in spans:
            for prefix in span.prefixes:
                readers.setdefault(id(prefix), (prefix, []))[1].extend(range(first, first + len(span.tokens)))
            first += len(span.tokens)
        self.readers = [
            (
                prefix,
                slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else torch.tensor(rows, device=device),
            )
            for prefix, rows in readers.values()
        ]

    def attend(self, layer: int, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """`keys` are (heads, tokens, width), and `query` has after the heads the queries that share each."""
        self.layers_seen += 1
        cache = self.slots.layer(layer, keys)
        cache[0, self.slot, :, self.place] = keys.transpose(0, 1)
        cache[1, self.slot, :, self.place] = values.transpose(0, 1)
        parts = list(self._own(cache, query))
        output, total = (torch.cat([part[side].float() for part in parts], dim=2) for side in (0, 1))
        for prefix, rows in self.readers:
            shared = _stacked(prefix[layer], query[:, :, rows])
            output[:, :, rows], total[:, :, rows] = merge((output[:, :, rows], total[:, :, rows]), shared)
        return output

    def _own(self, cache: Tensor, query: Tensor) -> Iterator[Partial]:
        first = self.decoding
        if first:
            keys, values = cache[:, :first, :, : self.mask.shape[-1]]
            output, total = attend(query[:, :, :first].permute(2, 0, 1, 3), keys, values, self.mask)
            yield output.permute(1, 2, 0, 3), total.permute(1, 2, 0)
        for span in self.spans[first:]:
            new = query[:, :, first : first + len(span.tokens)]
            first += len(span.tokens)
            keys, values = cache[:, span.slot, :, None, span.start : span.start + len(span.tokens)]
            part = attend(new, keys.expand_as(new), values.expand_as(new), causal=True)
            yield merge(part, _stacked(Block(*cache[:, span.slot, :, : span.start]), new)) if span.start else part


def _stacked(block: Block, query: Tensor) -> Partial:
    output, total = block.attend(query.flatten(1, 2).contiguous())
    return output.reshape(query.shape), total.reshape(query.shape[:3])


_current: ContextVar[Pass] = ContextVar(_NAME)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: Any, scaling: float | None = None, **_: Any
) -> tuple[Tensor, None]:
    scaled = query[0] * (query.shape[-1] ** -0.5 if scaling is None else scaling)
    output = _current.get().attend(module.layer_idx, scaled.unflatten(0, (key.shape[1], -1)), key[0], value[0])
    return output.flatten(0, 1).transpose(0, 1)[None].to(query.dtype).contiguous(), None


@contextmanager
def shared_attention(model: Any) -> Iterator[None]:
    """The model is as it was afterwards, for the requests that take the stock path."""
    transformers.AttentionInterface.register(_NAME, _attention)
    stock, model.config._attn_implementation = model.config._attn_implementation, _NAME
    try:
        with torch.inference_mode(), fast_linear_layers(model):
            yield
    finally:
        model.config._attn_implementation = stock


def forward(model: Any, slots: Slots, spans: Sequence[Span], decoding: int = 0) -> Tensor:
    """The logits that follow each span, and those alone."""
    step = Pass(slots, spans, decoding, model.device, model.dtype)
    token = _current.set(step)
    try:
        output = model(step.tokens[None], position_ids=step.positions[None], use_cache=False, logits_to_keep=step.last)
    finally:
        _current.reset(token)
    if step.layers_seen != model.config.num_hidden_layers:
        raise RuntimeError("This model does not use the attention function that it is given. Run it with --model hf.")
    return output.logits[0].float()
