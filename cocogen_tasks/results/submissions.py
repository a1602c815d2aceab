"""The official leaderboards' TSV files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.explagraphs import STANCES
from cocogen_tasks.benchmarks.propara_rows import build_table, read_paragraph_rows, write_rows
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.rows import read_rows
from cocogen_tasks.results.scoring import Answer
from cocogen_tasks.setup import Setup
from cocogen_tasks.structures import Explanation

WITH_LEADERBOARD = ("propara", "explagraphs")


def under_leaderboard_protocol(setup: Setup) -> Setup:
    """For ExplaGraphs: every row of the split, gated by the stances in the file."""
    if setup.benchmark.name != "explagraphs":
        return setup
    every_row = Setup(setup.spec, replace(setup.options, stance="gold"))
    every_row.split = replace(every_row.split, rules=replace(every_row.split.rules, stance="gated"))
    return every_row


def read_submission(setup: Setup, path: Path) -> list[Answer]:
    return _read_tables(setup, path) if setup.benchmark.name == "propara" else _read_explanations(setup, path)


def _read_tables(setup: Setup, path: Path) -> list[Answer]:
    problems, tables = Problems(), {}
    for name, rows in read_paragraph_rows(path, problems).items():
        with problems.at():
            if (example := setup.split.by_id.get(name)) is None:
                raise CocogenError(
                    f"{path}, line {rows[0].line}: the {setup.split_name} split has no paragraph {name}."
                )
            tables[name] = build_table(path, rows, example.input.participants, len(example.input.sentences))
    problems.raise_any()
    return [Answer(example, structure=tables.get(example.id)) for example in setup.split.examples]


def _read_explanations(setup: Setup, path: Path) -> list[Answer]:
    rows = [cells for _, cells in read_rows(path, "stance, graph", lambda cells: cells[0].lower() in STANCES)]
    if len(rows) != len(setup.split.examples):
        raise CocogenError(
            f"{path} has {len(rows)} rows, and the {setup.split_name} split has {len(setup.split.examples)}. "
            "Rows have no ids, so there must be one for each example, in order."
        )
    return [
        Answer(example, structure=Explanation.from_string(graph, stance.lower()) if graph.strip("()") else None)
        for example, (stance, graph) in zip(setup.split.examples, rows, strict=True)
    ]


def write_submission(setup: Setup, structures: Mapping[str, Any]) -> str:
    """A row for every example of the split. One with no structure gets an answer in which nothing happens."""
    examples = setup.split.examples
    if setup.benchmark.name == "propara":
        tables = {one.id: structures.get(one.id) or setup.benchmark.nothing(one.input) for one in examples}
        return "".join(f"{row}\n" for row in write_rows(tables))
    # A row must have a stance, and the example's own would be the true one.
    answers = [structures.get(example.id) or Explanation(stance=STANCES[0]) for example in examples]
    graphs = (re.sub(r"[\t\r\n]", " ", answer.to_string()) or "()" for answer in answers)
    return "".join(f"{answer.stance}\t{graph}\n" for answer, graph in zip(answers, graphs, strict=True))
