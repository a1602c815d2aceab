"""A leaderboard's boards and losses, laid out as tables or as flat records."""

from collections.abc import Iterator, Sequence
from typing import Any

from cocogen_tasks.loss import LossRun
from cocogen_tasks.report.leaderboard import Board, Row
from cocogen_tasks.report.numbers import score
from cocogen_tasks.report.tables import Table

LEGEND = (
    "Rows are ranked by their best format, and those within noise share a rank. ± is the standard deviation over "
    "seeds. The gain is code minus text, starred where p is below 0.05 before any correction. A floor needs no model: "
    "a score at or below it shows no skill."
)


def board_table(board: Board) -> Table:
    has_gain = any(row.gain is not None for row in board.rows)
    headers = ["rank", "model", "setting", "seeds", *board.formats, *["gain"] * has_gain, "parsed"]
    rows = []
    for row in board.rows:
        deviations = {name: series.deviation(board.metric) for name, series in row.series.items()}
        cells = [score(row.values.get(name), deviations.get(name)) for name in board.formats]
        parsed = " / ".join(f"{series.value('parsed'):.0%}" for series in row.series.values())
        rank = str(row.rank or row.kind)
        rows.append([rank, row.model, row.setting, row.seeds, *cells, *[_gain(row)] * has_gain, parsed])
    every = [series for row in board.rows for series in row.series.values()]
    notes = []
    if bare := dict.fromkeys(series.model for series in every if not series.has_samples):
        notes.append(f"Ranked without ties, since --log_samples was not given: {', '.join(bare)}.")
    own = board.run.signature.options.get("data") or board.run.signature.task.startswith("cocogen_sample")
    if not own and (files := sorted({name for series in every for name in series.signature.unpublished_files})):
        notes.append(f"Not the published data: {', '.join(files)}.")
    return Table(board.title, headers, rows, notes)


def _gain(row: Row) -> str:
    return "" if row.gain is None else f"{row.gain:+.3f}{'*' if row.comparison and row.comparison.better else ''}"


def loss_records(losses: Sequence[LossRun]) -> list[dict[str, Any]]:
    latest = {(run.kind, run.checksum, run.model): run for run in losses}
    return [
        {"task": run.task, "data_checksum": run.checksum, "n": run.size, "model": run.model, **run.values}
        for run in sorted(latest.values(), key=lambda run: (run.kind, run.checksum, run.values["bits_per_byte"]))
    ]


def tables(boards: Sequence[Board], losses: Sequence[LossRun]) -> list[Table]:
    rows = [
        [one["task"], f"{one['n']} ({one['data_checksum'][:6]})", one["model"]]
        + [score(one[name]) for name in ("loss_per_token", "bits_per_byte")]
        for one in loss_records(losses)
    ]
    note = "Lower is better. Only bits per byte compare models with different tokenizers, and only on equal documents."
    loss = Table("Loss", ["task", "documents", "model", "loss per token", "bits per byte"], rows, [note])
    return [*map(board_table, boards), *[loss] * bool(rows)]


def flat_records(boards: Sequence[Board], losses: Sequence[LossRun]) -> Iterator[dict[str, Any]]:
    for board in (board.to_json() for board in boards):
        for row in board.pop("rows"):
            formats = row.pop("formats")
            cells = {
                name if part == "value" else f"{name}_{part}": value
                for name, parts in formats.items()
                for part, value in parts.items()
            }
            yield board | row | cells
    yield from ({"kind": "loss", **record} for record in loss_records(losses))
