"""ProPara's published files, and the readers of those, of the authors' grids and of a user's own records."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.origin import Split
from cocogen_tasks.benchmarks.propara.rows import build_table, read_paragraph_rows, read_sentences
from cocogen_tasks.benchmarks.propara.structures import Paragraph, Place, StateTable
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import as_list, as_text, as_texts, gather_examples, require
from cocogen_tasks.files.records import Record, read_id, read_records
from cocogen_tasks.files.rows import tab_cells
from cocogen_tasks.files.sources import COCOGEN, Source
from cocogen_tasks.files.text import numbered_lines

PROPARA = "allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data"
SOURCES = {
    "propara/train/answers.tsv": Source(
        f"{PROPARA}/train/answers.tsv", "2f2b014aa071583f9180cd8487c855438821abe1c9aae5474ac685854934e8cd"
    ),
    "propara/train/sentences.tsv": Source(
        f"{PROPARA}/train/sentences.tsv", "e14ff5f915ced3c5cf068262050e8cd4b830e137129d452dd40b406fa6f03888"
    ),
    "propara/dev/answers.tsv": Source(
        f"{PROPARA}/dev/answers.tsv", "a496afe5bb2b81ad79b0da7a935f81d5d0a6b4cefc89d865ba09fece38a30217"
    ),
    "propara/dev/sentences.tsv": Source(
        f"{PROPARA}/dev/sentences.tsv", "088906d9f64ce15513350b6985d1e843282928ce1eb17737b205883d7a4cabb1"
    ),
    "propara/test/answers.tsv": Source(
        f"{PROPARA}/test/answers.tsv", "cf1a71f38ccad7609e54b1dcf5cbc6e342ea3d2513490c0c09883d5bd80625d6"
    ),
    "propara/test/sentences.tsv": Source(
        f"{PROPARA}/test/sentences.tsv", "87787ef5fa5d0c3825e428c55e2d3af246a0146a546e7883559f5a2c7f4377e3"
    ),
    "prompts/propara.txt": Source(
        f"{COCOGEN}/propara/prompt.txt", "ea08479f7d881f8645e7ae5ffebd5195c3fa0f35547623cc1559322f35f6d730"
    ),
}


_COLUMNS = ("sentences", "participants", "states")
#: What the published grids files call our fields.
_IN_GRIDS = {"para_id": "id", "sentence_texts": "sentences"}


def read_own(path: Path, is_train: bool) -> Split[Paragraph, StateTable]:
    """Reads a user's own records, or those of the authors' grids."""
    problems, flawed = Problems(), set()

    def convert(record: Record) -> tuple[Paragraph, StateTable]:
        if is_train and "para_id" in record and (firsts := _first_listings(record)):
            flawed.add(read_id(record["id"]))
            return read_record(record | firsts)
        return read_record(record)

    rows = read_grids(path) if is_grids(path) else read_records(path, _COLUMNS, problems)
    records = ((line, _renamed(record)) for line, record in rows)
    return Split(gather_examples(path, records, convert, problems), flawed=frozenset(flawed))


def _renamed(record: Record) -> Record:
    return {ours: record[theirs] for theirs, ours in _IN_GRIDS.items() if theirs in record} | record


def _first_listings(record: Record) -> Record | None:
    """Keeps the first listing of a participant that is listed twice, as in four published training paragraphs."""
    require(record, *_COLUMNS)
    names, rows = as_texts("participants", record["participants"]), as_list("states", record["states"])
    if len(rows) != len(names) or len(firsts := list(dict.fromkeys(names))) == len(names):
        return None
    return {"participants": firsts, "states": [rows[names.index(name)] for name in firsts]}


def read_record(record: Record) -> tuple[Paragraph, StateTable]:
    require(record, *_COLUMNS)
    given = read_paragraph(record)
    return given, read_table(given, record)


def read_paragraph(record: Record) -> Paragraph:
    require(record := _renamed(record), "sentences", "participants")
    return Paragraph(as_texts("sentences", record["sentences"]), as_texts("participants", record["participants"]))


def read_table(given: Paragraph, record: Record) -> StateTable:
    rows = [_places(row) for row in as_list("states", record["states"])]
    problems = Problems()
    if len(set(given.participants)) < len(given.participants):
        problems.found.append("a participant is listed twice.")
    if len(rows) != len(given.participants):
        problems.found.append(f"states has {len(rows)} rows for {len(given.participants)} participants.")
    problems.found += [
        f"{name!r} has {len(row)} places and needs {len(given.sentences) + 1}: the first, and one per sentence."
        for name, row in zip(given.participants, rows, strict=False)
        if len(row) != len(given.sentences) + 1
    ]
    problems.raise_any()
    return StateTable(given.participants, tuple(rows))


def _places(row: Any) -> tuple[Place, ...]:
    places = (None if cell is None else as_text("a place", cell) for cell in as_list("states", row, separators=";"))
    return tuple(None if place == "-" else place for place in places)


def read_published(answers: Path, sentences: Path, is_train: bool) -> Split[Paragraph, StateTable]:
    texts, problems = read_sentences(sentences), Problems()
    examples, flawed = [], set()
    paragraphs = read_paragraph_rows(answers, problems)
    problems.found += [f"{answers} has no rows for paragraph {name}." for name in texts if name not in paragraphs]
    for name, rows in paragraphs.items():
        with problems.at():
            if name not in texts:
                raise CocogenError(f"{answers}, line {rows[0].line}: paragraph {name} is not in {sentences.name}.")
            # Four training paragraphs list a participant twice. The first listing stands, and they are never shots.
            firsts = {(row.participant, row.step): row for row in reversed(rows)}
            if is_train and len(firsts) < len(rows):
                flawed.add(name)
                rows = [row for row in rows if firsts[row.participant, row.step] is row]
            given = Paragraph(texts[name], tuple(dict.fromkeys(row.participant for row in rows)))
            table = build_table(answers, rows, given.participants, len(given.sentences))
            examples.append(Example(name, given, StateTable(table.participants, table.places)))
    problems.raise_any()
    return Split(examples, flawed=frozenset(flawed))


_HEAD = ["SID", "PARTICIPANTS"]


def is_grids(path: Path) -> bool:
    return path.suffix.lower() == ".tsv" and any(
        tab_cells(line, 3)[1:] == _HEAD for _, line in islice(numbered_lines(path), 5)
    )


def read_grids(path: Path) -> Iterator[tuple[int, Record]]:
    """Reads the authors' grids from a TSV file, as the records that their JSON file has."""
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
