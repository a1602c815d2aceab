"""What a notation has parsed, as the document that the schema asks for. A value has the schema's type."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cocogen_tasks.core.shapes import Shape, type_of

_NUMBER = re.compile(r"[-+]?(?:\d{1,100}\.?\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,3})?", re.ASCII)
_NULL = ("", "~", "null")
_TRUTHS = {"true": True, "false": False}
_OTHER_TRUTHS = {"yes": True, "no": False}


class Bare(str):
    """A value that was written without quotes, such as `010` or `NO`, so that only the schema knows its type."""


class Unclosed:
    """A list or an object that was never closed."""


class UnclosedList(list[Any], Unclosed):
    pass


class UnclosedObject(dict[str, Any], Unclosed):
    pass


def typed(value: Any, shape: Shape, strictly: bool = False) -> Any:
    """Unless `strictly`, names may have another case, a number may be in quotes, and one item may stand for a list."""
    if isinstance(value, dict):
        document = {}
        for written, member in value.items():
            key = None if strictly or shape.is_map else shape.key_for(str(written))
            key = str(written) if key is None or key in value else key
            document[key] = typed(member, shape.member(key), strictly)
        return [typed(value, shape.item())] if _is_lone_item(value, shape) and not strictly else document
    if isinstance(value, list | tuple):
        return [typed(item, shape.item(index), strictly) for index, item in enumerate(value)]
    if isinstance(value, Bare) or (isinstance(value, str) and "string" not in shape.types and not strictly):
        return _scalar(str(value), shape)
    return value


def _is_lone_item(value: dict[str, Any], shape: Shape) -> bool:
    return shape.types <= {"array", "null"} and bool(value) and all(map(shape.item().key_for, map(str, value)))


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
    """Whether a value is itself again when it is written bare."""
    again = typed(Bare(written), shape)
    return type_of(again) == type_of(value) and bool(again == value)


def answers_in(value: Any, shape: Shape, depth: int = 0) -> Iterator[tuple[Any, bool]]:
    """The answers in a value, under any wrapping names, and whether each has the schema's own names."""
    if isinstance(value, str) and depth and value.lstrip().startswith("{"):  # as the arguments of a call are
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict):
        named = [key for key in value if shape.key_for(str(key)) is not None]
        # What the schema names is never wrapping, unless the schema has no object there.
        is_wrapper = len(value) == len(named) == 1 and _holds_answer(value[named[0]], shape, named[0])
        if "object" in shape.types and (named or shape.is_map or not (value or depth)) and not is_wrapper:
            yield value, True
        elif depth < 4:
            for member in value.values():
                yield from answers_in(member, shape, depth + 1)
    elif isinstance(value, list):
        if "array" in shape.types:
            yield value, True
        elif any(isinstance(item, dict) and any(map(shape.key_for, map(str, item))) for item in value) and depth < 4:
            for item in value:
                yield from answers_in(item, shape, depth + 1)
        elif len(shape.keys) == 1 and _fits(value, shape.member(shape.keys[0])):
            yield {shape.keys[0]: value}, False


def _holds_answer(member: Any, shape: Shape, key: Any) -> bool:
    is_wanted = "object" in shape.member(shape.key_for(str(key)) or "").types
    return isinstance(member, dict) and not is_wanted and any(map(shape.key_for, map(str, member)))


def _fits(items: list[Any], shape: Shape) -> bool:
    """A list that stands alone is the schema's one member, unless it is something like the `[1]` of a citation."""
    has_parts = any(isinstance(item, list | dict) or (isinstance(item, str) and not item.isdecimal()) for item in items)
    return "array" in shape.types and bool(items) and (has_parts or shape.item().is_scalar)


# For codecs, which read documents that may have any shape


def member(value: Any, *names: str) -> Any:
    """What an object holds under the first of these names, in any case. None if it has none, or is no object."""
    members = {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    return next((members[name] for name in names if name in members), None)


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def is_word(value: Any) -> bool:
    """Text, or a number that stands for a name."""
    return isinstance(value, str | int) and not isinstance(value, bool)
