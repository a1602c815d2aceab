"""Solved examples and a query, as plain text or as chat messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.benchmarks.base import Benchmark, Rules
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Example
from cocogen_tasks.formats import Format

INSTRUCTION = "Complete the last example in the same format as the others. Write only the missing part."
SHAPE = "Complete the last example, and write only its missing part. This is the format, filled with placeholders:"
Message = dict[str, str]


@dataclass(frozen=True)
class Layout:
    chat: bool = False
    turns: bool = False
    system: str | None = None


def full_instructions(benchmark: Benchmark[Any, Any], rules: Rules, form: Format[Any, Any]) -> str:
    """The words are the benchmark's, and the same in every format. The shape is the format's own writing."""
    if not (statement := benchmark.instructions(rules)):
        raise CocogenError(f"{benchmark.name} has no `statement`, so it needs shots or cocogen_instructions=brief.")
    return f"{statement}\n\n{SHAPE}\n\n{form.example(*benchmark.shape())}"


def plain_prompt(form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, *above: str | None) -> str:
    solved = [form.example(shot.input, shot.gold) for shot in shots]
    return "\n\n".join([*filter(None, above), *solved, form.query(given)])


def chat_prompt(
    form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, layout: Layout, instructions: str | None
) -> list[Message]:
    turns = []
    for shot in shots if layout.turns else ():
        turns.append(("user", form.query(shot.input)))
        turns.append(("assistant", form.target(shot.input, shot.gold).lstrip("\n") + STOP))
    turns.append(("user", plain_prompt(form, () if layout.turns else shots, given)))
    # Not a system message: some templates have none, and that place is the user's.
    turns[0] = ("user", f"{instructions or INSTRUCTION}\n\n{turns[0][1]}")
    if layout.system:
        turns.insert(0, ("system", layout.system))
    return [{"role": role, "content": content} for role, content in turns]
