"""Figures as text."""

import math
from collections.abc import Sequence

from cocogen_tasks.statistics.significance import Difference


def score(value: float | None, deviation: float | None = None) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if deviation is None else f"{value:.3f} ± {deviation:.3f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "" if bounds is None else f"[{bounds[0]:+.3f}, {bounds[1]:+.3f}]"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def with_interval(difference: Difference) -> str:
    if difference.interval is None:
        return score(difference.value)
    return f"{difference.value:.3f} [{difference.interval[0]:.3f}, {difference.interval[1]:.3f}]"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tokens(prompt: float | None, answer: float | None) -> str:
    """For an example. What is unknown is a question mark."""
    return " + ".join("?" if count is None else f"{count:,.0f}" for count in (prompt, answer))


def amount(money: float) -> str:
    """Writes an amount of money with two digits that tell, however small it is."""
    return f"{money:,.2f}" if money >= 0.1 or not money else f"{money:.{1 - math.floor(math.log10(money))}f}"


def dollars(money: float) -> str:
    return f"${amount(money)}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
