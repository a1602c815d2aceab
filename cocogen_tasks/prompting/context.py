"""Fits prompts into a model's context by dropping whole examples, and finds those that a server has cut."""

import json
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import regex

from cocogen_tasks.core.errors import CocogenError


def fit(
    limit: int,
    size: Callable[[str, int], int],
    *,
    split: Sequence[str],
    asked: Sequence[str],
    shots: int,
    budget: int,
    budget_was_chosen: bool,
    shared: bool,
    holds_answer: bool = True,
    prefix_of: Callable[[str], Hashable] = lambda _: 0,
) -> tuple[int, dict[str, int]]:
    """Gives the budget of an answer and each query's number of shots, so that every prompt fits the context.

    `size(id, k)` counts the tokens of a query's prompt with k shots. With `shared`, the queries of a draw get the shots
    that fit its longest, so that they have one prefix. That is taken over the whole `split`, so a prompt is the same
    whichever queries are `asked`. An encoder-decoder model's context does not hold the answer.
    """
    size = cache(size)
    by_length = sorted(split, key=lambda query: size(query, 0))
    draws: dict[Hashable, list[str]] = {}
    for query in by_length:
        draws.setdefault(prefix_of(query), []).append(query)
    if holds_answer:
        # Our own default is capped outright, which keeps it equal across formats. A user's is cut no more than needed.
        spare = limit - max(size(drawn[-1], shots) for drawn in draws.values()) if budget_was_chosen else 0
        budget = min(budget, max(limit // 2, spare))
    room = limit - (budget if holds_answer else 0)

    def most(query: str, at_most: int) -> int:
        if size(query, at_most) <= room:
            return at_most
        return bisect_left(range(at_most), True, key=lambda count: size(query, count) > room) - 1

    @cache
    def shared_shots(draw: Hashable) -> int:
        # A query so long that it can't take half the usual shots gets its own number, and leaves the others theirs.
        drawn = draws[draw]
        least = max((most(drawn[len(drawn) // 2], shots) + 1) // 2, 0)
        usual = bisect_left(drawn, True, key=lambda query: size(query, least) > room)
        return max(most(drawn[max(usual - 1, 0)], shots), 0)

    fitted = {query: most(query, shared_shots(prefix_of(query)) if shared else shots) for query in asked}
    for query, count in fitted.items():
        if count < 0:
            answer = f", of which the answer may take {budget}" if holds_answer else ""
            raise CocogenError(
                f"The query of example {query} has {size(query, 0)} tokens with no shots at all, and the context has "
                f"{limit}{answer}. Use a longer context, or a lower --gen_kwargs max_gen_toks=."
            )
    return budget, fitted


#: Tokenizers first split a text into such pieces, and each piece is then at least one token.
_PIECE = regex.compile(r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+")
_MOST_CHARACTERS_A_TOKEN = 4.5
_SHORTEST = 200  # tokens. No server's context is smaller


def text_of(prompt: Any) -> str:
    """Gives the text of a plain prompt, of a list of messages, or of the JSON in which API clients hold those."""
    if isinstance(prompt, str):
        return prompt
    messages = json.loads(prompt[0]) if isinstance(prompt[0], str) else prompt
    calls = (call["function"]["arguments"] for message in messages for call in message.get("tool_calls", ()))
    return "\n".join([*(message["content"] or "" for message in messages), *calls])


def guess_tokens(text: str) -> int:
    """Estimates tokens with no tokenizer. Prose has about four characters a token, and JSON has more pieces."""
    return max(len(text) // 4, round(1.15 * len(_PIECE.findall(text))))


def was_cut(prompt: Any, reported: int | None, counted: int | None) -> bool:
    """Says whether a server has cut a prompt, which shows only in its count of the prompt's tokens.

    With no tokenizer, the count must be too low for any tokenizer. Just below a power of two, where contexts end, a
    smaller shortfall is enough.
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
