"""Which solved examples a query gets. The choice never depends on the format."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats.reading.marks import STOP

Shot = Example[Any, Any]
DEFAULT_SEED = 1234  # the harness's
#: White space, also as JSON escapes it, and a sentence's punctuation. A sign before a digit is a part of a number.
_FILLER = re.compile(r"""(?:\s|\\[nrt"]|[.,;:!?'"\u2018\u2019\u201c\u201d\u3001\u3002](?!\d))+""")
#: The similarity, out of 100, from which two texts are near copies.
_NEAR = 90


def gist(text: str) -> str:
    """Reduces a text to what its copies share: no case, spacing or punctuation."""
    return _FILLER.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()


def gist_of_input(benchmark: AnyBenchmark, given: Any) -> str:
    """Gives what an input has in common with its copies, by which they are kept together when rows are parted."""
    return gist(benchmark.input_text(given))


def draw_by_input(given: Any, prompts: int) -> int:
    """Deals a user's input to one of so many prompts. It keeps that prompt when other rows come and go."""
    return int(digest(given), 16) % prompts


def is_near_copy(a: str, b: str) -> bool:
    """Says whether two texts differ in at most a typo or a word in ten. Texts with other numbers are other cases."""
    return re.findall(r"\d+", a) == re.findall(r"\d+", b) and bool(fuzz.ratio(gist(a), gist(b), score_cutoff=_NEAR))


def shuffled(examples: Sequence[Shot], seed: int | str, by_input: bool = False) -> list[Shot]:
    """Orders examples by a hash, which unlike `random.shuffle` is the same in every version of Python."""

    def place(example: Shot) -> bytes:
        return hashlib.sha256(f"{seed}:{digest(example.input) if by_input else example.id}".encode()).digest()

    return sorted(examples, key=place)


def in_random_order(examples: Sequence[Shot]) -> list[Shot]:
    """Puts examples in the one order that gives a subset, the deal among prompts and the rounds of a race."""
    return shuffled(examples, "subset")


def read_released(benchmark: AnyBenchmark, path: Path) -> list[Shot]:
    assert benchmark.origin.read_released
    examples, problems = [], Problems()
    for index, code in enumerate(filter(str.strip, read_text(path).split(STOP))):
        with problems.at(f"{path}, example {index + 1}"):
            examples.append(Example(f"released-{index}", *benchmark.origin.read_released(benchmark, code)))
    problems.raise_any()
    return examples
