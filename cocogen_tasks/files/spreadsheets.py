"""Writes a table for a person to edit, as CSV or as an Excel workbook. Every cell stays the text that it is."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cocogen_tasks.files.tables import is_workbook
from cocogen_tasks.files.text import write_bytes, write_text

#: Those of a file that `cocogen review` wrote. Any other column of it is a tag.
REVIEW_COLUMNS = ("id", "field", "gold", "suggested", "agreement", "note", "input", "place", "format_version")
REVIEW_VERSION = "1"
LEAVE_OUT = "(leave out)"
#: What a spreadsheet would run or lose, and what would be read back as JSON.
_UNSAFE = re.compile(r"""^[\s=+\-@'"{\[]|\s$|^(null|)$|[\x00-\x08\x0b-\x1f]""")


def as_cell(value: Any) -> str:
    """A text as it is, unless only JSON can hold it safely."""
    return value if isinstance(value, str) and not _UNSAFE.search(value) else json.dumps(value, ensure_ascii=False)


def from_cell(cell: str) -> tuple[Any, bool]:
    """And whether that is its value for certain. Any other text may stand for a number."""
    if cell.startswith(('"', "{", "[")) or cell == "null":
        with suppress(ValueError):
            return json.loads(cell), True
    return cell, False


def write_table(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = [list(map(as_cell, columns)), *([row.get(name, "") for name in columns] for row in rows)]
    if not is_workbook(path):
        csv.writer(text := io.StringIO(), csv.excel_tab if path.suffix == ".tsv" else csv.excel).writerows(table)
        write_text(path, f"\ufeff{text.getvalue()}")  # by which Excel knows UTF-8
        return
    from openpyxl import Workbook

    sheet = (book := Workbook()).worksheets[0]
    for row in table:
        sheet.append(row)
    for cell in (one for row in sheet.iter_rows() for one in row):
        cell.number_format, cell.data_type = "@", "s"
    for heading in sheet[1]:
        sheet.column_dimensions[heading.column_letter].width = 80 if heading.value == "input" else 20  # type: ignore[union-attr]
    sheet.freeze_panes = "A2"
    book.save(content := io.BytesIO())
    write_bytes(path, content.getvalue())
