"""Tasks' examples as a folder that `cocogen_data` reads."""

import json
from collections.abc import Iterable
from pathlib import Path

from cocogen_tasks.benchmarks.base import family_of
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.folders import NoFiles
from cocogen_tasks.files.text import write_without_overwriting
from cocogen_tasks.prompting.task import Task

FORMAT_VERSION = 1


def save_examples(setups: Iterable[Task], folder: Path) -> list[tuple[Path, int]]:
    """Writes tasks' examples for `cocogen_data`, and gives each file with its size.

    Other examples are never overwritten.
    """
    texts: dict[Path, str] = {}
    for setup in setups:
        if not isinstance(setup.folder, NoFiles):
            raise CocogenError(f"{setup.name} reads its examples from files, so there is nothing to save.")
        for split, examples in (("test", setup.examples), ("train", setup.pool)):
            records = (
                {"format_version": FORMAT_VERSION, "id": example.id, **example.tags}
                | setup.benchmark.to_record(example.input, example.gold)
                for example in examples
            )
            texts[folder / family_of(setup.benchmark) / f"{split}.jsonl"] = "".join(
                f"{json.dumps(record)}\n" for record in records
            )
    write_without_overwriting(texts, "holds other examples")
    return [(path, text.count("\n")) for path, text in texts.items()]
