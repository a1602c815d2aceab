"""What the plots show. Each has a panel for every board that has something for it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.report.boards import Board, is_difficulty
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.verdicts import short_name, stopped_at
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.estimates import score_of


@dataclass(frozen=True)
class Point:
    #: Its entry in the legend.
    line: str
    x: float
    y: float
    #: Of `y`.
    interval: tuple[float, float] | None = None
    #: Where a point is of a model and a format, its colour is the one's and its shape the other's.
    format: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    points: list[Point]
    floor: float | None = None
    #: Names for the rows.
    categories: Sequence[str] = ()
    #: The floor at each place on the x axis, where it varies.
    floors: Mapping[float, float] = field(default_factory=dict)
    #: The loss that is good enough.
    margin: float | None = None


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    #: What it would take to have a panel.
    needs: str
    panels: list[Panel]
    #: `same` is for two axes of one metric, which get a diagonal. `rows` are categories that run down the side.
    x_axis: Literal["rows", "same", "counts", "amounts"]
    is_joined: bool = False


def make_plots(leaderboard: Leaderboard) -> list[Plot]:
    boards = leaderboard.boards

    def panels(x_label: str, points_of: Callable[[Board], list[Point]]) -> list[Panel]:
        return [_panel(board, x_label, points) for board in boards if (points := points_of(board))]

    formats = [panel for board in boards for panel in _format_against_format(board)]
    by_size, by_loss = (
        panels("millions of parameters", _by_size),
        panels("loss per token", _by_loss(leaderboard.losses)),
    )
    verdicts = [panel for board in boards for panel in _losses(board)]
    levels = [_by_level(board, tag) for board in boards for tag in board.breakdowns if is_difficulty(board, tag)]
    return [
        Plot("scores", "Scores by format", "a run", list(map(_by_format, boards)), "rows"),
        Plot("verdict", "Loss to the best", "two contestants with sample logs", verdicts, "rows"),
        Plot("levels", "Score against level", "a fresh task at several levels", levels, "counts", True),
        Plot("formats", "Format against format", "a model that was run in two formats", formats, "same"),
        Plot("tokens", "Score against tokens", "counts of tokens", panels("tokens an example", _by_tokens), "amounts"),
        Plot("cost", "Score against cost", "a price", panels("dollars for 1,000 examples", _by_cost), "amounts"),
        Plot("shots", "Score against shots", "several numbers of shots", panels("shots", _by_shots), "counts", True),
        Plot("size", "Score against model size", "two models of known, different sizes", by_size, "amounts", True),
        Plot("loss", "Score against loss", "runs of cocogen_loss_code or cocogen_loss_text", by_loss, "amounts"),
    ]


def _panel(board: Board, x_label: str, points: list[Point]) -> Panel:
    return Panel(f"{board.name}, {board.run.size} examples", x_label, board.metric.name, points, board.floor)


def _point(line: str, x: float, series: Series, board: Board, form: str = "") -> Point:
    interval = score_of(series, board.metric).interval if series.has_samples else None
    return Point(line, x, series.value(board.metric.name), interval, form)


def _losses(board: Board) -> Iterator[Panel]:
    for value, verdict in board.findings.asked.items() if board.findings else ():
        if len(verdict.results) < 2 or any(math.isinf(result.loss_at_most) for result in verdict.results):
            continue
        names, points = [], []
        for at, result in enumerate(verdict.results):
            name = short_name(result.contestant, verdict.contest)
            names.append(f"{name}, {stopped_at(result.size)}" if result.score is None else name)
            kind = "recommended" if result.recommended else result.standing
            points.append(Point(kind, at, result.loss, (result.loss_at_least, result.loss_at_most)))
        part = "" if value is None or not board.findings else f", {board.findings.by} {value}"
        title, label = f"{board.name}{part}", f"{board.metric.name} lost to the best"
        yield Panel(title, "", label, points, categories=names, margin=verdict.contest.margin)


def _row_name(board: Board, series: Series) -> str:
    """Names a series' row by its model, and by its setting too where the model has several rows."""
    rows = sum(any(entry.model == series.model for entry in row.values()) for row in board.rows)
    return f"{series.model}, {board.settings[series]}" if rows > 1 else series.model


