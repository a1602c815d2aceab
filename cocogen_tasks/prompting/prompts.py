"""How a prompt is laid out, and the instructions that can open it."""

from dataclasses import dataclass
from typing import Any

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.benchmarks.base import Benchmark, Rules
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.formats.base import Format

SHAPE = "Complete the last example, and write only its missing part. This is the format, filled with placeholders:"
CALL_SHAPE = "Answer the last input by calling the function. These are an input and its arguments, as placeholders:"


@dataclass(frozen=True)
class Layout:
    chat: bool = False
    turns: bool = False
    system: str | None = None


def full_instructions(benchmark: Benchmark[Any, Any], rules: Rules, form: Format[Any, Any]) -> str:
    """The words are the benchmark's, and the same in every format. The shape is the format's own writing."""
    if not (statement := benchmark.instructions(rules)):
        raise CocogenError(f"{benchmark.name} has no `statement`, so it needs shots or cocogen_instructions=brief.")
    shape = form.example(*benchmark.shape())
    if form.is_call:
        return f"{statement}\n\n{CALL_SHAPE}\n\n{shape.removesuffix(STOP).rstrip()}"
    return f"{statement}\n\n{SHAPE}\n\n{shape}"
