"""Spares the CPU fresh pages of memory. The first touch of each is a fault, and in a virtual machine a dear one."""

import ctypes
import math
import mmap
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's parameters
_MEGABYTE = 2**20


def untouched_zeros(like: Tensor, shape: Sequence[int]) -> Tensor:
    """On a CPU, only the pages that are written to take memory."""
    if like.device.type != "cpu":
        return like.new_zeros(shape)
    pages = mmap.mmap(-1, math.prod(shape) * like.element_size(), access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=like.dtype).view(shape)


@contextmanager
def reusing_freed_memory() -> Iterator[None]:
    """glibc would hand each layer's activations back to the system, and the next layer would fault them in again."""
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
