"""One model's part of the output folder. A job's folder gets its name only once it is whole."""

import logging
import math
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.runs import loss
from cocogen_tasks.runs.declared import Known
from cocogen_tasks.runs.run import Run
from lm_eval_plugins.harness.job_records import NAME, JobRecord
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.logged_runs import folder_name
from lm_eval_plugins.harness.logs import Logs, read_logs, results_files
from lm_eval_plugins.harness.older_runs import as_asked_of, model_behind
from lm_eval_plugins.run.jobs import Job, LossJob

logger = logging.getLogger(__name__)


class Store:
    def __init__(self, output: Path, model: ModelSpec, known: Known) -> None:
        self.model, self._known = model, known
        self.root = output / folder_name(model.name)
        self.work = self.root / f".work-{digest(asdict(model.identity))}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.work / "lock", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            logger.warning("Waiting for another run of %s in %s.", self.model.name, self.root)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _records(self, job: Job) -> dict[Path, JobRecord]:
        folders = [path.parent for path in sorted((self.root / job.task).glob(f"*/{NAME}"))]
        return {folder: record for folder in folders if (record := JobRecord.read(folder))}

    def is_done(self, job: Job) -> bool:
        """Without the model. A job that was fitted beside fewer formats may have had more shots than it gets now."""
        own = [one for one in self._records(job).values() if one.key == job.key and set(one.peers) >= set(job.peers)]
        if any((record.stopped_at or math.inf) >= (job.stopped_at or math.inf) for record in own):
            return True
        if not isinstance(job, LossJob):
            return False
        old = [run for run in self._finished(job).losses if run.checksum == loss.checksum(job.documents)]
        return any(model_behind(run, self.model) == self.model.identity for run in old)

    def results(self, job: Job) -> list[Path]:
        own = {folder: record.asked or 0 for folder, record in self._records(job).items() if record.key == job.key}
        return results_files(max(own, key=own.__getitem__)) if own else []

    def confirm(self, job: Job) -> None:
        """After a rollback, a job that is already done is the current one again. A price that is given now counts."""
        # So it is after an edit of the data was undone.
        is_own = not isinstance(job, LossJob) and job.setup.options.data
        own = {folder: one for folder, one in self._records(job).items() if is_own or one.lineage == job.lineage}
        mine = {folder: record for folder, record in own.items() if record.key == job.key}
        by_date = sorted(own, key=lambda folder: own[folder].asked or 0)
        # Other seeds of the same series are no rivals.
        if mine and own[by_date[-1]].series != job.series:
            latest = max(mine, key=by_date.index)
            mine[latest] = replace(mine[latest], asked=time.time())
            mine[latest].write(latest)
        for folder, record in mine.items():
            # A whole run that is asked for outside of a race is judged as any other.
            race = record.race if job.race or record.stopped_at else None
            if (
                now := replace(
                    record,
                    price=self.model.given_price or record.price,
                    race=race,
                    name=self.model.label or record.name,
                )
            ) != record:
                now.write(folder)

    def _finished(self, job: Job) -> Logs:
        files = [file for folder in self._records(job) for file in results_files(folder)]
        return read_logs(files, self._known, with_samples=False)

    def earlier_runs(self, job: Job, backend: Backend) -> list[Run]:
        """Of this task by this very model, whatever their settings."""
        runs = (as_asked_of(run, self.model, backend) for run in self._finished(job).runs)
        return [run for run in runs if run.model == self.model.identity]

    def folder(self, job: Job, shots: dict[str, int]) -> Path:
        return self.root / job.task / f"{job.label}-{job.key}-{digest(shots)[:4]}"

    def record(self, job: Job, folder: Path, replaces: Sequence[str] = ()) -> None:
        before = JobRecord.read(folder)
        replaced = sorted({*replaces, *(before.replaces if before else ())})
        keys = job.key, job.series, job.lineage
        JobRecord(
            job.peers, *keys, time.time(), replaced, self.model.price, job.race, job.stopped_at, self.model.label
        ).write(folder)

    def remove_earlier_rounds(self, job: Job, taken_from: Mapping[str | None, int]) -> None:
        """Those whose answers the job has all taken into its own log. `taken_from` counts them by folder."""
        for folder, record in self._records(job).items():
            if (
                record.lineage == job.lineage
                and record.stopped_at
                and taken_from.get(folder.name, 0) >= record.stopped_at
            ):
                # Out of sight first, so that a kill leaves no half of a folder.
                shutil.rmtree(hidden := self.work / "removed", ignore_errors=True)
                shutil.rmtree(folder.rename(hidden))

    @contextmanager
    def staging(self, job: Job, folder: Path, replaces: list[str]) -> Iterator[Path]:
        partial = self.work / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        yield partial
        # What an older folder replaced stays replaced.
        records = {path.name: record for path, record in self._records(job).items()}
        self.record(job, partial, [*replaces, *(name for old in replaces for name in records[old].replaces)])
        for path in partial.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        folder.parent.mkdir(exist_ok=True)
        partial.rename(folder)
