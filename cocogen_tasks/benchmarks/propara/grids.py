"""The authors' grids as a TSV. Each row has its paragraph's id, its kind, a text, and a cell for each participant."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.rows import tab_cells
from cocogen_tasks.files.text import numbered_lines

_HEAD = ["SID", "PARTICIPANTS"]


def is_grids(path: Path) -> bool:
    return path.suffix.lower() == ".tsv" and any(
        tab_cells(line, 3)[1:] == _HEAD for _, line in islice(numbered_lines(path), 5)
    )


def read_grids(path: Path) -> Iterator[tuple[int, Record]]:
    """As the records of its JSON twin."""
    records: list[tuple[int, Record]] = []
    for number, line in numbered_lines(path):
        name, kind, text, *cells = tab_cells(line, max(line.count("\t") + 1, 3))
        if [kind, text] == _HEAD:
            participants = list(filter(None, cells))
            record: Record = {"para_id": name, "participants": participants, "sentence_texts": []}
            records.append((number, record | {"states": [[] for _ in participants]}))
        elif records and re.fullmatch(r"(state|event)\d+", kind):
            if name != (record := records[-1][1])["para_id"]:
                raise CocogenError(f"{path}, line {number}: paragraph {name} has no row of PARTICIPANTS above it.")
            if kind.startswith("event"):
                record["sentence_texts"].append(text)
            for row, place in zip(record["states"], cells if kind.startswith("state") else (), strict=False):
                row.append(place)
    return iter(records)
