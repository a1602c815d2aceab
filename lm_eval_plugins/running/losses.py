"""The jobs of the loss tasks. They generate nothing, so the harness's results are all that there is of one."""

from pathlib import Path
from typing import Any

from cocogen_tasks.core.redaction import redacted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.runs import loss
from cocogen_tasks.store.folder import folder_name
from lm_eval_plugins.harness import older_jobs
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.running.flags import Experiment
from lm_eval_plugins.running.jobs import LossJob
from lm_eval_plugins.running.output import Output
from lm_eval_plugins.running.progress import without_bars


def _folder_of(job: LossJob, output: Output) -> Path:
    key = digest(job.model.called, vars(job.model.identity), job.version, loss.checksum(job.documents))
    return output.output / folder_name(job.model.name) / job.task / f"loss-{key}"


def is_measured(job: LossJob, output: Output) -> bool:
    checksum = loss.checksum(job.documents)
    older = (
        run
        for run in output.losses
        if older_jobs.is_older_job(run) and (run.task, run.checksum) == (job.task, checksum)
    )
    return _folder_of(job, output).is_dir() or any(older_jobs.is_of(run, job.model) for run in older)


def measure(job: LossJob, model: Any, experiment: Experiment, catalog: Catalog, output: Output) -> None:
    from lm_eval.evaluator import evaluate

    from lm_eval_plugins.running.harness_files import write

    config = catalog.config(job.task, redacted(dict(job.model.arguments)) | experiment.metadata)
    with without_bars():
        results = dict(evaluate(model, {"tasks": {job.task: config["class"](config)}}, experiment.limit))
    output.put(_folder_of(job, output), lambda folder: write(results, job, model, experiment, folder))
