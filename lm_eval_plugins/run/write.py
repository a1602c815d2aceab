"""The last step of `cocogen run`: the files that `lm_eval --log_samples` would write, by the harness's own writer."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lm_eval.evaluator import evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.loggers.utils import add_env_info, add_tokenizer_info

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.redaction import redacted
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.unlabelled import write_unlabelled
from lm_eval_plugins.internals import results_of
from lm_eval_plugins.run.jobs import GenerationJob, Job, LossJob
from lm_eval_plugins.run.known_answers import checksum_of_request
from lm_eval_plugins.run.plan import Request
from lm_eval_plugins.run.progress import without_bars
from lm_eval_plugins.run.score import answers_of


def scored_results(job: GenerationJob, catalog: Catalog, requests: Sequence[Request]) -> dict[str, Any]:
    """The task scores the answers, as it does under a plain `lm_eval`."""
    config = catalog.config(job.task, job.metadata)
    task, positions = config["class"](config, job.setup), {one.id: at for at, one in enumerate(job.setup.examples)}
    task.set_config("num_fewshot", job.shots)
    task.take(requests[0].planned, requests, positions)
    for request in requests:
        request.resps = [request.text]
    task.apply_filters()
    by_query = grouped(requests, lambda request: request.query.id)
    return results_of(task, ((positions[one.id], task.doc_of(one), by_query[one.id]) for one in job.queries))


def write_drafts(requests: Sequence[Request], folder: Path) -> None:
    """The answers to rows with no gold."""
    keys = {request.query.id: checksum_of_request(*request.args) for request in requests}
    samples = (requests[0].planned.scorer.unscored(answer) for answer in answers_of(requests))
    write_unlabelled(folder, ((one, keys[one.example.id]) for one in samples))


def loss_results(job: LossJob, catalog: Catalog, model: Any) -> dict[str, Any]:
    config = catalog.config(job.task, redacted(dict(job.model.arguments)) | job.experiment.metadata)
    with without_bars():
        return dict(evaluate(model, {"tasks": {job.task: config["class"](config)}}, job.experiment.limit))


def write(results: dict[str, Any], job: Job, model: Any, folder: Path) -> None:
    """`simple_evaluate` would import torch and list the installed packages for every job, so its part is here."""
    spec, layout, arguments = job.model, job.model.layout, redacted(dict(job.model.arguments))
    tracker = EvaluationTracker(output_path=str(folder / "results.json"))
    template = model.chat_template(True) if layout.chat else None
    tracker.general_config_tracker.log_experiment_args(spec.backend, arguments, layout.system, template, layout.turns)
    results["config"] = {
        "model": spec.backend,
        "model_args": arguments,
        **(model.get_model_info() if hasattr(model, "get_model_info") else {}),
        **dict.fromkeys(("batch_size", "device", "use_cache")),
        "batch_sizes": list(getattr(model, "batch_sizes", {}).values()),
        "limit": job.experiment.limit,
        "bootstrap_iters": 100_000,
        "gen_kwargs": job.experiment.generation or None,
        **dict.fromkeys(("random_seed", "numpy_seed", "torch_seed", "fewshot_seed"), job.seed or 0),
    }
    results |= {"date": time.time(), **_environment(spec.is_hosted)}
    add_tokenizer_info(results, model)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=job.task, samples=samples[job.task])
    # The harness only logs a failure to write.
    written = [path.read_bytes() for pattern in ("results_*", "samples_*") for path in folder.glob(pattern)]
    if len(written) < 2 or not written[0].endswith(b"\n}") or written[1].count(b"\n") < len(samples[job.task]):
        raise OSError(f"The results could not be written in full under {folder.parents[1]}. Is the disk full?")


@cache
def _environment(is_hosted: bool) -> dict[str, Any]:
    """This machine has no bearing on a server's answers."""
    found = {"git_hash": None, "pretty_env_info": "N/A", "transformers_version": "N/A", "upper_git_hash": None}
    with suppress(OSError):
        described = subprocess.run(["git", "describe", "--always"], capture_output=True, text=True)
        found["git_hash"] = described.stdout.strip() or None
    if not is_hosted:
        add_env_info(found)
    return found | {"lm_eval_version": version("lm_eval")}
