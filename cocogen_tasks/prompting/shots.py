"""Which solved examples a query gets. The choice never depends on the format."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats.reading.marks import STOP

Shot = Example[Any, Any]
DEFAULT_SEED = 1234  # the harness's


def shuffled(examples: Sequence[Shot], seed: int | str, by_input: bool = False) -> list[Shot]:
    """Ordered by a hash, which unlike `random.shuffle` is the same in every version of Python."""

    def place(example: Shot) -> bytes:
        return hashlib.sha256(f"{seed}:{digest(example.input) if by_input else example.id}".encode()).digest()

    return sorted(examples, key=place)


def in_random_order(examples: Sequence[Shot]) -> list[Shot]:
    """The one order that gives a subset, the deal among prompts and the rounds of a race."""
    return shuffled(examples, "subset")


def read_released(benchmark: AnyBenchmark, path: Path) -> list[Shot]:
    assert benchmark.origin.read_released
    examples, problems = [], Problems()
    for index, code in enumerate(filter(str.strip, read_text(path).split(STOP))):
        with problems.at(f"{path}, example {index + 1}"):
            examples.append(Example(f"released-{index}", *benchmark.origin.read_released(benchmark, code)))
    problems.raise_any()
    return examples
