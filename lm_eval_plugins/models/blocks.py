"""Attention over keys that many queries read, such as a prefix's."""

import math

import torch
from torch import Tensor

from lm_eval_plugins.models import products
from lm_eval_plugins.models.kernels import Partial, attend

_SCORES_AT_ONCE = 1_600_000  # to stay in the processor's cache between the two products
_LEAST_ROWS = 24  # below this the fused kernel is faster, unless the keys are packed
_LEAST_NUMBERS = 2**16  # in the keys of one head. For fewer, the calls for each head cost more than they save
#: Subtracted from every score. With sums within `_SUMS`, the sigmoid of that is its exponential to within 0.1%.
_SHIFT = 40.0
_SUMS = (1e-30, 1e-3)


def _gains_by_onednn(keys: Tensor) -> bool:
    """Tells whether oneDNN is faster here. With only AVX2 it is not, and each call costs nine times as much."""
    is_large = keys[0].numel() >= _LEAST_NUMBERS
    return is_large and products.uses_onednn(keys) and torch.backends.cpu.get_cpu_capability() == "AVX512"


class Block:
    """A block of keys and values, each (heads, positions, width), that many queries read."""

    def __init__(self, keys: Tensor, values: Tensor, packed: bool = False) -> None:
        """Holds the tensors. `packed` puts them in oneDNN's layout, which pays when they are read at every step."""
        self.length, self._gains = keys.shape[1], _gains_by_onednn(keys)
        self.packed = packed and self._gains
        sides = (keys, values.transpose(1, 2))
        self.keys, self.values = ([products.pack(head) if self.packed else head for head in side] for side in sides)
        self._plain = None if self.packed else (keys, values)

    def attend(self, query: Tensor, mask: Tensor | None = None, cap: float | None = None) -> Partial:
        """Attends to the block in one product. `query` is (heads, rows, width), and `mask` is (rows, positions)."""
        is_worth_it = self.packed or (self._gains and query.shape[1] >= _LEAST_ROWS)
        if self._plain and (mask is not None or cap or not is_worth_it):
            output, total = attend(query[None], self._plain[0][None], self._plain[1][None], mask, cap=cap)
            return output[0], total[0]
        output, sums = self._weighted(query)
        output, total = output / sums[..., None], sums.log() + _SHIFT
        is_sound = (sums > _SUMS[0]) & (sums < _SUMS[1])
        for head in () if is_sound.all() else (~is_sound).any(1).nonzero()[:, 0].tolist():
            keys, values = (side[head].to_dense() for side in (self.keys, self.values))
            rows = ~is_sound[head]
            exact = attend(query[head, rows][None, None], keys[None, None], values.T.contiguous()[None, None])
            output[head, rows], total[head, rows] = exact[0][0, 0].float(), exact[1][0, 0]
        return output, total

    def _weighted(self, query: Tensor) -> Partial:
        """Weights the values by the exponentials of the shifted scores, and sums the weights.

        A softmax subtracts each row's peak only to stay in range, and one shift does that for nearly all rows. oneDNN
        can't take an exponential inside a product, where the scores are still in float32, but it can take a sigmoid.
        """
        output, sums = torch.empty_like(query), query.new_empty(query.shape[:2])
        shift = query.new_full((self.length,), -_SHIFT)
        size = math.ceil(query.shape[1] / math.ceil(query.shape[1] * self.length / _SCORES_AT_ONCE))
        for head in range(len(query)):
            for rows in (slice(start, start + size) for start in range(0, query.shape[1], size)):
                weights = products.linear(query[head, rows], self.keys[head], shift, "sigmoid")
                torch.sum(weights, -1, out=sums[head, rows])
                output[head, rows] = products.linear(weights, self.values[head])
        return output, sums.float()
