"""The makers' prices of hosted models, from genai-prices' table, which needs no network."""

from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from cocogen_tasks.core.prices import Price

_PROVIDERS = {"openai": "openai", "anthropic": "anthropic"}


def listed_price(backend: str, name: str, base_url: str | None) -> Price | None:
    """None for a server that the table does not know, whatever its model is called."""
    provider = _PROVIDERS.get(backend.partition("-")[0])
    if backend.startswith("litellm") and "/" in name:
        provider, _, name = name.partition("/")
    is_public = base_url.startswith("https://") if base_url else provider
    if not is_public or find_spec("genai_prices") is None:  # it needs Python 3.11
        return None
    from genai_prices import Usage, calc_price

    where: dict[str, Any] = {"provider_api_url": base_url} if base_url else {"provider_id": provider}
    count = 1000  # below any tier for long prompts

    def rate(**tokens: int) -> float:
        return round(float(calc_price(Usage(**tokens), name, **where).total_price) * 1e6 / count, 6)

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
        )
    return None
