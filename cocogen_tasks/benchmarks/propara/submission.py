"""The leaderboard's file, which has the layout of the gold answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Split
from cocogen_tasks.benchmarks.origin import Submission
from cocogen_tasks.benchmarks.propara.rows import build_table, read_paragraph_rows, write_rows
from cocogen_tasks.benchmarks.propara.structures import StateTable
from cocogen_tasks.core.errors import CocogenError, Problems


class Predictions(Submission):
    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        problems, tables = Problems(), {}
        for name, rows in read_paragraph_rows(path, problems, predicted=True).items():
            with problems.at():
                if (example := split.by_id.get(name)) is None:
                    raise CocogenError(f"{path}, line {rows[0].line}: the {split_name} split has no paragraph {name}.")
                tables[name] = build_table(path, rows, example.input.participants, len(example.input.sentences))
        problems.raise_any()
        return tables

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        tables = {one.id: structures.get(one.id) or StateTable.empty(one.input) for one in split.examples}
        return "".join(f"{row}\n" for row in write_rows(tables))

    def content(self, structure: StateTable) -> Any:
        return structure.places
