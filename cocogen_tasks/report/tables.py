"""Tables as Markdown, LaTeX or CSV, in which every cell stays text, and what their headings mean."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks.core.notes import score
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.statistics.significance import Difference

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # at the start of a row, `\\` would take them as its own
}


#: Opens a box that scales a table down to the line, if it is wider.
FIT_TO_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


class Cell(str):
    """The text of a score, with what a page or a paper shows by its style."""

    #: Whether no other score beats it.
    is_best: bool
    is_below_floor: bool

    def __new__(cls, text: str, is_best: bool = False, is_below_floor: bool = False) -> "Cell":
        cell = super().__new__(cls, f"{text} †" if is_below_floor else text)
        cell.is_best, cell.is_below_floor = is_best, is_below_floor
        return cell


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    #: A name to refer to it by.
    label: str = ""
    #: Sentences that say what it shows.
    lead: Sequence[str] = ()
    #: What its signs mean. A page with many tables says that once.
    legend: Sequence[str] = ()
    #: By a cell's row and column, where it leads in a page.
    links: Mapping[tuple[int, int], str] = field(default_factory=dict)
    #: What those of its headings mean that only it has.
    meanings: Mapping[str, str] = field(default_factory=dict)
    #: From this row on, the rows are floors and published figures.
    first_reference: int | None = None


def visible(text: str) -> str:
    """Puts a text on one line, and escapes what would command a terminal or turn the text around."""
    line = re.sub(r"[\t\r\n]+", " ", text)
    return _CONTROL.sub(lambda char: char[0].encode("unicode_escape").decode(), line)


def markdown_text(text: str) -> str:
    """Escapes a text for Markdown, and breaks up the links and mentions that GitHub would make of it."""
    escaped = re.sub(
        r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(visible(text).split())
    )
    return escaped.replace("@", "@\u2060")


def markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(map(markdown_text, row))} |" for row in (table.headers, *table.rows))
    body = "\n".join([header, "|" + "---|" * len(table.headers), *rows])
    notes = filter(None, [" ".join(table.legend), *table.notes])
    lead = [markdown_text(" ".join(table.lead))] if table.lead else []
    return "\n\n".join([f"### {markdown_text(table.title)}", *lead, body, *map(markdown_text, notes)]) + "\n"


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in " ".join(visible(text).split()))
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would become a dash


def latex_cell(cell: str) -> str:
    text = re.sub(r"(?<![\w.-])-(?=\d)", "$-$", latex_text(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Cell) and cell.is_best else text


def latex(table: Table) -> str:
    """Needs booktabs and graphicx. A table that is wider than the line is scaled down to it."""
    rows = [map(latex_cell, row) for row in table.rows]
    header, *body = (" & ".join(row) + r" \\" for row in (map(latex_text, table.headers), *rows))
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{latex_text(' '.join([f'{table.title}.', *table.lead, *table.legend, *table.notes]))}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', table.label)}}}",
        FIT_TO_THE_LINE,
        rf"\begin{{tabular}}{{{'l' * len(table.headers)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(records: Iterable[Mapping[str, Any]]) -> str:
    """Writes records as CSV. Text that a spreadsheet would take for a formula gets a `'` before it."""
    rows = [{_cell(name): _cell(value) for name, value in record.items()} for record in records]
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    # Quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name.
    writer = csv.DictWriter(text, columns, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{visible(value)}" if re.match(r"\s*[=+\-@]", value) else visible(value)


def with_interval(difference: Difference) -> str:
    if difference.interval is None:
        return score(difference.value)
    return f"{difference.value:.3f} [{difference.interval[0]:.3f}, {difference.interval[1]:.3f}]"


_MEANINGS = {
    "rank": "The place by score. It is shared where the examples can't tell two contestants apart.",
    "choose": "The recommended contestant: a model, and the format in which it was asked.",
    "runner-up": "The contestant with the highest score besides the recommended one.",
    "floor": "The score of the best answer that needs no model.",
    "contestant": "A model, and the format in which it was asked. The commands take this name.",
    "format": "How the answer was asked for, such as Python code or plain text.",
    "setting": "How the model was asked. A shot is a solved example, and a prompt is one choice of shots.",
    "seeds": "How many times it was run, each time with other shots.",
    "skill [95% interval]": "0 is the best answer that needs no model, and 1 is perfect. "
    "On other examples of this kind, it would probably be within the brackets.",
    "standing": "The best beats all others. A contender is beaten by none, and could be the best.",
    "loses at most": "The most that it may truly be behind the best.",
    "good enough": "Whether it is shown to lose less than the margin to the best.",
    "recommended": "The one to choose: the cheapest that is good enough, or else the one that can lose the least.",
    "parsed": "The share of answers in which a structure could be read.",
    "tokens": "The length of a prompt and of an answer, in the pieces of text that a model reads and writes.",
    "cost": "Dollars for 1,000 examples.",
    "fails from level": "The lowest level from which the score stays under a half.",
    "field": "A value of the schema, by its path.",
    "loss per token": "How much the model is surprised by right answers. Lower is better.",
    "bits per byte": "The same, for each byte of the text.",
}


def meaning(heading: str) -> str:
    """Explains a heading. It gives nothing for one that is a name, or that its table explains."""
    return f"The score when the answer is asked for as {heading}." if heading in USUAL else _MEANINGS.get(heading, "")
