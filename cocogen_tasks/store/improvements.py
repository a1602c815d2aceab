"""What `cocogen improve` keeps in an output folder: a numbered folder for each outcome."""

import json
from collections.abc import Sequence
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.prompting.exported import Measured
from cocogen_tasks.runs.declared import Known
from cocogen_tasks.runs.run import Run
from cocogen_tasks.store import IMPROVED
from cocogen_tasks.store.folder import Store
from cocogen_tasks.upgrading import VERSIONS, upgraded


class Improvements:
    PROMPT = "prompt.json"
    _RECORD = "tested.json"

    def __init__(self, output: Path, known: Known) -> None:
        self._output, self._known = output, known

    def keep(self, key: str, tested: Sequence[Run], prompt: Measured | None) -> tuple[Path, int]:
        """Stores a test's runs and the prompt to ship. One `key` has one folder, so to repeat a test is no new use.

        It gives that folder, and the number of tests that any of these rows have been used for.
        """
        rows = sorted({digest(sample.example.input) for run in tested for sample in run.samples})
        with Store(self._output, self._known).locked():
            top = self._output / IMPROVED
            records = {path.parent: _read(path) for path in top.glob(f"*/{self._RECORD}")}
            numbers = [int(path.name) for path in top.glob("*") if path.name.isdecimal()]
            same = (folder for folder, (own, _) in records.items() if own == key)
            folder = next(same, top / str(max(numbers, default=0) + 1))
            record = {"format_version": VERSIONS["improvement"], "key": key, "rows": rows}
            write_text(folder / self._RECORD, json.dumps(record) + "\n")
            store = Store(folder, self._known)
            for run in tested:
                if run.test_set:
                    store.keep(run.test_set)
                store.save(run, store.folder_of(run))
            if prompt:
                write_text(folder / self.PROMPT, prompt.to_text())
        records[folder] = key, rows
        return folder, sum(not set(rows).isdisjoint(own) for _, own in records.values())


def _read(path: Path) -> tuple[str, list[str]]:
    content = read_json(path)
    if not isinstance(content, dict) or not content.keys() >= {"key", "rows"}:
        raise CocogenError(f"{path} is damaged. Delete it, and its test is no longer counted.")
    record = upgraded("improvement", content, path)
    return record["key"], record["rows"]
