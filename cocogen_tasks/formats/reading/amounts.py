"""A number as people write it, such as `$2,480.75`, `2.480,75 EUR` or `(RM9.00)`, and words for no value at all."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from cocogen_tasks.core.structures import fold

_AMOUNT = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d()+-]{0,8}?) ?(?P<inner_sign>-?)"
    r"(?P<digits>\d(?:[\d.,'_ ]{0,60}\d)?) ?(?P<after>[^\d()+-]{0,8})"
)
_BRACKETED = re.compile(r"([^\d()]{0,8})\(([^()]*)\)([^\d()]{0,8})")
#: The minus sign, a curly apostrophe, and Arabic's decimal and thousands separators.
_SIGNS = str.maketrans("\u2212\u2019\u066b\u066c", "-'.,")
_NO_VALUE = frozenset(
    {"n/a", "na", "n.a", "none", "null", "nil", "nan", "unknown", "unspecified", "-", "--", "\u2013", "\u2014"}
    | {f"not {word}" for word in ("available", "applicable", "specified", "mentioned", "provided", "stated", "given")}
)


@dataclass(frozen=True)
class Amount:
    value: Decimal
    #: What it is with a decimal comma, if it can be read both ways, as `1,234` can.
    other: Decimal | None
    currency: str


@lru_cache(maxsize=10_000)
def amount_in(text: str) -> Amount | None:
    """Reads a text that is one number and nothing else but a currency. Brackets make it a debit, as in accounts."""
    plain = " ".join(with_ascii_digits(text).translate(_SIGNS).split())
    debit = _BRACKETED.fullmatch(plain)
    if not (found := _AMOUNT.fullmatch("".join(debit.groups()).strip() if debit else plain)):
        return None
    marks = [mark for name in ("before", "after") if (mark := found[name].strip())]
    if not all(map(_is_currency, marks)) or not (readings := _readings(found["digits"])):
        return None
    sign = -1 if debit or "-" in found["sign"] + found["inner_sign"] else 1
    return Amount(sign * readings[0], sign * readings[1] if len(readings) > 1 else None, " ".join(marks))


def with_ascii_digits(text: str) -> str:
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def _is_currency(mark: str) -> bool:
    from babel import Locale
    from price_parser import Price

    # price_parser does not know the French way to say whose dollar or pound it is, as in $US.
    if mark[0] in "$£" and mark in Locale("fr").currency_symbols.values():
        return True
    return (Price.fromstring(f"1 {mark}").currency or "").rstrip(".") == mark.rstrip(".") != ""


def _readings(digits: str) -> list[Decimal]:
    """Gives its values with a decimal point and with a decimal comma, of those that its groups of digits allow."""
    from babel.numbers import NumberFormatError, parse_decimal

    found = []
    for locale, between in (("en_US", ","), ("en_IN", ","), ("de_DE", ".")):
        grouped = re.sub(r"['_ ]", between, digits)
        if grouped == digits or between not in digits:
            with suppress(NumberFormatError, ArithmeticError):
                found.append(parse_decimal(grouped, locale, strict=True))
    return list(dict.fromkeys(found))


def is_a_word_for_nothing(text: str) -> bool:
    """Tells whether a text says that there is no value, as `n/a` does."""
    return len(text) < 30 and fold(text).removesuffix(".") in _NO_VALUE
