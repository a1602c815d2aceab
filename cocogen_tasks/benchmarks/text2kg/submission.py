"""The official scorer's file: JSON Lines with an `id` and its `triples`."""

import json
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Split
from cocogen_tasks.benchmarks.origin import Submission
from cocogen_tasks.benchmarks.text2kg.data import read_triples
from cocogen_tasks.benchmarks.text2kg.structures import graph_of
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.examples import require
from cocogen_tasks.files.records import is_json, read_id, read_records


class Triples(Submission):
    suffix = ".jsonl"
    may_lack_rows = True

    def is_one(self, path: Path) -> bool:
        return not is_json(path) or any("triples" in row for _, row in islice(read_records(path, ()), 1))

    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        """Of two rows with one id the last counts, as it does officially."""
        found, problems = {}, Problems()
        for line, record in read_records(path, ("id", "triples"), problems):
            with problems.at(f"{path}, line {line}"):
                require(record, "id", "triples", may_be_empty=True)
                if (name := read_id(record["id"])) not in split.by_id:
                    raise CocogenError(f"unknown id {name!r}: the {split_name} split has none such.")
                found[name] = graph_of(read_triples(record["triples"]))
        problems.raise_any()
        return found

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        rows = ({"id": name, "triples": structures[name].edges} for name in split.by_id if name in structures)
        return "".join(f"{json.dumps(row)}\n" for row in rows)
