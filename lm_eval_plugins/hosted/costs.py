"""What a request has cost, and the most that it can cost before it is sent."""

import json
from typing import Any

from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.backend import Settings

#: What a provider may add unseen, such as its own words on how to call a function.
_HIDDEN_TOKENS = 1000


def known_cost_of(price: Price | None, reply: Reply) -> float | None:
    """Prices a reply by its server's counts. None if it has none: no prompt has zero tokens, so zero is no count."""
    if price is None:
        return 0.0
    return reply.cost(price) if reply.prompt_tokens else None


def most_cost_of(price: Price | None, prompt: Any, settings: Settings) -> float:
    """No token is shorter than a byte, all of a prompt may be written to a cache, and an answer may use its budget."""
    if price is None:
        return 0.0
    sent = json.dumps([prompt, settings], ensure_ascii=False, default=str).encode(errors="replace")
    tokens, answer = len(sent) + _HIDDEN_TOKENS, settings["max_gen_toks"] * (settings.get("n") or 1)
    return max(price.cost(tokens, answer), price.cost(tokens, answer, written=tokens))
