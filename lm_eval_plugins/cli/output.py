"""Results go to standard output, and warnings to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.text import write_text

if TYPE_CHECKING:
    from cocogen_tasks.report.tables import Table

FORMAT_VERSION = 1


def json_text(content: dict[str, Any], indent: int | None = 2) -> str:
    return (
        json.dumps({"format_version": FORMAT_VERSION, **content}, indent=indent, allow_nan=False, default=_plain) + "\n"
    )


def _plain(value: Any) -> Any:
    """Converts a value from a user's structure, such as a date, to JSON's types."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, by_alias=True, fallback=str)


def print_json(content: dict[str, Any]) -> None:
    print(json_text(content), end="")


def printable(text: str) -> str:
    """Removes the control characters by which a model's text could command a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid
    from rich.text import Text

    from cocogen_tasks.report.tables import visible

    table = Grid(
        *(Column(Text(visible(name))) for name in headers), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False
    )
    for row in rows:
        table.add_row(*(Text(visible(cell)) for cell in row))
    Console(width=1000).print(table)  # a terminal may wrap a row, but no figure is cut short


def print_titled(table: "Table") -> None:
    """Prints a table with its title, its sentences and its notes."""
    from cocogen_tasks.report.tables import visible

    print_paragraph(table.title, table.lead)
    print_table(table.headers, table.rows)
    print("".join(f"{visible(note)}\n" for note in table.notes), end="")


def print_paragraph(title: str, sentences: Iterable[str]) -> None:
    from cocogen_tasks.report.tables import visible

    print(f"\n{visible(title)}", *(f"  {visible(sentence)}" for sentence in sentences), sep="\n")


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Warning: {printable(note)}", file=sys.stderr)


def tell(news: str) -> None:
    print(news, file=sys.stderr)


def require_page_name(path: Path) -> None:
    if path.suffix.lower() in (".pdf", ".png", ".svg", ".tex", ".md", ".csv", ".json"):
        raise CocogenError(
            f"This writes an HTML page, and {path.name} would not open as one. "
            "For a figure use `cocogen plot`, and for a table `cocogen leaderboard`."
        )


def require_new_sheet(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise CocogenError(f"A review is a .xlsx, .csv or .tsv file, and not {path.name}. For JSON, give --json.")
    if path and path.exists():
        raise CocogenError(f"{path} exists, and may hold your edits. Delete it, or choose another name.")


def deliver(text: str, path: Path | None) -> None:
    """Writes text to a file, or to standard output if there is no file."""
    if path is None:
        print(printable(text), end="")
    else:
        write_text(path, text)
        tell(f"Wrote {path}")
