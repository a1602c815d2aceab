"""Reads a file that `cocogen review` wrote, and a person may have edited, as rows."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT, is_a_plain_list, items_in
from cocogen_tasks.core.errors import CocogenError, Problems, validated
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, shape_at, values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.structures import CHECKED, DRAFTED
from cocogen_tasks.files.examples import MARKS
from cocogen_tasks.files.records import Record, read_id
from cocogen_tasks.files.review_columns import (
    CONFIDENCE,
    DRAFT,
    FROM_COLUMN,
    FROM_THE_ANSWER,
    FROM_THE_CHECKERS,
    INPUT_FIELDS_COLUMN,
    LAYOUT_COLUMN,
    LEAVE_OUT,
    REVIEW_COLUMNS,
    REVIEW_VERSION,
    SPLIT_COLUMN,
    Layout,
    in_an_empty_cell,
)
from cocogen_tasks.files.spreadsheets import LONGEST_CELL, from_cell, joined
from cocogen_tasks.formats.reading.documents import Bare, typed

#: In a row's record: whether it is a training row, the names of the fields of its input, and the user's `Layout`.
IS_TRAINING, INPUT_FIELDS, LAYOUT = "(training row of a review)", "(input fields of a review)", "(layout of a review)"
_ANY = Shape.of({})
#: What a person or a spreadsheet's check box writes for a label that is not checked.
_UNMARKED = ("", "no", "n", "false", "0", "-", "\u2610")
Lines = list[tuple[int, Record]]


def is_a_review(record: Record) -> bool:
    return LAYOUT_COLUMN in record or record.keys() >= {"id", "field", "gold", "suggested", INPUT}


def rows_of_a_review(path: Path, lines: Lines, shape: Shape, problems: Problems) -> Lines:
    """Reads a review as rows of data. A row whose gold cells are empty has no gold, whatever was suggested."""
    filled = [(line, _Cells(joined({name: str(cell) for name, cell in cells.items()}))) for line, cells in lines]
    layout = _layout_in(path, filled) if LAYOUT_COLUMN in lines[0][1] else None
    ours = layout.ours if layout else str
    written = next(filter(None, (cells[ours("format_version")].strip() for _, cells in filled)), REVIEW_VERSION)
    if (version := read_id(written)) not in map(str, range(1, REVIEW_VERSION + 1)):
        raise CocogenError(f"{path} has format version {version}. If a later release wrote it, upgrade.")
    ids = [int(name) for _, cells in filled if (name := _id_of(cells)).isdecimal()]
    new_ids, filled = count(max(ids, default=-1) + 1), sorted(filled, key=lambda line: _place(line[1][ours("place")]))
    rows = (
        _by_row(path, filled, layout, shape, problems) if layout else _by_value(path, filled, version, shape, problems)
    )
    return [
        (line, record | {"id": _id_of(cells) or str(next(new_ids)), IS_TRAINING: _is_training(cells)})
        for line, cells, record in rows
    ]


class _Cells(dict[str, str]):
    """A line's cells. One that it lacks is empty."""

    def __missing__(self, name: str) -> str:
        return ""


#: A row's first line, with its cells and the record that it stands for.
_Row = tuple[int, _Cells, Record]


def _by_value(
    path: Path, lines: list[tuple[int, _Cells]], version: str, shape: Shape, problems: Problems
) -> Iterator[_Row]:
    def row_of(line: tuple[int, _Cells]) -> tuple[bool, str, str]:
        cells = line[1]
        return _is_training(cells), _id_of(cells), "" if _id_of(cells) else cells[INPUT]

    # Before the version that added it, a column with one of our names was a user's tag.
    later = [name for name, since in ((CHECKED, 3), (FROM_COLUMN, 3), (CONFIDENCE, 4)) if int(version) < since]
    ours = {*REVIEW_COLUMNS, SPLIT_COLUMN, INPUT_FIELDS_COLUMN}.difference(later)
    for row_lines in grouped(lines, row_of).values():
        values, checked, drafted = dict[str, Any](), list[str](), list[str]()
        given = next((cells[INPUT] for _, cells in row_lines if cells[INPUT].strip()), "")
        for line, cells in _with_the_answer(row_lines):
            with problems.at(f"{path}, line {line}"):
                _check_input(cells[INPUT], given, version)
                field = str(from_cell(cells["field"].strip())[0])
                checked += [field] if CHECKED in ours and _is_marked(cells[CHECKED]) else []
                if cells["gold"].strip() in ("", LEAVE_OUT):
                    continue
                if values.setdefault(field, value := _value(cells["gold"], at := shape_at(field, shape))) != value:
                    raise CocogenError(f"{field} has another gold value on another line of this id.")
                is_copied = cells["note"].strip() == DRAFT and _value(cells["suggested"], at) == value
                drafted += [field] if is_copied or (FROM_COLUMN in ours and _is_marked(cells[FROM_COLUMN])) else []
        line, first = row_lines[0]
        record = (
            _tags(first, ours)
            if version != "1"
            else {name: from_cell(cell)[0] for name, cell in first.items() if cell and name not in ours}
        )
        # A tag with the name of one of our columns was written as `tag_NAME`.
        renamed = {name: record.pop(f"tag_{name}") for name in REVIEW_COLUMNS if f"tag_{name}" in record}
        # When an item leaves a list, those after it move up.
        now = {before: after for after, before in values_of(document_of({field: field for field in values}))}
        paths = {CHECKED: _moved(checked, now), DRAFTED: _moved(drafted, now)}
        inputs = tuple(filter(None, str(from_cell(first[INPUT_FIELDS_COLUMN])[0]).split(",")))
        record |= {INPUT: from_cell(given)[0], OUTPUT: document_of(values), MARKS: paths, INPUT_FIELDS: inputs}
        yield line, first, record | ({"tags": renamed} if renamed else {})


