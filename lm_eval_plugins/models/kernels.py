"""Attention that also returns its log-sum-exp, by which results over different keys can be merged.

Queries come already scaled, and no score is ever rounded to half precision: near 500 that is an error of a whole unit.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

logger = logging.getLogger("lm_eval.cocogen")
Partial = tuple[Tensor, Tensor]  # the output and the log-sum-exp
#: It takes the query, keys, values and mask, and whether it is causal.
Kernel = Callable[[Tensor, Tensor, Tensor, Tensor | None, bool], Partial]
#: What a mask adds to a hidden score. It is finite in float16 too, so a query that sees no key of a block gets no NaN.
HIDDEN = -3e4
_ALIGNMENT = 16  # CUDA's kernel wants each row of a mask to start at a multiple of this


def attend(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None = None,
    causal: bool = False,
    cap: float | None = None,
) -> Partial:
    """Computes attention over tensors of (batch, heads, positions, width). `cap` limits scores, and `mask` is added."""
    if not cap and (kernel := fused_kernel(query.device, query.dtype, query.shape[-1])):
        return kernel(query, keys, values, mask, causal)
    return _unfused(query, keys, values, mask, causal, cap)


def merge(a: Partial, b: Partial) -> Partial:
    """Merges the attention over two sets of keys into the attention over both."""
    weight = torch.sigmoid(b[1] - a[1])[..., None]
    return torch.lerp(a[0].float(), b[0].float(), weight), torch.logaddexp(a[1], b[1])


def _unfused(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, causal: bool, cap: float | None = None
) -> Partial:
    scores = query.float() @ keys.float().transpose(-1, -2)
    if cap:
        scores.div_(cap).tanh_().mul_(cap)
    if causal:
        mask = torch.full(scores.shape[-2:], HIDDEN, device=scores.device).triu(1)
    if mask is not None:
        scores += mask
    return scores.softmax(-1).to(values.dtype) @ values, scores.logsumexp(-1)


def _on_cpu(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, causal: bool) -> Partial:
    return torch._scaled_dot_product_flash_attention_for_cpu(
        query, keys, values, is_causal=causal, attn_mask=mask, scale=1.0
    )


def _on_cuda(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, causal: bool) -> Partial:
    """Attends with the memory-efficient kernel, since FlashAttention takes neither a mask nor float32."""
    if mask is not None:
        length = mask.shape[-1]
        padded = torch.nn.functional.pad(mask.to(query.dtype), (0, -length % _ALIGNMENT))
        mask = padded[..., :length].expand(*query.shape[:3], length)
    output, total, *_ = torch._scaled_dot_product_efficient_attention(
        query, keys, values, mask, True, is_causal=causal, scale=1.0
    )
    return output, total[..., : query.shape[2]]  # it is filled up to a multiple of 32


_FUSED: dict[str, Kernel] = {"cpu": _on_cpu, "cuda": _on_cuda}


@cache
def fused_kernel(device: Any, dtype: Any, width: int) -> Kernel | None:
    """Finds a kernel of torch's that never holds all the scores at once, if there is one for such heads.

    These operators are private to torch, and differ by build and by card, so each is tried before it is trusted.
    """
    if (kernel := _FUSED.get(device.type)) is None:
        return None
    try:
        _check(kernel, device, dtype, width)
    except (AssertionError, AttributeError, RuntimeError, TypeError) as error:
        logger.warning("Attention is not fused on %s, which is slower, since torch's kernel failed: %s", device, error)
        return None
    return kernel


def _check(kernel: Kernel, device: Any, dtype: Any, width: int) -> None:
    """Compares a kernel with plain attention on shared keys, an odd length, and a query that sees no key."""
    dice, length = torch.Generator().manual_seed(0), 37
    query, keys, values = (torch.randn(3, 2, 3, length, width, generator=dice) * width**-0.25).to(device, dtype)
    keys, values = keys[:, :1].expand_as(query), values[:, :1].expand_as(query)
    earlier = torch.full((length, length), HIDDEN, device=device).triu()
    rest = _unfused(query, values[:, :, :1], keys[:, :, :1], None, False)
    for mask, causal in ((None, False), (None, True), (earlier, False), (earlier.repeat(2, 1, 1, 1), False)):
        fused, plain = (merge(rest, attention(query, keys, values, mask, causal)) for attention in (kernel, _unfused))
        torch.testing.assert_close(fused, plain, atol=0.02, rtol=0.02)
