"""What is known of a completion beside its text, and that text from whatever a back end returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from cocogen_tasks.core.calls import calls_in
from cocogen_tasks.core.prices import Price

#: Our finish reason for a function call or a document that the server could not parse.
MALFORMED = "malformed"
#: And for a user's function that raised an exception.
RAISED = "exception"
_WRITTEN = ("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens")
_PARTS = ("text", "output_text", "thinking", "reasoning", "message", "tool_use", "function_call")
#: Anthropic's, and that of OpenAI's Responses.
_CALL_BLOCKS = ("tool_use", "function_call")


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


def text_of_message(message: Any, with_names: bool = False) -> str:
    """The arguments of its function calls, one on each line or `with_names` as one list, or else its text.

    It is text, or a provider's message or whole reply, as plain data or as an object of that provider's SDK.
    """
    message = message.model_dump() if hasattr(message, "model_dump") else message
    if not isinstance(message, dict):
        return completion_text(message)
    if inner := (message.get("choices") or [None])[0] or message.get("message"):
        return text_of_message(inner, with_names)
    content = message.get("content", message.get("text", message.get("output")))
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    made = [call.get("function", call) for call in message.get("tool_calls") or ()]
    made += [block for block in blocks if block.get("type") in _CALL_BLOCKS]
    if made and with_names:
        return completion_text(json.dumps(calls_in(made), ensure_ascii=False))
    if calls := [call.get("input", call.get("arguments") or "") for call in made]:
        return completion_text(
            "\n".join(one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in calls)
        )
    inner_messages = [block["content"] for block in blocks if block.get("type") == "message"]
    return completion_text(inner_messages or content)


def is_message(value: Any) -> bool:
    """Whether it is a provider's reply, message or list of parts, and not a document that was parsed from one."""
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(one, dict)
            and one.get("type") in _PARTS
            and one.keys() & {*_PARTS, "input", "arguments", "content"}
            for one in value
        )
    if not isinstance(value, dict):
        return False
    choices = value.get("choices")
    has_choices = isinstance(choices, list) and any(
        isinstance(one, dict) and one.keys() & {"message", "finish_reason"} for one in choices
    )
    is_turn = value.get("role") == "assistant" and bool(value.keys() & {"content", "tool_calls"})
    is_bare = "tool_calls" in value and value.keys() <= {"tool_calls", "content"}
    return has_choices or is_turn or is_bare or value.get("object") == "response" or is_message(value.get("message"))


def answer_in(value: Any, with_names: bool = False) -> tuple[str, Reply]:
    """Of what a program has returned or logged: text, a provider's message, or a parsed document."""
    if not is_message(value):
        value = (calls_in(value) or value) if with_names else value
        is_text = value is None or isinstance(value, str)
        return completion_text(value if is_text else json.dumps(value, ensure_ascii=False, default=str)), Reply()
    whole = value if isinstance(value, dict) else {"content": value}
    return text_of_message(whole, with_names), counted(Reply(), whole.get("usage"))


def counted(reply: Reply, usage: Any) -> Reply:
    """With the tokens of a provider's `usage`."""

    def number(*paths: str) -> int | None:
        for path in paths:
            value = usage
            for step in path.split("."):
                value = value.get(step) if isinstance(value, dict) else None
            if type(value) is int and value >= 0:
                return value
        return None

    cached = number("prompt_tokens_details.cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens")
    written, prompt = number(*_WRITTEN), number("prompt_tokens")
    if prompt is None and (prompt := number("input_tokens")) is not None:
        prompt += (cached or 0) + (written or 0)  # Anthropic counts these apart
    thought = number("completion_tokens_details.reasoning_tokens", "output_tokens_details.thinking_tokens")
    if (answer := number("completion_tokens", "output_tokens")) is not None and prompt is not None:
        answer = max(answer, (number("total_tokens") or 0) - prompt)  # some count thinking in the total alone
    tokens = {"prompt_tokens": prompt, "answer_tokens": answer, "reasoning_tokens": thought}
    return replace(reply, **tokens, cached_tokens=cached, cache_write_tokens=written)  # type: ignore[arg-type]


def last_question(messages: Sequence[Mapping[str, Any]]) -> int:
    """The position of the user's last message in a chat, or -1."""
    return max((at for at, one in enumerate(messages) if one["role"] == "user"), default=-1)


def last_answer(messages: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """The assistant's message that follows it."""
    return next((one for one in messages[last_question(messages) + 1 :] if one["role"] == "assistant"), None)
