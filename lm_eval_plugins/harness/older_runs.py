"""What older runs did not record, worked out as they are loaded: from the task's code, the model or a newer run.

`cocogen_tasks.upgrading` has done all that needs none of those. No other code knows of versions.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.base import Rules
from cocogen_tasks.benchmarks.stored import checksum_of_examples, content_of, structure_to_json
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import is_secret, redacted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import CHANGE_NO_ANSWER, NAME_KEYS, Model, weight_files
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Answer, Sample, read_answer
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.logs import model_arguments


def completed(run: Run, catalog: Catalog) -> Run:
    """With each example's content, what its prompts leave out, and the structures that were scored."""
    benchmark, example = run.benchmark, run.samples[0].example if run.samples else None
    if example is None or example.input is None:
        return run
    if not run.samples[0].content:
        run = replace(run, samples=[replace(one, content=content_of(benchmark, one.example)) for one in run.samples])
    if run.format_version > 1 or run.signature.task not in catalog.generation_tasks:
        return run
    # A folder of the user's own data need not be there any more.
    setup = catalog.setup(
        run.signature.task, {name: one for name, one in run.signature.metadata().items() if "vote" in name}
    )

    def read(sample: Sample) -> Sample:
        answer = Answer(sample.example, sample.completions)
        if "unreadable" in sample.flags or (structure := read_answer(setup, answer).structure) is None:
            return sample
        mistakes = benchmark.mistakes(sample.example, structure)
        return replace(sample, prediction=structure_to_json(benchmark, structure), mistakes=mistakes)

    signature = replace(run.signature, omits=list(setup.format.omits(example.input)))
    return replace(run, signature=signature, samples=list(map(read, run.samples)), is_read_again=True)


def completed_baseline(old: Run, newer: Sequence[Run]) -> Run:
    """With what the newer runs of its task show of its rows' contents, and of `parsed`."""
    own = [run for run in newer if run.signature.task == old.signature.task and old.by_id.keys() <= run.by_id.keys()]
    if not own or isinstance(own[0].benchmark, WithoutCode):
        return old
    samples, rows = old.samples, [own[0].by_id[name] for name in old.by_id]
    # Its one checksum of all rows shows whether they are all unchanged.
    checksum = (
        "" if samples[0].content else checksum_of_examples(own[0].benchmark, (one.example for one in rows), Rules())
    )
    if checksum == old.signature.data_checksum:
        samples = [replace(one, content=now.content) for one, now in zip(samples, rows, strict=True)]
    if "parsed" not in old.values and any(were_read := [_was_read(one, own) for one in samples]):
        pairs = zip(samples, were_read, strict=True)
        samples = [replace(one, statistics=one.statistics | {"parsed": parsed}) for one, parsed in pairs]
    return replace(old, samples=samples)


def _was_read(old: Sample, newer: Sequence[Run]) -> float:
    """1 where that is sure: an answer that scored otherwise than an unreadable one was read."""
    unreadable = [one.statistics for run in newer if not (one := run.by_id[old.example.id]).statistics["parsed"]]
    return float(
        any(not np.allclose(kept, own.get(name, kept)) for own in unreadable for name, kept in old.statistics.items())
    )


def first_prompt(run: Run, catalog: Catalog) -> dict[str, Any]:
    """One that the run did not keep is made from the data, if that is still the same."""
    if run.prompt:
        return run.prompt
    signature = run.signature
    setup = catalog.setup(signature.task, signature.metadata())
    if signature.shots and setup.pool_checksum != signature.examples_checksum:
        raise CocogenError(f"{run.source} took its shots from other data than is here. Run the task again.")
    layout = ChatLayout(
        bool(signature.chat_template), bool(signature.fewshot_as_multiturn), signature.system_instruction
    )
    setup.options = replace(setup.options, instructions=signature.options.get("instructions", "brief"))
    counts = signature.shots_used or {}
    prompter = Prompter(setup, signature.shots or 0, signature.seed or 0, layout)
    return prompter.first_prompt(int(max(counts, key=counts.__getitem__)))


def has_first_wording(run: Run) -> bool:
    """A prompt that is made again has today's."""
    return run.prompt is not None and run.signature.reading_version < 4


def as_asked_of(run: Run, spec: ModelSpec, backend: Backend) -> Run:
    """Version 1 has the settings that were asked for in place of those that were used."""
    if run.format_version > 1:
        return run
    used = backend.really_uses(dict(run.signature.generation or {}))
    return replace(run, model=model_behind(run, spec), signature=replace(run.signature, generation=used))


def model_behind(run: Run | LossRun, spec: ModelSpec) -> Model:
    """Version 1 has no checksum of its weights."""
    return spec.identity if _ran_on(Path(run.source), spec) else replace(run.model, weights="unknown")


def _ran_on(results: Path, spec: ModelSpec) -> bool:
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
