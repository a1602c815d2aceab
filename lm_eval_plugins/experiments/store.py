"""One model's part of the output folder. A job's folder gets its name only once it is whole."""

import json
import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import write_text
from cocogen_tasks.results.signature import check_format_version
from lm_eval_plugins.experiments.jobs import Job, digest
from lm_eval_plugins.loading import ModelSpec
from lm_eval_plugins.logs import read_logs, results_files

logger = logging.getLogger(__name__)
FORMAT_VERSION = 1
_RECORD = "cocogen_job.json"


class Store:
    def __init__(self, output: Path, model: ModelSpec) -> None:
        self.model = model
        self.root = output / (re.sub(r"[^\w.-]+", "__", model.name)[-100:].strip("._") or "model")
        self._work = self.root / f".work-{digest(model.identity)}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._work / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            logger.warning("Waiting for another run of %s in %s.", self.model.name, self.root)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_done(self, job: Job) -> bool:
        """Without the model. A job that was fitted beside fewer formats may have had more shots than it gets now."""
        for path in (self.root / job.task).glob(f"{job.key(self.model)}-*/{_RECORD}"):
            record = read_json(path)
            check_format_version(record, path, FORMAT_VERSION)
            if set(record["peers"]) >= {setup.spec.name for setup in job.peers}:
                return True
        return False

    def folder(self, job: Job, shots: dict[str, int]) -> Path:
        return self.root / job.task / f"{job.key(self.model)}-{digest(shots)[:4]}"

    def record(self, job: Job, folder: Path) -> None:
        peers = [setup.spec.name for setup in job.peers]
        write_text(folder / _RECORD, json.dumps({"format_version": FORMAT_VERSION, "peers": peers}) + "\n")

    @contextmanager
    def staging(self, job: Job, folder: Path) -> Iterator[Path]:
        partial = self._work / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        yield partial
        # The harness only logs a failure to write, so its files are read back.
        try:
            logs = read_logs(results_files(partial))
        except CocogenError:
            logs = None
        if not logs or not (logs.losses or (logs.runs and logs.runs[0].samples)):
            raise OSError(f"The results could not be written in full under {self.root}. Is the disk full?")
        self.record(job, partial)
        for path in partial.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        folder.parent.mkdir(exist_ok=True)
        partial.rename(folder)

    def cache(self) -> str:
        """For the harness's `use_cache`, which keeps the answers of an unfinished job. A damaged one is begun anew."""
        prefix = self._work / "answers"
        database = self._work / "answers_rank0.db"
        try:
            with closing(sqlite3.connect(database)) as connection:
                is_sound = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            is_sound = False
        if not is_sound:
            logger.warning("%s is damaged, so the answers of unfinished tasks are generated again.", database)
            database.unlink(missing_ok=True)
        return str(prefix)
