"""The harness's output folders as runs. A sample log holds its examples, so none of this needs the data."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.memory import without_collecting
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import read_id, read_json, read_lines_without
from cocogen_tasks.runs.declared import Known, benchmark_of
from cocogen_tasks.runs.loss import LOSS_METRICS, LossRun
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run, Summary
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.harness.job_records import JobRecord
from lm_eval_plugins.harness.sample_logs import sample_of
from lm_eval_plugins.harness.unlabelled import read_unlabelled

logger = logging.getLogger(__name__)
# `results` is replaced by another stem where --output_path ends in .json.
_RESULTS = re.compile(r"(?:.*_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)|results.*)\.json")

_LOG = re.compile(r"samples_.*_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
#: Most of a log is prompts, which reading its scores has no use for.
_UNREAD = (b'"arguments": {"gen_args_0"', b'"filtered_resps": ')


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


def log_beside(results: Path, task: str) -> Path:
    named = _RESULTS.fullmatch(results.name)
    return results.with_name(f"samples_{task}_{named and named['date']}.jsonl")


def model_arguments(content: dict[str, Any]) -> dict[str, Any]:
    """Of a results file."""
    given = content["config"].get("model_args")
    if isinstance(given, str):
        return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given.split(",")) if name}
    return dict(given or {})


def arguments_beside(log: Path) -> set[str]:
    """The names of the model's arguments, by the results file beside a log, if there is one."""
    named = _LOG.fullmatch(log.name)
    beside = log.parent.glob(f"*_{named['date']}.json") if named else ()
    return {name for path in beside for name in model_arguments(read_json(path))}


@without_collecting()
def read_logs(files: Iterable[Path], known: Known = BENCHMARKS.get, with_samples: bool = True) -> Logs:
    """Results that `cocogen run` has scored again are left out, if the new ones are among these."""
    logs, problems = Logs(), Problems()
    records = {path: JobRecord.read(path.parent) for path in files}
    replaced = {path.parent.with_name(name) for path, own in records.items() if own for name in own.replaces}
    examples: dict[tuple[str, str, str], Example[Any, Any]] = {}
    for path, record in records.items():
        if path.parent in replaced:
            continue
        with problems.at():
            try:
                for run in _read_results(path, known, record.asked if record else None):
                    if isinstance(run, LossRun):
                        logs.losses.append(run)
                    else:
                        run = (
                            replace(run, price=record.price, race=record.race, label=record.name or "")
                            if record
                            else run
                        )
                        logs.runs.append(_with_samples(run, path, examples) if with_samples else run)
            except (AttributeError, LookupError, TypeError) as error:
                raise CocogenError(f"{path} or its sample log is not as the harness wrote it: {error!r}.") from None
    problems.raise_any()
    return logs


def _read_results(path: Path, known: Known, asked: float | None) -> Iterator[Run | LossRun]:
    content = read_json(path)
    if not isinstance(content, dict):
        return
    for task, config in content.get("configs", {}).items():
        metadata = config.get("metadata") or {}
        if not isinstance(signed := metadata.get("signature"), dict):
            continue
        model = Model.of(content["config"]["model"], model_arguments(content), signed.get("weights"))
        values = {key.partition(",")[0]: value for key, value in content["results"][task].items() if "," in key}
        counts, date = content["n-samples"][task], asked or content.get("date", 0.0)
        if "bypass" in values:
            logger.warning("%s has no scores of %s, since --predict_only was given. Use `cocogen score`.", path, task)
            continue
        if "loss" in signed:
            signed = upgraded("signature", signed, f"The signature in {path}")
            losses = {metric.name: values[metric.name] for metric in LOSS_METRICS}
            size = counts["effective"]
            yield LossRun(
                model, task, signed["loss"], signed["data_checksum"], size, losses, source=str(path), date=date
            )
            continue
        signature, parameters = Signature.from_json(signed, path), content["config"].get("model_num_parameters")
        scores = {name: value for name, value in values.items() if not name.endswith("_stderr")}
        errors = {name: error for name in scores if isinstance(error := values.get(f"{name}_stderr"), float)}
        is_cut = bool(content["config"].get("limit")) and counts["effective"] < counts["original"]
        yield Run(
            benchmark_of(signature, metadata.get("benchmark"), known),
            signature,
            [],
            model,
            parameters=parameters if isinstance(parameters, int) and parameters > 0 else None,
            floors=metadata["floors"],
            summary=Summary(counts["effective"], metadata["test_ids"], scores, dict(errors)),
            is_limited=is_cut,
            prompt=metadata.get("prompt"),
            format_version=int(read_id(signed["format_version"])),
            source=str(path),
            date=date,
        )


def _with_samples(run: Run, results: Path, examples: dict[tuple[str, str, str], Example[Any, Any]]) -> Run:
    """Runs on the same data share their `examples`."""
    if not (path := log_beside(results, run.signature.task)).is_file():
        return run
    names, samples = [metric.name for metric in run.metrics], []
    for written in read_lines_without(path, _UNREAD):
        line = upgraded("sample", written, path, run.model.arguments)
        doc = line["doc"]
        if (key := (run.signature.benchmark, run.signature.data_checksum, doc["id"])) not in examples:
            examples[key] = Example(doc["id"], *run.benchmark.from_record(doc), doc.get("tags", {}))
        samples.append(sample_of(line, examples[key], names))
    whole = replace(run, samples=sorted(samples, key=lambda one: (len(one.example.id), one.example.id)), summary=None)
    whole = replace(whole, unlabelled=[one for one, _ in read_unlabelled(results.parent)])
    if (whole.size, whole.identity.test_ids) != (run.size, run.identity.test_ids):
        raise CocogenError(
            f"{path} holds {whole.size} samples, which are not the {run.size} of {results.name}. "
            "Run the task again, or delete this log to keep the scores alone."
        )
    return whole