def _by_level(board: Board, tag: str) -> Panel:
    """Makes the panel of scores by level. Its lines are set a little apart, so that their bars can be seen."""
    found, points = board.breakdowns[tag], []
    for at, series in enumerate(sorted(found, key=lambda series: series.name)):
        shift, line = 0.4 * ((at + 0.5) / len(found) - 0.5), _row_name(board, series)
        points += [
            Point(line, float(score.value) + shift, score.score.value, score.score.interval, series.signature.format)
            for score in found[series]
        ]
    floors = {float(value): floor for value, floor in board.floors_by_tag[tag].items()}
    return replace(_panel(board, tag, points), floor=None, floors=floors)


def _by_format(board: Board) -> Panel:
    """Makes a row for each model, in which its formats are set a little apart."""
    points = []
    for at, row in enumerate(board.rows):
        for form, series in board.scored(row).items():
            shift = 0.7 * ((board.formats.index(form) + 0.5) / len(board.formats) - 0.5)
            points.append(_point(form, at + shift, series, board))
    names = [_row_name(board, next(iter(row.values()))) for row in board.rows]
    return replace(_panel(board, "", points), categories=names)


def _format_against_format(board: Board) -> list[Panel]:
    points, metric = dict[tuple[str, str], list[Point]](), board.metric.name
    for row in board.rows:
        for formats, (a, b) in board.format_pairs(row).items():
            points.setdefault(formats, []).append(_point(_row_name(board, a), b.value(metric), a, board))
    return [
        replace(_panel(board, f"{metric} as {b}", its_points), y_label=f"{metric} as {a}")
        for (a, b), its_points in points.items()
    ]


def _by_tokens(board: Board) -> list[Point]:
    points = []
    for series in board.series:
        prompt, answer = series.tokens("prompt"), series.tokens("answer")
        if prompt is not None and answer is not None:
            points.append(_point(_row_name(board, series), prompt + answer, series, board, series.signature.format))
    return points


def _by_cost(board: Board) -> list[Point]:
    return [
        _point(_row_name(board, series), 1000 * series.cost, series, board, series.signature.format)
        for series in board.series
        if series.cost
    ]


def _by_shots(board: Board) -> list[Point]:
    def but_shots(series: Series) -> str:
        # With no shots, the last two settle differently.
        shared = {k: v for k, v in series.signature.settings.items() if k not in ("shots", "prompts", "instructions")}
        return frozen(series.model, series.signature.format, shared)

    points = []
    for line in grouped((series for series in board.series if series.shots_used), but_shots).values():
        name, examples = line[0].model, line[0].signature.options.get("examples")
        if examples != "random":
            name += f", {examples}"
        if len({series.shots_used[-1] for series in line}) > 1:
            points += [_point(name, series.shots_used[-1], series, board, series.signature.format) for series in line]
    return points


def _best_of_each_model(board: Board, x_of: Callable[[Series], float | None]) -> list[Point]:
    points = []
    for (_, form), group in grouped(board.series, lambda series: (series.model, series.signature.format)).items():
        best = max(group, key=lambda series: board.metric.merit(series.value(board.metric.name)))
        if (x := x_of(best)) is not None:
            points.append(_point(form, x, best, board))
    return points


def _by_size(board: Board) -> list[Point]:
    points = _best_of_each_model(board, lambda series: (count := series.first.parameters) and count / 1e6)
    return points if len({point.x for point in points}) > 1 else []


def _by_loss(losses: Sequence[LossRun]) -> Callable[[Board], list[Point]]:
    """Plots each format's score against the loss in that format, on the documents that most models have."""
    known: dict[tuple[str, str], float] = {}
    for loss_runs in grouped(losses, lambda run: run.kind).values():
        alike = max(grouped(loss_runs, lambda run: run.checksum).values(), key=len)
        known |= {(run.label, run.kind): run.values["loss_per_token"] for run in alike}
    return lambda board: _best_of_each_model(board, lambda series: known.get((series.model, series.signature.format)))
