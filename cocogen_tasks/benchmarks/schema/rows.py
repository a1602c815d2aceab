"""A user's file as examples, in whichever layout they keep it, and whether each gold answer fits the schema."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT, Columns, columns_in, decoded, fits, likely_names
from cocogen_tasks.benchmarks.schema.leaves import Place, compared
from cocogen_tasks.benchmarks.schema.reviewed import INPUT_FIELDS, IS_TRAINING, rows_of_a_review
from cocogen_tasks.benchmarks.schema.validity import faults
from cocogen_tasks.benchmarks.schema.values import as_time, is_absent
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
from cocogen_tasks.files.spreadsheets import REVIEW_COLUMNS
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats.reading.documents import Bare, typed

logger = logging.getLogger(__name__)
_MOST_FAULTS_A_ROW = 5
_MOST_NAMED = 5
Records = list[tuple[int, Record]]


def read_examples(
    path: Path, shape: Shape, input_field: str | None, answer_field: str | None
) -> tuple[list[Example[Any, Any]], list[Example[Any, Any]], Columns]:
    """Reads a file's rows, and the training rows that a review may hold beside them. A row with no gold has None."""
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

    def convert(record: Record) -> tuple[Any, Any]:
        return read_input(record, columns.inputs), _gold(record, columns, shape)

    shots = [one for one in records if one[1].get(IS_TRAINING)]
    examples = gather_examples(
        path, [one for one in records if not one[1].get(IS_TRAINING)], convert, problems, columns.tags
    )
    training = gather_examples(path, shots, convert, problems, columns.tags) if shots else []
    labelled = [one for one in examples if one.gold is not None]
    if not labelled:
        raise CocogenError(f"No row of {path} has gold. For answers alone, use `cocogen generate`.")
    if not inputs and columns.inputs != (INPUT,):
        logger.warning("%s: the input is %s, and no other field is sent.", path, columns.inputs[0])
    if len(labelled) < len(examples):
        logger.warning("%s: %d rows have no gold, and are not scored.", path, len(examples) - len(labelled))
    _warn_of_conflicts(path, labelled, shape)
    if named := records[0][1].get(INPUT_FIELDS):
        columns = replace(columns, inputs=named)
    return examples, [one for one in training if one.gold is not None], columns


def _warn_of_conflicts(path: Path, examples: list[Example[Any, Any]], shape: Shape) -> None:
    conflicts = [
        f"{first.id} and {other.id}"
        for first, *others in grouped(examples, lambda one: frozen(one.input).casefold()).values()
        for other in others
        if any(leaf.outcome != "right" for leaf in compared(first.gold, other.gold, Place.top(shape)))
    ]
    if conflicts:
        more = f", and {len(conflicts) - _MOST_NAMED} more" * (len(conflicts) > _MOST_NAMED)
        named = "; ".join(conflicts[:_MOST_NAMED]) + more
        logger.warning("%s: these ids have the same input and different gold: %s.", path, named)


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
    if all(record.get(name) is None or not str(record[name]).strip() for name in layout.answers):
        return None
    if layout.is_spread:
        keys = {str(shape.key_for(name)): record[name] for name in layout.answers if name in record}
        gold: Any = {key: _cell(value, shape.member(key)) for key, value in keys.items()}
        gold = {key: value for key, value in gold.items() if value != "" or not shape.has_required(gold.keys() - {key})}
    else:
        gold = decoded(record[layout.answers[0]])
    gold = _tidied(gold, shape)
    if found := faults(gold, shape):
        rest = [f"and {len(found) - _MOST_FAULTS_A_ROW} more faults."] * (len(found) > _MOST_FAULTS_A_ROW)
        raise CocogenError("\n".join(found[:_MOST_FAULTS_A_ROW] + rest))
    return gold


def _cell(value: Any, shape: Shape) -> Any:
    if not isinstance(value, str):
        return value
    if not shape.is_scalar and value.lstrip().startswith(("{", "[")):
        return decoded(value)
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
    if isinstance(value, str) and value not in shape.choices and value.strip() in shape.choices:
        return value.strip()
    if isinstance(value, str) and shape.note("format") == "date" and (day := as_time(value, "date")):
        return str(day)  # as the prompt asks for it
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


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
        return rows_of_a_review(path, records, shape, problems), True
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
        OUTPUT: answer and read_message(answer).answer(),
    }
