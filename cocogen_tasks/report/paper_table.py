"""The one table for a paper, as LaTeX: a model in each row, and each task's main metric by format."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import interval, listed, score
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.leaderboard_records import gain_json
from cocogen_tasks.report.leaderboard_tables import READING, cautions_on, gap_notes
from cocogen_tasks.report.tables import FIT_TO_THE_LINE, Cell, latex_cell, latex_text
from cocogen_tasks.report.verdicts import stopped_at
from cocogen_tasks.runs.pairing import formats_of
from cocogen_tasks.runs.series import Series

_MOST_COLUMNS = 12
_FORMATS = {"code": "Code", "text": "Text", "json": "JSON", "yaml": "YAML", "xml": "XML", "tool": "Tool"}
_METRICS = {"rouge_l": "ROUGE-L", "bleu": "BLEU", "stca": "StCA", "ged": "GED", "g_bs": "G-BS"}
_GAP = "Code $-$ text"
#: A row's cells in one task, as LaTeX by their column's heading.
Cells = dict[str, str]


def paper_table(boards: Sequence[Board]) -> str:
    """Writes the table. Tasks that do not fit beside the others go on below them, under headings of their own."""
    names = _row_names(boards)
    tasks = [_TaskColumns.of(board, names) for board in boards]
    headings = list(dict.fromkeys(heading for task in tasks for heading in task.headings if heading != _GAP))
    headings += [_GAP] if any(_GAP in task.headings for task in tasks) else []
    across = min(len(tasks), max(_MOST_COLUMNS // len(headings), 1))
    body = [line for at in range(0, len(tasks), across) for line in _band(tasks[at : at + across], headings, at == 0)]
    kind = "table*" if across > 1 else "table"
    lines = [
        rf"\begin{{{kind}}}",
        r"\centering\small\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{latex_text(_caption(boards, names))}}}",
        r"\label{tab:results}\smallskip",
        FIT_TO_THE_LINE,
        rf"\begin{{tabular}}{{l{'c' * (across * len(headings))}}}",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {latex_text(' '.join(_notes(boards, body)))}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class _TaskColumns:
    """One task's part of the table."""

    board: Board
    #: By the name of the row: the models, and then the published figures.
    models: dict[str, Cells]
    published: dict[str, Cells]

    @classmethod
    def of(cls, board: Board, names: Mapping[Series, str]) -> "_TaskColumns":
        merits = [board.metric.merit(board.score(series) or 0) for series in board.series]
        is_alone = merits.count(max(merits)) == 1 and len(merits) > 1 and board.metric.better != "nearer"
        best = board.series[merits.index(max(merits))] if is_alone else None
        models = {}
        for row in board.rows:
            shown = formats_of(list(row.values()))
            cells = {_heading(shown[series]): _score(board, series, series is best) for series in row.values()}
            if pair := board.code_and_text_pair(row):
                cells[_GAP] = _gap(board, *pair)
            models[names[next(iter(row.values()))]] = cells
        published = {
            f"{figure.model} (published)": {_heading(figure.format): score(figure.values[board.metric.name])}
            for figure in board.published
        }
        return cls(board, models, published)

    @property
    def headings(self) -> list[str]:
        every = {heading for cells in (*self.models.values(), *self.published.values()) for heading in cells}
        usual = [heading for heading in _FORMATS.values() if heading in every]
        return [*usual, *sorted(every.difference(usual))]


def _row_names(boards: Sequence[Board]) -> dict[Series, str]:
    """Names each row by its model. Where a model has several rows in a task, their settings tell them apart."""
    names = {}
    for board in boards:
        firsts = [next(iter(row.values())) for row in board.rows]
        for model, alike in grouped(firsts, lambda series: series.model).items():
            settings = [board.settings[series] for series in alike]
            for series, setting in zip(alike, settings, strict=True):
                detail = setting if settings.count(setting) == 1 else series.name
                names[series] = f"{model} ({detail})" if alike[1:] else model
    return names


def _heading(form: str) -> str:
    return _FORMATS.get(form) or latex_text(form)


def _score(board: Board, series: Series, is_best: bool) -> str:
    if (value := board.score(series)) is None:
        return stopped_at(series.first.size)
    text = latex_cell(Cell(score(value), is_best))
    return rf"{text}$^\dagger$" if board.is_below_floor(value) else text


