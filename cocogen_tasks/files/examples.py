"""A file of records as examples, and the values in a record.

A cell holds a list as JSON, or with `|` or line breaks between its items.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.files.records import Record, read_id, read_records

#: In the record of a reviewed row, its `Example.marks`.
MARKS = "(marks of a review)"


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
    """Turns a file's records into examples, and notes the bad ones in `problems`.

    An example's id is its `id` field, or else its position from 0. Its tags are the fields named in `tags`, and the
    members of a field called `tags`.
    """
    examples: list[Example[Any, Any]] = []
    places: dict[str, str] = {}
    before = None
    with problems.at():
        for position, (line, record) in enumerate(records):
            # Rows that stand inside one object have its line.
            place, before = f"line {line}" + (f", row {position + 1}" if line == before else ""), line
            with problems.at(f"{path}, {place}"):
                name = str(position) if record.get("id") in (None, "") else read_id(record["id"])
                if places.setdefault(name, place) != place:
                    raise CocogenError(f"the id {name!r} is on {places[name]} too.")
                marks = {mark: paths for mark, paths in record.get(MARKS, {}).items() if paths}
                examples.append(Example(name, *convert(record), _tags(record, tags), marks))
    problems.raise_any()
    if not examples:
        raise CocogenError(f"{path} holds no examples.")
    return examples


def _tags(record: Record, names: Sequence[str]) -> dict[str, Any]:
    tags = {name: record.get(name) for name in names} | (record["tags"] if isinstance(record.get("tags"), dict) else {})
    return {name: value for name, value in tags.items() if isinstance(value, str | int | float) and value != ""}


def require(record: Record, *names: str, may_be_empty: bool = False) -> None:
    """Raises an error if a record lacks any of these fields. With `may_be_empty`, an empty or null value will do."""
    empty = [name for name in names if record.get(name) is None or not str(record[name]).strip()]
    if missing := [name for name in empty if name not in record or not may_be_empty]:
        raise CocogenError("\n".join(f"{name} is missing or empty." for name in missing))


def as_text(name: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise CocogenError(f"{name} must be text, and holds {value!r}.")
    return normalized(str(value)).strip().encode(errors="replace").decode()


def normalized(text: str) -> str:
    """Makes text that looks the same equal: accents have two encodings, and pasting brings no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def as_list(name: str, value: Any, separators: str = "|") -> list[Any]:
    if isinstance(value, str) and value.lstrip().startswith("[") and value.rstrip().endswith("]"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise CocogenError(f"{name} looks like a JSON list, but is not valid JSON: {value[:60]!r}.") from None
    if isinstance(value, str):
        return [item for item in re.split(f"[\n{separators}]", value) if item.strip()]
    if not isinstance(value, list | tuple):
        raise CocogenError(f"{name} must be a list, and holds {value!r}.")
    return list(value)


def as_texts(name: str, value: Any) -> tuple[str, ...]:
    is_list = str(value).lstrip().startswith("[") or not isinstance(value, str)
    if not is_list and "|" in value and re.search(r"[^|\s][ \t]*\n\s*[^|\s]", value):
        raise CocogenError(
            f"{name} is ambiguous: it has both line breaks and |, and either could separate its items. "
            'Use one of the two, or write the cell as a JSON list, such as ["a", "b"].'
        )
    if not (texts := tuple(as_text(f"each of {name}", item) for item in as_list(name, value))):
        raise CocogenError(f"{name} is empty.")
    return texts
