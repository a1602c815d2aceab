"""The benchmarks' tab-separated files, which have no header and no quoting until a spreadsheet saves them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.text import numbered_lines

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MOST_LINES_ABOVE = 5


def read_rows(path: Path, layout: str, is_data: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[str]]]:
    """Reads a file of plain rows. It yields each row's line number and the cells that `layout` names.

    A title or a header above the first row of data is skipped. Skipping a full row could lose data, so one counts as a
    header only if a cell is a word of the layout.
    """
    names = layout.split(", ")
    delimiter = None
    for above, (number, line) in enumerate(numbered_lines(path)):
        if not line.strip('\t,; "'):
            continue
        if delimiter is None:
            splits = {mark: _cells(line, mark, len(names)) for mark in "\t;,"}
            delimiter = next((mark for mark, cells in splits.items() if is_data(cells)), None)
            is_title = not any(all(cells) for mark, cells in splits.items() if mark == "\t")
            is_header = any(cell.lower() in names for cells in splits.values() for cell in cells)
            if delimiter is None and above < _MOST_LINES_ABOVE and (is_title or is_header):
                continue
        cells = _cells(line, delimiter or "\t", len(names))
        if not is_data(cells):
            raise CocogenError(f"{path}, line {number}: expected {layout}, separated by tabs, and found {line[:80]!r}.")
        yield number, cells
    if delimiter is None:
        raise CocogenError(f"{path} has no row of {layout}, separated by tabs.")


def in_order(path: Path, rows: Sequence[Any], ids: Sequence[str], split: str) -> dict[str, Any]:
    """Pairs the rows of a file that has no ids with a split's examples, by position."""
    if len(rows) != len(ids):
        raise CocogenError(
            f"{path} has {len(rows)} rows, and the {split} split has {len(ids)}. "
            "Rows have no ids, so there must be one for each example, in order."
        )
    return dict(zip(ids, rows, strict=True))


def tab_cells(line: str, width: int) -> list[str]:
    return _cells(line, "\t", width)


def _cells(line: str, delimiter: str, width: int) -> list[str]:
    if delimiter == "\t":
        cells = [cell.strip() for cell in line.split("\t")]
        cells = [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in cells]
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = []
    return ([cell.strip() for cell in cells] + [""] * width)[:width]
