"""One job through the harness's own evaluation, into the files that `lm_eval --log_samples` would write."""

import random
import subprocess
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from lm_eval.evaluator import evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.loggers.utils import add_env_info, add_tokenizer_info

from cocogen_tasks.core.redaction import redacted
from cocogen_tasks.prompting.planning import Plan
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.jobs import GenerationJob, Job
from lm_eval_plugins.experiments.progress import without_bars
from lm_eval_plugins.harness.catalog import Catalog


def evaluate_job(
    experiment: Experiment, catalog: Catalog, model: Any, job: Job, plan: Plan | None, folder: Path
) -> None:
    """`simple_evaluate` would import torch and list the installed packages for every job, so its steps are here."""
    spec, layout, seed, began = job.model, job.model.layout, job.seed or 0, time.time()
    arguments = redacted(dict(spec.arguments))
    config = catalog.config(job.task, arguments | getattr(job, "metadata", experiment.metadata))
    task = config["class"](config, job.setup) if isinstance(job, GenerationJob) else config["class"](config)
    task.hand_over(model, plan)
    if job.shots is not None:
        task.set_config("num_fewshot", job.shots)
        task.set_config("generation_kwargs", experiment.generation, update=True)
    task.set_fewshot_seed(seed)
    if not spec.is_hosted:
        _set_seeds(seed)
    tracker = EvaluationTracker(output_path=str(folder / "results.json"))
    template = model.chat_template(True) if layout.chat else None
    tracker.general_config_tracker.log_experiment_args(spec.backend, arguments, layout.system, template, layout.turns)
    chosen: dict[str, Any] = {"limit": experiment.limit}
    if isinstance(job, GenerationJob) and job.stopped_at:
        ids = {query.id for query in job.queries}
        chosen = {"samples": {job.task: [at for at, one in enumerate(job.setup.examples) if one.id in ids]}}
    with without_bars():
        results = evaluate(
            lm=model,
            task_dict={"tasks": {job.task: task}},
            **chosen,
            apply_chat_template=layout.chat,
            fewshot_as_multiturn=layout.turns,
            system_instruction=layout.system,
        )
    results["config"] = {
        "model": spec.backend,
        "model_args": arguments,
        **(model.get_model_info() if hasattr(model, "get_model_info") else {}),
        **dict.fromkeys(("batch_size", "device", "use_cache")),
        "batch_sizes": list(getattr(model, "batch_sizes", {}).values()),
        "limit": experiment.limit,
        "bootstrap_iters": 100_000,
        "gen_kwargs": experiment.generation or None,
        **dict.fromkeys(("random_seed", "numpy_seed", "torch_seed", "fewshot_seed"), seed),
    }
    results |= {"date": began, **_environment(spec.is_hosted)}
    add_tokenizer_info(results, model)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=job.task, samples=samples[job.task])


def _set_seeds(seed: int) -> None:
    import torch

    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


@cache
def _environment(is_hosted: bool) -> dict[str, Any]:
    """This machine has no bearing on a server's answers."""
    found = {"git_hash": None, "pretty_env_info": "N/A", "transformers_version": "N/A", "upper_git_hash": None}
    with suppress(OSError):
        found["git_hash"] = (
            subprocess.run(["git", "describe", "--always"], capture_output=True, text=True).stdout.strip() or None
        )
    if not is_hosted:
        add_env_info(found)
    return found | {"lm_eval_version": version("lm_eval")}
