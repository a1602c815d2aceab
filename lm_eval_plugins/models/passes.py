"""Attention over shared prefixes, after Hydragen (Juravsky et al. 2024).

One forward pass takes the tokens of many rows as a single sequence. Each token attends to its row's own keys and to its
prefixes' separately, and the results are merged, so that a prefix is stored once and read once per pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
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


@dataclass(frozen=True)
class NewPrefix:
    """A prefix that this pass computes, following `prefixes`. Other spans of the same pass may read it."""

    tokens: Sequence[int]
    stored: Stored
    prefixes: Sequence[Stored]


@dataclass(frozen=True)
class _Level:
    """The prefixes at one depth of the tree. `tokens` are their readers in order, and `counts` how many each has."""

    prefixes: list[Stored]
    counts: list[int]
    tokens: slice | Tensor


@dataclass(frozen=True)
class _Call:
    """A group of decoding spans that attend together. Each is padded with its last token, and `real` marks the rest."""

    slots: slice
    padded: Tensor
    real: Tensor
    mask: Tensor


class Pass:
    """One forward pass. The first `decoding` spans are short, and in slots 0, 1, 2 and so on.

    Queries and outputs are (tokens, the queries that share each head, heads, width). That is how the kernels lay out
    their results, and any run of tokens is then a view.
    """

    def __init__(
        self, slots: Slots, spans: Sequence[Span], decoding: int, device: Any, new: Sequence[NewPrefix] = ()
    ) -> None:
        self.slots, self.spans, self.decoding, self.new = slots, spans, decoding, new
        self.layers_seen = 0
        slots.reserve(max(span.start + len(span.tokens) for span in spans))
        parts: list[Span | NewPrefix] = [*spans, *new]
        self.tokens = torch.tensor([token for part in parts for token in part.tokens], device=device)
        places = [(span.slot, span.start + step, span.offset) for span in spans for step in range(len(span.tokens))]
        self.slot, self.place, offset = torch.tensor(places, device=device).T
        in_prefixes = [prefix.stored.start + step for prefix in new for step in range(len(prefix.tokens))]
        self.positions = torch.cat([self.place + offset, offset.new_tensor(in_prefixes)])
        self._longest = int(self.positions.max()) + 1
        bounds = [0, *accumulate(len(part.tokens) for part in parts)]
        self._tokens_of = [slice(*ends) for ends in pairwise(bounds)]
        #: The tokens whose logits are needed: all of a decoding span's, and the last of any other row's.
        lasts = [tokens.stop - 1 for tokens in self._tokens_of[decoding : len(spans)]]
        self.read = torch.tensor([*range(bounds[decoding]), *lasts], device=device)
        self._calls: dict[Any, list[_Call]] = {}
        self._levels = list(_levels([part.prefixes for part in parts], bounds, device))

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        """Stores a layer's keys and values, each (heads, tokens, width)."""
        self.layers_seen += 1
        cache, of_rows = self.slots.layer(layer, keys), slice(len(self.slot))
        cache[0, self.slot, :, self.place] = keys[:, of_rows].transpose(0, 1)
        cache[1, self.slot, :, self.place] = values[:, of_rows].transpose(0, 1)
        for prefix, tokens in zip(self.new, self._tokens_of[len(self.spans) :], strict=True):
            prefix.stored.keep(layer, *torch.stack([keys[:, tokens], values[:, tokens]]))

    def attend(self, layer: int, query: Tensor, keys: Tensor, values: Tensor, sight: Sight) -> Partial:
        """Computes one layer's attention. `keys` and `values` are this pass's, and must have been stored."""
        if sight.window and sight.window >= self._longest:
            sight = Sight(None, sight.cap)
        cache = self.slots.layers[layer]
        parts = list(self._decoded(cache, query, sight))
        for span, tokens in zip_longest(self.spans[self.decoding :], self._tokens_of[self.decoding :]):
            part = _among_themselves(query[tokens], keys[:, tokens], values[:, tokens], sight)
            if span and span.start:
                earlier = Block(*cache[:, span.slot, :, : span.start])
                part = merge(part, _read(earlier, query[tokens], self.place[tokens], 0, sight))
            parts.append(part)
        output, total = _joined(parts)
        for level in self._levels:
            queries, positions = (side[level.tokens].split(level.counts) for side in (query, self.positions))
            readers = zip(level.prefixes, queries, positions, strict=True)
            shared = _joined(
                [_read(stored.layers[layer], queries, at, stored.start, sight) for stored, queries, at in readers]
            )
            output[level.tokens], total[level.tokens] = merge((output[level.tokens], total[level.tokens]), shared)
        return output, total

    def _decoded(self, cache: Tensor, query: Tensor, sight: Sight) -> Iterator[Partial]:
        group = query.shape[1]
        if (key := (group, sight.window)) not in self._calls:
            sizes = [(len(span.tokens), span.start + len(span.tokens)) for span in self.spans[: self.decoding]]
            self._calls[key] = [self._call(slots, *key) for slots in padded_groups(sizes, padding_worth_a_call(query))]
        for call in self._calls[key]:
            keys, values = cache[:, call.slots, :, : call.mask.shape[-1]]
            padded = query.index_select(0, call.padded).view(len(keys), -1, *query.shape[2:])
            output, total = (
                side.transpose(1, 2).flatten(0, 1).unflatten(0, (-1, group)).index_select(0, call.real)
                for side in attend(padded.transpose(1, 2), keys, values, call.mask, cap=sight.cap)
            )
            yield output, total

    def _call(self, slots: slice, group: int, window: int | None) -> _Call:
        firsts, ends = self.tokens.new_tensor([(tokens.start, tokens.stop) for tokens in self._tokens_of[slots]]).split(
            1, dim=1
        )
        counted = firsts + torch.arange(int((ends - firsts).max()), device=firsts.device)
        padded = torch.minimum(counted, ends - 1)
        places = self.place[padded].repeat_interleave(group, 1)
        mask = _mask(places, int(places.max()) + 1, window)[:, None]
        return _Call(slots, padded.flatten(), (counted < ends).flatten().nonzero()[:, 0], mask)


