"""Bounds on input, which keep time and memory in check whatever a model or a file holds."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A completion past one of these is scored as unreadable, and counted.
COMPLETION_CHARACTERS = 2_000_000  # thinking included
ANSWER_CHARACTERS = 100_000  # after thinking, up to the stop string
NESTING = 100  # brackets open at once on one line
NODES = 500
CANDIDATES = 1_000  # spans that could each be the answer
ITEMS = 5_000  # such as edges, in the formats that are written by hand

# A file past this is refused.
FILE_BYTES = 2 * 1024**3


@contextmanager
def without_collecting() -> Iterator[None]:
    """Turns off Python's search for garbage, which would go through every sample of every run in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
