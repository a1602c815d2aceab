"""Files of records with named fields: JSON Lines, a JSON array, YAML, CSV, TSV, Excel or Parquet."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_jsonable_python

from cocogen_tasks.core import limits
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files import tables
from cocogen_tasks.files.tables import with_field_names
from cocogen_tasks.files.text import numbered_lines, read_text
from cocogen_tasks.files.yaml_files import is_yaml, yaml_items

Record = dict[str, Any]
_WHOLE = re.compile(r"(\d+)\.0+")
_ARRAY_GAP = re.compile(r"\s*[\[,]?\s*")


def read_id(value: object) -> str:
    """Spreadsheets and data frames turn the id "7" into 7 or 7.0."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise CocogenError(f"the id must be text or a number, not {value!r}.")
    return whole[1] if (whole := _WHOLE.fullmatch(text := str(value).strip())) else text


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _parquet(path: Path) -> Iterator[tuple[int, Record]]:
    """Reads a Parquet file's rows, numbered from 1."""
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(path).to_pylist(maps_as_pydicts="lossy")
    except (OSError, pyarrow.ArrowException) as error:
        raise CocogenError(f"Cannot read {path} as Parquet: {error}") from None
    for number, row in enumerate(rows, 1):
        yield number, _record(json.loads(json.dumps(row, default=_plain)), path, number)


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else to_jsonable_python(value, fallback=str)


def is_json(path: Path) -> bool:
    """Tells whether a file holds objects, in JSON or YAML, and is no table."""
    if is_parquet(path) or tables.is_workbook(path):
        return False
    if is_yaml(path):
        return True
    return next((line.lstrip()[0] in "{[" for _, line in numbered_lines(path)), False)


def read_records(
    path: Path, columns: Sequence[str], problems: Problems | None = None, likely: Collection[str] = ()
) -> Iterator[tuple[int, Record]]:
    """Reads the records of a file of any supported kind, each with its line number.

    A table's header is its first row that has all of `columns`. With `problems`, a bad line of JSON Lines is noted
    there and reading goes on.
    """
    if is_parquet(path):
        yield from _parquet(path)
        return
    if is_yaml(path):
        for number, value in yaml_items(read_text(path), path, splits_lists=True):
            yield number, _record(value, path, number)
        return
    if not is_json(path) and path.suffix.lower() not in (".json", ".jsonl"):
        yield from tables.read_table(path, columns, likely)
        return
    first = next(numbered_lines(path), (0, ""))[1].strip()
    if first.startswith("[") or first == "{":
        yield from _spread_json(path)
        return
    for number, line in numbered_lines(path):
        try:
            record = _record(json.loads(line), path, number)
        except (ValueError, RecursionError) as error:
            failure = error if isinstance(error, CocogenError) else _not_json(error, path, number)
            if problems is None:
                raise failure from None
            problems.found.append(str(failure))
        else:
            yield number, record


def read_own_lines(path: Path, unread: tuple[bytes, bytes] | None = None) -> Iterator[Record]:
    """Reads JSON Lines that a program wrote, which may be large. A line may lose all from one key up to another."""
    with path.open("rb", buffering=1024**2) as file:
        for number, line in enumerate(file, 1):
            start, end = (line.find(unread[0]), line.rfind(unread[1])) if unread else (0, 0)
            if kept := (line[:start] + line[end:] if 0 < start < end else line).removeprefix(BOM_UTF8).strip():
                try:
                    yield from_json(kept)  # twice as fast as json.loads, and repeated keys share their memory
                except ValueError as error:
                    raise _broken_line(str(error).partition(" at line ")[0], path, number) from None


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_json(error, path, getattr(error, "lineno", 1)) from None
    return _shallow(content, str(path))


def _not_json(error: Exception, path: Path, line: int) -> CocogenError:
    reason = (
        error.msg if isinstance(error, json.JSONDecodeError) else "it is nested too deeply, or a number is too long"
    )
    return _broken_line(reason, path, line)


def _broken_line(reason: str, path: Path, line: int) -> CocogenError:
    return CocogenError(
        f"{path}, line {line}: not valid JSON ({reason}). If the program that wrote it was interrupted, "
        "run it again or delete the unfinished line."
    )


def _shallow(value: Any, where: str) -> Any:
    """Refuses a value that is nested too deeply, so that all later code can safely recurse into it."""
    level = [value]
    for _ in range(limits.NESTING):
        members = (
            holder.values() if isinstance(holder, dict) else holder
            for holder in level
            if isinstance(holder, dict | list)
        )
        if not (level := [member for inner in members for member in inner]):
            return value
    raise CocogenError(f"{where}: it is nested too deeply. The limit is {limits.NESTING} levels.")


def _record(value: Any, path: Path, line: int) -> Record:
    _shallow(value, f"{path}, line {line}")
    if not isinstance(value, dict):
        raise CocogenError(f"{path}, line {line}: expected a JSON object, and found {str(value)[:40]!r}.")
    record = with_field_names(value)
    if len(record) < len(value):
        raise CocogenError(f"{path}, line {line}: two fields have the same name but for case or spaces.")
    return record


def _spread_json(path: Path) -> Iterator[tuple[int, Record]]:
    """Reads a JSON array of objects, or indented objects one after another, each with its line number."""
    text = read_text(path)
    closing = "]" if text.lstrip().startswith("[") else ""
    end, counted, line = 0, 0, 1
    while True:
        gap = _ARRAY_GAP.match(text, end)
        start = gap.end() if gap else end
        if len(text) - start < 100 and text[start:].strip() == closing:
            return
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _not_json(error, path, getattr(error, "lineno", line)) from None
        yield line, _record(value, path, line)


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    """Tells whether a file is a table whose header names two of these columns, or the only one."""
    if is_parquet(path):
        return any(set(columns) <= record.keys() for _, record in islice(_parquet(path), 1))
    return tables.has_header(path, columns)