def _levels(chains: Sequence[Sequence[Stored]], bounds: Sequence[int], device: Any) -> Iterator[_Level]:
    """Groups prefixes by depth. No token reads two prefixes of one depth, so their results are merged at once."""
    for at_depth in zip_longest(*chains):
        readers: dict[Stored, list[int]] = {}
        for prefix, ends in zip(at_depth, pairwise(bounds), strict=True):
            if prefix:
                readers.setdefault(prefix, []).extend(range(*ends))
        tokens = [token for its_tokens in readers.values() for token in its_tokens]
        is_a_run = tokens == list(range(tokens[0], tokens[-1] + 1))
        chosen = slice(tokens[0], tokens[-1] + 1) if is_a_run else torch.tensor(tokens, device=device)
        yield _Level(list(readers), [len(its_tokens) for its_tokens in readers.values()], chosen)


def _joined(parts: Sequence[Partial]) -> Partial:
    outputs, totals = zip(*parts, strict=True)
    if len(parts) == 1:
        return outputs[0].float(), totals[0]
    return torch.cat(outputs).float(), torch.cat(totals)


def _mask(places: Tensor, length: int, window: int | None) -> Tensor:
    """Builds the causal mask for queries at these places, over the first `length` keys."""
    behind = places[..., None] - torch.arange(length, device=places.device)
    is_hidden = (behind < 0) | (behind >= window) if window else behind < 0
    return is_hidden * HIDDEN


def _among_themselves(query: Tensor, keys: Tensor, values: Tensor, sight: Sight) -> Partial:
    """Lets each token of a run attend to the tokens up to itself."""
    length, by_head = len(query), query.movedim(0, 2)
    mask = _mask(torch.arange(length, device=query.device), length, sight.window) if sight.window else None
    output, total = attend(by_head, keys.expand_as(by_head), values.expand_as(by_head), mask, mask is None, sight.cap)
    return output.movedim(2, 0), total.movedim(2, 0)


def _read(block: Block, query: Tensor, positions: Tensor, start: int, sight: Sight) -> Partial:
    """Attends to a block whose first key is at position `start`."""
    group = query.shape[1]
    mask = _mask(positions.repeat_interleave(group) - start, block.length, sight.window) if sight.window else None
    output, total = block.attend(query.flatten(0, 1).transpose(0, 1), mask, sight.cap)
    return output.transpose(0, 1).reshape(query.shape), total.T.reshape(query.shape[:3])


#: On a CPU, a thread does about this many multiplications of a query with a key in the time that a call costs.
_PRODUCTS_OF_A_CALL = 1_000_000


def padding_worth_a_call(query: Tensor) -> float:
    """Estimates how many wasted pairs of a token and a key cost as much as one more call. A GPU makes one call."""
    if query.device.type != "cpu":
        return torch.inf
    return _PRODUCTS_OF_A_CALL * torch.get_num_threads() / query[0].numel()


def padded_groups(sizes: Sequence[tuple[int, int]], most_padding: float) -> Iterator[slice]:
    """Cuts rows, given by their numbers of tokens and keys, into runs that have at most so many padded pairs."""
    first = most_tokens = most_keys = needed = 0
    for row, (tokens, keys) in enumerate(sizes):
        most_tokens, most_keys, needed = max(most_tokens, tokens), max(most_keys, keys), needed + tokens * keys
        if (row + 1 - first) * most_tokens * most_keys - needed > most_padding:
            yield slice(first, row)
            first, most_tokens, most_keys, needed = row, tokens, keys, tokens * keys
    if sizes:
        yield slice(first, len(sizes))
