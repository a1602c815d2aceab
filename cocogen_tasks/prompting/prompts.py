"""Solved examples and a query, as plain text or as chat messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.benchmarks.base import Benchmark, Rules
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Example
from cocogen_tasks.formats.base import Format, Message
from cocogen_tasks.formats.notations.tool import call_messages

INSTRUCTION = "Complete the last example in the same format as the others. Write only the missing part."
SHAPE = "Complete the last example, and write only its missing part. This is the format, filled with placeholders:"
CALL = "Answer the last input by calling the function."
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


def plain_prompt(form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, *above: str | None) -> str:
    solved = [form.example(shot.input, shot.gold) for shot in shots]
    return "\n\n".join([*filter(None, (*above, form.preamble(given))), *solved, form.query(given)])


def chat_prompt(
    form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, layout: Layout, instructions: str | None
) -> list[Message]:
    """A shot of a function call is always a turn of its own."""
    as_turns, messages = layout.turns or form.is_call, list[Message]()
    for number, shot in enumerate(shots if as_turns else ()):
        answer = form.target(shot.input, shot.gold).lstrip("\n")
        messages.append({"role": "user", "content": form.query(shot.input)})
        messages += (
            call_messages(answer.strip(), number) if form.is_call else [{"role": "assistant", "content": answer + STOP}]
        )
    solved = [] if as_turns else [form.example(shot.input, shot.gold) for shot in shots]
    messages.append({"role": "user", "content": "\n\n".join([*solved, form.query(given)])})
    # Not a system message: some templates have none, and that place is the user's.
    above = instructions or (CALL if form.is_call else INSTRUCTION), form.preamble(given)
    messages[0]["content"] = "\n\n".join([*filter(None, above), messages[0]["content"]])
    return [{"role": "system", "content": layout.system}, *messages] if layout.system else messages
