"""Attention over shared prefixes, after Hydragen (Juravsky et al. 2024).

One forward pass takes the tokens of many rows as a single sequence. Each token attends to its row's own keys and to its
prefixes' separately, and the results are merged, so that a prefix is stored once and read once per pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from lm_eval_plugins.models.blocks import Block
from lm_eval_plugins.models.kernels import HIDDEN, Partial, attend, merge
from lm_eval_plugins.models.slots import Slots, Stored


@dataclass(frozen=True)
class Sight:
    """How a layer's queries see keys: only the last `window`, with scores squashed to within `cap`."""

    window: int | None = None
    cap: float | None = None


@dataclass(frozen=True)
class Span:
    """The next tokens of the row in `slot`, which holds `start` tokens and follows `offset` tokens of `prefixes`."""

    tokens: Sequence[int]
    slot: int
    start: int
    offset: int
    prefixes: Sequence[Stored]


class Pass:
    """One forward pass. The first `decoding` spans are short, and in slots 0, 1, 2 and so on."""

    def __init__(self, slots: Slots, spans: Sequence[Span], decoding: int, device: Any) -> None:
        self.slots, self.spans, self.decoding = slots, spans, decoding
        self.layers_seen = 0
        slots.reserve(max(span.start + len(span.tokens) for span in spans))
        self.tokens = torch.tensor([token for span in spans for token in span.tokens], device=device)
        places = [(span.slot, span.start + step, span.offset) for span in spans for step in range(len(span.tokens))]
        self.slot, self.place, offset = torch.tensor(places, device=device).T
        self.positions = self.place + offset
        self._longest = int(self.positions.max()) + 1
        self._bounds = bounds = [0, *accumulate(len(span.tokens) for span in spans)]
        #: The tokens whose logits are needed: all of a decoding span's, and the last of any other.
        self.read = torch.tensor(
            [*range(bounds[decoding]), *(end - 1 for end in bounds[decoding + 1 :])], device=device
        )
        if decoding:
            # Decoding spans go through one call, each filled up to the longest with copies of its last token.
            firsts, ends = (torch.tensor(bounds[side : decoding + side], device=device)[:, None] for side in (0, 1))
            filled = firsts + torch.arange(int((ends - firsts).max()), device=device)
            self._filled, self._real = torch.minimum(filled, ends - 1), (filled < ends).nonzero(as_tuple=True)
        self._masks: dict[Any, Tensor] = {}
        readers: dict[Stored, list[int]] = {}
        for span, first in zip(spans, bounds, strict=False):
            for prefix in span.prefixes:
                readers.setdefault(prefix, []).extend(range(first, first + len(span.tokens)))
        self._readers = {
            prefix: slice(own[0], own[-1] + 1) if own[-1] - own[0] < len(own) else torch.tensor(own, device=device)
            for prefix, own in readers.items()
        }

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        """Each is (heads, tokens, width)."""
        self.layers_seen += 1
        cache = self.slots.layer(layer, keys)
        cache[0, self.slot, :, self.place] = keys.transpose(0, 1)
        cache[1, self.slot, :, self.place] = values.transpose(0, 1)

    def attend(self, layer: int, query: Tensor, sight: Sight) -> Partial:
        """`query` is (heads, the queries that share each head, tokens, width). The layer's keys must be stored."""
        if sight.window and sight.window >= self._longest:
            sight = Sight(None, sight.cap)
        parts = list(self._own(self.slots.layers[layer], query, sight))
        output, total = (torch.cat([part[side].float() for part in parts], dim=2) for side in (0, 1))
        for prefix, rows in self._readers.items():
            shared = _read(prefix.layers[layer], query[:, :, rows], self.positions[rows] - prefix.start, sight)
            output[:, :, rows], total[:, :, rows] = merge((output[:, :, rows], total[:, :, rows]), shared)
        return output, total

    def _own(self, cache: Tensor, query: Tensor, sight: Sight) -> Iterator[Partial]:
        if self.decoding:
            yield self._decoded(cache, query, sight)
        for span, first in zip(self.spans[self.decoding :], self._bounds[self.decoding :], strict=False):
            rows = slice(first, first + len(span.tokens))
            new, places = query[:, :, rows], self.place[rows]
            keys, values = cache[:, span.slot, :, None, span.start : span.start + len(span.tokens)]
            mask = _mask(places - span.start, len(span.tokens), sight.window) if sight.window else None
            part = attend(new, keys.expand_as(new), values.expand_as(new), mask, mask is None, sight.cap)
            if span.start:
                part = merge(part, _read(Block(*cache[:, span.slot, :, : span.start]), new, places, sight))
            yield part

    def _decoded(self, cache: Tensor, query: Tensor, sight: Sight) -> Partial:
        group = query.shape[1]
        if (key := (group, sight.window)) not in self._masks:
            places = self.place[self._filled].repeat(1, group)
            self._masks[key] = _mask(places, int(places.max()) + 1, sight.window)[:, None]
        mask = self._masks[key]
        keys, values = cache[:, : self.decoding, :, : mask.shape[-1]]
        filled = query[:, :, self._filled].permute(2, 0, 1, 3, 4).flatten(2, 3)
        rows, steps = self._real
        output, total = (
            side.unflatten(2, (group, -1))[rows, :, :, steps].movedim(0, 2)
            for side in attend(filled, keys, values, mask, cap=sight.cap)
        )
        return output, total


def _mask(places: Tensor, length: int, window: int | None) -> Tensor:
    """For queries at these places, over keys at the first `length`."""
    behind = places[..., None] - torch.arange(length, device=places.device)
    is_hidden = (behind < 0) | (behind >= window) if window else behind < 0
    return is_hidden * HIDDEN


def _read(block: Block, query: Tensor, places: Tensor, sight: Sight) -> Partial:
    """`places` count from the block's first key."""
    mask = _mask(places.repeat(query.shape[1]), block.length, sight.window) if sight.window else None
    output, total = block.attend(query.flatten(1, 2).contiguous(), mask, sight.cap)
    return output.reshape(query.shape), total.reshape(query.shape[:3])
