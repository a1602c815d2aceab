"""The layouts in which people keep examples, each as plain records with their lines."""

from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT, fits, likely_names
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, shape_at
from cocogen_tasks.core.replies import completion_text, last_answer, last_question, text_of_message
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.folders import documents_in
from cocogen_tasks.files.records import Record, read_id, read_records
from cocogen_tasks.files.spreadsheets import LEAVE_OUT, REVIEW_COLUMNS, REVIEW_VERSION, from_cell
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.reading.documents import Bare, typed

Records = list[tuple[int, Record]]


def records_in(path: Path, shape: Shape, named: list[str], problems: Problems) -> tuple[Records, bool]:
    """And whether their layout says which fields are the input and the answer, whatever the user has `named`."""
    if path.is_dir():
        files = enumerate(documents_in(path), 1)
        return [
            (at, {"id": file.stem} | one) for at, file in files for _, one in read_records(file, (), problems)
        ], False
    records = list(read_records(path, (), problems, likely_names(shape) | {*named, *REVIEW_COLUMNS}))
    if len(records) == 1 and (inner := _rows_within(records[0][1], shape)):
        records = [(records[0][0], {field_name(name): value for name, value in row.items()}) for row in inner]
    if records and records[0][1].keys() >= {"id", "field", "gold", "suggested", INPUT}:
        return _reviewed(path, records, shape, problems), True
    if records and not named and all(_is_a_chat(record) for _, record in records):
        return [(line, _of_a_chat(record)) for line, record in records], True
    return records, False


def _rows_within(record: Record, shape: Shape) -> list[Record]:
    """As in `{"examples": [...]}`, or as pandas writes a frame: by column, by row, or split."""
    if record.keys() >= {"columns", "data"} and all(isinstance(row, list) for row in record["data"]):
        return [dict(zip(record["columns"], row, strict=False)) for row in record["data"]]
    if record and all(isinstance(own, dict) and own for own in record.values()):
        if all(map(str.isdecimal, record)):
            return list(record.values())
        if len(record) > 1 and len({tuple(own) for own in record.values()}) == 1:
            index = list(next(iter(record.values())))
            return [{"id": key} | {name: column[key] for name, column in record.items()} for key in index]
    lists = [
        own for own in record.values() if isinstance(own, list) and own and all(isinstance(row, dict) for row in own)
    ]
    return lists[0] if len(lists) == 1 and any(fits(value, shape) for value in lists[0][0].values()) else []


def _is_a_chat(record: Record) -> bool:
    messages = record.get("messages")
    is_list = isinstance(messages, list) and all(isinstance(one, dict) and "role" in one for one in messages)
    return is_list and not record.keys() & {INPUT, OUTPUT}


def _of_a_chat(record: Record) -> Record:
    """OpenAI's layout for fine-tuning: the user's last message, and the assistant's answer to it."""
    messages = record["messages"]
    asked, answer = last_question(messages), last_answer(messages)
    given = completion_text(messages[asked].get("content")) if asked >= 0 else None
    return {name: value for name, value in record.items() if name != "messages"} | {
        INPUT: given,
        OUTPUT: answer and text_of_message(answer),
    }


def _reviewed(path: Path, lines: Records, shape: Shape, problems: Problems) -> Records:
    """A review has a line for each value. A row with no value under `gold` has no gold, whatever was suggested."""
    if (version := read_id(lines[0][1].get("format_version") or REVIEW_VERSION)) != REVIEW_VERSION:
        raise CocogenError(f"{path} has format version {version}. If a later release wrote it, upgrade.")
    filled = [(line, dict.fromkeys(("id", "field", "gold", INPUT), "") | cells) for line, cells in lines]
    in_order = sorted(filled, key=lambda one: _place(one[1]))
    records = []
    for own in grouped(in_order, lambda one: from_cell(str(one[1].get("id")))[0]).values():
        values: dict[str, Any] = {}
        for line, cells in own:
            with problems.at(f"{path}, line {line}"):
                field, (value, is_typed) = str(from_cell(cells["field"])[0]), from_cell(cells["gold"].strip())
                if cells["gold"].strip() not in ("", LEAVE_OUT):
                    place = shape_at(field, shape)
                    value = value if is_typed or place.types <= {"string", "null"} else typed(Bare(value), place)
                    if values.setdefault(field, value) != value:
                        raise CocogenError(f"{field} has another gold value on another line of this id.")
        line, first = own[0]
        tags = {name: from_cell(cell)[0] for name, cell in first.items() if name not in REVIEW_COLUMNS}
        row = {"id": read_id(from_cell(first["id"])[0]), INPUT: from_cell(first[INPUT])[0]}
        records.append((line, tags | row | {OUTPUT: document_of(values)}))
    return records


def _place(cells: Record) -> float:
    """Where it stood in the data. A line that the user has added comes last."""
    place = str(cells.get("place", "")).partition(".")[0]
    return int(place) if place.isdecimal() else float("inf")
