"""The harness's output folders as runs. A sample log holds its examples, so none of this needs the data."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import read_json, read_records
from cocogen_tasks.loss import LOSS_METRICS, LossRun
from cocogen_tasks.results.run import Run, Summary
from cocogen_tasks.results.scoring import Sample
from cocogen_tasks.results.signature import Signature, check_format_version
from cocogen_tasks.structures import Example
from lm_eval_plugins.model_names import identify

logger = logging.getLogger(__name__)
# `results` is replaced by another stem where --output_path ends in .json.
_RESULTS = re.compile(r"(?:.*_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)|results.*)\.json")


@dataclass
class Logs:
    runs: list[Run] = field(default_factory=list)
    losses: list[LossRun] = field(default_factory=list)


def is_results(path: Path) -> bool:
    return bool(_RESULTS.fullmatch(path.name))


def results_files(path: Path) -> list[Path]:
    """Hidden folders hold unfinished work."""
    if not path.is_dir():
        return [path]
    visible = (
        file for file in path.rglob("*.json") if not any(part[0] == "." for part in file.relative_to(path).parts)
    )
    return sorted(filter(is_results, visible))


def read_logs(files: Iterable[Path]) -> Logs:
    logs, problems = Logs(), Problems()
    for path in files:
        with problems.at():
            try:
                for run in _read_results(path):
                    logs.losses.append(run) if isinstance(run, LossRun) else logs.runs.append(run)
            except (AttributeError, LookupError, TypeError) as error:
                raise CocogenError(f"{path} or its sample log is not as the harness wrote it: {error!r}.") from None
    problems.raise_any()
    return logs


def _read_results(path: Path) -> Iterator[Run | LossRun]:
    content = read_json(path)
    if not isinstance(content, dict):
        return
    for task, config in content.get("configs", {}).items():
        metadata = config.get("metadata") or {}
        if not isinstance(signed := metadata.get("signature"), dict):
            continue
        model, arguments = identify(content["config"]["model"], _arguments(content["config"].get("model_args")))
        values = {key.partition(",")[0]: value for key, value in content["results"][task].items() if "," in key}
        size = content["n-samples"][task]["effective"]
        if "bypass" in values:
            logger.warning("%s has no scores of %s, since --predict_only was given. Use `cocogen score`.", path, task)
        elif "loss" in signed:
            check_format_version(signed, f"The signature in {path}")
            losses = {metric.name: values[metric.name] for metric in LOSS_METRICS}
            yield LossRun(model, task, signed["loss"], signed["data_checksum"], size, losses, arguments)
        else:
            parameters = content["config"].get("model_num_parameters")
            run = Run(
                Signature.from_json(signed, path),
                [],
                model,
                arguments,
                parameters if isinstance(parameters, int) and parameters > 0 else None,
                metadata["floors"],
                Summary(size, metadata["test_ids"], {k: v for k, v in values.items() if not k.endswith("_stderr")}),
                str(path),
                content.get("date", 0.0),
            )
            yield _with_samples(run, path)


def _arguments(given: Any) -> dict[str, Any]:
    if isinstance(given, str):
        return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given.split(",")) if name}
    return dict(given or {})


def _with_samples(run: Run, results: Path) -> Run:
    named = _RESULTS.fullmatch(results.name)
    path = results.with_name(f"samples_{run.signature.task}_{named and named['date']}.jsonl")
    if not path.is_file():
        return run
    benchmark, names = BENCHMARKS[run.signature.benchmark], [metric.name for metric in run.metrics]
    samples = []
    for _, record in read_records(path, ()):
        doc = record["doc"]
        example = Example(doc["id"], *benchmark.from_record(doc))
        completions = tuple(text or "" for text in record["filtered_resps"])
        samples.append(Sample(example, completions, {name: record[name] for name in names}, doc.get("flags", [])))
    whole = replace(run, samples=sorted(samples, key=lambda one: (len(one.example.id), one.example.id)), summary=None)
    if whole.test_ids != run.test_ids:
        raise CocogenError(
            f"{path} holds {whole.size} samples, which are not the {run.size} of {results.name}. "
            "Run the task again, or delete this log to keep the scores alone."
        )
    return whole
