"""Solved examples and a query, as plain text or as chat messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.formats import Format
from cocogen_tasks.formats.wrapping import STOP
from cocogen_tasks.structures import Example

INSTRUCTION = "Complete the last example in the same format as the others. Write only the missing part."
Message = dict[str, str]


@dataclass(frozen=True)
class Layout:
    chat: bool = False
    turns: bool = False
    system: str | None = None


def plain_prompt(
    form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, system: str | None = None
) -> str:
    solved = [form.example(shot.input, shot.gold) for shot in shots]
    return "\n\n".join([*([system] if system else []), *solved, form.query(given)])


def chat_prompt(
    form: Format[Any, Any], shots: Sequence[Example[Any, Any]], given: Any, layout: Layout
) -> list[Message]:
    turns = []
    for shot in shots if layout.turns else ():
        turns += [
            ("user", form.query(shot.input)),
            ("assistant", form.target(shot.input, shot.gold).lstrip("\n") + STOP),
        ]
    turns.append(("user", plain_prompt(form, () if layout.turns else shots, given)))
    # Not a system message: some templates have none, and that place is the user's.
    turns[0] = ("user", f"{INSTRUCTION}\n\n{turns[0][1]}")
    system = [("system", layout.system)] if layout.system else []
    return [{"role": role, "content": content} for role, content in system + turns]
