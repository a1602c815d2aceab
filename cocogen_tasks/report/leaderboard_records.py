"""A leaderboard as plain data: nested for JSON, and flat for CSV."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from cocogen_tasks.benchmarks import built_in_options
from cocogen_tasks.files.records import Record
from cocogen_tasks.report.boards import Board, Formats, code_and_text, is_difficulty
from cocogen_tasks.report.leaderboard import Leaderboard, benchmarks_of, skill_of, tokens_of, with_skill
from cocogen_tasks.report.verdict_tables import findings_json, standing_json
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.estimates import first_below_half
from cocogen_tasks.statistics.findings import Findings


def leaderboard_json(leaderboard: Leaderboard) -> Record:
    return {
        "overall": list(map(_overall_json, leaderboard.overall)),
        "boards": list(map(_board_json, leaderboard.boards)),
        "breakdowns": [breakdown_json(board, tag) for board in leaderboard.boards for tag in board.breakdowns],
        "losses": loss_records(leaderboard.losses),
    }


def flat_records(leaderboard: Leaderboard) -> Iterator[Record]:
    for board in map(_board_json, leaderboard.boards):
        del board["verdict"]
        for row in board.pop("rows"):
            cells: Record = {}
            for name, parts in row.pop("formats").items():
                cells |= {name if part == "value" else f"{name}_{part}": value for part, value in parts.items()}
            for gain in row.pop("gains"):
                name = f"{gain['a']}_minus_{gain['b']}"
                cells |= {name: gain["difference"], f"{name}_significant": gain["significant"]}
                cells[f"{name}_depends_on_reading"] = gain["depends_on_reading"]
            yield board | row | cells
    yield from ({"kind": "loss", **record} for record in loss_records(leaderboard.losses))


def loss_records(losses: Sequence[LossRun]) -> list[Record]:
    latest = {(run.kind, run.checksum, run.label): run for run in sorted(losses, key=lambda run: run.date)}
    return [
        {"task": run.task, "data_checksum": run.checksum, "n": run.size, "model": run.label, **run.values}
        for run in sorted(latest.values(), key=lambda run: (run.kind, run.checksum, run.values["bits_per_byte"]))
    ]


def _overall_json(overall: Findings) -> Record:
    rows = []
    for result in with_skill(overall):
        contestant, skill = result.contestant, skill_of(result.contestant)
        row = {"model": contestant.model, "format": contestant.format, "setting": contestant.setting}
        by_task = {series.benchmark.name: series.value(SKILL) for series in contestant.suite}
        tokens = {f"{kind}_tokens": tokens_of(contestant, kind) for kind in ("prompt", "answer")}
        rows.append(
            {**row, SKILL: skill.value, "interval": skill.interval, "benchmarks": by_task, **tokens}
            | standing_json(result)
        )
    benchmarks = benchmarks_of(overall)
    return {"benchmarks": benchmarks, "rows": rows, "verdict": findings_json(overall) if benchmarks[1:] else None}


def reference_rows(board: Board) -> Iterator[tuple[str, str, str, dict[str, float]]]:
    """Gives the kind, the name, the setting and the scores by format of each floor and each published figure."""
    formats = [name for name in board.formats if any(name in row for row in board.rows)]
    for name, value in board.floors.items():
        yield "floor", name, "no model", dict.fromkeys(formats, value)
    for figure in board.published:
        setting = f"{figure.setting}, whole split ({figure.source})"
        yield "published", figure.model, setting, {figure.format: figure.values[board.metric.name]}


def _board_json(board: Board) -> Record:
    signature = board.run.signature
    named = {name: getattr(signature, name) for name in ("benchmark", "split", "data_checksum")}
    named |= {option.name: signature.protocol.get(option.name) for option in built_in_options() if option.is_protocol}
    rows = [_row_json(board, row) for row in board.rows]
    for kind, model, setting, values in reference_rows(board):
        formats = {name: {"value": value} for name, value in values.items()}
        row = {"kind": kind, "rank": None, "model": model, "setting": setting}
        rows.append({**row, "gain": None, "gains": [], "formats": formats})
    verdict = board.findings and findings_json(board.findings)
    return named | {"metric": board.metric.name, "n": board.run.size, "rows": rows, "verdict": verdict}


def _row_json(board: Board, row: Formats) -> Record:
    first = next(iter(row.values()))
    gains = {formats: gain_json(board, *pair) for formats, pair in board.format_pairs(row).items()}
    return {
        "kind": "run",
        "rank": board.rank(row),
        "model": first.model,
        "setting": board.settings[first],
        "gain": gains[pair]["difference"] if (pair := code_and_text(row)) in gains else None,
        "gains": list(gains.values()),
        "formats": {name: _cell_json(board, series) for name, series in row.items()},
    }


def _cell_json(board: Board, series: Series) -> Record:
    cell: Record = {"value": board.score(series), "contestant": series.name}
    if cell["value"] is not None:
        cell |= {
            "std": series.deviation(board.metric.name),
            "parsed": series.value("parsed"),
            "well_formed": series.value("well_formed") if "well_formed" in series.first.values else None,
            "cost": series.cost,
            "seconds": series.seconds,
            "price": series.first.price and str(series.first.price),
            "task": series.signature.task,
            "seeds": len(series.runs),
            "with_thinking": series.with_thinking if series.has_samples else None,
            **{f"{kind}_tokens": series.tokens(kind) for kind in ("prompt", "answer", "reasoning")},
        }
    if result := board.results.get(series):
        cell |= standing_json(result) | {"n": result.size}
    return cell


def gain_json(board: Board, a: Series, b: Series) -> Record:
    """Gives the gap between two formats. Its interval holds together with those of all other pairs."""
    comparison, metric = board.comparison(a, b), board.metric
    interval = comparison.difference.interval if comparison and metric.better != "nearer" else None
    return {
        "a": a.signature.format,
        "b": b.signature.format,
        "difference": a.value(metric.name) - b.value(metric.name),
        "interval": interval if interval and all(map(math.isfinite, interval)) else None,
        "significant": bool(comparison and comparison.better),
        "depends_on_reading": bool(comparison and comparison.depends_on_reading),
    }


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
