"""Counts of tokens, under the names that providers and tools give them."""

from dataclasses import replace
from typing import Any

from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.replies import Reply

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


def counted(reply: Reply, usage: Any) -> Reply:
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
