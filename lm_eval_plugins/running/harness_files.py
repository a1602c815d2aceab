"""Exports a run as the files that `lm_eval --log_samples` would write, by the harness's own writer."""

import json
import subprocess
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lm_eval.api.metrics import mean, mean_stderr
from lm_eval.config.task import TaskConfig
from lm_eval.filters import build_filter_ensemble
from lm_eval.loggers import EvaluationTracker
from lm_eval.loggers.utils import add_env_info, add_tokenizer_info
from lm_eval.utils import handle_non_serializable, hash_string

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.core.redaction import redacted
from cocogen_tasks.files.records import Record
from cocogen_tasks.runs.declared import declaration
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Sample
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.logs import NAME_KEY
from lm_eval_plugins.harness.sample_logs import HIGHER_IS_BETTER, asked_fields, doc_of, logged_metrics, scored_fields
from lm_eval_plugins.running.flags import Experiment
from lm_eval_plugins.running.jobs import AnyJob, Job
from lm_eval_plugins.running.requests import Request, same_inputs


def filtered(requests: Sequence[Request], config: Mapping[str, Any]) -> Sequence[Request]:
    """Passes the answers through the first of a task's `filter_list`, if it has one, as a plain `lm_eval` does."""
    for request in requests:
        request.resps = [request.text]
    for first_filter in (config.get("filter_list") or ())[:1]:
        steps = [
            [step["function"], {key: step[key] for key in step if key != "function"}] for step in first_filter["filter"]
        ]
        for request in requests:
            request.doc = doc_of(request.prompter.setup.benchmark, request.query)
        build_filter_ensemble(first_filter["name"], steps).apply(requests)
        for request in requests:
            request.text = request.filtered_resps[first_filter["name"]]
    return requests


def write_job(
    job: Job, run: Run, requests: Sequence[Request], model: Any, experiment: Experiment, catalog: Catalog, folder: Path
) -> None:
    setup, fitted, task = job.setup, requests[0].prompter, job.task
    metrics, main = logged_metrics(run.metrics, setup.options.prompts > 1), main_metric(run.benchmark)
    declared, better = catalog.tasks[task], {metric.name: HIGHER_IS_BETTER[metric.better] for metric in run.metrics}
    samples = [run.by_id[query.id] for query in job.queries]
    dealt = {f"{PREFIX}prompts": setup.options.prompts} if setup.options.prompts > 1 else {}
    metadata = {**declared.get("metadata", {}), **experiment.metadata, **dealt}
    metadata = {key: value for key, value in metadata.items() if key.startswith(PREFIX) or key == "version"}
    metadata |= {
        "signature": run.signature.to_json(),
        "benchmark": declaration(run.benchmark),
        "test_ids": run.test_ids,
    }
    metadata |= {"floors": run.floors, "prompt": run.prompt}
    metadata |= {"same_input": same} if (same := same_inputs(fitted, job.queries)) else {}
    metadata["with_thinking"] = run.with_thinking
    metadata["flags"] = dict(sorted(Counter(flag for sample in samples for flag in sample.flags).items()))
    # Its own settings could be None, which TaskConfig would not take.
    usual = TaskConfig(task=task, test_split=setup.split_name, target_delimiter="", generation_kwargs={"until": []})
    config = usual.to_dict() | {"description": setup.description}
    config |= {"num_fewshot": job.shots, "generation_kwargs": fitted.generation, "metadata": metadata}
    config["metric_list"] = [{"metric": name, "higher_is_better": is_higher} for name, is_higher in better.items()]
    about = {"name": task, "alias": declared.get("task_alias") or task, "sample_len": run.size}
    results = {
        "results": {task: about | _aggregated(samples, {main.name: main, **metrics})},
        "group_subtasks": {},
        "configs": {task: config},
        "versions": {task: metadata.get("version", "Yaml")},
        "n-shot": {task: job.shots},
        "higher_is_better": {task: better},
        "n-samples": {task: {"original": len(setup.examples), "effective": run.size}},
        "samples": {task: _lines(job, run, requests, {main.name: main, **metrics})},
    }
    write(results, job, model, experiment, folder)


