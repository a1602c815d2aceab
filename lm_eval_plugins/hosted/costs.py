"""What a hosted model's tokens cost, what a request has cost, and the most that it can cost before it is sent.

The makers' prices are from genai-prices' table, which needs no network.
"""

import json
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from cocogen_tasks.core.replies import Price, Reply
from cocogen_tasks.prompting.backend import Settings

#: What a provider may add unseen, such as its own words on how to call a function.
_HIDDEN_TOKENS = 1000
_PROVIDERS = {"openai": "openai", "anthropic": "anthropic"}


def known_cost_of(price: Price | None, reply: Reply) -> float | None:
    """Prices a reply by its server's counts. None if it has none: no prompt has zero tokens, so zero is no count."""
    if price is None:
        return 0.0
    return reply.cost(price) if reply.prompt_tokens else None


def most_cost_of(price: Price | None, prompt: Any, settings: Settings) -> float:
    """Computes the most that a request can cost.

    It assumes a token for each byte, the whole prompt written to a cache, and an answer that uses its whole budget.
    """
    if price is None:
        return 0.0
    sent = json.dumps([prompt, settings], ensure_ascii=False, default=str).encode(errors="replace")
    tokens, answer = len(sent) + _HIDDEN_TOKENS, settings["max_gen_toks"] * (settings.get("n") or 1)
    return max(price.cost(tokens, answer), price.cost(tokens, answer, written=tokens))


def listed_price(backend: str, name: str, base_url: str | None) -> Price | None:
    """Looks up a model's public price. Gives None for a server that the table lacks, whatever the model's name."""
    provider = _PROVIDERS.get(backend.partition("-")[0])
    if backend.startswith("litellm") and "/" in name:
        provider, _, name = name.partition("/")
    is_public = base_url.startswith("https://") if base_url else provider
    if not is_public or find_spec("genai_prices") is None:  # it needs Python 3.11
        return None
    from genai_prices import Usage, calc_price

    where: dict[str, Any] = {"provider_api_url": base_url} if base_url else {"provider_id": provider}
    count = 1000  # below any tier for long prompts

    def cost(**tokens: int) -> float:
        return float(calc_price(Usage(**tokens), name, **where).total_price)

    def rate(**tokens: int) -> float:
        return round((cost(**tokens) - cost()) * 1e6 / count, 6)

    with suppress(LookupError):
        cached, written = (
            rate(input_tokens=count, **{kind: count}) for kind in ("cache_read_tokens", "cache_write_tokens")
        )
        return Price(
            rate(input_tokens=count),
            rate(output_tokens=count),
            cached,
            written,
            f"genai-prices {version('genai-prices')}",
            request=cost(),
        )
    return None
