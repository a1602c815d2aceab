"""What came back for a request beside its text: its counts of tokens, and what those cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import value_at


@dataclass(frozen=True)
class Price:
    """A model's price in dollars for a million tokens. Cached tokens with no price of their own cost as input does."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    source: str = "--price"
    #: In dollars, what each request costs beside its tokens.
    request: float = 0.0

    @classmethod
    def of(cls, given: Any) -> "Price":
        parts = given if isinstance(given, list | tuple) else str(given).split(",")
        try:
            rates = [float(str(part).strip(" $")) for part in parts]
            if len(rates) not in (2, 3, 4) or not all(math.isfinite(rate) and rate >= 0 for rate in rates):
                raise ValueError
        except ValueError:
            raise CocogenError(
                "A price is INPUT,OUTPUT[,CACHED[,CACHE_WRITE]] in dollars for a million tokens, as in 0.25,2, "
                f"and not {given!r}."
            ) from None
        return cls(*rates)  # type: ignore[arg-type]

    def cost(self, prompt: float, answer: float, cached: float = 0, written: float = 0, requests: int = 1) -> float:
        """Computes the cost in dollars. `prompt` includes the tokens read from a cache and those written to it."""
        read_rate, write_rate = (self.input if rate is None else rate for rate in (self.cached, self.cache_write))
        fresh = max(prompt - cached - written, 0)
        of_tokens = fresh * self.input + cached * read_rate + written * write_rate + answer * self.output
        return of_tokens / 1e6 + requests * self.request

    def __str__(self) -> str:
        cached = "" if self.cached is None else f", ${self.cached:g} cached"
        request = f", ${self.request:g} a request" if self.request else ""
        return f"${self.input:g} input, ${self.output:g} output{cached}{request}, from {self.source}"


#: Our finish reason for a function call or a document that the server could not parse.
MALFORMED = "malformed"
#: And for a user's function that raised an exception.
RAISED = "exception"


@dataclass(frozen=True, slots=True)
class Reply:
    """What a back end said about one completion, such as its token counts. A field is None where it said nothing."""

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
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}


def completion_text(content: Any) -> str:
    """Extracts the text of a message's content, leaving out parts that hold thinking.

    Half of a surrogate pair, which JSON allows, becomes `?`, because the harness could not write it to its log.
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
    """Finds the position of the user's last message in a chat, or -1."""
    return max((at for at, message in enumerate(messages) if message["role"] == "user"), default=-1)


def last_answer(messages: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """Finds the assistant's answer to the user's last message."""
    return next(
        (message for message in messages[last_question(messages) + 1 :] if message["role"] == "assistant"), None
    )


#: These counts of the prompt include its cached tokens: OpenAI's chat, Gemini, promptfoo and Ollama.
_WHOLE_PROMPT = ("prompt_tokens", "prompt_token_count", "prompt", "prompt_eval_count")
#: These are a part of `input_tokens`, as OpenAI's Responses and LangChain count.
_READ_WITHIN = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "prompt_cache_hit_tokens"),
    *("input_token_details.cache_read", "prompt_token_details.cache_read", "cached_content_token_count"),
    "completion_details.cache_read_input_tokens",
)
_WRITTEN_WITHIN = (
    *("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens"),
    *("input_token_details.cache_creation", "prompt_token_details.cache_creation"),
    "completion_details.cache_creation_input_tokens",
)
#: Anthropic, Bedrock and inspect_ai count these apart from `input_tokens`.
_READ_APART = ("cache_read_input_tokens", "input_tokens_cache_read")
_WRITTEN_APART = ("cache_creation_input_tokens", "cache_write_input_tokens", "input_tokens_cache_write")
_ANSWER = (
    *("completion_tokens", "output_tokens", "answer_tokens", "output_token_count"),
    *("candidates_token_count", "completion", "eval_count"),
)
_REASONING = (
    *("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens", "reasoning_tokens"),
    *("output_tokens_details.thinking_tokens", "output_token_details.reasoning", "completion_token_details.reasoning"),
    *("thoughts_token_count", "completion_details.reasoning"),
)


def with_usage(reply: Reply, usage: Any) -> Reply:
    """Adds the tokens of a `usage` to a reply. The prompt's include those cached, and the answer's its thinking."""

    def number(*paths: str) -> int | None:
        values = (value_at(usage, path) for path in paths)
        return next((value for value in values if type(value) is int and value >= 0), None)

    prompt, answer = number(*_WHOLE_PROMPT), number(*_ANSWER)
    if prompt is None and (prompt := number("input_tokens", "input_token_count")) is not None:
        prompt += (number(*_READ_APART) or 0) + (number(*_WRITTEN_APART) or 0)
    if prompt is not None:
        prompt += number("tool_use_prompt_token_count") or 0
    if thoughts := number("thoughts_token_count"):  # Gemini counts them apart from the answer
        answer = (answer or 0) + thoughts
    if prompt is not None and (total := number("total_tokens", "total_token_count")) is not None:
        answer = max(answer or 0, total - prompt)  # some count thinking in the total alone
    return replace(
        reply,
        prompt_tokens=prompt,
        answer_tokens=answer,
        reasoning_tokens=number(*_REASONING),
        cached_tokens=number(*_READ_WITHIN, *_READ_APART),
        cache_write_tokens=number(*_WRITTEN_WITHIN, *_WRITTEN_APART),
    )
