"""Where in a parsed value the answer is. Of all the ways to read it, the schema takes the one that fits it best."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.core.calls import are_calls, calls_in
from cocogen_tasks.core.conformance import validator
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.reading.documents import Bare, Spelled, as_written

#: What a call or an echoed schema holds its answer under. It wins a tie with the members around it.
_ENVELOPES = ("arguments", "parameters", "input", "args", "properties")
_DEEPEST = 5


@dataclass(frozen=True)
class Inside:
    value: Any
    #: The number of its values that are under the schema's own names.
    fit: int
    #: Whether it was an item, or a list, without the name of its list.
    is_part: bool = False


def answers_in(value: Any, shape: Shape, depth: int = 0) -> list[Inside]:
    """Finds the answers in a value: the value itself, or values inside it that fit the schema better."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):  # as the arguments of a call are
        with suppress(ValueError):
            value = json.loads(value, parse_float=Spelled)
    if not isinstance(value, dict | list) or depth > _DEEPEST:
        return []
    if are_calls(shape.root):
        calls = calls_in(value, shape.root)
        return (
            [] if calls is None else [Inside(value if calls == value else calls, len(calls), isinstance(value, dict))]
        )
    value = shape.gathered(value) if isinstance(value, dict) else value
    answer = _as_it_is(value, shape, depth)
    members = value.items() if isinstance(value, dict) else (("", item) for item in value)
    if answer and isinstance(value, list) and not answer.is_part and (answer.fit or not shape.item().keys):
        return [answer]
    # What the schema names is never wrapping, unless the schema has no such value there.
    inner = {
        at: (key, answers_in(member, shape, depth + 1))
        for at, (key, member) in enumerate(members)
        if isinstance(member, dict | list | str) and not (answer and key and _has_a_place(key, member, shape))
    }
    found = [inside for _, answers in inner.values() for inside in answers]
    fit = sum(inside.fit + 0.5 * (key in _ENVELOPES) for key, answers in inner.values() for inside in answers)
    if answer and (answer.fit >= fit or (answer.is_part and all(inside.is_part for inside in found))):
        return [answer]
    return [Inside(value, answer.fit if answer else 0)] if not depth and _is_valid_as_it_stands(value, shape) else found


def _is_valid_as_it_stands(value: Any, shape: Shape) -> bool:
    """Tells whether the schema allows a value with its extra members, and the value is no wrapper of a call."""
    if not isinstance(value, dict) or not shape.keys or not shape.has_required(value):
        return False
    is_named = bool(value.keys() & {"name", "type"} and value.keys() & set(_ENVELOPES))
    if is_named or value.keys() & {"arguments", "tool_calls", "function", "function_call"}:
        return False
    # Without quotes, a line such as `Here it is:` or `Output:` reads as a member.
    has_lead_in = any(" " in str(key) or key in ("Output", "Answer") for key in value)
    if has_lead_in and any(isinstance(member, Bare) for _, member in values_of(value)):
        return False
    return bool(validator(shape).is_valid(as_written(value, shape)))


def _as_it_is(value: dict[Any, Any] | list[Any], shape: Shape, depth: int) -> Inside | None:
    key, whole = sole_list(shape)
    if isinstance(value, list):
        if "array" in shape.types:
            return Inside(value, _fit(value, shape))
        is_documents = any(isinstance(item, dict) and any(map(shape.key_for, map(str, item))) for item in value)
        return (
            Inside({key: value}, _fit(value, whole), True)
            if key and not is_documents and _is_list(value, whole)
            else None
        )
    if "object" in shape.types and (shape.is_map or any(map(shape.key_for, map(str, value))) or not (value or depth)):
        return Inside(value, _fit(value, shape))
    if whole and whole.item().keys and (fit := _fit(value, whole.item())):
        return Inside({key: [value]} if key else [value], fit, True)
    return None


def sole_list(shape: Shape) -> tuple[str | None, Any]:
    """Gives the name and shape of the list that makes up a whole answer, if one does. A top-level list has no name."""
    if len(shape.keys) == 1 and "array" in shape.member(shape.keys[0]).types:
        return shape.keys[0], shape.member(shape.keys[0])
    return None, shape if shape.types <= {"array", "null"} else None


def _is_list(items: list[Any], shape: Shape) -> bool:
    """Tells whether a lone list is the schema's one member, and not something like the `[1]` of a citation."""
    has_parts = any(isinstance(item, list | dict) or (isinstance(item, str) and not item.isdecimal()) for item in items)
    return bool(items) and (has_parts or shape.item().is_scalar)


def _has_a_place(key: Any, member: Any, shape: Shape) -> bool:
    name = str(key) if shape.is_map else shape.key_for(str(key))
    return name is not None and (not isinstance(member, dict) or not shape.member(name).is_scalar)


def _fit(value: Any, shape: Shape) -> int:
    if isinstance(value, dict):
        names = ((str(key) if shape.is_map else shape.key_for(str(key)), member) for key, member in value.items())
        return (
            sum(_fit(member, shape.member(name)) for name, member in names if name is not None) if shape.objects else 0
        )
    if isinstance(value, list):
        fitting = [(item, shape.item(index)) for index, item in enumerate(value) if _may_be(item, shape.item(index))]
        return sum(_fit(item, place) for item, place in fitting) + (not value)
    return 1


def _may_be(item: Any, shape: Shape) -> bool:
    """Tells whether an item could have the type of its place. A number can't be an object or a text."""
    if isinstance(item, dict | list) or "integer" in shape.types:
        return True
    is_number = isinstance(item, int | float) or (isinstance(item, Bare) and item.isdecimal())
    return not is_number and (not shape.types <= {"object", "null"} or "{" in str(item))


def joined(answers: Sequence[Inside], shape: Shape, from_tools: bool) -> Inside | None:
    """Joins several answers in a row into one list, if each holds one item or call and none repeats another."""
    key, whole = sole_list(shape)
    if key is None and whole is None:
        lists = [name for name in shape.keys if "array" in shape.member(name).types]
        key = lists[0] if len(lists) == 1 else None
    if (
        (key or whole) is None
        or len(answers) < 2
        or not all(isinstance(answer.value, dict) == bool(key) for answer in answers)
    ):
        return None
    each = [answer.value.get(key) if key else answer.value for answer in answers]
    others = {repr({name: member for name, member in answer.value.items() if name != key}) for answer in answers if key}
    if len(others) > 1 or not all(isinstance(listed, list) and (from_tools or len(listed) == 1) for listed in each):
        return None
    items = [item for listed in each for item in listed]
    if len(set(map(repr, items))) < len(items) and not all(answer.is_part for answer in answers):
        return None
    return Inside(answers[0].value | {key: items} if key else items, sum(answer.fit for answer in answers), True)
