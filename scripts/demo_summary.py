"""Prints the demo's results: one answer as code beside the same as text, and then the scores."""

import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cocogen_tasks.report.boards import make_boards
from cocogen_tasks.statistics.contest import Question
from lm_eval_plugins.cli.output import print_table, printable
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns

inputs = StoredRuns(Catalog())
boards = sorted(
    make_boards(inputs.series(Path(sys.argv[1])), Question()), key=lambda board: board.metric.name != "edge_f1"
)

answers, cells = Table("as code", "as text", title="One query, and in green the model's answer", expand=True), []
for series in boards[0].runs[0].series.values():
    sample = series.first.samples[0]
    query = inputs.format_of(series.first).query(sample.example.input)
    cells.append(Text.assemble(query, (printable(sample.completions[0]).rstrip(), "green")))
answers.add_row(*cells)
Console(width=110).print(answers)

rows = [
    (board.run.benchmark.name, board.metric.name, *(f"{value:.3f}" for value in (*row.values.values(), board.floor)))
    for board in boards
    for row in board.runs[:1]
]
print_table(("task", "metric", "code", "text", "no model"), rows)
