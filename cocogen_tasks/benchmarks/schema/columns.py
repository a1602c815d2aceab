"""Finds which of a user's fields are the input, the answer and the tags, and reads the gold from its columns.

No label may end up in the input.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks.schema.times import as_time, day_comes_first, schema_faults
from cocogen_tasks.benchmarks.schema.values import is_absent, rule_of
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import field_of, shape_at, values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.examples import as_list
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.reading.documents import Bare, typed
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
    """Sorts a file's fields into inputs, answers and tags. `inputs` and `answers` are those that the user has named."""
    names = list(dict.fromkeys(name for record in records for name in record))
    inputs = inputs or ([INPUT] if INPUT in names else [])
    answers = answers or ([OUTPUT] if OUTPUT in names else [])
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
    """Finds the column of each of the schema's fields."""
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
    """Says whether a value roughly has the schema's shape. Much gold breaks its schema, so this is lenient."""
    with suppress(CocogenError):
        value = decoded(value)
    if isinstance(value, list):
        return "array" in shape.types and (not value or shape.item().is_scalar or fits(value[0], shape.item()))
    is_object = isinstance(value, dict) and "object" in shape.types
    return is_object and (shape.is_map or not value or any(map(shape.has_name, map(str, value))))


def decoded(value: Any) -> Any:
    """Reads a document from a cell, where it is JSON or a Python literal, which is what pandas writes.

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


_MOST_FAULTS_A_ROW = 5


_DATES = ("date", "date-time")


def gold_of(record: Record, columns: Columns, shape: Shape, orders: Mapping[str, bool]) -> Any:
    """Gives None for a row with no gold. `orders` says by field whether its dates have the day first."""
    if (gold := _as_given(record, columns, shape)) is None:
        return None
    gold = _tidied(gold, shape, "", orders)
    if found := schema_faults(gold, shape):
        rest = [f"and {len(found) - _MOST_FAULTS_A_ROW} more faults."] if len(found) > _MOST_FAULTS_A_ROW else []
        raise CocogenError("\n".join(found[:_MOST_FAULTS_A_ROW] + rest))
    return gold


def date_orders(records: Sequence[Record], columns: Columns, shape: Shape) -> dict[str, bool]:
    """Says whether the day comes first, for each field whose dates show their order as 25/12/2018 does."""
    if not any(place.note("format") in _DATES for _, place in shape.walk()):
        return {}
    dates = defaultdict(list)
    for record in records:
        with suppress(CocogenError):  # which is reported with the row's line
            for path, value in values_of(_tidied(_as_given(record, columns, shape), shape, "", None)):
                if isinstance(value, str) and shape_at(path, shape).note("format") in _DATES:
                    dates[field_of(path)].append(value)
    return {field: order for field, written in dates.items() if (order := day_comes_first(written)) is not None}


def _as_given(record: Record, columns: Columns, shape: Shape) -> Any:
    if all(record.get(name) is None or not str(record[name]).strip() for name in columns.answers):
        return None
    if columns.is_spread:
        keys = {str(shape.key_for(name)): record[name] for name in columns.answers if name in record}
        cells = {key: _cell(value, shape.member(key)) for key, value in keys.items()}
        return {key: cell for key, cell in cells.items() if cell != "" or not shape.has_required(cells.keys() - {key})}
    gold = decoded(record[columns.answers[0]])
    if (key := shape.sole_value) and not isinstance(gold, dict | list):  # a column of labels
        label = (
            without_stop_mark(gold).strip() if isinstance(gold, str) and gold not in shape.member(key).choices else gold
        )
        return {key: _cell(label, shape.member(key))}
    return gold


def _cell(value: Any, shape: Shape) -> Any:
    if not isinstance(value, str):
        return value
    if not shape.is_scalar and value.lstrip().startswith(("{", "[")):
        return decoded(value)
    if is_a_plain_list(shape) and value.strip():
        return items_in(value, shape)
    return value if value and "string" in shape.types else typed(Bare(value), shape)


def is_a_plain_list(shape: Shape) -> bool:
    return "array" in shape.types and shape.types <= {"array", "null"} and shape.item().is_scalar


def items_in(cell: str, shape: Shape) -> Any:
    """Reads a list from a cell with `|` or line breaks between its items. Commas part only choices."""
    if (nothing := typed(Bare(cell), shape)) in (None, []):
        return nothing
    items, item = [piece.strip() for piece in as_list("a list", cell)], shape.item()
    if len(items) == 1 and re.search("[,;]", cell) and cell.strip() not in item.choices:
        if not item.choices:
            raise CocogenError(
                f"{cell!r:.60} could be one item of a list or several. Put | between the items, "
                'or write the list as JSON, as in ["a, b"].'
            )
        items = [piece.strip() for piece in as_list("a list", cell, ",;")]
    return [_cell(piece, item) for piece in items]


def _tidied(value: Any, shape: Shape, field: str, orders: Mapping[str, bool] | None) -> Any:
    """Takes off what tables add: null for a member that was left out, NaN for null, and 2.0 for 2.

    With `orders`, dates are written as the prompt asks for them.
    """
    if isinstance(value, dict):
        value, members = shape.without_computed(shape.gathered(value)), {}
        for written, member in value.items():
            key = written if shape.name_of(written) in value else shape.name_of(written) or written
            members[key] = _tidied(member, shape.member(key), f"{field}.{key}" if field else key, orders)
        allowed = [key for key in shape.keys if "null" in shape.member(key).types]
        return {key: member for key, member in members.items() if member is not None or key in allowed or shape.is_map}
    if isinstance(value, list):
        return [_tidied(item, shape.item(index), field, orders) for index, item in enumerate(value)]
    if isinstance(value, float):
        return None if value != value else int(value) if value.is_integer() and "number" not in shape.types else value
    if not isinstance(value, str):
        return value
    if value not in shape.choices and value.strip() in shape.choices:
        return value.strip()
    kind = shape.note("format")
    if orders is not None and (kind == "date" or (kind in _DATES and as_time(value, kind) is None)):
        return to_jsonable_python(as_time(value, kind, orders.get(field)) or value.encode(errors="replace").decode())
    return value.encode(errors="replace").decode()
