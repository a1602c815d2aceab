"""What a notation has parsed, as the document that the schema asks for. A value has the schema's type."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.unions import type_of
from cocogen_tasks.formats.reading.amounts import amount_in

_NUMBER = re.compile(r"[-+]?(?:\d{1,100}\.?\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,3})?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"(?<![\d,])\d+,\d{1,2}(?![\d,])|\d\.\d{3},\d")
_NULL = ("", "~", "null")
_TRUTHS = {"true": True, "false": False}
_OTHER_TRUTHS = {"yes": True, "no": False}


class Bare(str):
    """A value that was written without quotes, such as `010` or `NO`, so that only the schema knows its type."""


class Resolved(Bare):
    """One to which the notation's parser gives a `value`. That counts if the schema allows its type."""

    value: Any


class Spelled(float):
    """A number that keeps its `text`, since `4.10` is not `4.1` where a text is wanted."""

    text: str

    def __new__(cls, text: str) -> "Spelled":
        number = super().__new__(cls, text)
        number.text = text
        return number


class Unclosed:
    """A list or an object that was never closed."""


class UnclosedList(list[Any], Unclosed):
    pass


class UnclosedObject(dict[str, Any], Unclosed):
    pass


@dataclass
class Typing:
    """Gives values the schema's types. `flags` says whether that took more than the standard parser would do."""

    #: The input, which may show how its numbers are written.
    query: str = ""
    flags: set[str] = field(default_factory=set)

    def typed(self, value: Any, shape: Shape) -> Any:
        if isinstance(value, Resolved) and (value.value is None or type_of(value.value) in shape.types):
            return value.value if value or "null" in shape.types else _scalar("", shape)
        if isinstance(value, dict):
            return self._object(value, shape.narrowed(value))
        if isinstance(value, list | tuple):
            return [self.typed(item, shape.item(index)) for index, item in enumerate(value)]
        if isinstance(value, Spelled):
            wants_text = "string" in shape.types and "integer" not in shape.types and not are_calls(shape.root)
            return self._repaired(value.text) if wants_text else self.typed(float(value), shape)
        if isinstance(value, float) and value.is_integer() and shape.types & {"integer", "number"} == {"integer"}:
            return value if are_calls(shape.root) else int(value)
        # A function gets its arguments as they are written, so "5" is no number there.
        is_text = "string" in shape.types or are_calls(shape.root)
        if not isinstance(value, str) or (is_text and not isinstance(value, Bare)):
            return value
        if "string" not in shape.types and value.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                return self._repaired(self.typed(json.loads(value, parse_float=Spelled), shape))
        found = _scalar(str(value), shape)
        if isinstance(found, str) and "integer" in shape.types and "string" not in shape.types:
            return self._amount(found, shape)
        return found if isinstance(value, Bare) or isinstance(found, str) else self._repaired(found)

    def _repaired(self, value: Any) -> Any:
        self.flags.add("repaired")
        return value

    def _object(self, value: dict[Any, Any], shape: Shape) -> Any:
        if shape.is_scalar and "string" in shape.types and len(value) == 1:
            ((name, member),) = value.items()
            if isinstance(member, Bare):  # a colon in a text
                return self._repaired(f"{name}: {member}".rstrip())
        if (
            shape.types <= {"array", "null"}
            and not are_calls(shape.root)
            and value
            and all(map(shape.item().key_for, map(str, value)))
        ):
            return self._repaired([self.typed(value, shape.item())])
        if (gathered := shape.gathered(value)) is not value:
            value = self._repaired(gathered)
        document = {}
        for written, member in value.items():
            key = None if are_calls(shape.root) else shape.name_of(str(written))
            key = str(written) if key is None or key in value else self._repaired(key)
            document[key] = self.typed(member, shape.member(key))
        return document

    def _amount(self, text: str, shape: Shape) -> Any:
        if not (amount := amount_in(text)):
            return text
        value = amount.value
        if amount.other is not None and "number" not in shape.types:
            value = max(value, amount.other, key=abs)  # a whole number has no decimals
        elif amount.other is not None and _has_decimal_commas(self.query):
            self.flags.add("ambiguous_number")
            return text
        return self._repaired(_scalar(f"{value:f}", shape))


@lru_cache(maxsize=8)
def _has_decimal_commas(query: str) -> bool:
    return bool(_DECIMAL_COMMA.search(query))


def as_written(value: Any, shape: Shape) -> Any:
    """Gives a parsed value with no repair. Only what has no quotes gets its type from the schema."""
    if isinstance(value, dict):
        place = shape.narrowed(value)
        return {str(key): as_written(member, place.member(str(key))) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(item, shape.item(index)) for index, item in enumerate(value)]
    if isinstance(value, Bare):
        typing = Typing()
        found = typing.typed(value, shape)
        return str(value) if typing.flags else found
    return float(value) if isinstance(value, Spelled) else value


def typed(value: Any, shape: Shape) -> Any:
    return Typing().typed(value, shape)


def _scalar(text: str, shape: Shape) -> Any:
    types, word = shape.types, text.strip().lower()
    if text in shape.choices:
        return text
    if word in _NULL or text == "None":
        if "null" in types:
            return None
        if "string" not in types:
            return [] if "array" in types else {} if "object" in types else None
        return None if text in ("~", "null") else text
    truths = _TRUTHS if "string" in types else _TRUTHS | _OTHER_TRUTHS
    if word in truths and "boolean" in types:
        return truths[word]
    has_leading_zero = "string" in types and re.match(r"[-+]?0\d", word)
    if _NUMBER.fullmatch(word) and not has_leading_zero and math.isfinite(float(word)):
        number = int(word) if word.lstrip("+-").isdecimal() else float(word)
        if "number" not in types and number == int(number) and "integer" in types:
            return int(number)
        if type_of(number) in types or "string" not in types:
            return number
    return text


def reads_back(written: str, value: Any, shape: Shape) -> bool:
    """Tells whether a value that is written without quotes is read as the same value."""
    again = _scalar(written, shape)
    return type_of(again) == type_of(value) and bool(again == value)


# For codecs, which read documents that may have any shape


def member(value: Any, *names: str) -> Any:
    """Looks up the first of these names in an object, ignoring case. Gives None if there is none."""
    members = {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    return next((members[name] for name in names if name in members), None)


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def is_word(value: Any) -> bool:
    """Tells whether a value is a text, or a whole number that stands for a name."""
    return isinstance(value, str | int) and not isinstance(value, bool)
