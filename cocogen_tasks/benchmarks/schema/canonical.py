"""Spells each value of an answer as the schema wants it, which is how it is scored and how `Prompt.parse` gives it."""

import json
from contextlib import suppress
from typing import Any

import regex
from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.benchmarks.schema.times import TIME_FORMATS, is_allowed, is_standard_time, time_in
from cocogen_tasks.benchmarks.schema.values import is_absent, is_respelled, number_in
from cocogen_tasks.core.paths import field_of, values_of
from cocogen_tasks.core.shapes import NUMERIC_KEY, Schema, Shape
from cocogen_tasks.core.structures import fold
from cocogen_tasks.core.unions import type_of
from cocogen_tasks.formats import Codec
from cocogen_tasks.formats.reading.amounts import is_a_word_for_nothing
from cocogen_tasks.formats.reading.documents import Bare, typed


def canonical(value: Any, shape: Shape) -> Any:
    """Respells a value in ways that scoring takes as the same, such as `Express` for `express`."""
    if isinstance(value, list) and "array" not in shape.types and len(value) == 1:
        return canonical(value[0], shape)
    if (is_absent(value) and type_of(value) not in shape.types) or _is_nothing(value, shape):
        return _empty(shape)
    if isinstance(value, list):
        items = [canonical(item, shape.item(index)) for index, item in enumerate(value)]
        return [item for index, item in enumerate(items) if item is not None or "null" in shape.item(index).types]
    if shape.types <= {"array", "null"} and value is not None:
        return [canonical(value, shape.item())]
    return _object(value, shape) if isinstance(value, dict) else _plain(value, shape)


def _empty(shape: Shape) -> Any:
    return None if "null" in shape.types else [] if "array" in shape.types else None


def _object(value: dict[str, Any], shape: Shape) -> dict[str, Any]:
    document = {}
    for written, member in shape.without_computed(value).items():
        key = shape.name_of(written)
        key = written if key is None or key in value else key
        is_named = key in shape.keys or shape.is_map
        cleaned = canonical(member, shape.member(key)) if is_named else member
        if not is_absent(cleaned) or (is_named and type_of(cleaned) in shape.member(key).types):
            document[key] = cleaned
    for key in shape.objects[0].get("required", ()) if len(shape.objects) == 1 else ():
        if key not in document and shape.member(key).types & {"null", "array"}:
            document[key] = _empty(shape.member(key))
    return document


def _plain(value: Any, shape: Shape) -> Any:
    if value is None:
        return value
    if choices := shape.choices_like(value):
        return choices[0]
    if (kind := shape.note("format")) in TIME_FORMATS and not (
        isinstance(value, str) and is_standard_time(value, kind)
    ):
        with suppress(ValueError):
            return value if (moment := time_in(str(value), shape)) is None else to_jsonable_python(moment)
    if isinstance(value, str) and shape.note(NUMERIC_KEY) and is_respelled(value, number := number_in(value, shape)):
        return value if number is None else f"{number:f}"
    if isinstance(value, str):
        return value if "string" in shape.types else typed(Bare(value), shape)
    if isinstance(value, float) and value.is_integer() and "number" not in shape.types and "integer" in shape.types:
        return int(value)
    return json.dumps(value) if type_of(value) not in shape.types and "string" in shape.types else value


def _is_nothing(value: Any, shape: Shape) -> bool:
    """Says whether it is a word such as `n/a` in a field that could not have it, such as one of numbers or dates."""
    if not isinstance(value, str) or not is_a_word_for_nothing(value) or shape.choices_like(value):
        return False
    texts = [option for option in shape.options if option.get("type", "string") == "string" and "enum" not in option]
    free = [option for option in texts if option.get("format") not in TIME_FORMATS and NUMERIC_KEY not in option]
    return bool(shape.options) and not any(regex.search(option.get("pattern", ""), value) for option in free)


def without_blanks(answer: Any, gold: Any, place: DocumentPlace) -> Any:
    """Gives the answer without such words. One stays where the gold has the same word in that field."""
    if not any(_is_blank(value) for _, value in values_of(answer)):
        return answer
    meant = {(field_of(path), fold(value)) for path, value in values_of(gold) if _is_blank(value)}

    def is_nothing(value: Any, at: DocumentPlace) -> bool:
        if not _is_blank(value) or (field_of(at.path), fold(value)) in meant:
            return False
        return not at.shape.choices_like(value) and fold(str(at.shape.default or "")) != fold(value)

    def cleaned(value: Any, at: DocumentPlace) -> Any:
        if isinstance(value, dict):
            members = ((key, member, at.member(key)) for key, member in value.items())
            return {
                key: cleaned(member, its_place)
                for key, member, its_place in members
                if not is_nothing(member, its_place)
            }
        if isinstance(value, list):
            return [cleaned(item, at.item(index)) for index, item in enumerate(value)]
        return None if is_nothing(value, at) else value

    return cleaned(answer, place)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and is_a_word_for_nothing(value)


_LONGEST_ANSWER = 500_000  # characters


class DocumentCodec(Codec[Any, Any]):
    longest = _LONGEST_ANSWER

    def __init__(self, schema: Schema, context: str) -> None:
        self._schema, self._context, self._shape = schema, context, Shape.of(schema)

    def schema(self, given: Any) -> Schema:
        return self._schema

    def context(self, given: Any) -> str:
        return self._context

    def input_document(self, given: Any) -> Any:
        return given

    def answer_document(self, given: Any, structure: Any) -> Any:
        return structure

    def structure(self, given: Any, document: Any) -> Any:
        return canonical(document, self._shape) if isinstance(document, dict | list) else None

    def repairs(self, document: Any, structure: Any) -> bool:
        return bool(structure != document and not is_allowed(document, self._shape))

    def drops(self, given: Any, document: Any, kept: Any) -> bool:
        return False
