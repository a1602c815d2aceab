"""The memory that holds the rows' keys and values.

On a CPU it avoids fresh pages. The first touch of each is a fault, which is slow in a virtual machine.
"""

import ctypes
import math
import mmap
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch import Tensor

from lm_eval_plugins.models.blocks import Block

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's parameters
_MEGABYTE = 2**20


def untouched_zeros(like: Tensor, shape: Sequence[int]) -> Tensor:
    """Makes a tensor of zeros that, on a CPU, takes memory only for the pages that are written to."""
    if like.device.type != "cpu":
        return like.new_zeros(shape)
    pages = mmap.mmap(-1, math.prod(shape) * like.element_size(), access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=like.dtype).view(shape)


@contextmanager
def reusing_freed_memory() -> Iterator[None]:
    """Stops glibc from handing each layer's memory back to the system, only for the next layer to claim it."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
    libc.mallopt(_TRIM_THRESHOLD, 1024 * _MEGABYTE)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, 64 * _MEGABYTE)  # the pair at which glibc's own tuning ends
        libc.malloc_trim(0)


_GROWTH = 1.25


@dataclass(frozen=True, eq=False)
class Stored:
    """A prefix's keys and values by layer. Its first token is at position `start`."""

    start: int
    #: By layer, whether to pack them.
    packs: Sequence[bool]
    layers: dict[int, Block] = field(default_factory=dict)

    def keep(self, layer: int, keys: Tensor, values: Tensor) -> None:
        self.layers[layer] = Block(keys, values, self.packs[layer])


class Slots:
    """The rows' own keys and values: per layer, (2, slots, heads, positions, width). It grows as rows do."""

    def __init__(self, count: int, positions: int = 0) -> None:
        self.count, self.positions = count, positions
        self.layers: dict[int, Tensor] = {}

    def reserve(self, positions: int) -> None:
        if positions > self.positions:
            self.positions = max(positions, int(self.positions * _GROWTH))

    def layer(self, index: int, keys: Tensor) -> Tensor:
        old = self.layers.get(index)
        if old is None or old.shape[3] < self.positions:
            # Zeros, since a masked position is still multiplied, and garbage there could be NaN.
            self.layers[index] = untouched_zeros(keys, (2, self.count, keys.shape[0], self.positions, keys.shape[2]))
            if old is not None:
                self.layers[index][:, :, :, : old.shape[3]] = old
        return self.layers[index]

    def move(self, source: int, target: int, length: int) -> None:
        for layer in self.layers.values():
            layer[:, target, :, :length] = layer[:, source, :, :length]

    def hand_over(self, prefix: Stored) -> None:
        """Empties the one slot into a prefix, layer by layer."""
        for index in list(self.layers):
            prefix.keep(index, *self.layers.pop(index)[:, 0])
