"""What a model's tokens cost."""

import math
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.core.errors import CocogenError


@dataclass(frozen=True)
class Price:
    """In dollars for a million tokens. A cache's tokens cost as much as other input, unless they have a price."""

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
        """`prompt` includes the tokens that were read from a cache and those written to it."""
        read_rate, write_rate = (self.input if rate is None else rate for rate in (self.cached, self.cache_write))
        fresh = max(prompt - cached - written, 0)
        of_tokens = fresh * self.input + cached * read_rate + written * write_rate + answer * self.output
        return of_tokens / 1e6 + requests * self.request

    def __str__(self) -> str:
        cached = "" if self.cached is None else f", ${self.cached:g} cached"
        request = f", ${self.request:g} a request" if self.request else ""
        return f"${self.input:g} input, ${self.output:g} output{cached}{request}, from {self.source}"