def _aggregated(samples: Sequence[Sample], metrics: Mapping[str, Metric]) -> Record:
    found: Record = {}
    for key, metric in metrics.items():
        statistics: list[Any] = [sample.statistics[metric.name] for sample in samples]
        if key != metric.name:
            error = metric.stderr(statistics, [sample.draw for sample in samples])
            found |= {f"{key},none": "N/A" if error is None else error, f"{key}_stderr,none": "N/A"}
        elif f"{key}_stderr" in metrics:
            found[f"{key},none"] = metric.value(statistics)
        else:
            found[f"{key},none"] = mean(statistics)
            found[f"{key}_stderr,none"] = mean_stderr(statistics) if statistics[1:] else "N/A"
    return found


def _lines(job: Job, run: Run, requests: Sequence[Request], metrics: Mapping[str, Metric]) -> list[Record]:
    setup, fitted, lines = job.setup, requests[0].prompter, []
    positions, by_query = (
        {example.id: at for at, example in enumerate(setup.examples)},
        grouped(requests, lambda request: request.query.id),
    )
    planned, answered = job.asked.signature.planned(fitted, job.queries).to_json(), run.signature.to_json()
    for query in job.queries:
        sample, its_requests, target = (
            run.by_id[query.id],
            by_query[query.id],
            setup.format.target(query.input, query.gold),
        )
        doc = doc_of(run.benchmark, query) | asked_fields(fitted, query, planned)
        as_asked = json.dumps(doc, indent=2, default=handle_non_serializable, ensure_ascii=False)
        doc |= {"signature": answered, "replies": [reply.to_json() for reply in sample.replies]}
        values = {key: metric.own_value(sample.statistics[metric.name]) for key, metric in metrics.items()}
        line = {"doc_id": positions[query.id], "doc": doc | scored_fields(run.benchmark, sample), "target": target}
        line |= {
            "arguments": [request.args for request in its_requests],
            "resps": [request.resps for request in its_requests],
        }
        line |= {"filtered_resps": list(sample.completions), "filter": "none", "metrics": list(values)}
        line |= {"doc_hash": hash_string(as_asked), "prompt_hash": hash_string(its_requests[0].args[0])}
        lines.append(line | {"target_hash": hash_string(str(target))} | values)
    return lines


def write(results: dict[str, Any], job: AnyJob, model: Any, experiment: Experiment, folder: Path) -> None:
    """Writes the harness's files. `simple_evaluate` would import torch and list all packages for every job."""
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
        "limit": experiment.limit,
        "bootstrap_iters": 100_000,
        "gen_kwargs": experiment.gen_kwargs or None,
        **dict.fromkeys(("random_seed", "numpy_seed", "torch_seed", "fewshot_seed"), job.seed or 0),
        **({NAME_KEY: spec.label} if spec.label else {}),
    }
    results |= {"date": time.time(), **_environment(spec.is_hosted or bool(spec.function))}
    add_tokenizer_info(results, model)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=job.task, samples=samples[job.task])
    # The harness only logs a failure to write.
    written = [path.read_bytes() for pattern in ("results_*", "samples_*") for path in folder.glob(pattern)]
    if len(written) < 2 or not written[0].endswith(b"\n}") or written[1].count(b"\n") < len(samples[job.task]):
        raise OSError(f"The results could not be written in full under {folder.parents[1]}. Is the disk full?")


@cache
def _environment(is_elsewhere: bool) -> dict[str, Any]:
    """Describes this machine, unless the answers come from a server or a function."""
    found = {"git_hash": None, "pretty_env_info": "N/A", "transformers_version": "N/A", "upper_git_hash": None}
    with suppress(OSError):
        described = subprocess.run(["git", "describe", "--always"], capture_output=True, text=True)
        found["git_hash"] = described.stdout.strip() or None
    if not is_elsewhere:
        add_env_info(found)
    return found | {"lm_eval_version": version("lm_eval")}
