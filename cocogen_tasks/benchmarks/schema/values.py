"""When two plain values are the same, by the rule that the schema gives their field."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Interval
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from cocogen_tasks.benchmarks.schema.times import time_in
from cocogen_tasks.core.errors import CocogenError, refuse_unknown, validated
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.strictness import RULES_KEY
from cocogen_tasks.core.structures import fold
from cocogen_tasks.formats.reading.amounts import amount_in, with_ascii_digits

USUAL_SIMILARITY = 0.8
#: Curly quotes, dashes and the slash of a fraction are the plain ones, and signs of no width are nothing.
_PLAIN_SIGNS = str.maketrans(
    "\u2018\u2019\u02bc\u201c\u201d\u201e\u2010\u2013\u2014\u2212\u2044", "'''\"\"\"----/", "\u00ad\u200b\ufeff"
)
#: A power, an index or a fraction after a digit, which must not join that number.
_AFTER_A_DIGIT = re.compile(
    r"(?<=\d)(?:(?P<power>[\u00b2\u00b3\u00b9\u2070\u2074-\u207b])|(?P<index>[\u2080-\u2089])"
    r"|[\u00bc-\u00be\u2150-\u215e])"
)
#: A unit in which the case of `m` says whether it is a thousandth or a million.
_UNIT = re.compile(r"(?<![A-Za-z])[mM](?:Wh?|V|A|Hz|Pa|J|N|eV|Sv|[\u03a9\u2126])(?![A-Za-z])")


@dataclass(frozen=True)
class FieldRule:
    """How a field's values are compared. All but `ordered` and `weight` hold for the fields below it too."""

    exact: bool = False
    #: The least similarity of two texts that count as the same.
    fuzzy: Annotated[float, Interval(gt=0, le=1)] | None = None
    #: The most by which two numbers may differ.
    tolerance: Annotated[float, Ge(0)] | None = None
    ordered: bool = False
    ignored: bool = False
    #: How many times the field counts. On a list it is the weight of the whole list.
    weight: Annotated[float, Interval(gt=0, le=1e6)] | None = None
    #: The user's own comparer, as `FILE.py:NAME`.
    same: str | None = None


@lru_cache(maxsize=4096)
def rule_of(shape: Shape, above: FieldRule | None = None) -> FieldRule:
    """Reads a field's rule, which is one word, a list of words, or an object such as `{"tolerance": 0.01}`."""
    inherited, written = replace(above or FieldRule(), ordered=False, weight=None), shape.note(RULES_KEY)
    if shape.choices:  # `plan_a` is no slip of the pen for `plan_b`
        inherited = replace(inherited, fuzzy=None)
    if written is None:
        return inherited
    words = written if isinstance(written, list) else [written]
    given = dict(written) if isinstance(written, dict) else dict.fromkeys(map(str, words), True)
    refuse_unknown(f"{RULES_KEY} rule", given, vars(inherited))
    if isinstance(given.get("fuzzy"), bool):
        given["fuzzy"] = USUAL_SIMILARITY if given["fuzzy"] else None
    for name in ("tolerance", "weight"):
        if given.get(name) is True:
            given[name] = "a number"
    if given.get("weight") == 0:
        raise CocogenError('a weight is more than 0. To leave the field out of the scores, give the rule "ignored".')
    if given.get("same") is not None and not re.fullmatch(r".+\.py:\w+", str(given["same"])):
        raise CocogenError(f'same names a function, as in {{"same": "FILE.py:NAME"}}, and not {given["same"]!r}.')
    if given.keys() & {"exact", "fuzzy", "tolerance"}:
        inherited = replace(inherited, same=None)
    return validated(FieldRule, vars(inherited) | given)


def is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or value in ([], {})


def key_of(value: Any, shape: Shape, rule: FieldRule) -> Hashable:
    """Gives a key that is equal for values that are the same. It knows nothing of tolerances and fuzzy matches."""
    if isinstance(value, bool):
        return str(value) if "boolean" in shape.types else fold(str(value))
    if not isinstance(value, str):
        return Decimal(str(value)) if "integer" in shape.types else key_of(str(value), shape, rule)
    if rule.exact or (
        value in shape.choices and len({fold(str(choice)) for choice in shape.choices}) < len(shape.choices)
    ):
        return value
    if "integer" in shape.types and (number := number_in(value, shape)) is not None:
        return number
    return _plain_text(value) if (moment := time_in(value, shape)) is None else moment


def number_in(text: str, shape: Shape) -> Decimal | None:
    """Reads a text in a field that takes numbers too. With a leading zero it is a code, unless decimals are wanted."""
    takes_decimals = any(option.get("type") == "number" for option in shape.options)
    if re.match(r"\s*0\d", text) and not takes_decimals:
        return None
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite() and (takes_decimals or "e" not in text.lower()):
            return number
    return amount.value if len(text) < 100 and (amount := amount_in(text)) else None


def _plain_text(text: str) -> str:
    if text.isascii():
        return fold(text)
    apart = _AFTER_A_DIGIT.sub(lambda sign: ("^" if sign["power"] else "_" if sign["index"] else " ") + sign[0], text)
    return fold(with_ascii_digits(unicodedata.normalize("NFKC", apart)).translate(_PLAIN_SIGNS))


