"""Fits prompts into a model's context by dropping whole examples."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache

from cocogen_tasks.core.errors import CocogenError


@dataclass(frozen=True)
class Window:
    """A context of `limit` tokens. An encoder-decoder model's answer takes none of them."""

    limit: int
    holds_answer: bool = True


@dataclass(frozen=True)
class Fit:
    budget: int
    shots: dict[str, int]  # by query


def fit(
    window: Window,
    size: Callable[[str, int], int],
    *,
    split: Sequence[str],
    asked: Sequence[str],
    shots: int,
    budget: int,
    budget_was_chosen: bool,
    shared: bool,
    prefix_of: Callable[[str], Hashable] = lambda _: 0,
) -> Fit:
    """`size(id, k)` is the number of tokens in a query's prompt with k shots.

    With `shared`, the queries of a draw get the shots that fit its longest, so that they have one prefix. That is taken
    over the whole `split`, so that a prompt is the same whichever queries are `asked` and on however many devices.
    """
    size = cache(size)
    by_length = sorted(split, key=lambda query: size(query, 0))
    draws: dict[Hashable, list[str]] = {}
    for query in by_length:
        draws.setdefault(prefix_of(query), []).append(query)
    if window.holds_answer:
        # Our own default is capped outright, which keeps it equal across formats. A user's is cut no more than needed.
        spare = window.limit - max(size(own[-1], shots) for own in draws.values()) if budget_was_chosen else 0
        budget = min(budget, max(window.limit // 2, spare))
    room = window.limit - (budget if window.holds_answer else 0)

    def most(query: str, at_most: int) -> int:
        if size(query, at_most) <= room:
            return at_most
        return bisect_left(range(at_most), True, key=lambda count: size(query, count) > room) - 1

    @cache
    def shared_shots(draw: Hashable) -> int:
        # A query so long that it can't take half the usual shots gets its own number, and leaves the others theirs.
        own = draws[draw]
        least = max((most(own[len(own) // 2], shots) + 1) // 2, 0)
        usual = bisect_left(own, True, key=lambda query: size(query, least) > room)
        return max(most(own[max(usual - 1, 0)], shots), 0)

    fitted = {query: most(query, shared_shots(prefix_of(query)) if shared else shots) for query in asked}
    for query, count in fitted.items():
        if count < 0:
            answer = f", of which the answer may take {budget}" if window.holds_answer else ""
            raise CocogenError(
                f"The query of example {query} has {size(query, 0)} tokens with no shots at all, and the context has "
                f"{window.limit}{answer}. Use a longer context, or a lower --gen_kwargs max_gen_toks=."
            )
    return Fit(budget, fitted)
