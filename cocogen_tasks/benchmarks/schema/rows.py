"""Reads a user's file as examples, in whichever layout it keeps its records."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.columns import (
    INPUT,
    OUTPUT,
    Columns,
    columns_in,
    date_orders,
    fits,
    gold_of,
    likely_names,
)
from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.benchmarks.schema.reviewed import INPUT_FIELDS, IS_TRAINING, LAYOUT, is_a_review, rows_of_a_review
from cocogen_tasks.benchmarks.schema.values import is_absent
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.providers import read_message
from cocogen_tasks.core.replies import completion_text, last_answer, last_question
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.files.examples import as_text, gather_examples, require
from cocogen_tasks.files.folders import documents_in
from cocogen_tasks.files.records import Record, read_records
from cocogen_tasks.files.review_columns import REVIEW_COLUMNS, Layout
from cocogen_tasks.files.tables import field_name, with_field_names

logger = logging.getLogger(__name__)
_MOST_NAMED = 5


@dataclass(frozen=True)
class Rows:
    #: A row with no gold has None.
    examples: list[Example[Any, Any]]
    #: Those that a review may hold beside the tested ones.
    training: list[Example[Any, Any]]
    columns: Columns
    #: For each field whose dates show their order, whether the day is first.
    days_come_first: list[bool]
    #: None for a review with a line for each value, which does not show the user's columns.
    layout: Layout | None


def read_examples(path: Path, shape: Shape, input_field: str | None, answer_field: str | None) -> Rows:
    problems = Problems()
    inputs = [field_name(name) for name in input_field.split(",")] if input_field else []
    answers = [field_name(answer_field)] if answer_field else []
    records, is_settled = records_in(path, shape, [name for name in inputs + answers if name != INPUT], problems)
    if not records:
        problems.raise_any()
        raise CocogenError(f"{path} holds no examples.")
    try:
        columns = columns_in([record for _, record in records], shape, *([[], []] if is_settled else [inputs, answers]))
    except CocogenError as error:
        raise CocogenError("\n".join([*problems.found, f"{path}: {error}"])) from None

    orders = date_orders([record for _, record in records], columns, shape)

    def convert(record: Record) -> tuple[Any, Any]:
        return read_input(record, columns.inputs), gold_of(record, columns, shape, orders)

    shots = [record for record in records if record[1].get(IS_TRAINING)]
    examples = gather_examples(
        path, [record for record in records if not record[1].get(IS_TRAINING)], convert, problems, columns.tags
    )
    training = gather_examples(path, shots, convert, problems, columns.tags) if shots else []
    labelled = [example for example in examples if example.gold is not None]
    if not labelled:
        raise CocogenError(f"No row of {path} has gold. For answers alone, use `cocogen generate`.")
    if not inputs and columns.inputs != (INPUT,):
        logger.warning("%s: the input is %s, and no other field is sent.", path, columns.inputs[0])
    if len(labelled) < len(examples):
        logger.warning("%s: %d rows have no gold, and are not scored.", path, len(examples) - len(labelled))
    _warn_of_conflicts(path, labelled, shape)
    first, training = records[0][1], [example for example in training if example.gold is not None]
    layout = first.get(LAYOUT) if IS_TRAINING in first else _layout_of(columns, records, shape)
    columns = replace(columns, inputs=first.get(INPUT_FIELDS) or columns.inputs)
    return Rows(examples, training, columns, list(orders.values()), layout)


def _layout_of(columns: Columns, records: Sequence[tuple[int, Record]], shape: Shape) -> Layout:
    members = {name: shape.key_for(name) if columns.is_spread else shape.sole_value for name in columns.answers}
    names = dict.fromkeys(name for _, record in records for name in record)
    return Layout(list(columns.inputs), {name: key or "" for name, key in members.items()}, list(names))


def _warn_of_conflicts(path: Path, examples: list[Example[Any, Any]], shape: Shape) -> None:
    conflicts = [
        f"{first.id} and {other.id}"
        for first, *others in grouped(examples, lambda example: frozen(example.input).casefold()).values()
        for other in others
        if any(leaf.outcome != "right" for leaf in compared(first.gold, other.gold, DocumentPlace.top(shape)))
    ]
    if conflicts:
        more = f", and {len(conflicts) - _MOST_NAMED} more" * (len(conflicts) > _MOST_NAMED)
        named = "; ".join(conflicts[:_MOST_NAMED]) + more
        logger.warning("%s: these ids have the same input and different gold: %s.", path, named)


def read_input(record: Record, names: Sequence[str]) -> Any:
    """Reads a row's input. One field gives a text, and several give an object, of which some may be empty."""
    given = {name: record[name] for name in names if not is_absent(record.get(name))}
    if not given:
        require({}, *names)
    texts = {
        name: as_text(name, value).replace("\r\n", "\n") if isinstance(value, str) else value
        for name, value in given.items()
    }
    if len(names) > 1 or isinstance(texts[names[0]], list):
        return texts
    return texts[names[0]] if isinstance(texts[names[0]], dict) else str(texts[names[0]])


Records = list[tuple[int, Record]]


def records_in(path: Path, shape: Shape, named: list[str], problems: Problems) -> tuple[Records, bool]:
    """Reads a file's records, and says whether its layout settles which fields are the input and the answer."""
    if path.is_dir():
        files = enumerate(documents_in(path), 1)
        return [
            (at, {"id": file.stem} | record) for at, file in files for _, record in read_records(file, (), problems)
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
    """Finds the rows inside one record, as in `{"examples": [...]}` or in a file of pydantic-evals or pandas."""
    if isinstance(cases := record.get("cases"), list) and all(
        isinstance(case, dict) and "inputs" in case for case in cases
    ):
        return list(map(_of_a_case, cases))
    if record.keys() >= {"columns", "data"} and all(isinstance(row, list) for row in record["data"]):
        return [dict(zip(record["columns"], row, strict=False)) for row in record["data"]]
    if record and all(isinstance(member, dict) and member for member in record.values()):
        if all(map(str.isdecimal, record)):
            return list(record.values())
        if len(record) > 1 and len({tuple(member) for member in record.values()}) == 1:
            index = list(next(iter(record.values())))
            return [{"id": key} | {name: column[key] for name, column in record.items()} for key in index]
    lists = [
        member
        for member in record.values()
        if isinstance(member, list) and member and all(isinstance(row, dict) for row in member)
    ]
    fitting = [listed for listed in lists if any(fits(value, shape) for value in listed[0].values())]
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
    is_list = isinstance(messages, list) and all(
        isinstance(message, dict) and "role" in message for message in messages
    )
    return is_list and not record.keys() & {INPUT, OUTPUT}


def _of_a_chat(record: Record) -> Record:
    """Reads a row of OpenAI's layout for fine-tuning as the user's last message and the assistant's answer."""
    messages = record["messages"]
    asked, answer = last_question(messages), last_answer(messages)
    given = completion_text(messages[asked].get("content")) if asked >= 0 else None
    return {name: value for name, value in record.items() if name != "messages"} | {
        INPUT: given,
        OUTPUT: answer and read_message(answer).answer(),
    }
