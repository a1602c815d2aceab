"""The report's plots. Each has a panel for every board that has something to show."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from cocogen_tasks.errors import require_extra
from cocogen_tasks.loss import LossRun
from cocogen_tasks.report.leaderboard import Board
from cocogen_tasks.results.series import Series, frozen, grouped, settings

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")  # Okabe and Ito's
_MARKERS = "osD^vP*X"
_STYLE = {
    "text.parse_math": False,  # a `$` in a model's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "cocogen",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_COLUMNS = 3


@dataclass(frozen=True)
class Plot:
    title: str
    #: A `data:` address of an SVG image, or None with `needs` saying what it would take.
    image: str | None
    needs: str


@dataclass(frozen=True)
class Point:
    line: str
    x: float
    y: float
    error: float = 0.0


def _short(text: str) -> str:
    text = "".join(char for char in text if char.isprintable())
    return text if len(text) <= 60 else f"…{text[-59:]}"


def _every(board: Board) -> list[Series]:
    return [series for row in board.runs for series in row.series.values()]


def _point(line: str, x: float, series: Series, board: Board) -> Point:
    return Point(line, x, series.value(board.metric), series.deviation(board.metric) or 0.0)


def _code_and_text(board: Board) -> list[Point]:
    rows = [row for row in board.runs if row.gain is not None]
    repeated = len({row.model for row in rows}) < len(rows)
    return [
        _point(f"{row.model}, {row.setting}" if repeated else row.model, row.values["text"], row.series["code"], board)
        for row in rows
    ]


def _by_shots(board: Board) -> list[Point]:
    def but_shots(series: Series) -> str:
        own = {
            name: value for name, value in settings(series.first).items() if name not in ("shots", "training examples")
        }
        return frozen(series.model, series.signature.format, own)

    points = []
    for line in grouped((series for series in _every(board) if series.shots_used), but_shots).values():
        examples = line[0].signature.options.get("examples", "random")
        name = ", ".join([line[0].model, line[0].signature.format, *[examples] * (examples != "random")])
        if len({series.shots_used[-1] for series in line}) > 1:
            points += [_point(name, series.shots_used[-1], series, board) for series in line]
    return points


def _best_of_each_model(board: Board, x_of: Callable[[Series], float | None]) -> list[Point]:
    points = []
    for (_, form), own in grouped(_every(board), lambda series: (series.model, series.signature.format)).items():
        best = max(own, key=lambda series: series.value(board.metric))
        if (x := x_of(best)) is not None:
            points.append(_point(form, x, best, board))
    return points


def _by_size(board: Board) -> list[Point]:
    points = _best_of_each_model(board, lambda series: (count := series.first.parameters) and count / 1e6)
    return points if len({point.x for point in points}) > 1 else []


def _by_loss(losses: Sequence[LossRun]) -> Callable[[Board], list[Point]]:
    """Text against the loss on text, and other formats against the loss on code, of the most measured documents."""
    known: dict[tuple[str, str], float] = {}
    for own in grouped(losses, lambda run: run.kind).values():
        alike = max(grouped(own, lambda run: run.checksum).values(), key=len)
        known |= {(run.model, run.kind): run.values["loss_per_token"] for run in alike}
    return lambda board: _best_of_each_model(
        board, lambda series: known.get((series.model, "text" if series.signature.format == "text" else "code"))
    )


def make_plots(boards: Sequence[Board], losses: Sequence[LossRun]) -> Iterator[Plot]:
    require_extra("matplotlib", "report", "The report")
    kinds: list[tuple[str, str, Callable[[Board], list[Point]], str]] = [
        ("Code against text", "as text", _code_and_text, "a model that was run in both formats"),
        ("Score against shots", "shots", _by_shots, "a model that was run with several numbers of shots"),
        ("Score against model size", "millions of parameters", _by_size, "two models of known, different sizes"),
        ("Score against loss", "loss per token", _by_loss(losses), "runs of cocogen_loss_code or cocogen_loss_text"),
    ]
    for title, x_label, points_of, needs in kinds:
        panels = [(board, points) for board in boards if (points := points_of(board))]
        yield Plot(title, _draw(panels, x_label) if panels else None, needs)


def _draw(panels: Sequence[tuple[Board, list[Point]]], x_label: str) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(point.line for _, points in panels for point in points))
    looks = dict(zip(names, zip(cycle(_COLOURS), cycle(_MARKERS), strict=False), strict=False))
    with matplotlib.rc_context(_STYLE):
        rows = -(-len(panels) // _COLUMNS)
        figure = Figure((11.5, 2.9 * rows + 0.25 * (len(names) // _COLUMNS + 1)), layout="constrained")
        handles: dict[str, Any] = {}
        for position, (board, points) in enumerate(panels, 1):
            handles |= _panel(figure.add_subplot(rows, _COLUMNS, position), board, points, x_label, looks)
        labels = [f" {_short(name)}" for name in handles]  # matplotlib hides a label that starts with `_`
        figure.legend(list(handles.values()), labels, loc="outside lower center", ncols=_COLUMNS, frameon=False)
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def _panel(axes: Any, board: Board, points: list[Point], x_label: str, looks: dict[str, Any]) -> dict[str, Any]:
    from matplotlib import ticker

    handles = {}
    for name, line in grouped(sorted(points, key=lambda point: point.x), lambda point: point.line).items():
        colour, marker = looks[name]
        series = ([getattr(point, part) for point in line] for part in ("x", "y", "error"))
        joined = "-" if x_label in ("shots", "millions of parameters") else "none"
        handles[name] = axes.errorbar(*series, color=colour, marker=marker, linestyle=joined, capsize=2, linewidth=1.2)
    if board.floor is not None:
        handles["best floor (no model)"] = axes.axhline(board.floor, color="#777777", linestyle=":", linewidth=1.2)
    axes.set(title=f"{board.run.benchmark.name}, {board.run.size} examples", xlabel=x_label, ylabel=board.metric)
    top = 1.08 * max(board.floor or 0, 0.01, *(point.y + point.error for point in points))
    if x_label == "as text":
        top = max(top, *(1.08 * point.x for point in points))
        handles["code equals text"] = axes.axline((0, 0), slope=1, color="#bbbbbb", linewidth=1, zorder=0)
        axes.set(xlim=(-0.03 * top, top), xlabel=f"{board.metric} as text", ylabel=f"{board.metric} as code")
    elif x_label == "shots":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    elif max(point.x for point in points) > 10 * min(point.x for point in points):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    axes.set_ylim(-0.03 * top, top)
    return handles
