"""CSV, TSV and Excel with a header, which may have a title above it."""

import csv
import datetime
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from cocogen_tasks.core import limits
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.text import read_text

DELIMITERS = "\t,;"
_MOST_LINES_ABOVE = 50
#: A row's line, and its cells.
NumberedCells = tuple[int, list[str]]


def field_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def with_field_names(record: Mapping[Any, Any]) -> dict[str, Any]:
    """Gives a record with each name as `field_name` writes it."""
    return {field_name(name): value for name, value in record.items()}


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_table(
    path: Path, columns: Sequence[str], likely: Collection[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Reads the rows of a CSV, TSV or Excel file, each with its line number.

    The header is the row that has most of the names in `columns` and `likely`. It must have all of `columns`.
    """
    known = {*columns, *likely}
    rows = _sheet(path, known) if is_workbook(path) else list(_delimited(path, known))
    above, cells = max(rows[:_MOST_LINES_ABOVE], key=lambda row: _as_header(row[1], known), default=(1, []))
    header = list(map(field_name, cells))
    if missing := [name for name in columns if name not in header]:
        raise CocogenError(
            f"{path}, line {above}: missing column: {', '.join(missing)}. The header must name {', '.join(columns)}."
        )
    if twice := sorted({name for name in header if name and header.count(name) > 1}):
        raise CocogenError(f"{path}, line {above}: more than one column is named {', '.join(twice)}.")
    for line, cells in (row for row in rows if row[0] > above):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise CocogenError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headers. "
                "Put quotes around a cell that holds the sign between the columns."
            )
        if any(cell.strip() for cell in cells) and list(map(field_name, cells)) != header:
            yield line, dict(zip(header, cells, strict=False))


def has_header(path: Path, columns: Sequence[str]) -> bool:
    rows = _sheet(path, columns) if is_workbook(path) else _delimited(path, columns, checks_quotes=False)
    return any(_as_header(cells, columns)[0] >= min(len(columns), 2) for _, cells in islice(rows, _MOST_LINES_ABOVE))


def _as_header(cells: list[str], known: Collection[str]) -> tuple[int, int]:
    return len(set(map(field_name, cells)) & set(known)), sum(bool(cell.strip()) for cell in cells)


def _delimited(path: Path, known: Collection[str], checks_quotes: bool = True) -> Iterator[NumberedCells]:
    """Cells of code hold every delimiter, which misleads a sniffer. The right one gives the best header."""
    lines = io.StringIO(read_text(path)).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES - 1))
    top = lines[:_MOST_LINES_ABOVE]

    def fit(delimiter: str) -> tuple[int, int, int]:
        """Rows below the header may have more cells than it, so only the first that has several counts."""
        rows = list(csv.reader(top, delimiter=delimiter))
        named = max((_as_header(cells, known)[0] for cells in rows), default=0)
        at, width = next(((at, len(cells)) for at, cells in enumerate(rows) if len(cells) > 1), (len(top), 0))
        return named, -at, width

    delimiter = max(DELIMITERS, key=fit)
    line, width = 1, 0
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    for cells in rows:
        if checks_quotes and rows.line_num > line:
            _check_quotes(path, line, lines[line - 1 : rows.line_num], delimiter, width)
        yield line, cells
        line, width = rows.line_num + 1, max(width, len(cells))


def _check_quotes(path: Path, line: int, lines: list[str], delimiter: str, width: int) -> None:
    """Refuses a row of several lines if it is really an unclosed quote that has swallowed the rows after it."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True))
    except csv.Error:
        is_sound = False
    else:  # a second stray quote may have closed it
        is_sound = width < 3 or not all(line.count(delimiter) == width - 1 and line[0].strip() for line in lines)
    if not is_sound:
        raise CocogenError(
            f"{path}, line {line}: a quote opens a cell, which then swallows the lines up to {line + len(lines) - 1}. "
            'Close it, or write it as "" inside a quoted cell.'
        )


def _sheet(path: Path, known: Collection[str]) -> list[NumberedCells]:
    """Reads the workbook's sheet that has the best header. A formula is read as the value saved with it."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except (OSError, BadZipFile, LookupError, SyntaxError, ValueError) as error:
        raise CocogenError(f"Cannot read {path} as an Excel workbook: {error}") from None
    sheets = {
        sheet.title: list(enumerate((list(map(_text, row)) for row in sheet.iter_rows(values_only=True)), 1))
        for sheet in book.worksheets
    }
    fits = {
        name: max((_as_header(cells, known) for _, cells in rows[:_MOST_LINES_ABOVE]), default=(0, 0))
        for name, rows in sheets.items()
    }
    first, *others = [name for name in fits if fits[name] == max(fits.values())]
    if others:
        raise CocogenError(f"{path}: the sheets {first} and {others[0]} could both be the table. Keep one of them.")
    return sheets[first]


def _text(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()  # Excel has no dates without a time
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
