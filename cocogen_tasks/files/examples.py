"""A file of records as examples."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.files.records import Record, read_id, read_records


def read_examples(
    path: Path, columns: Sequence[str], convert: Callable[[Record], tuple[Input, Structure]]
) -> list[Example[Input, Structure]]:
    problems = Problems()
    return gather_examples(path, read_records(path, columns, problems), convert, problems)


def gather_examples(
    path: Path,
    records: Iterable[tuple[int, Record]],
    convert: Callable[[Record], tuple[Input, Structure]],
    problems: Problems,
) -> list[Example[Input, Structure]]:
    """An example's id is its `id` field, or else its position from 0."""
    examples: list[Example[Any, Any]] = []
    lines: dict[str, int] = {}
    with problems.at():
        for position, (line, record) in enumerate(records):
            with problems.at(f"{path}, line {line}"):
                name = str(position) if record.get("id") in (None, "") else read_id(record["id"])
                if lines.setdefault(name, line) != line:
                    raise CocogenError(f"the id {name!r} is on line {lines[name]} too.")
                examples.append(Example(name, *convert(record)))
    problems.raise_any()
    if not examples:
        raise CocogenError(f"{path} holds no examples.")
    return examples
