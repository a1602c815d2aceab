"""An output folder, as `cocogen run`, `cocogen score` and `cocogen improve` write to it."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.prompting.exported import Measured
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.declared import Known
from cocogen_tasks.runs.models import LOG, Model
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.test_sets import TestSet
from cocogen_tasks.store import FOLDER, IMPROVED
from cocogen_tasks.store.answers import Answers, key_of_model
from cocogen_tasks.store.run_files import RUN_FILE, read_run, read_test_set, with_samples, write_run, write_test_set
from cocogen_tasks.upgrading import VERSIONS, upgraded


def folder_name(model: str) -> str:
    return re.sub(r"[^\w.-]+", "__", model)[-100:].strip("._") or "model"


def key_of_run(run: Run) -> str:
    """Names a run by its contestant's version, its test set and its seed. It stays when rows and labels change."""
    return digest(run.called, run.version_key, run.data_key, run.selection, run.signature.draw)


class Store:
    def __init__(self, output: Path, known: Known) -> None:
        #: A user's function may change the working directory.
        self.output, self._known = output.absolute(), known
        self._own = self.output / FOLDER
        self._lock = FileLock(self._own / "lock")
        self._answers: dict[str, Answers] = {}

    def locked(self) -> FileLock:
        """Lets one command at a time change all but the answers, which have a lock for each model."""
        try:
            self._own.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CocogenError(f"Cannot write to {self.output}: {error.strerror}.") from None
        return self._lock

    def answers(self, model: Model) -> Answers:
        return self._answers.setdefault(key_of_model(model), Answers(self.output, model))

    # Labels

    def test_sets(self) -> list[TestSet]:
        return [read_test_set(path, self._known) for path in sorted(self._own.glob("labels/*.jsonl"))]

    def test_set_of(self, task: Task, date: float, beside: list[TestSet]) -> TestSet | None:
        """Gives a task's labels as the latest state of one of the folder's test sets, or as a new one.

        None for published examples. `beside` has those of the same command, and the new one is added to it.
        """
        if not task.has_own_data:
            return None
        path = Path(task.options.data or task.benchmark.data or "").expanduser().resolve()
        labels = TestSet.of(task, str(path), date)
        if same := next((test_set for test_set in beside if test_set.checksum == labels.checksum), None):
            return same
        taken = {test_set.key for test_set in beside}
        beside.append(labels.after(test_set for test_set in self.test_sets() if test_set.key not in taken))
        return beside[-1]

    def keep(self, labels: TestSet) -> None:
        with self.locked():
            write_test_set(self._own / "labels" / f"{labels.key}.jsonl", labels)

    # Runs

    def folder_of(self, run: Run) -> Path:
        signature = run.signature
        kind = "log" if run.model.backend == LOG else f"{signature.shots}-shot"
        seed = "" if signature.draw is None else f"-seed-{signature.draw}"
        return self.output / folder_name(run.model.name) / signature.task / f"{kind}{seed}-{key_of_run(run)}"

    def stored(self, folder: Path) -> Run | None:
        """Reads the run in a job's folder, with its samples."""
        return with_samples(read_run(folder / RUN_FILE, self._known)[0], {}) if (folder / RUN_FILE).is_file() else None

    def begin(self, run: Run, folder: Path) -> None:
        """Makes a run its contestant's latest before it has any score, so that no earlier one passes for it."""
        with self.locked():
            write_run(self._begun(folder), replace(run, is_finished=False))

    def begun(self) -> list[Path]:
        return sorted(self._own.glob("begun/*.jsonl"))

    def _begun(self, folder: Path) -> Path:
        return self._own / "begun" / f"{folder.name}.jsonl"

    def save(self, run: Run, folder: Path, export: Callable[[Path], None] | None = None) -> Run:
        """Writes a run's scores. `export` writes the harness's files, which take the place of any that it had."""
        with self.locked():
            if export:
                self.put(folder, export, lambda partial: write_run(partial / RUN_FILE, run))
            else:
                write_run(folder / RUN_FILE, run)
            self._begun(folder).unlink(missing_ok=True)
        return replace(run, source=str(folder / RUN_FILE))

    def put(self, folder: Path, *writers: Callable[[Path], None]) -> None:
        """Fills a job's folder. The files are written out of sight first, so that a kill leaves none half done."""
        with self.locked():
            for left_over in self._own.glob(".partial-*"):
                shutil.rmtree(left_over)
            (partial := self._own / f".partial-{secrets.token_hex(4)}").mkdir()
            for write in writers:
                write(partial)
            for path in partial.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            if not folder.is_dir():
                folder.parent.mkdir(parents=True, exist_ok=True)
                partial.rename(folder)
                return
            earlier = [*folder.glob("results_*.json"), *folder.glob("samples_*.jsonl")]
            for path in sorted(partial.iterdir(), key=lambda path: path.name == RUN_FILE):
                path.replace(folder / path.name)
            for path in earlier:
                path.unlink()
            partial.rmdir()


class Improvements:
    """The outcomes of `cocogen improve` in an output folder, each in a numbered folder."""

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
            same = (folder for folder, (its_key, _) in records.items() if its_key == key)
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
        return folder, sum(not set(rows).isdisjoint(ids) for _, ids in records.values())


def _read(path: Path) -> tuple[str, list[str]]:
    content = read_json(path)
    if not isinstance(content, dict) or not content.keys() >= {"key", "rows"}:
        raise CocogenError(f"{path} is damaged. Delete it, and its test is no longer counted.")
    record = upgraded("improvement", content, path)
    return record["key"], record["rows"]
