"""Attention that also returns its log-sum-exp, by which results over different keys can be merged.

Queries come already scaled. On a CPU in float32 the large products go to oneDNN, which ships with torch: torch's
default, MKL, reaches half its rate on AMD processors.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

Partial = tuple[Tensor, Tensor]  # the output and the log-sum-exp
_SCORES_AT_ONCE = 2_000_000  # 8 MB, to stay in the processor's cache between the two products
_LEAST_ROWS = 24  # below this the fused kernel is faster


@cache
def _has_onednn() -> bool:
    try:
        weight = torch.ops.mkldnn._reorder_linear_weight(torch.ones(2, 3), 4)
        return bool(_linear(torch.ones(4, 3), weight).eq(3).all())
    except (AttributeError, RuntimeError):  # these operators are torch's own affair, and some builds lack them
        return False


def uses_onednn(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and tensor.dtype == torch.float32 and _has_onednn()


def is_fused(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and hasattr(torch, "_scaled_dot_product_flash_attention_for_cpu")


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


@contextmanager
def fast_linear_layers(model: Any) -> Iterator[None]:
    """While it lasts, plain linear layers multiply through oneDNN. Their weights are neither copied nor changed."""
    changed = []
    for layer in model.modules():
        transposed = type(layer).__name__ == "Conv1D"  # GPT-2's linear layer
        if (
            (type(layer) is torch.nn.Linear or transposed)
            and "forward" not in vars(layer)
            and uses_onednn(layer.weight)
        ):
            layer.forward = partial(_linear, weight=layer.weight.T if transposed else layer.weight, bias=layer.bias)
            changed.append(layer)
    try:
        yield
    finally:
        for layer in changed:
            del layer.forward


def attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, causal: bool = False) -> Partial:
    """Each tensor is (batch, heads, positions, width), and `mask` is added to the scores."""
    if is_fused(query):
        return torch._scaled_dot_product_flash_attention_for_cpu(
            query, keys, values, is_causal=causal, attn_mask=mask, scale=1.0
        )
    scores = (query @ keys.transpose(-1, -2)).float()
    if causal:
        mask = torch.full(scores.shape[-2:], -math.inf, device=scores.device).triu(1)
    if mask is not None:
        scores += mask
    total = scores.logsumexp(-1)
    return scores.sub_(total[..., None]).exp_().to(values.dtype) @ values, total


class Block:
    """Keys and values, (heads, positions, width), that every query sees whole."""

    def __init__(self, keys: Tensor, values: Tensor, packed: bool = False) -> None:
        """`packed` puts them in oneDNN's own layout instead, which pays when many rows read them at every step."""
        self.length = keys.shape[1]
        self.packed = packed and uses_onednn(keys)
        self.keys: Any = keys
        self.values: Any = values.transpose(1, 2)
        if self.packed:
            self.keys, self.values = (
                [torch.ops.mkldnn._reorder_linear_weight(head.contiguous(), 128) for head in side]
                for side in (self.keys, self.values)
            )

    def attend(self, query: Tensor) -> Partial:
        """`query` is (heads, rows, width): all rows go through one product against the one copy."""
        if not self.packed and not (uses_onednn(query) and query.shape[1] >= _LEAST_ROWS):
            output, total = attend(query[None], self.keys[None], self.values.transpose(1, 2)[None])
            return output[0], total[0]
        query = query * math.log2(math.e)
        output, sums = self._weighted(query, None)
        if not (sums.min() > 1e-20 and sums.max() < 1e30):
            peaks = torch.empty_like(sums)
            output, sums = self._weighted(query, peaks)
            return output.div_(sums[..., None]), sums.log_().add_(peaks, alpha=math.log(2))
        return output.div_(sums[..., None]), sums.log_()

    def _weighted(self, query: Tensor, peaks: Tensor | None) -> Partial:
        """Values weighted by 2 ** score, and the weights' sums.

        A softmax subtracts each row's peak only to stay in range. That is two of its four passes, and float32 seldom
        needs it, so it is done only if `peaks` is given to receive them.
        """
        output, sums = torch.empty_like(query), query.new_empty(query.shape[:2])
        parts = -(-query.shape[1] * self.length // _SCORES_AT_ONCE)
        size = -(-query.shape[1] // parts)
        for head in range(len(query)):
            for rows in (slice(start, start + size) for start in range(0, query.shape[1], size)):
                scores = _linear(query[head, rows], self.keys[head])
                if peaks is not None:
                    peaks[head, rows] = scores.amax(-1)
                    scores -= peaks[head, rows, None]
                torch.sum(scores.exp2_(), -1, out=sums[head, rows])
                output[head, rows] = _linear(scores, self.values[head])
        return output, sums


def merge(a: Partial, b: Partial) -> Partial:
    """The attention over both sets of keys."""
    weight = torch.sigmoid(b[1] - a[1])[..., None]
    return torch.lerp(a[0].float(), b[0].float(), weight), torch.logaddexp(a[1], b[1])
