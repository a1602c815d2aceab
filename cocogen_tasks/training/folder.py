"""A training run's folder: its record, its checkpoints, and at last the model."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.runs.models import TRAINING_RECORD as RECORD
from cocogen_tasks.upgrading import VERSIONS, upgraded


class TrainingFolder:
    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path, self.settings, self.checkpoints = path, settings, path / "checkpoints"

    @contextmanager
    def opened(self, is_main: bool) -> Iterator[dict[str, Any] | None]:
        """Gives the results if training has already finished. Of several processes, the main one holds the folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            if is_main:
                lock.acquire(timeout=0)
        except Timeout:
            raise CocogenError(f"Another training run is writing to {self.path}.") from None
        try:
            yield self._results(is_main)
        finally:
            lock.release()

    def _results(self, is_main: bool) -> dict[str, Any] | None:
        if not (self.path / RECORD).is_file():
            if any(not path.name.startswith(".") for path in self.path.iterdir()):
                raise CocogenError(f"{self.path} holds other files. Choose an empty or a new folder.")
            if is_main:
                self._write(None)
            return None
        record = upgraded("training", read_json(self.path / RECORD), self.path / RECORD)
        if not (record["results"] or self.last_checkpoint()):  # such as after a model's name was mistyped
            if is_main:
                self._write(None)
            return None
        if changed := [name for name, value in self.settings.items() if record["settings"].get(name) != value]:
            raise CocogenError(f"{self.path} holds a run with another {', '.join(changed)}. Choose a new folder.")
        return record["results"] and dict(record["results"])

    def last_checkpoint(self) -> str | None:
        """Finds the newest whole checkpoint. The trainer writes its state last, so a whole state marks one."""
        for path in sorted(self.checkpoints.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1])):
            try:
                read_json(path / "trainer_state.json")
            except CocogenError:
                continue
            return str(path)
        return None

    def finish(self, results: dict[str, Any]) -> None:
        self._write(results)
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def _write(self, results: dict[str, Any] | None) -> None:
        record = {"format_version": VERSIONS["training"], "settings": self.settings, "results": results}
        write_text(self.path / RECORD, json.dumps(record, indent=2) + "\n")