def differ_in_writing(gold: Any, answer: Any, key: Hashable, shape: Shape) -> bool:
    """Says whether two texts with one key still say different things: `5 mW` and `5 MW`, or `$5` and `£5`."""
    if not isinstance(gold, str) or not isinstance(answer, str) or gold == answer:
        return False
    if not isinstance(key, Decimal):
        ours, theirs = _UNIT.findall(gold), _UNIT.findall(answer)
        has_number = any(map(str.isdigit, gold)) or gold.strip() in ours
        return has_number and len(ours) == len(theirs) and ours != theirs
    if not any(option.get("type") in ("integer", "number") for option in shape.options):
        return _plain_text(gold) != _plain_text(answer)  # in a field of any type they may be versions, 1.1 and 1.10
    currencies = {amount.currency for text in (gold, answer) if (amount := amount_in(text))}
    return len(currencies - {""}) > 1 and len({mark.isalpha() for mark in currencies}) == 1


def is_respelled(gold: Any, answer: Any) -> bool:
    """Says whether a right text took more leniency than case, spacing, or a plain number or time needs."""
    texts = [side for side in (gold, answer) if isinstance(side, str)]
    if not texts or fold(str(gold)) == fold(str(answer)):
        return False
    if len(texts) == 2 and _plain_text(gold) == _plain_text(answer):
        return True
    return any(len(text) < 100 and amount_in(text) and not re.fullmatch(r"-?[0-9.]+", text) for text in texts)


def is_loose(key: Hashable, rule: FieldRule) -> bool:
    return (rule.tolerance is not None and isinstance(key, Decimal)) or (
        rule.fuzzy is not None and isinstance(key, str)
    )


def are_near(gold: Sequence[Any], answer: Sequence[Any], rule: FieldRule) -> NDArray[np.bool_]:
    """Says for each pair of keys whether they are within the rule's tolerance or similarity."""
    if isinstance(gold[0], str):
        return are_alike(gold, answer, rule.fuzzy or 1)
    ours, theirs = (np.array([float(key) for key in side]) for side in (gold, answer))
    return np.asarray(abs(ours[:, None] - theirs) <= (rule.tolerance or 0) + 1e-12 * np.maximum(abs(ours[:, None]), 1))


_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(at) for at, word in enumerate(_COUNTING.split())} | {"once": "1", "twice": "2"}
_OTHER_NUMBERS = (
    r"(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
)
_NUMBER = re.compile(rf"(?:(?<![\w-])-)?\d+(?:[.,]\d+)*|\b(?:{'|'.join(_NUMBER_WORDS)}|{_OTHER_NUMBERS})\b")
_NEGATION = re.compile(
    r"n't\b|\b(?:not|no(?!\.? ?\d)|non|never|none|nor|neither|nothing|nobody|without|cannot"
    r"|(?:do|does|did|ca|wo|is|was|are|were|has|have|had|could|would|should)nt"
    # German, Dutch, French, Spanish, Italian, Portuguese and Russian, and then Chinese and Japanese
    r"|nicht|kein\w*|nie|ohne|niet|geen|pas|sans|jamais|sin|nunca|senza|n\u00e3o|sem|\u043d\u0435|\u043d\u0435\u0442"
    r"|\u0431\u0435\u0437)\b|[\u4e0d\u6ca1\u672a\u65e0]|\u306a\u3044|\u307e\u305b\u3093"
)
#: The starts that turn a word into its opposite, each with the start that the opposite may have instead.
_OPPOSITES = {"un": "", "in": "", "im": "", "il": "", "ir": "", "dis": "en", "de": "in", "non": "", "under": "over"}


def are_alike(gold: Sequence[str], answer: Sequence[str], least: float) -> NDArray[np.bool_]:
    """Says for each pair of texts in lower case whether they are the same, from a similarity of `least`."""
    kinds: dict[object, int] = {}
    ours, theirs = (np.array([kinds.setdefault(_facts(text), len(kinds)) for text in side]) for side in (gold, answer))
    alike = (process.cdist(gold, answer, scorer=fuzz.ratio) >= 100 * least - 1e-4) & (ours[:, None] == theirs)
    may_oppose = [np.array([bool(_words(text)[1]) for text in side]) for side in (gold, answer)]
    for row, column in np.argwhere(alike & (may_oppose[0][:, None] | may_oppose[1])):
        alike[row, column] = not (_opposes(gold[row], answer[column]) or _opposes(answer[column], gold[row]))
    return np.asarray(alike)


@lru_cache(maxsize=10_000)
def _facts(text: str) -> tuple[tuple[str, ...], int]:
    """Gives what a slip of the pen must not change: the numbers in their order, and the count of negations."""
    return tuple(map(_plain_number, _NUMBER.findall(text))), len(_NEGATION.findall(text))


def _plain_number(written: str) -> str:
    """Writes a number plainly, such as `1500` for `1,500.00` and `2` for `two`."""
    return _NUMBER_WORDS.get(written) or re.sub(r",(?=\d{3}\b)|\.00?$", "", written)


@lru_cache(maxsize=10_000)
def _words(text: str) -> tuple[frozenset[str], tuple[tuple[str, str], ...]]:
    """Gives a text's words, and those of them that may be an opposite, each with what it would be the opposite of."""
    words = frozenset(re.findall(r"\w+", text))
    opposites = (
        (word, other + word.removeprefix(start))
        for word in words
        for start, instead in _OPPOSITES.items()
        for other in {"", instead}
        if word.startswith(start) and len(word) > len(start) + 2
    )
    return words, tuple(opposites)


def _opposes(text: str, other: str) -> bool:
    """Says whether a text has a word such as `unpaid` where the other has `paid`."""
    (ours, opposites), theirs = _words(text), _words(other)[0]
    return any(word not in theirs and plain in theirs and plain not in ours for word, plain in opposites)
