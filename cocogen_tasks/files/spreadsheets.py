"""Writes a table for a person to edit, as CSV or as an Excel workbook. Every cell stays the text that it is."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import regex

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.tables import is_workbook
from cocogen_tasks.files.text import write_bytes, write_text

#: Excel's limit, past which it and openpyxl cut a cell.
LONGEST_CELL = 32_767
#: A longer text goes on in further columns. Excel counts some characters twice, and an escape can double one.
_PIECE = 2_500
_WIDEST_COLUMN = 80
_CONTINUED = re.compile(r"(.+)_\(part_(\d+)\)")
#: What XML can't hold or a spreadsheet rewrites: control characters, separators, and its own escapes such as `_x000D_`.
_UNPRINTABLE = regex.compile(r"[\p{C}\p{Zl}\p{Zp}--\n]|_(?=x[0-9A-Fa-f]{1,4}_)", regex.V1)
#: A text that a spreadsheet leaves alone starts with a letter, and is no truth value, date or amount of money.
_SAFE_TEXT = regex.compile(
    r"(?!(true|false|null|none|nan|inf|infinity)$|\p{L}{1,9}[ ./-]*\d[\d ,./:-]*$)\p{L}(.*\S)?", regex.I | regex.S
)
#: A number that it writes back as it is: at most 11 digits, and no zero at either end that it would drop.
_SAFE_NUMBER = re.compile(r"(?=.{1,11}$)(?!0\.000|-0$|-0\.000)-?(0|[1-9]\d*)(\.\d*[1-9])?")


def _as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(
        lambda found: json.dumps(found[0])[1:-1].replace("_", "\\u005f").replace("\x7f", "\\u007f"), text
    )


def as_cell(value: Any) -> str:
    """Writes a value so that it survives a spreadsheet: plainly if it can, and else as JSON.

    A number that a spreadsheet would change, such as 29.0, stands in brackets.
    """
    if isinstance(value, str):
        return value if _SAFE_TEXT.fullmatch(value) and not _UNPRINTABLE.search(value) else _as_json(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return _as_json([value] if is_number and not _SAFE_NUMBER.fullmatch(repr(value)) else value)


def as_name(text: str) -> str:
    """Writes an id, which is text even where it looks like a number."""
    return text if text.isdecimal() and _SAFE_NUMBER.fullmatch(text) else as_cell(text)


def from_cell(cell: str) -> tuple[Any, bool]:
    """Reads a cell, and says whether that is its value for certain. Any other text may stand for a number."""
    if cell.startswith(('"', "{", "[")) or cell == "null":
        with suppress(ValueError):
            return json.loads(cell), True
    return cell, False


def joined(cells: Mapping[str, str]) -> dict[str, str]:
    """Puts the cells of a row that were too long for one column together again."""
    pieces = sorted((found[1], int(found[2]), cells[name]) for name in cells if (found := _CONTINUED.fullmatch(name)))
    whole = {name: cell for name, cell in cells.items() if not _CONTINUED.fullmatch(name)}
    for name, its_pieces in grouped((piece for piece in pieces if piece[2]), lambda piece: piece[0]).items():
        whole[name] = "".join(str(from_cell(cell)[0]) for cell in (whole[name], *(cell for _, _, cell in its_pieces)))
    return whole


def _in_pieces(name: str, cell: str) -> dict[str, str]:
    if len(cell.encode("utf-16-le", "replace")) // 2 < LONGEST_CELL:
        return {name: cell}
    pieces = [""]
    for start in range(0, len(cell), _PIECE):
        if len(json.dumps(pieces[-1] + cell[start : start + _PIECE])) >= LONGEST_CELL:
            pieces.append("")
        pieces[-1] += cell[start : start + _PIECE]
    return {f"{name} (part {at + 1})" if at else name: _as_json(piece) for at, piece in enumerate(pieces)}


def write_table(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    rows = [{part: piece for name in row for part, piece in _in_pieces(name, row[name]).items()} for row in rows]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = [[name if name[:1].isalnum() else _as_json(name) for name in columns]]
    table += [[row.get(name, "") for name in columns] for row in rows]
    if not is_workbook(path):
        csv.writer(text := io.StringIO(), csv.excel_tab if path.suffix == ".tsv" else csv.excel).writerows(table)
        write_text(path, f"\ufeff{text.getvalue()}")  # by which Excel knows UTF-8
        return
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    sheet = (book := Workbook()).worksheets[0]
    for row in table:
        sheet.append(row)
    for cell in (cell for row in sheet.iter_rows() for cell in row):
        cell.number_format, cell.data_type = "@", "s"
    for at, longest in enumerate(max(map(len, column)) for column in zip(*table, strict=True)):
        sheet.column_dimensions[get_column_letter(at + 1)].width = min(max(longest + 2, 12), _WIDEST_COLUMN)
    sheet.freeze_panes = "A2"
    book.save(content := io.BytesIO())
    write_bytes(path, content.getvalue())
