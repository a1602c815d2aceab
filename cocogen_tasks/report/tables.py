"""Tables as Markdown, LaTeX or CSV, in which every cell stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # at the start of a row, `\\` would take them as its own
}


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


def markdown_text(text: str) -> str:
    """`_` inside a word is no emphasis. Links, mentions and references that GitHub would make are broken up."""
    escaped = re.sub(
        r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split())
    )
    return escaped.replace("@", "@\u2060")


def markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(map(markdown_text, row))} |" for row in (table.headers, *table.rows))
    body = "\n".join([header, "|" + "---|" * len(table.headers), *rows])
    return "\n\n".join([f"### {markdown_text(table.title)}", body, *map(markdown_text, table.notes)]) + "\n"


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))


def latex(table: Table) -> str:
    """Needs no package."""
    header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in (table.headers, *table.rows))
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    tabular = [rf"\begin{{tabular}}{{{'l' * len(table.headers)}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    lines = [r"\begin{table}", r"\centering\small", *tabular, r"\end{tabular}", rf"\caption{{{caption}}}"]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def as_csv(records: Iterable[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a `'` before it."""
    rows = [{_cell(name): _cell(value) for name, value in record.items()} for record in records]
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    # Quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name.
    writer = csv.DictWriter(text, columns, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@]", value) else value