def _gap(board: Board, code: Series, text: Series) -> str:
    """Writes code minus text, with its interval on a line below."""
    gap = gain_json(board, code, text)
    signs = ("*" if gap["significant"] else "") + (r"\ddagger" if gap["depends_on_reading"] else "")
    value = f"${gap['difference']:+.3f}^{{{signs}}}$"
    if not gap["interval"]:
        return value
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{value}\\[-2pt]\scriptsize${interval(gap['interval'])}$\end{{tabular}}"


def _band(tasks: Sequence[_TaskColumns], headings: Sequence[str], is_first: bool) -> Iterator[str]:
    """Yields the lines of some tasks that stand side by side."""
    width = len(headings)

    def line(name: str, cells: Iterable[str]) -> str:
        return " & ".join([latex_text(name), *cells]) + r" \\"

    def spanning(name: str, texts: Iterable[str]) -> str:
        return line(name, (rf"\multicolumn{{{width}}}{{c}}{{{latex_cell(text)}}}" for text in texts))

    def rows(of_each: Sequence[dict[str, Cells]]) -> Iterator[str]:
        for name in dict.fromkeys(name for rows in of_each for name in rows):
            yield line(name, (rows.get(name, {}).get(heading, "") for rows in of_each for heading in headings))

    boards = [task.board for task in tasks]
    yield r"\toprule" if is_first else r"\midrule[\heavyrulewidth]"
    yield spanning("", map(_title, boards))
    yield spanning("", (f"{_metric_name(board.metric)}, n = {board.run.size:,}" for board in boards))
    yield "".join(rf"\cmidrule(lr){{{2 + at * width}-{1 + (at + 1) * width}}}" for at in range(len(tasks)))
    yield line("Model", [heading for _ in tasks for heading in headings])
    yield r"\midrule"
    yield from rows([task.models for task in tasks])
    yield r"\midrule"
    yield spanning("Floor (no model)", (score(board.floor) for board in boards))
    yield from rows([task.published for task in tasks])


def _title(board: Board) -> str:
    return board.run.benchmark.origin.title or board.name.replace("_", " ").removeprefix("cocogen ")


def _metric_name(metric: Metric) -> str:
    name = _METRICS.get(metric.name) or re.sub(r"\bf1\b", "F1", metric.name.replace("_", " "))
    return f"{name} (lower is better)" if metric.better == "lower" else name


def _caption(boards: Sequence[Board], names: Mapping[Series, str]) -> str:
    """Says what each task was run on, and how its models were asked if that is the same for all."""
    about: dict[str, list[str]] = {}
    for board in boards:
        settings = set(board.settings.values())
        parts = [board.where, *(settings if len(settings) == 1 else ())]
        if len(settings) > 1 and all(names[series] == series.model for series in board.settings if series in names):
            parts += dict.fromkeys(f"{series.model} with {setting}" for series, setting in board.settings.items())
        about.setdefault(", ".join(filter(None, parts)), []).append(_title(board))
    where = " ".join(f"{listed(titles)}: {text}." for text, titles in about.items())
    return f"The score of each model in each format. {where}"


def _notes(boards: Sequence[Board], body: Sequence[str]) -> Iterator[str]:
    """Yields what the table's signs mean, and what may mislead in its scores."""
    signs = {
        r"\textbf": "The highest score in a task is bold.",
        "Floor": "The floor is the score of the best answer that needs no model.",
        r"^\dagger": "† is below the floor.",
        r"\scriptsize": "Brackets are 95% intervals of a paired t-test, with Shaffer's step-down correction "
        "over all pairs in a task.",
        "^{*": "A star marks a gap that is more than chance.",
        r"\ddagger": READING,
    }
    yield from (meaning for sign, meaning in signs.items() if any(sign in line for line in body))
    figures = [figure for board in boards for figure in board.published]
    published = (f"{figure.model}, {figure.setting} ({figure.source})" for figure in figures)
    if settings := list(dict.fromkeys(published)):
        yield f"Published scores are on the whole split: {'; '.join(settings)}."
    if uneven := [_title(board) for board in boards if gap_notes(board, "parsed")]:
        yield f"On {listed(uneven)}, far more of some model's answers could be read in one format than in another."
    cautions: dict[str, list[str]] = {}
    for board in boards:
        forms = {series.signature.format: form for series, form in formats_of(board.series).items()}
        stand_ins = (f"The column {form} is of the format {name}." for name, form in forms.items() if name != form)
        for text in dict.fromkeys([*stand_ins, *cautions_on(board), *gap_notes(board, "omission", "setting")]):
            cautions.setdefault(text, []).append(_title(board))
    for text, titles in cautions.items():
        yield text if len(titles) == len(boards) else f"{listed(titles)}: {text}"
