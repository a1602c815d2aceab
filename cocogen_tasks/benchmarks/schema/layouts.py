"""The records in a user's file, in whichever layout they keep them."""

from pathlib import Path

from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT, fits, likely_names
from cocogen_tasks.benchmarks.schema.reviewed import is_a_review, rows_of_a_review
from cocogen_tasks.core.errors import Problems
from cocogen_tasks.core.providers import read_message
from cocogen_tasks.core.replies import completion_text, last_answer, last_question
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.folders import documents_in
from cocogen_tasks.files.records import Record, read_records
from cocogen_tasks.files.review_columns import REVIEW_COLUMNS
from cocogen_tasks.files.tables import with_field_names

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
        records = [(records[0][0], with_field_names(row)) for row in inner]
    if records and is_a_review(records[0][1]):
        return rows_of_a_review(path, records, shape, problems), True
    if records and not named and all(_is_a_chat(record) for _, record in records):
        return [(line, _of_a_chat(record)) for line, record in records], True
    return records, False


def _rows_within(record: Record, shape: Shape) -> list[Record]:
    """As in `{"examples": [...]}`, as pydantic-evals keeps them, or as pandas writes a frame in any orientation."""
    if isinstance(cases := record.get("cases"), list) and all(
        isinstance(one, dict) and "inputs" in one for one in cases
    ):
        return list(map(_of_a_case, cases))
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
    fitting = [own for own in lists if any(fits(value, shape) for value in own[0].values())]
    return fitting[0] if len(fitting) == 1 and not fits(record.get(OUTPUT), shape) else []


def _of_a_case(case: Record) -> Record:
    """Turns a case of pydantic-evals into a row. Its metadata are the row's tags."""
    return {
        "id": case.get("name"),
        INPUT: case["inputs"],
        OUTPUT: case.get("expected_output"),
        "tags": case.get("metadata"),
    }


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
        OUTPUT: answer and read_message(answer).answer(),
    }
