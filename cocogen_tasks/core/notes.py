"""Sentences for the reader, each with a kind by which code can choose it, and the figures in them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    # What a verdict says
    "choice",  # the recommended contestant, with its price and its risk
    "cheaper",  # the cheapest that might be as good
    "floor",  # that an answer with no model does as well
    "standing",  # who beats whom
    "advice",  # how many more examples would settle it
    "race",  # why a race stopped a contestant
    "rows",  # that the scores are not on all rows or fields, or that some rows repeat others
    "margin",  # that the usual margin may not suit the scores
    "narrower",  # the answer to a narrower question, such as which format is best
    # What a summary adds
    "labels",  # that some labels are in doubt
    "rule",  # that a field's rule is too strict for anyone to meet
    "failure",  # what fails most
    "thinking",  # how many answers had thinking
    "expense",  # the tokens that an example takes
    # Why a score or a gap may mislead
    "data",  # the examples are not the published ones, or no fair sample of them
    "answers",  # some answers are missing, or the server refused or changed some requests
    "setting",  # two contestants were asked or scored in different ways
    "omission",  # one format's prompt shows less than another's
    "parsed",  # far more of one contestant's answers could be read
    "reading",  # the gap changes without the answers that were unreadable or repaired
    "tuned",  # a prompt was edited and run again on the same rows
    "one_prompt",  # the result holds for one draw of shots only
    "untested",  # a contestant has no part in the verdict or the gate
]


@dataclass(frozen=True)
class Note:
    kind: Kind
    text: str


def texts(notes: Iterable[Note]) -> list[str]:
    """Gives the text of each note, and none twice."""
    return list(dict.fromkeys(note.text for note in notes))


def score(value: float | None, deviation: float | None = None) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if deviation is None else f"{value:.3f} ± {deviation:.3f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "" if bounds is None else f"[{bounds[0]:+.3f}, {bounds[1]:+.3f}]"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tokens(prompt: float | None, answer: float | None) -> str:
    """Writes an example's tokens as `prompt + answer`. An unknown count is a question mark."""
    return " + ".join("?" if count is None else f"{count:,.0f}" for count in (prompt, answer))


def amount(money: float) -> str:
    """Writes an amount of money with two digits that tell, however small it is."""
    return f"{money:,.2f}" if money >= 0.1 or not money else f"{money:.{1 - math.floor(math.log10(money))}f}"


def dollars(money: float) -> str:
    return f"${amount(money)}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
