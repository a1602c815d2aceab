"""The leaderboard's file: a stance and a graph string for each row of the split, in order."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Chosen, Split
from cocogen_tasks.benchmarks.explagraphs.data import STANCES
from cocogen_tasks.benchmarks.explagraphs.structures import Explanation
from cocogen_tasks.benchmarks.origin import Submission
from cocogen_tasks.files.rows import in_order, read_rows


class Predictions(Submission):
    # Every row, gated by the stances in the file.
    shown, scored = {"stance": "gold"}, {"stance": "gated"}

    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        answers = [
            Explanation.from_string(graph, stance.lower()) if graph.strip("()") else None
            for _, (stance, graph) in read_rows(path, "stance, graph", lambda cells: cells[0].lower() in STANCES)
        ]
        return in_order(path, answers, list(split.by_id), split_name)

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        rows = []
        for example in split.examples:
            # A row must have a stance, and the example's own would be the true one.
            answer = structures.get(example.id) or Explanation(stance=STANCES[0])
            graph = re.sub(r"[\t\r\n]", " ", answer.to_string()) or "()"
            rows.append(f"{answer.stance}\t{graph}\n")
        return "".join(rows)

    def objections(self, options: Chosen) -> list[str]:
        is_shown = options.get("stance") == "gold"
        return ["the model was shown the true stances, which the leaderboard does not allow"] if is_shown else []

    def content(self, structure: Explanation) -> Any:
        return structure.edges
