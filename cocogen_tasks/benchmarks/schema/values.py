"""When two plain values are the same, by the rule that the schema gives their field."""

import datetime
import json
import unicodedata
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Interval
from dateutil import parser
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from cocogen_tasks.core.graph import fold
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.strictness import RULES_KEY
from cocogen_tasks.core.validation import adapter, refuse_unknown, validated

USUAL_SIMILARITY = 0.8
TIME_FORMATS = {
    "date": datetime.date,
    "date-time": datetime.datetime,
    "time": datetime.time,
    "duration": datetime.timedelta,
}
_DEFAULTS = (datetime.datetime(1, 1, 1), datetime.datetime(4, 3, 2))


@dataclass(frozen=True)
class Rule:
    """All but `ordered` holds for the fields below it too."""

    exact: bool = False
    #: The least similarity of two texts that count as the same.
    fuzzy: Annotated[float, Interval(gt=0, le=1)] | None = None
    #: The most by which two numbers may differ.
    tolerance: Annotated[float, Ge(0)] | None = None
    ordered: bool = False
    ignored: bool = False


@lru_cache(maxsize=4096)
def rule_of(shape: Shape, above: Rule | None = None) -> Rule:
    """It is written as one word, a list of words, or an object such as `{"tolerance": 0.01}`."""
    inherited, written = replace(above or Rule(), ordered=False), shape.note(RULES_KEY)
    if written is None:
        return inherited
    words = written if isinstance(written, list) else [written]
    given = dict(written) if isinstance(written, dict) else dict.fromkeys(map(str, words), True)
    refuse_unknown(f"{RULES_KEY} rule", given, vars(inherited))
    if isinstance(given.get("fuzzy"), bool):
        given["fuzzy"] = USUAL_SIMILARITY if given["fuzzy"] else None
    if given.get("tolerance") is True:
        given["tolerance"] = "a number"
    return validated(Rule, vars(inherited) | given)


def is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or value in ([], {})


def key_of(value: Any, shape: Shape, rule: Rule) -> Hashable:
    """Equal for two values that are the same, but for a tolerance or a fuzzy match."""
    if isinstance(value, bool):
        return str(value) if "boolean" in shape.types else fold(str(value))
    if not isinstance(value, str):
        return Decimal(str(value)) if "integer" in shape.types else key_of(str(value), shape, rule)
    if rule.exact:
        return value
    if "number" in shape.types and any(option.get("type") == "number" for option in shape.options):
        with suppress(InvalidOperation):
            if (number := Decimal(value)).is_finite():
                return number
    if (kind := shape.note("format")) in TIME_FORMATS and (moment := as_time(value, kind)) is not None:
        return moment
    return fold(unicodedata.normalize("NFKC", value))


@lru_cache(maxsize=100_000)
def as_time(text: str, kind: str) -> Hashable:
    """None for a text that is no such time, or could be two, as 01/02/2026 could."""
    with suppress(ValueError, OverflowError):
        if kind == "duration":
            length: datetime.timedelta = adapter(datetime.timedelta).validate_python(
                float(text) if text.replace(".", "", 1).isdecimal() else text
            )
            return length
        is_iso = text.strip()[:4].isdecimal()
        readings = {
            parser.parse(text[:80], default=default, dayfirst=first and not is_iso, tzinfos=lambda _, offset: offset)
            for default, first in zip(_DEFAULTS, (False, True), strict=True)
        }
        parts = {one.date() if kind == "date" else one.timetz() if kind == "time" else one for one in readings}
        return parts.pop() if len(parts) == 1 else None
    return None


def is_standard_time(text: str, kind: str) -> bool:
    """Whether Pydantic takes it as it is."""
    with suppress(ValueError):
        return adapter(TIME_FORMATS[kind]).validate_json(json.dumps(text), strict=True) is not None
    return False


def is_loose(key: Hashable, rule: Rule) -> bool:
    return (rule.tolerance is not None and isinstance(key, Decimal)) or (
        rule.fuzzy is not None and isinstance(key, str)
    )


def are_near(gold: Sequence[Any], answer: Sequence[Any], rule: Rule) -> NDArray[np.bool_]:
    """For each pair of loose keys of one type."""
    if isinstance(gold[0], str):
        return np.asarray(process.cdist(gold, answer, scorer=fuzz.ratio) >= 100 * (rule.fuzzy or 1) - 1e-4)
    ours, theirs = (np.array([float(key) for key in side]) for side in (gold, answer))
    return np.asarray(abs(ours[:, None] - theirs) <= (rule.tolerance or 0) + 1e-12 * np.maximum(abs(ours[:, None]), 1))
