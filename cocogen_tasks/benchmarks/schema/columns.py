"""Which of a user's fields are the input, which the answer, and which are tags. No label may end up in the input."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.benchmarks.schema.values import is_absent, rule_of
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.reading.finding import without_fence
from cocogen_tasks.formats.reading.marks import without_stop_mark

INPUT, OUTPUT = "input", "output"
#: A field of one of these names is plainly an input, or a part of one.
_INPUTS = (
    *("text", "question", "message", "prompt", "query", "email", "document", "body", "content"),
    *("utterance", "sentence", "request", "subject", "context"),
)
_ANSWERS = (OUTPUT, "answer", "label", "labels", "expected", "gold", "target")
#: The row numbers that a data frame writes, and fields of ours.
_NO_DATA = re.compile(r"|id|index|tags|unnamed:_\d+|__index_level_\d+__|\(.* of a review\)")


@dataclass(frozen=True)
class Columns:
    inputs: tuple[str, ...]
    #: One field that holds the whole answer, or else a column for each of its members.
    answers: tuple[str, ...]
    is_spread: bool
    tags: tuple[str, ...]


def likely_names(shape: Shape) -> set[str]:
    return {INPUT, *_INPUTS, *_ANSWERS, *map(field_name, shape.keys)}


def columns_in(records: Sequence[Record], shape: Shape, inputs: list[str], answers: list[str]) -> Columns:
    """`inputs` and `answers` are those that the user has named."""
    names = list(dict.fromkeys(name for record in records for name in record))
    inputs, answers = inputs or [INPUT] * (INPUT in names), answers or [OUTPUT] * (OUTPUT in names)
    if unknown := [name for name in (*inputs, *answers) if name not in names]:
        raise CocogenError(f"it has no field {unknown[0]}. Its fields are: {', '.join(names)}.")

    def most(name: str, holds: Callable[[Any], bool]) -> bool:
        values = [record[name] for record in records if not is_absent(record.get(name))]
        return 2 * sum(map(holds, values)) > len(values)

    free = [name for name in names if name not in inputs and not _NO_DATA.fullmatch(name)]
    wholes = [name for name in free if shape.key_for(name) is None or len(shape.keys) == 1 or name in _ANSWERS]
    answers = answers or [name for name in wholes if most(name, lambda value: fits(value, shape))]
    if not answers and shape.sole_value and not any(map(shape.key_for, names)):  # a column of labels
        choices = set(map(str, shape.member(shape.sole_value).choices))
        answers = [name for name in free if most(name, lambda value: without_stop_mark(str(value)).strip() in choices)]
        answers = answers or [name for name in free if name in _ANSWERS]
    if len(answers) > 1:
        raise CocogenError(
            f"both {answers[0]} and {answers[1]} fit the schema. Name the right answer with --answer-field."
        )
    if is_spread := not answers:
        answers = _members(names, inputs, shape)
    free = [name for name in free if name not in answers]
    inputs = inputs or _the_input([name for name in free if most(name, lambda value: isinstance(value, str))], names)
    return Columns(tuple(inputs), tuple(answers), is_spread, tuple(name for name in free if name not in inputs))


def _members(names: list[str], inputs: list[str], shape: Shape) -> list[str]:
    """A column for each of the schema's fields."""
    columns = {name: key for name in names if name not in inputs and (key := shape.key_for(name)) is not None}
    if not columns:
        raise CocogenError(
            f"none of its fields ({', '.join(names)}) holds answers that fit the schema. "
            f"Call that field {OUTPUT}, or name it with --answer-field, and the input with --input-field."
        )
    if lacking := [key for key in shape.keys if key not in columns.values() and not rule_of(shape.member(key)).ignored]:
        others = ", ".join(name for name in names if name not in columns and not _NO_DATA.fullmatch(name))
        raise CocogenError(
            f"the schema's {', '.join(lacking)} has no column. Give that name to one of the others ({others}), "
            "or add an empty column if no row has a value."
        )
    return list(columns)


def _the_input(texts: list[str], names: list[str]) -> list[str]:
    if not texts:
        raise CocogenError(f"it has no text to be the input. Name one of {', '.join(names)} with --input-field.")
    if len(plain := [name for name in texts if name in _INPUTS] or texts) > 1:
        raise CocogenError(
            f"any of {', '.join(texts)} could be the input, or a label that no model may see. "
            f"Name what is to be sent, as in --input-field {','.join(plain[:2])}."
        )
    return plain


def fits(value: Any, shape: Shape) -> bool:
    """Loosely, since much gold breaks its schema."""
    with suppress(CocogenError):
        value = decoded(value)
    if isinstance(value, list):
        return "array" in shape.types and (not value or shape.item().is_scalar or fits(value[0], shape.item()))
    is_object = isinstance(value, dict) and "object" in shape.types
    return is_object and (shape.is_map or not value or any(map(shape.has_name, map(str, value))))


def decoded(value: Any) -> Any:
    """A cell holds a document as JSON, or as Python prints it, which is what pandas writes.

    In a fine-tuning set it may stand in a fence, or end in a mark such as `END`.
    """
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", "```")):
        return value
    value = without_fence(without_stop_mark(value))
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value.strip())))
        raise CocogenError(f"the answer is not valid JSON ({error}).") from None
