"""Reads a file that `cocogen review` wrote, and a person may have edited, as rows. It has a line for each value."""

from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, shape_at
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.records import Record, read_id
from cocogen_tasks.files.spreadsheets import (
    INPUT_FIELDS_COLUMN,
    LEAVE_OUT,
    LONGEST_CELL,
    REVIEW_COLUMNS,
    REVIEW_VERSION,
    SPLIT_COLUMN,
    from_cell,
    joined,
)
from cocogen_tasks.formats.reading.documents import Bare, typed

#: In a row's record: whether it is a training row, and the names of the fields of its input, if it has several.
IS_TRAINING, INPUT_FIELDS = "(training row of a review)", "(input fields of a review)"
_ANY = Shape.of({})
Lines = list[tuple[int, Record]]


def rows_of_a_review(path: Path, lines: Lines, shape: Shape, problems: Problems) -> Lines:
    """A row with no value under `gold` has no gold, whatever was suggested. An added row needs no id."""
    version = read_id(lines[0][1].get("format_version") or REVIEW_VERSION)
    if version not in map(str, range(1, REVIEW_VERSION + 1)):
        raise CocogenError(f"{path} has format version {version}. If a later release wrote it, upgrade.")
    blank = dict.fromkeys(("id", "field", "gold", INPUT, SPLIT_COLUMN, INPUT_FIELDS_COLUMN), "")
    filled = [(line, blank | joined({name: str(cell) for name, cell in cells.items()})) for line, cells in lines]
    ids = [name for _, cells in filled if (name := _id_of(cells)).isdecimal()]
    next_id, records = max(map(int, ids), default=-1) + 1, []

    def row_of(one: tuple[int, Record]) -> tuple[bool, str, str]:
        cells = one[1]
        return cells[SPLIT_COLUMN].strip().lower() == "train", _id_of(cells), "" if _id_of(cells) else cells[INPUT]

    for (is_training, name, _), own in grouped(sorted(filled, key=lambda one: _place(one[1])), row_of).items():
        values: dict[str, Any] = {}
        given = next((cells[INPUT] for _, cells in own if cells[INPUT].strip()), "")
        for line, cells in own:
            with problems.at(f"{path}, line {line}"):
                _check_input(cells[INPUT], given, version)
                if cells["gold"].strip() not in ("", LEAVE_OUT):
                    field = str(from_cell(cells["field"].strip())[0])
                    if values.setdefault(field, value := _value(cells["gold"], shape_at(field, shape))) != value:
                        raise CocogenError(f"{field} has another gold value on another line of this id.")
        line, first = own[0]
        tags = [name for name in first if name not in (*REVIEW_COLUMNS, SPLIT_COLUMN, INPUT_FIELDS_COLUMN)]
        record = {
            tag: _value(first[tag], _ANY) if version != "1" else from_cell(first[tag])[0] for tag in tags if first[tag]
        }
        record |= {"id": name or str(next_id), INPUT: from_cell(given)[0], OUTPUT: document_of(values)}
        inputs = tuple(filter(None, str(from_cell(first[INPUT_FIELDS_COLUMN])[0]).split(",")))
        records.append((line, record | {IS_TRAINING: is_training, INPUT_FIELDS: inputs}))
        next_id += not name
    return records


def _id_of(cells: Record) -> str:
    return read_id(str(from_cell(cell)[0]) or cell) if (cell := cells["id"].strip()) else ""


def _check_input(cell: str, first: str, version: str) -> None:
    if version == "1" and len(cell) == LONGEST_CELL:
        raise CocogenError("the input was cut at the length of a cell. Write the review again, and copy your edits.")
    if cell.strip() and cell != first:
        raise CocogenError("this input is not that of the other lines with this id. Change all of them, or the id.")


def _value(cell: str, place: Shape) -> Any:
    value, is_certain = from_cell(cell.strip())
    if not is_certain:
        return value if place.types <= {"string", "null"} else typed(Bare(value), place)
    is_one_number = isinstance(value, list) and len(value) == 1 and type(value[0]) in (int, float)
    return value[0] if is_one_number and "integer" in place.types else value


def _place(cells: Record) -> float:
    """Where it stood in the data. A line that the user has added comes last."""
    place = str(cells.get("place", "")).partition(".")[0]
    return int(place) if place.isdecimal() else float("inf")
