"""CSV and TSV with a header, which may have a title above it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cocogen_tasks.core import limits
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.text import numbered_lines, read_text

DELIMITERS = "\t,;"
_MOST_LINES_ABOVE = 50
_COLUMN = re.compile(r"[\w.:()#/%$]{1,60}")


def field_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(read_text(path)).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES - 1))
    above, delimiter, header = _header(path, lines, columns)
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = above + 1
    for cells in rows:
        if above + rows.line_num > line:
            _check_quotes(path, line, lines[line - 1 : above + rows.line_num], delimiter, len(header))
        if any(cell.strip() for cell in cells[len(header) :]):
            raise CocogenError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headers. "
                f"Put quotes around a cell that holds {delimiter!r}."
            )
        if any(cell.strip() for cell in cells) and list(map(field_name, cells)) != header:
            yield line, dict(zip(header, cells, strict=False))
        line = above + rows.line_num + 1


def column_names(path: Path) -> list[str]:
    rows = ([name for name in names if name] for names in _first_rows(path))
    return next((names for names in rows if len(names) > 1 and all(map(_COLUMN.fullmatch, names))), [])


def has_header(path: Path, columns: Sequence[str]) -> bool:
    return any(len(set(columns) & set(names)) >= min(len(columns), 2) for names in _first_rows(path))


def _first_rows(path: Path) -> Iterator[list[str]]:
    lines = [line for _, line in islice(numbered_lines(path), _MOST_LINES_ABOVE)]
    return (names for _, _, names in _possible_headers(lines))


def _check_quotes(path: Path, line: int, lines: list[str], delimiter: str, width: int) -> None:
    """A row of several lines may be a quote that was never closed, and has swallowed the rows after it."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True))
    except csv.Error:
        is_sound = False
    else:  # a second stray quote may have closed it
        is_sound = width < 3 or not all(one.count(delimiter) == width - 1 and one[0].strip() for one in lines)
    if not is_sound:
        raise CocogenError(
            f"{path}, line {line}: a quote opens a cell, which then swallows the lines up to {line + len(lines) - 1}. "
            'Close it, or write it as "" inside a quoted cell.'
        )


def _possible_headers(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE], 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=delimiter != "\t"), [])
            yield number, delimiter, list(map(field_name, cells))


def _header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    number, delimiter, names = max(
        _possible_headers(lines), key=lambda header: len(set(columns) & set(header[2])), default=(1, ",", [])
    )
    if missing := [name for name in columns if name not in names]:
        raise CocogenError(
            f"{path}, line {number}: missing column: {', '.join(missing)}. The header must name {', '.join(columns)}."
        )
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise CocogenError(f"{path}, line {number}: more than one column is named {', '.join(twice)}.")
    return number, delimiter, names
