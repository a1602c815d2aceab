"""A row's gold as a document that the schema allows, from however a table or a fine-tuning set holds it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks.schema.columns import Columns, decoded
from cocogen_tasks.benchmarks.schema.times import as_time, day_comes_first
from cocogen_tasks.benchmarks.schema.validity import faults
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import field_of, shape_at, values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.examples import as_list
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats.reading.documents import Bare, typed
from cocogen_tasks.formats.reading.marks import without_stop_mark

_MOST_FAULTS_A_ROW = 5
_DATES = ("date", "date-time")


def gold_of(record: Record, columns: Columns, shape: Shape, orders: Mapping[str, bool]) -> Any:
    """Gives None for a row with no gold. `orders` says by field whether its dates have the day first."""
    if (gold := _as_given(record, columns, shape)) is None:
        return None
    gold = _tidied(gold, shape, "", orders)
    if found := faults(gold, shape):
        rest = [f"and {len(found) - _MOST_FAULTS_A_ROW} more faults."] if len(found) > _MOST_FAULTS_A_ROW else []
        raise CocogenError("\n".join(found[:_MOST_FAULTS_A_ROW] + rest))
    return gold


def date_orders(records: Sequence[Record], columns: Columns, shape: Shape) -> dict[str, bool]:
    """For each field whose dates show their order, as 25/12/2018 does, says whether the day is first."""
    if not any(place.note("format") in _DATES for _, place in shape.walk()):
        return {}
    dates = defaultdict(list)
    for record in records:
        with suppress(CocogenError):  # which is reported with the row's line
            for path, value in values_of(_tidied(_as_given(record, columns, shape), shape, "", None)):
                if isinstance(value, str) and shape_at(path, shape).note("format") in _DATES:
                    dates[field_of(path)].append(value)
    return {field: order for field, own in dates.items() if (order := day_comes_first(own)) is not None}


def _as_given(record: Record, columns: Columns, shape: Shape) -> Any:
    if all(record.get(name) is None or not str(record[name]).strip() for name in columns.answers):
        return None
    if columns.is_spread:
        keys = {str(shape.key_for(name)): record[name] for name in columns.answers if name in record}
        cells = {key: _cell(value, shape.member(key)) for key, value in keys.items()}
        return {key: one for key, one in cells.items() if one != "" or not shape.has_required(cells.keys() - {key})}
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
    items, item = [one.strip() for one in as_list("a list", cell)], shape.item()
    if len(items) == 1 and re.search("[,;]", cell) and cell.strip() not in item.choices:
        if not item.choices:
            raise CocogenError(
                f"{cell!r:.60} could be one item of a list or several. Put | between the items, "
                'or write the list as JSON, as in ["a, b"].'
            )
        items = [one.strip() for one in as_list("a list", cell, ",;")]
    return [_cell(one, item) for one in items]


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
