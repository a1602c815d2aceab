"""What runs of format version 1 did not record, worked out from the task's code or from the model.

`cocogen_tasks.upgrading` has done all that needs neither.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.redaction import is_secret, redacted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.formats import Format
from cocogen_tasks.prompting.backend import Backend, Settings
from cocogen_tasks.results.models import CHANGE_NO_ANSWER, NAME_KEYS, Model, weight_files
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.scoring import Answer, Sample, read_answer
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.logs import model_arguments


def with_predictions(run: Run, catalog: Catalog) -> Run:
    """Its log holds no structures, so its completions are read again, by today's reader."""
    if run.format_version > 1:
        return run
    # A folder of the user's own data need not be there any more.
    options = {name: value for name, value in run.signature.metadata().items() if "vote" in name}
    setup, benchmark = catalog.setup(run.signature.task, options), run.code

    def read(sample: Sample) -> Sample:
        if "unreadable" in sample.flags:
            return sample
        if (structure := read_answer(setup, Answer(sample.example, sample.completions)).structure) is None:
            return sample
        mistakes = benchmark.mistakes(sample.example, structure)
        return replace(sample, prediction=benchmark.structure_to_json(structure), mistakes=mistakes)

    return replace(run, samples=list(map(read, run.samples)))


def with_omissions(run: Run, format_of: Callable[[Run], Format[Any, Any] | None]) -> Run:
    """What of the input its prompts leave out."""
    example = run.samples[0].example if run.samples else None
    if run.signature.omits is None and example and example.input and (form := format_of(run)):
        return replace(run, signature=replace(run.signature, omits=list(form.omits(example.input))))
    return run


def settings_used(run: Run, backend: Backend) -> Settings:
    """It recorded only those that were asked for."""
    recorded = run.signature.before_refusals or run.signature.generation or {}
    return recorded if run.format_version > 1 else backend.really_uses(dict(recorded))


def is_of_model(run: Run, spec: ModelSpec) -> bool:
    return run.model == spec.identity if run.format_version > 1 else ran_on(Path(run.source), spec)


def ran_on(results: Path, spec: ModelSpec) -> bool:
    """Whether its weights, of which it has no checksum, are those that are here now."""
    content = read_json(results)
    backend, arguments = content["config"]["model"], model_arguments(content)
    if Model.of(backend, arguments) != Model.of(spec.backend, spec.arguments):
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
