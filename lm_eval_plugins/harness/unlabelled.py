"""The file beside a job's log that holds its answers to the rows with no gold."""

import json
from collections.abc import Iterable
from pathlib import Path

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record, read_records
from cocogen_tasks.files.text import write_text
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.upgrading import VERSIONS, upgraded

NAME = "cocogen_unlabelled.jsonl"


def write_unlabelled(folder: Path, answered: Iterable[tuple[Sample, str]]) -> None:
    """Each with the checksum of its request."""
    lines = [
        {"format_version": VERSIONS["unlabelled"], "id": one.example.id, "input": one.example.input}
        | {"tags": dict(one.example.tags), "request": request, "completions": one.completions}
        | {"replies": [reply.to_json() for reply in one.replies], "prediction": one.prediction}
        for one, request in answered
    ]
    if lines:
        write_text(folder / NAME, "".join(f"{json.dumps(line)}\n" for line in lines))


def read_unlabelled(folder: Path) -> list[tuple[Sample, str]]:
    path = folder / NAME
    lines = (upgraded("unlabelled", line, path) for _, line in (read_records(path, ()) if path.is_file() else ()))
    return [(_sample(line), line["request"]) for line in lines]


def _sample(line: Record) -> Sample:
    example, replies = Example(line["id"], line["input"], None, line["tags"]), [Reply(**own) for own in line["replies"]]
    return Sample(example, tuple(line["completions"]), {}, prediction=line["prediction"], replies=tuple(replies))
