"""A file of records as examples."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.files.records import Record, read_id, read_records


def read_examples(
    path: Path, columns: Sequence[str], convert: Callable[[Record], tuple[Input, Structure]], tags: Sequence[str] = ()
) -> list[Example[Input, Structure]]:
    problems = Problems()
    return gather_examples(path, read_records(path, columns, problems), convert, problems, tags)


def gather_examples(
    path: Path,
    records: Iterable[tuple[int, Record]],
    convert: Callable[[Record], tuple[Input, Structure]],
    problems: Problems,
    tags: Sequence[str] = (),
) -> list[Example[Input, Structure]]:
    """An example's id is its `id` field, or else its position from 0. Its tags are the fields named in `tags`,
    and the members of a field `tags`.
    """
    examples: list[Example[Any, Any]] = []
    lines: dict[str, int] = {}
    with problems.at():
        for position, (line, record) in enumerate(records):
            with problems.at(f"{path}, line {line}"):
                name = str(position) if record.get("id") in (None, "") else read_id(record["id"])
                if lines.setdefault(name, line) != line:
                    raise CocogenError(f"the id {name!r} is on line {lines[name]} too.")
                examples.append(Example(name, *convert(record), _tags(record, tags)))
    problems.raise_any()
    if not examples:
        raise CocogenError(f"{path} holds no examples.")
    return examples


def _tags(record: Record, names: Sequence[str]) -> dict[str, Any]:
    own = {name: record.get(name) for name in names} | (record["tags"] if isinstance(record.get("tags"), dict) else {})
    return {name: value for name, value in own.items() if isinstance(value, str | int | float) and value != ""}
