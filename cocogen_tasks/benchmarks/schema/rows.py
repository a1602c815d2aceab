"""A user's file as examples: which fields are the input and the answer, and whether each answer fits the schema."""

import ast
import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.validity import faults
from cocogen_tasks.benchmarks.schema.values import as_time, is_absent
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import gather_examples
from cocogen_tasks.files.fields import as_text, require
from cocogen_tasks.files.records import Record, columns_of, read_records
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.reading.documents import Bare, typed

logger = logging.getLogger(__name__)
INPUT, OUTPUT = "input", "output"
#: The row numbers that a data frame writes, and fields of ours.
_NO_INPUT = re.compile(r"|id|index|tags|unnamed:_\d+|__index_level_\d+__")
_MOST_FAULTS_A_ROW = 5


@dataclass(frozen=True)
class Columns:
    inputs: tuple[str, ...]
    #: One field that holds the whole answer, or else a column for each of its members.
    answers: tuple[str, ...]
    is_spread: bool = False


def read_examples(
    path: Path, shape: Shape, input_field: str | None, answer_field: str | None
) -> tuple[list[Example[Any, Any]], Columns]:
    problems = Problems()
    records = list(read_records(path, columns_of(path), problems))
    if len(records) == 1 and (inner := _rows_within(records[0][1], shape)):
        records = [(records[0][0], {field_name(name): value for name, value in row.items()}) for row in inner]
    if not records:
        problems.raise_any()
        raise CocogenError(f"{path} holds no examples.")
    try:
        layout = _layout([record for _, record in records], shape, input_field, answer_field)
    except CocogenError as error:
        raise CocogenError("\n".join([*problems.found, f"{path}: {error}"])) from None

    if not input_field and layout.inputs != (INPUT,):
        logger.warning("%s: the input is %s. --input-field chooses other fields.", path, " and ".join(layout.inputs))

    def convert(record: Record) -> tuple[Any, Any]:
        return read_input(record, layout.inputs), _gold(record, layout, shape)

    return gather_examples(path, records, convert, problems), layout


def _rows_within(record: Record, shape: Shape) -> list[Record]:
    """As in `{"examples": [...]}`."""
    lists = [
        own for own in record.values() if isinstance(own, list) and own and all(isinstance(row, dict) for row in own)
    ]
    return lists[0] if len(lists) == 1 and any(_fits(value, shape) for value in lists[0][0].values()) else []


def _layout(records: Sequence[Record], shape: Shape, input_field: str | None, answer_field: str | None) -> Columns:
    names = list(dict.fromkeys(name for record in records for name in record))
    inputs = [field_name(name) for name in input_field.split(",")] if input_field else [INPUT] * (INPUT in names)
    answers = [field_name(answer_field)] if answer_field else [OUTPUT] * (OUTPUT in names)
    if unknown := [name for name in (*inputs, *answers) if name not in names]:
        raise CocogenError(f"it has no field {unknown[0]}. Its fields are: {', '.join(names)}.")

    def most(name: str, holds: Any) -> bool:
        values = [record[name] for record in records if not is_absent(record.get(name))]
        return 2 * sum(map(holds, values)) > len(values)

    free = [name for name in names if name not in inputs and not _NO_INPUT.fullmatch(name)]
    answers = answers or [name for name in free if most(name, lambda value: _fits(value, shape))]
    if len(answers) > 1:
        raise CocogenError(
            f"both {answers[0]} and {answers[1]} fit the schema. Name the right answer with --answer-field."
        )
    if is_spread := not answers:
        answers = [name for name in names if name not in inputs and shape.key_for(name) is not None]
        if not answers or not shape.has_required({str(shape.key_for(name)): None for name in answers}):
            raise CocogenError(
                f"none of its fields ({', '.join(names)}) holds answers that fit the schema. "
                f"Call that field {OUTPUT}, or name it with --answer-field, and the input with --input-field."
            )
    inputs = inputs or [
        name for name in free if name not in answers and most(name, lambda value: isinstance(value, str))
    ]
    if not inputs:
        raise CocogenError(f"it has no text to be the input. Name one of {', '.join(names)} with --input-field.")
    return Columns(tuple(inputs), tuple(answers), is_spread)


def _fits(value: Any, shape: Shape) -> bool:
    """Loosely, since much gold breaks its schema."""
    with suppress(CocogenError):
        value = _decoded(value)
    if isinstance(value, list):
        return "array" in shape.types and (not value or shape.item().is_scalar or _fits(value[0], shape.item()))
    return (
        isinstance(value, dict)
        and "object" in shape.types
        and (shape.is_map or any(map(shape.key_for, map(str, value))))
    )


def _decoded(value: Any) -> Any:
    """A cell holds a document as JSON, or as Python prints it, which is what pandas writes."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value.strip())))
        raise CocogenError(f"the answer is not valid JSON ({error}).") from None


def read_input(record: Record, names: Sequence[str]) -> Any:
    """One field is a text, and several are an object, in which some may be empty."""
    given = {name: record[name] for name in names if not is_absent(record.get(name))}
    if not given:
        require({}, *names)
    texts = {
        name: as_text(name, one).replace("\r\n", "\n") if isinstance(one, str) else one for name, one in given.items()
    }
    if len(names) > 1 or isinstance(texts[names[0]], list):
        return texts
    return texts[names[0]] if isinstance(texts[names[0]], dict) else str(texts[names[0]])


def _gold(record: Record, layout: Columns, shape: Shape) -> Any:
    if layout.is_spread:
        keys = {str(shape.key_for(name)): record[name] for name in layout.answers if name in record}
        gold: Any = {key: _cell(value, shape.member(key)) for key, value in keys.items()}
    else:
        require(record, *layout.answers)
        gold = _decoded(record[layout.answers[0]])
    gold = _tidied(gold, shape)
    if found := faults(gold, shape):
        rest = [f"and {len(found) - _MOST_FAULTS_A_ROW} more faults."] * (len(found) > _MOST_FAULTS_A_ROW)
        raise CocogenError("\n".join(found[:_MOST_FAULTS_A_ROW] + rest))
    return gold


def _cell(value: Any, shape: Shape) -> Any:
    if not isinstance(value, str):
        return value
    if not shape.is_scalar and value.lstrip().startswith(("{", "[")):
        return _decoded(value)
    return value if value and "string" in shape.types else typed(Bare(value), shape)


def _tidied(value: Any, shape: Shape) -> Any:
    """Without what tables add: null for a member that was left out, NaN for null, and 2.0 for 2."""
    if isinstance(value, dict):
        names = {
            key: key if shape.is_map or shape.key_for(key) in value else shape.key_for(key) or key for key in value
        }
        members = {names[key]: _tidied(member, shape.member(names[key])) for key, member in value.items()}
        allowed = [key for key in shape.keys if "null" in shape.member(key).types]
        return {key: member for key, member in members.items() if member is not None or key in allowed or shape.is_map}
    if isinstance(value, list):
        return [_tidied(item, shape.item(index)) for index, item in enumerate(value)]
    if isinstance(value, float):
        return None if value != value else int(value) if value.is_integer() and "number" not in shape.types else value
    if isinstance(value, str) and shape.note("format") == "date" and (day := as_time(value, "date")):
        return str(day)  # as the prompt asks for it
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
