"""A board's scores for each value of a tag."""

from typing import Any

from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.numbers import score, with_interval
from cocogen_tasks.report.tables import Table
from cocogen_tasks.statistics.breakdown import first_below_half


def is_difficulty(board: Board, tag: str) -> bool:
    return tag == board.run.benchmark.difficulty


def breakdown_table(board: Board, tag: str) -> Table:
    found, metric, has_levels = board.breakdowns[tag], board.metric.name, is_difficulty(board, tag)
    first = next(iter(found.values()))
    headers, rows, notes = ["contestant", "setting"], [], []
    for series, parts in found.items():
        row = [series.name, board.settings[series]]
        if has_levels:
            row.append("never" if (value := first_below_half(parts, board.metric)) is None else f"{tag} {value}")
        rows.append(row + [with_interval(part.score) for part in parts])
    if has_levels:
        headers.append("below a half from")
        notes.append(
            f"A model is below a half from a {tag} if its {metric} is under 0.5 there, and at every higher one."
        )
    rows.append(["examples", *("" for _ in headers[1:]), *(str(part.size) for part in first)])
    if floors := board.floors_by_tag[tag]:
        rows.append(["best floor", "no model", "", *map(score, floors.values())])
    headers += [f"{tag} {part.value}" if has_levels else str(part.value) for part in first]
    name = board.run.benchmark.name
    title = f"{name}: {metric} by {tag} ({board.where})"
    return Table(title, headers, rows, notes, f"{name}-by-{tag}", legend=["Brackets are 95% intervals."])


def breakdown_json(board: Board, tag: str) -> dict[str, Any]:
    floors = board.floors_by_tag[tag]
    rows = [
        {
            "contestant": series.name,
            "model": series.model,
            "format": series.signature.format,
            "setting": board.settings[series],
            "below_half": first_below_half(parts, board.metric) if is_difficulty(board, tag) else None,
            "parts": [
                {"value": part.value, "n": part.size, "score": part.score.value, "interval": part.score.interval}
                | {"floor": floors.get(part.value)}
                for part in parts
            ],
        }
        for series, parts in board.breakdowns[tag].items()
    ]
    about = {"benchmark": board.run.benchmark.name, "data_checksum": board.run.signature.data_checksum}
    return about | {"metric": board.metric.name, "tag": tag, "rows": rows}
