"""Removes from an answer what a provider's strict form of the schema forced the model to write."""

import json
import re
from contextlib import suppress
from typing import Any

from cocogen_tasks.core.calls import are_calls, function_called
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.strictness import WRAPPER, is_wrapped, without_forced_nulls
from cocogen_tasks.formats.notations.json import as_json
from cocogen_tasks.formats.reading.thinking import without_thinking


def as_meant(completion: str, schema: Schema | None, is_call: bool) -> str:
    """Gives the completion without the object around a list, and without the nulls for members that are left out."""
    if not schema:
        return completion
    said = without_thinking(completion)[0]
    meant = said if is_call else _unwrapped(said, schema)
    with suppress(ValueError, RecursionError):
        if "null" in meant and (kept := _without_nulls(document := json.loads(meant), schema)) != document:
            return as_json(kept)
    return completion if meant == said else meant


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _unwrapped(text: str, schema: Schema) -> str:
    """Removes the object that a server needs around a list or a union to hold it to a schema."""
    found = re.fullmatch(rf'\s*{{\s*"{WRAPPER}"\s*:(.*?)(}}\s*)?', text, re.DOTALL)
    return found[1] if found and is_wrapped(Shape.of(schema)) and is_json(found[1]) else text


def _without_nulls(document: Any, schema: Schema) -> Any:
    if not (are_calls(schema) and isinstance(document, list)):
        return without_forced_nulls(document, Shape.of(schema))

    def call_without_nulls(call: Any) -> Any:
        function = function_called(call.get("name"), schema) if isinstance(call, dict) and "arguments" in call else None
        if not function:
            return call
        return call | {"arguments": without_forced_nulls(call["arguments"], Shape.of(function["parameters"]))}

    return list(map(call_without_nulls, document))
