"""The harness's output folders as runs. A sample log holds its examples, so none of this needs the data."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.records import read_id, read_json, read_own_lines
from cocogen_tasks.runs.declared import Known, benchmark_of
from cocogen_tasks.runs.loss import LOSS_METRICS, LossRun
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run, Summary, by_their_ids, selection_of
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.store import FOLDER, IMPROVED
from cocogen_tasks.store.run_files import RUN_FILE, ExamplesByKey
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.harness.sample_logs import example_in, sample_of

logger = logging.getLogger(__name__)
# `results` is replaced by another stem where --output_path ends in .json.
_RESULTS = re.compile(r"(?:.*_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)|results.*)\.json")

_LOG = re.compile(r"samples_.*_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
#: In the config of a loss task's results, what the user has called the model.
NAME_KEY = "cocogen_name"
#: Most of a log is prompts, which reading its scores has no use for.
_UNREAD = (b'"arguments": {"gen_args_0"', b'"filtered_resps": ')


def files_of_runs(folder: Path) -> list[Path]:
    """Finds the file of each run. Beside a run file of ours, the harness's results are only an export of it.

    The runs of `cocogen improve` are on other rows and shots, so they count only where there are no others.
    """
    found = []
    for above, below, names in os.walk(folder):
        below[:] = [name for name in below if name[0] != "." and name not in (FOLDER, IMPROVED)]
        details = (
            [RUN_FILE] if RUN_FILE in names else [name for name in names if name[0] != "." and _RESULTS.fullmatch(name)]
        )
        found += [Path(above, name) for name in details]
    return sorted(found) if found or not (folder / IMPROVED).is_dir() else files_of_runs(folder / IMPROVED)


def log_beside(results: Path, task: str) -> Path:
    named = _RESULTS.fullmatch(results.name)
    return results.with_name(f"samples_{task}_{named and named['date']}.jsonl")


def model_arguments(content: dict[str, Any]) -> dict[str, Any]:
    """Gives the model's arguments in a results file."""
    given = content["config"].get("model_args")
    if isinstance(given, str):
        return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given.split(",")) if name}
    return dict(given or {})


def arguments_beside(log: Path) -> set[str]:
    """Names the model's arguments by the results file beside a log, if there is one."""
    named = _LOG.fullmatch(log.name)
    beside = log.parent.glob(f"*_{named['date']}.json") if named else ()
    return {name for path in beside for name in model_arguments(read_json(path))}


@contextmanager
def _as_written(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError) as error:
        raise CocogenError(f"{path} or its sample log is not as the harness wrote it: {error!r}.") from None


def read_results(path: Path, known: Known) -> list[Run | LossRun]:
    """Reads the runs in a results file, without their samples."""
    with _as_written(path):
        return list(_read_results(path, known))


def _read_results(path: Path, known: Known) -> Iterator[Run | LossRun]:
    content = read_json(path)
    if not isinstance(content, dict):
        return
    for task, config in content.get("configs", {}).items():
        metadata = config.get("metadata") or {}
        if not isinstance(signed := metadata.get("signature"), dict):
            continue
        model = Model.of(content["config"]["model"], model_arguments(content), signed.get("weights"))
        values = {key.partition(",")[0]: value for key, value in content["results"][task].items() if "," in key}
        counts, date = content["n-samples"][task], content.get("date", 0.0)
        if "bypass" in values:
            logger.warning("%s has no scores of %s, since --predict_only was given. Use `cocogen score`.", path, task)
            continue
        if "loss" in signed:
            signed = upgraded("signature", signed, f"The signature in {path}")
            losses = {metric.name: values[metric.name] for metric in LOSS_METRICS}
            size, name = counts["effective"], content["config"].get(NAME_KEY, "")
            yield LossRun(model, task, signed["loss"], signed["data_checksum"], size, losses, name, str(path), date)
            continue
        signature, parameters = Signature.from_json(signed, path), content["config"].get("model_num_parameters")
        scores = {name: value for name, value in values.items() if not name.endswith("_stderr")}
        errors = {name: error for name in scores if isinstance(error := values.get(f"{name}_stderr"), float)}
        is_cut = bool(content["config"].get("limit")) and counts["effective"] < counts["original"]
        selection = selection_of(
            signature.options.get("subset"), counts["original"], counts["effective"] if is_cut else None
        )
        if not is_cut and counts["effective"] < counts["original"]:  # by --samples
            selection = metadata["test_ids"]
        yield Run(
            benchmark_of(signature, metadata.get("benchmark"), known),
            signature,
            [],
            model,
            parameters=parameters if isinstance(parameters, int) and parameters > 0 else None,
            floors=metadata["floors"],
            summary=Summary(counts["effective"], metadata["test_ids"], scores, dict(errors)),
            selection=selection,
            is_limited=is_cut,
            prompt=metadata.get("prompt"),
            format_version=int(read_id(signed["format_version"])),
            source=str(path),
            made=date,
            date=date,
        )


def with_logged_samples(run: Run, examples: ExamplesByKey) -> Run:
    """Adds the samples of the log beside a run's results file, if it has one."""
    with _as_written(results := Path(run.source)):
        return _with_samples(run, results, examples)


def _with_samples(run: Run, results: Path, examples: ExamplesByKey) -> Run:
    if not (path := log_beside(results, run.signature.task)).is_file():
        return run
    names, samples = [metric.name for metric in run.metrics], []
    for written in read_own_lines(path, _UNREAD):
        line = upgraded("sample", written, path, run.model.arguments)
        doc = line["doc"]
        if (key := (f"{run.signature.benchmark} {run.signature.data_checksum}", doc["id"])) not in examples:
            examples[key] = example_in(doc, run.benchmark)
        samples.append(sample_of(line, examples[key], names))
    whole = replace(run, samples=by_their_ids(samples), summary=None)
    if (whole.size, whole.test_ids) != (run.size, run.test_ids):
        raise CocogenError(
            f"{path} holds {whole.size} samples, which are not the {run.size} of {results.name}. "
            "Run the task again, or delete this log to keep the scores alone."
        )
    return whole
