"""Loss per token, by which the paper tells models of code from models of text."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.files.text import read_text
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.models import Model

#: A document's statistic is its loss in nats, its tokens and its bytes.
LOSS_METRICS = (
    Metric("loss_per_token", "lower", corpus=lambda totals, _: float(totals[0] / totals[1])),
    Metric("bits_per_byte", "lower", corpus=lambda totals, _: float(totals[0] / totals[2] / math.log(2))),
)


@dataclass(frozen=True)
class LossRun:
    model: Model
    task: str
    #: `code` or `text`.
    kind: str
    #: Of the documents that were measured. Losses are comparable only where it is equal.
    checksum: str
    size: int
    values: dict[str, float]
    label: str = ""
    source: str = ""
    date: float = 0.0


def gold_documents(setups: Iterable[Task]) -> dict[str, str]:
    """Writes each gold example in its task's format. The benchmarks take turns, so that a limit covers them all."""
    written = (
        [
            (
                f"{setup.benchmark.name}/{example.id}",
                setup.format.query(example.input) + setup.format.target(example.input, example.gold),
            )
            for example in setup.benchmark.load(setup.folder, setup.split_name, {}).examples
        ]
        for setup in setups
    )
    return dict(filter(None, chain.from_iterable(zip_longest(*written))))


def corpus_documents(root: Path, kind: str) -> dict[str, str]:
    """Reads each file that is not hidden or blank. If there is a subfolder named `kind`, it reads only that."""
    if not root.is_dir():
        raise CocogenError(f"cocogen_data must be a folder, and {root} is not one.")
    root = root / kind if (root / kind).is_dir() else root
    documents, problems = {}, Problems()
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root)
        if path.is_file() and not any(part.startswith(".") or part == "__pycache__" for part in name.parts):
            with problems.at():
                if (text := read_text(path)).strip():
                    documents[name.as_posix()] = text
    problems.raise_any()
    if not documents:
        raise CocogenError(f"{root} holds no documents. Put each source file or article in a file of its own.")
    return documents


def checksum(documents: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(sorted(documents.values())).encode()).hexdigest()
