"""What a text holds, and what is known of a completion beside its text."""

from dataclasses import dataclass, fields
from typing import Any, Generic

from cocogen_tasks.core.structures import Structure


@dataclass(frozen=True)
class Reading(Generic[Structure]):
    """`structure` is None when nothing in the text is readable. A format's `parse` gives the first two fields."""

    structure: Structure | None
    complete: bool
    over_limit: bool = False
    #: What finding the answer met with, such as `several_answers`.
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    """None is unknown."""

    #: The mark by which the prompt left the model thinking.
    opened: str | None = None
    #: `length` if the model ran out of tokens, and else the server's own word.
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    #: Reasoning tokens included.
    answer_tokens: int | None = None
    reasoning_tokens: int | None = None
    #: The server's own name for the model, which often has a date.
    model: str | None = None
    #: What the server sent in place of an answer.
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}
