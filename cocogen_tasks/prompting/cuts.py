"""Whether a server has cut a prompt, which shows only in its count of the prompt's tokens."""

import json
from typing import Any

import regex

#: Tokenizers first split a text into such pieces, and each piece is then at least one token.
_PIECE = regex.compile(r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+")
_MOST_CHARACTERS_A_TOKEN = 4.5
_SHORTEST = 200  # tokens. No server's context is smaller


def text_of(prompt: Any) -> str:
    """Of a plain prompt, a list of messages, or the JSON in which the API clients hold those."""
    if isinstance(prompt, str):
        return prompt
    messages = json.loads(prompt[0]) if isinstance(prompt[0], str) else prompt
    calls = (call["function"]["arguments"] for one in messages for call in one.get("tool_calls", ()))
    return "\n".join([*(one["content"] or "" for one in messages), *calls])


def guess_tokens(text: str) -> int:
    """With no tokenizer. Prose has about four characters a token, and JSON has more pieces than that allows."""
    return max(len(text) // 4, round(1.15 * len(_PIECE.findall(text))))


def was_cut(prompt: Any, reported: int | None, counted: int | None) -> bool:
    """Without the model's tokenizer, only a count that is too low for any tokenizer shows it.

    Just below a power of two, which is where contexts end, a smaller shortfall is enough.
    """
    if not reported:
        return False
    if counted is not None:
        return counted > _SHORTEST and reported < 0.85 * counted
    text = text_of(prompt)
    if reported >= len(text) / 2.5 or (pieces := len(_PIECE.findall(text))) < _SHORTEST:
        return False
    is_at_a_limit = reported > 1700 and reported >= 0.85 * 2 ** (reported - 1).bit_length()
    return reported < (0.95 * pieces if is_at_a_limit else 0.85 * min(pieces, len(text) / _MOST_CHARACTERS_A_TOKEN))
