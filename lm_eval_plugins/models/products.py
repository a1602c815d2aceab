"""Matrix products on a CPU through oneDNN, which ships with torch. MKL, its default, can be half as fast on AMD's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

_USUAL_ROWS = 128
_LEAST_ROWS_TO_WIDEN = 4  # for fewer, converting the weight costs more than it saves
_WIDENED_AT_ONCE = 2**21  # elements of a weight, so that the converted part stays in the processor's cache
#: By linear layer, its packed weight.
Copies = dict[Any, Tensor]


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None, then: str = "none") -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, then, [], "")


def widened(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Takes a bfloat16 product in float32, which is several times as fast on a CPU without bfloat16.

    oneDNN copies its second factor into a layout of its own. So the rows, which are the smaller, take that place.
    """
    if rows.shape[:-1].numel() < _LEAST_ROWS_TO_WIDEN:
        return torch.nn.functional.linear(rows, weight, bias)
    wide = rows.flatten(0, -2).float()
    parts = [linear(part.float(), wide) for part in weight.split(_WIDENED_AT_ONCE // weight.shape[1])]
    output = torch.cat(parts).T
    if bias is not None:
        output += bias
    return output.to(rows.dtype, memory_format=torch.contiguous_format).unflatten(0, rows.shape[:-1])


def pack(weight: Tensor) -> Tensor:
    """Copies a weight into oneDNN's layout, to which it would otherwise be converted in every product."""
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)


@cache
def _multiplies(dtype: Any) -> bool:
    try:
        if dtype != torch.float32 and not (dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported()):
            return False
        return bool(linear(torch.ones(4, 3, dtype=dtype), pack(torch.ones(2, 3, dtype=dtype))).eq(3).all())
    except (AttributeError, RuntimeError):  # these operators are torch's own affair, and some builds lack them
        return False


def uses_onednn(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and _multiplies(tensor.dtype)


def _gains_by_widening(weight: Tensor) -> bool:
    is_on_x86 = weight.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_on_x86 and weight.dtype == torch.bfloat16 and _multiplies(torch.float32)


@contextmanager
def fast_linear_layers(model: Any, copies: Copies | None = None) -> Iterator[None]:
    """Makes plain linear layers multiply through oneDNN for a while, with packed weights if `copies` allows."""
    changed = []
    try:
        for layer in model.modules():
            transposed = type(layer).__name__ == "Conv1D"  # GPT-2's linear layer
            is_plain = (type(layer) is torch.nn.Linear or transposed) and "forward" not in vars(layer)
            if not is_plain:
                continue
            weight = layer.weight.T if transposed else layer.weight
            if uses_onednn(weight):
                if copies is not None and layer not in copies:
                    copies[layer] = pack(weight)
                layer.forward = partial(linear, weight=copies[layer] if copies else weight, bias=layer.bias)
                changed.append(layer)
            elif _gains_by_widening(weight):
                layer.forward = partial(widened, weight=weight, bias=layer.bias)
                changed.append(layer)
        yield
    finally:
        for layer in changed:
            del layer.forward
