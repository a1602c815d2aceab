"""The job folders of releases before the store: what they record of a run, and the answers that they hold.

Such a folder has the harness's two files, `cocogen_job.json`, and perhaps `cocogen_unlabelled.jsonl`. The answers of an
unfinished job are in a journal, in a hidden folder beside the tasks. None of these is ever written to.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import validated
from cocogen_tasks.core.redaction import is_secret, redacted
from cocogen_tasks.core.replies import Price, Reply
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.files.records import Record, read_json, read_records
from cocogen_tasks.prompting.backend import Backend, Settings
from cocogen_tasks.prompting.shots import in_random_order
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import CHANGE_NO_ANSWER, NAME_KEYS, Model, port_of, weight_files
from cocogen_tasks.runs.run import Race, Run, selection_of
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Sample, stored_sample
from cocogen_tasks.store.folder import folder_name
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.logs import log_beside, model_arguments
from lm_eval_plugins.harness.sample_logs import logged_entry, prompt_of, settings_of

JOB_FILE = "cocogen_job.json"


def is_older_job(run: Run | LossRun) -> bool:
    return Path(run.source).with_name(JOB_FILE).is_file()


def as_recorded(run: Run) -> Run:
    """Adds what its job's record says. The rows of a race are not known yet, and `with_race_rows` fills them in."""
    path = Path(run.source).with_name(JOB_FILE)
    record = upgraded("job", content if isinstance(content := read_json(path), dict) else {}, path)
    price = record.get("price") and validated(Price, record["price"], lambda name: f"In {path}, the price's {name}")
    run = replace(
        run, name=record.get("name") or "", price=price, date=record.get("asked") or run.date, command=path.parent.name
    )
    if not (race := record.get("race")):
        return run
    results = read_json(Path(run.source))
    size, limit = results["n-samples"][run.signature.task]["original"], results["config"].get("limit")
    unknown = tuple((f"{race['test_ids'][:8]}-{number}", "") for number in range(race["size"]))
    selection = selection_of(run.signature.options.get("subset"), size, limit)
    return replace(run, race=Race(unknown, _even_rounds(race["size"])), selection=selection)


def _even_rounds(size: int) -> tuple[int, ...]:
    """Gives the rounds that such a job's race had: up to 16 of equal size, each of 16 examples or more."""
    count = min(max(size // 16, 1), 16)
    return tuple(size * number // count for number in range(1, count + 1))


def with_race_rows(race: Race, furthest: Run) -> Race:
    """Fills in a race's rows, as far as the run that came furthest in it shows them."""
    known = [
        (example.id, digest(example.input))
        for example in in_random_order([sample.example for sample in furthest.samples])
    ]
    return replace(race, rows=(*known, *race.rows[len(known) :]))


def unlabelled_of(run: Run) -> list[Sample]:
    return [
        stored_sample(Example(line["id"], line["input"], None, line["tags"]), line | {"statistics": {}})
        for line in _unlabelled_lines(run)
    ]


def _unlabelled_lines(run: Run) -> list[Record]:
    path = Path(run.source).with_name("cocogen_unlabelled.jsonl")
    return [upgraded("unlabelled", line, path) for _, line in (read_records(path, ()) if path.is_file() else ())]


def port_behind(run: Run) -> str:
    return port_of(model_arguments(read_json(Path(run.source))))


# Answers


def key_of(vote: int, prompt: Any, settings: Settings) -> str:
    """Names a request as those releases did, among the requests of one task under the same settings."""
    return f"{vote}:{digest(prompt, settings['tools']) if 'tools' in settings else digest(prompt)}"


def answers_to(
    asked: Run, now: Signature, spec: ModelSpec, backend: Backend, runs: Sequence[Run], output: Path
) -> dict[str, tuple[str, Reply]]:
    """Finds a model's answers to a job's task under its settings, by `key_of`. `now` is its signature once planned."""
    found: dict[str, tuple[str, Reply]] = {}
    if spec.instance:
        return found
    for run in sorted((run for run in runs if run.signature.task == now.task), key=lambda run: run.date):
        signature = run.signature
        if run.format_version == 1:  # it has the settings that were asked for in place of those that were used
            signature = replace(signature, generation=backend.really_uses(dict(signature.generation or {})))
        if is_of(run, spec) and _settings(signature) == _settings(now) and signature.prompt_seed in (None, now.seed):
            found |= _logged(run)
    model = {name: value for name, value in vars(spec.identity).items() if name != "instance"}
    name = f"answers-{digest(now.task, now.shots, asked.signature.draw, _settings(now))}.jsonl"
    journal = output / folder_name(spec.name) / f".work-{digest(model)}" / name
    for line in journal.read_bytes().splitlines() if journal.is_file() else ():
        with suppress(ValueError, LookupError, TypeError):  # a kill may have cut it short
            kept = json.loads(line)
            found[":".join(kept["key"].split(":")[-2:])] = kept["text"], Reply(**kept["reply"])
    return {key: answer for key, answer in found.items() if not answer[1].error}


def _logged(run: Run) -> Iterator[tuple[str, tuple[str, Reply]]]:
    log = log_beside(Path(run.source), run.signature.task)
    for _, line in read_records(log, ()) if log.is_file() else ():
        entry = logged_entry("", upgraded("sample", line, log, run.model.arguments))
        for vote, answer in enumerate(zip(entry.completions, entry.replies, strict=True)):
            yield key_of(vote, prompt_of(line), settings_of(line)), answer
    for line in _unlabelled_lines(run):
        for vote, (text, reply) in enumerate(zip(line["completions"], line["replies"], strict=True)):
            yield f"{vote}:{line['request']}", (text, Reply(**reply))


def _settings(signature: Signature) -> str:
    """Gives a key of all that shapes an answer, beside the model and the prompt."""
    used = signature.before_refusals or signature.generation or {}
    settings = {name: float(value) if name == "temperature" and value else value for name, value in used.items()}
    return frozen(settings, signature.options.get("constrained"), used.get("do_sample") and signature.seed)


def is_of(run: Run | LossRun, spec: ModelSpec) -> bool:
    """Says whether a run is of this very model. Version 1 has no checksum of weights, so their files' times decide."""
    is_first = run.format_version == 1 if isinstance(run, Run) else run.model.weights is None
    if run.model == spec.identity and not (is_first and isinstance(run, Run)):
        return True
    content = read_json(Path(run.source))
    backend, arguments = content["config"]["model"], model_arguments(content)
    if not is_first or spec.instance or Model.of(backend, arguments) != Model.of(spec.backend, spec.arguments):
        return False
    # Its cache's folder was named by the sizes and times of the files at the top of the model's folder.
    if f".work-{_digest(backend, arguments)}" not in str(content["config"].get("use_cache")):
        return False
    return all(file.stat().st_mtime <= content["date"] for file in weight_files(arguments))


def _digest(backend: str, arguments: dict[str, Any]) -> str:
    key = next((key for key in NAME_KEYS if key in arguments), None)
    rest = {
        name: str(redacted(value))
        for name, value in arguments.items()
        if name != key and name not in CHANGE_NO_ANSWER and not is_secret(name)
    }
    folders = [Path(value) for value in arguments.values() if isinstance(value, str) and value]
    files = [file for folder in folders if folder.is_dir() for file in sorted(folder.iterdir())]
    stamps = [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if file.is_file() and not file.name.startswith(".")
    ]
    return digest([backend, str(redacted(arguments[key])) if key else backend, rest, stamps])
