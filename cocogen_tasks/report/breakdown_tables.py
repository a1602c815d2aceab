"""A board's scores for each value of a tag."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.report.leaderboard import Board
from cocogen_tasks.report.numbers import score, with_interval
from cocogen_tasks.report.tables import Table
from cocogen_tasks.statistics.breakdown import Part, breakdown, first_below_half, floors_by, ids_by, tags_of


@dataclass(frozen=True)
class Line:
    model: str
    format: str
    setting: str
    parts: list[Part]


@dataclass(frozen=True)
class Breakdown:
    board: Board
    tag: str
    lines: list[Line]

    @property
    def is_difficulty(self) -> bool:
        return self.tag == self.board.run.benchmark.difficulty

    @cached_property
    def floors(self) -> dict[Any, float]:
        series = next(one for one in self.board.series if one.has_samples)
        return floors_by(series, self.tag) if self.board.metric == main_metric(series.benchmark) else {}

    def below_half(self, line: Line) -> Any:
        return first_below_half(line.parts, self.board.metric) if self.is_difficulty else None

    def table(self) -> Table:
        first, tag, metric = self.lines[0].parts, self.tag, self.board.metric.name
        headers, notes = ["model", "format", "setting"], []
        rows = [[line.model, line.format, line.setting] for line in self.lines] + [["examples", "", ""]]
        if self.is_difficulty:
            headers.append("below a half from")
            for row, line in zip(rows, self.lines, strict=False):
                row.append("never" if (value := self.below_half(line)) is None else f"{tag} {value}")
            rows[-1].append("")
            notes.append(
                f"A model is below a half from a {tag} if its {metric} is under 0.5 there, and at every higher one."
            )
        for row, line in zip(rows, self.lines, strict=False):
            row += [with_interval(part.score) for part in line.parts]
        rows[-1] += [str(part.size) for part in first]
        if self.floors:
            rows.append(["best floor", "", "no model", "", *map(score, self.floors.values())])
        headers += [f"{tag} {part.value}" if self.is_difficulty else str(part.value) for part in first]
        name = self.board.run.benchmark.name
        return Table(
            f"{name}: {metric} by {tag} ({self.board.where})",
            headers,
            rows,
            notes,
            f"{name}-by-{tag}",
            legend=["Brackets are 95% intervals."],
        )

    def to_json(self) -> dict[str, Any]:
        rows = [
            {
                **{name: getattr(line, name) for name in ("model", "format", "setting")},
                "below_half": self.below_half(line),
                "parts": [
                    {"value": part.value, "n": part.size, "score": part.score.value, "interval": part.score.interval}
                    | {"floor": self.floors.get(part.value)}
                    for part in line.parts
                ],
            }
            for line in self.lines
        ]
        about = {"benchmark": self.board.run.benchmark.name, "data_checksum": self.board.run.signature.data_checksum}
        return about | {"metric": self.board.metric.name, "tag": self.tag, "rows": rows}


def make_breakdowns(board: Board) -> list[Breakdown]:
    logged = [(row, name, one) for row in board.runs for name, one in row.series.items() if one.has_samples]
    tags = [tag for tag in tags_of(logged[0][2]) if len(ids_by(logged[0][2], tag)) > 1] if logged else []
    return [
        Breakdown(
            board,
            tag,
            [
                Line(row.model, name, row.setting, breakdown(one, tag, board.metric))
                for row, name, one in logged
                if ids_by(one, tag) == ids_by(logged[0][2], tag)  # a tag may have been added to the data since
            ],
        )
        for tag in tags
    ]
