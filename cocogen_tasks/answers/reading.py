"""What a text holds, and what is known of a completion beside its text."""

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any, Generic

from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.structures import Structure


@dataclass(frozen=True)
class Reading(Generic[Structure]):
    """`structure` is None when nothing in the text is readable. A format's `parse` gives the first two fields."""

    structure: Structure | None
    complete: bool
    over_limit: bool = False
    #: What finding the answer met with, such as `several_answers`.
    flags: tuple[str, ...] = ()
    #: Whether the notation's standard parser takes the text as it is, and the schema allows it.
    well_formed: bool = False


@dataclass(frozen=True)
class Candidate:
    """A span of a text that a format can read as an answer."""

    start: int
    end: int
    reading: Reading[Any]
    #: What it states, such as its edges. By these, a quotation is told from another answer.
    parts: frozenset[Hashable]
    #: Whether it opens as the format's own answers do, such as with `Output:`.
    is_headed: bool = False
    #: Whether its parts stand among prose or bullets, as in notes.
    is_loose: bool = False

    def moved(self, offset: int) -> "Candidate":
        return replace(self, start=self.start + offset, end=self.end + offset)


class OverLimit(Exception):
    """The text holds more than any answer would."""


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
    #: Those of the prompt's tokens that were read from the server's cache, and those that were written to it.
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    seconds: float | None = None
    #: What the model or a filter said in declining to answer.
    refusal: str | None = None
    #: True if the server counted too few tokens for it to have had the whole prompt.
    prompt_cut: bool | None = None
    #: The settings that the server had refused, each with the name that it was sent under instead, if any.
    adjusted: dict[str, str | None] | None = None
    #: The server's own name for the model, which often has a date.
    model: str | None = None
    #: What the server sent in place of an answer.
    error: str | None = None

    def cost(self, price: Price) -> float | None:
        if self.prompt_tokens is None or self.answer_tokens is None:
            return None
        return price.cost(self.prompt_tokens, self.answer_tokens, self.cached_tokens or 0, self.cache_write_tokens or 0)

    def to_json(self) -> dict[str, Any]:
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}
