"""What is known of a completion beside its text, and the text and the turns of a chat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from cocogen_tasks.core.prices import Price

#: Our finish reason for a function call or a document that the server could not parse.
MALFORMED = "malformed"
#: And for a user's function that raised an exception.
RAISED = "exception"


@dataclass(frozen=True, slots=True)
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
    #: True if that is the exception of a user's function.
    raised: bool | None = None
    #: What a log says that it cost.
    dollars: float | None = None
    #: True if the server sent thinking apart from the answer.
    thought: bool | None = None
    #: True if the model was given functions, and the server sent text in place of a call.
    not_called: bool | None = None

    def cost(self, price: Price) -> float | None:
        if self.prompt_tokens is None or self.answer_tokens is None:
            return None
        return price.cost(self.prompt_tokens, self.answer_tokens, self.cached_tokens or 0, self.cache_write_tokens or 0)

    def to_json(self) -> dict[str, Any]:
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}


def completion_text(content: Any) -> str:
    """Of a list of parts, those that are text: a part of thinking is no answer.

    Half of a surrogate pair, which JSON allows, becomes `?`: the harness could not write its log.
    """
    texts, waiting = [], [content]
    while waiting:
        if isinstance(part := waiting.pop(), list | tuple):
            waiting += reversed(part)
        elif isinstance(part, dict):
            waiting += [part.get("text")] if part.get("type", "text") in ("text", "output_text") else []
        elif part is not None:
            texts.append(str(part))
    return "".join(texts).encode(errors="replace").decode()


def last_question(messages: Sequence[Mapping[str, Any]]) -> int:
    """The position of the user's last message in a chat, or -1."""
    return max((at for at, one in enumerate(messages) if one["role"] == "user"), default=-1)


def last_answer(messages: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """The assistant's message that follows it."""
    return next((one for one in messages[last_question(messages) + 1 :] if one["role"] == "assistant"), None)
