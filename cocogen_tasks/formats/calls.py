"""Reads a list that was written as one call on each line, with no brackets around it and perhaps no quotes."""

import re
from collections.abc import Iterator
from typing import Any

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.classes import Classes
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.reading.literals import read_literal
from cocogen_tasks.formats.reading.readings import Found

_CALL = r"[ \t]*(?:(?:[-*]|\d{1,3}[.)]) )?(?P<name>[^\W\d][\w/,]{0,80})\((?P<inner>.{1,1000})\)[ \t,;.]{0,9}$"
_RUN = re.compile(rf"(?m)^{_CALL}(?:\n{{1,2}}{_CALL.replace('?P<name>', '?:').replace('?P<inner>', '?:')})*")
#: Commas outside quotes and brackets: those with no space after them, and then all.
_SEPARATORS = [re.compile(rf""""[^"]*"|\([^()]*\)|(,){after}""") for after in (r"(?![ \d])|(?<!\d)(,)(?=\d)", "")]


def lists_of_calls(text: str, shape: Shape, classes: Classes) -> Iterator[Found]:
    """Finds lines such as `edge(a, b)`, for a schema whose whole answer is one list of objects."""
    key = shape.keys[0] if len(shape.keys) == 1 else None
    item = (shape.member(key) if key else shape).item()
    if "array" not in (shape.member(key) if key else shape).types or not item.keys:
        return
    for run in _RUN.finditer(text):
        calls = [_called(line["name"], line["inner"], item, classes) for line in re.finditer(f"(?m)^{_CALL}", run[0])]
        if items := [call for call in calls if call]:
            yield Found(*run.span(), {key: items} if key else items, has_gaps=len(items) < len(calls), is_loose=True)


def _called(name: str, inner: str, item: Shape, classes: Classes) -> Any:
    """Reads one call's arguments as an item. Gives None if the commas do not show which text is which argument."""

    def is_item(value: Any) -> bool:
        return isinstance(value, dict) and value.keys() <= set(item.keys) and item.has_required(value)

    if re.match(r"""\s*(?:\w+ ?=|["'])""", inner):
        found = read_literal(f"{name}({inner})", 0, classes.called) if name.isidentifier() else None
        if found and found.is_closed and is_item(found.value):
            return found.value
    for separator in _SEPARATORS:
        commas = [found.end() for found in separator.finditer(inner) if found.lastindex]
        parts = (
            inner[start : end - 1].strip() for start, end in zip([0, *commas], [*commas, len(inner) + 1], strict=True)
        )
        arguments = [part[1:-1] if re.fullmatch(r'"[^"]*"', part) else Bare(part) for part in parts]
        value = classes.called(name, arguments, {})
        if all(arguments) and is_item(value) and all(argument in value.values() for argument in arguments):
            return value
    return None