def _with_the_answer(lines: list[tuple[int, _Cells]]) -> list[tuple[int, _Cells]]:
    """Fills a triage's empty gold cells with the answer, once a person has edited or ticked any line of that row.

    A value that may be missing is taken only if its own line is ticked.
    """
    is_edited = any(cells["gold"].strip() or _is_marked(cells[CHECKED]) for _, cells in lines)

    def filled(cells: _Cells) -> _Cells:
        if (source := cells[FROM_COLUMN].strip()) not in (FROM_THE_ANSWER, FROM_THE_CHECKERS):
            return cells
        is_taken = is_edited if source == FROM_THE_ANSWER else _is_marked(cells[CHECKED])
        gold = cells["gold"].strip() or (cells["suggested"] if is_taken else "")
        return _Cells(cells | {"gold": gold, "note": DRAFT, FROM_COLUMN: ""})

    return [(line, filled(cells)) for line, cells in lines]


def _moved(paths: Iterable[str], now: dict[str, str]) -> list[str]:
    """Gives each path as it is now. One with no value stays, unless another value has moved there."""
    return [now.get(path, path) for path in paths if path in now or path not in now.values()]


def _by_row(
    path: Path, lines: list[tuple[int, _Cells]], layout: Layout, shape: Shape, problems: Problems
) -> Iterator[_Row]:
    if lacking := [name for name in (*layout.inputs, *layout.answers) if all(name not in cells for _, cells in lines)]:
        raise CocogenError(f"{path} lacks the column {lacking[0]}, which it had when it was written. Put it back.")
    ours = {"id", SPLIT_COLUMN, LAYOUT_COLUMN, *layout.inputs, *layout.answers, *map(layout.suggested, layout.answers)}
    ours |= set(map(layout.ours, ("note", CHECKED, FROM_COLUMN, "place", "format_version")))
    for line, cells in lines:
        with problems.at(f"{path}, line {line}"):
            gold = _document({key: cells[column] for column, key in layout.answers.items()}, shape)
            paths = {CHECKED: _paths(cells[layout.ours(CHECKED)]), DRAFTED: _paths(cells[layout.ours(FROM_COLUMN)])}
            if cells[layout.ours("note")].strip() == DRAFT:
                draft = _document(
                    {key: cells[layout.suggested(column)] for column, key in layout.answers.items()}, shape
                )
                suggested = dict(values_of(draft))
                paths[DRAFTED] = [
                    at for at, value in values_of(gold) if value not in (None, []) and suggested.get(at) == value
                ]
            given: Any = {name: _value(cells[name], _ANY) for name in layout.inputs if cells[name].strip()}
            given = given if len(layout.inputs) > 1 else from_cell(cells[layout.inputs[0]])[0]
            record = {INPUT: given, OUTPUT: gold, MARKS: paths, INPUT_FIELDS: tuple(layout.inputs), LAYOUT: layout}
            yield line, cells, _tags(cells, ours) | record


def _document(cells: dict[str, str], shape: Shape) -> Any:
    """Makes a document of the cells of its members, or of the one cell under "" that holds all of it."""
    if not any(cell.strip() for cell in cells.values()):
        return None
    if "" in cells:
        return from_cell(cells[""].strip())[0]
    document: dict[str, Any] = {}
    for key, cell in cells.items():
        if cell.strip() != LEAVE_OUT:
            document |= {key: _value(cell, shape.member(key))} if cell.strip() else in_an_empty_cell(key, shape)
    return document


def _layout_in(path: Path, lines: list[tuple[int, _Cells]]) -> Layout:
    written = next(filter(None, (cells[LAYOUT_COLUMN].strip() for _, cells in lines)), "")
    try:
        return validated(Layout, json.loads(written))
    except ValueError:
        raise CocogenError(f"{path}: the column {LAYOUT_COLUMN} has been changed. Copy it from a new review.") from None


def _tags(cells: _Cells, ours: set[str]) -> Record:
    return {name: _value(cell, _ANY) for name, cell in cells.items() if cell and name not in ours}


def _is_marked(cell: str) -> bool:
    return cell.strip().lower() not in _UNMARKED


def _paths(cell: str) -> list[str]:
    """Reads which of a row's values have a mark. The empty path stands for all."""
    listed = from_cell(cell.strip())[0]
    return list(map(str, listed)) if isinstance(listed, list) else [""] if _is_marked(cell) else []


def _is_training(cells: _Cells) -> bool:
    return cells[SPLIT_COLUMN].strip().lower() == "train"


def _id_of(cells: _Cells) -> str:
    return read_id(str(from_cell(cell)[0]) or cell) if (cell := cells["id"].strip()) else ""


def _check_input(cell: str, first: str, version: str) -> None:
    if version == "1" and len(cell) == LONGEST_CELL:
        raise CocogenError("the input was cut at the length of a cell. Write the review again, and copy your edits.")
    if cell.strip() and cell != first:
        raise CocogenError("this input is not that of the other lines with this id. Change all of them, or the id.")


def _value(cell: str, place: Shape) -> Any:
    value, is_certain = from_cell(cell.strip())
    if not is_certain and is_a_plain_list(place) and value:
        return items_in(value, place)
    if not is_certain:
        return value if place.types <= {"string", "null"} else typed(Bare(value), place)
    is_one_number = isinstance(value, list) and len(value) == 1 and type(value[0]) in (int, float) and "[ " not in cell
    return value[0] if is_one_number and "integer" in place.types else value


def _place(cell: str) -> float:
    """Gives where a line stood in the data. One that the user has added comes last."""
    place = cell.partition(".")[0]
    return int(place) if place.isdecimal() else float("inf")
