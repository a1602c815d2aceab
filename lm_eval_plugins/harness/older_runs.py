"""What older runs did not record, worked out as they are loaded: from the task's code, the model or a newer run.

`cocogen_tasks.upgrading` has done all that needs none of those. No other code knows of versions.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.stored import checksum_of_examples, checksums_by_field, content_of, structure_to_json
from cocogen_tasks.benchmarks.with_fields import fields_of, has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Answer, Sample, read_answer
from lm_eval_plugins.harness.catalog import Catalog


def completed(run: Run, catalog: Catalog) -> Run:
    """Adds to an older run each example's checksums, what its prompts leave out, and its scored structures."""
    benchmark, example = run.benchmark, run.samples[0].example if run.samples else None
    if example is None or example.input is None:
        return run
    if not run.samples[0].content:
        run = replace(
            run, samples=[replace(sample, content=content_of(benchmark, sample.example)) for sample in run.samples]
        )
    if run.format_version > 1 or run.signature.task not in catalog.generation_tasks:
        return run
    # A folder of the user's own data need not be there any more.
    setup = catalog.setup(
        run.signature.task, {name: value for name, value in run.signature.metadata().items() if "vote" in name}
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
    """Adds to an older baseline what newer runs of its task show of its rows' checksums, and of `parsed`."""
    if has_fields(old.benchmark) and len(old.samples[0].content) == 2:
        old = _with_checksums_by_field(old, newer)
    runs = [run for run in newer if run.signature.task == old.signature.task and old.by_id.keys() <= run.by_id.keys()]
    if not runs or isinstance(runs[0].benchmark, WithoutCode):
        return old
    samples, rows = old.samples, [runs[0].by_id[name] for name in old.by_id]
    # Its one checksum of all rows shows whether they are all unchanged.
    checksum = (
        ""
        if samples[0].content
        else checksum_of_examples(runs[0].benchmark, (sample.example for sample in rows), Rules())
    )
    if checksum == old.signature.data_checksum:
        samples = [replace(sample, content=now.content) for sample, now in zip(samples, rows, strict=True)]
    if "parsed" not in old.values and any(were_read := [_was_read(sample, runs) for sample in samples]):
        pairs = zip(samples, were_read, strict=True)
        samples = [replace(sample, statistics=sample.statistics | {"parsed": parsed}) for sample, parsed in pairs]
    return replace(old, samples=samples)


def _with_checksums_by_field(old: Run, newer: Sequence[Run]) -> Run:
    """Adds checksums by field to a baseline of version 2, from newer rows that match it but for new fields."""
    known = {}
    for run in (run for run in newer if fields_of(run.benchmark) - fields_of(old.benchmark)):
        for example in (sample.example for sample in run.samples):
            before = replace(example, gold=_within(example.gold, "", fields_of(old.benchmark)))
            known[content_of(old.benchmark, before)] = checksums_by_field(before)
    samples = [
        replace(sample, content=[*sample.content, known.get((sample.content[0], sample.content[1]))])
        for sample in old.samples
    ]
    return replace(old, samples=samples)


def _within(value: Any, path: str, fields: Collection[str]) -> Any:
    """Leaves out the members of a document that are in none of these fields."""
    if isinstance(value, list):
        return [_within(item, path, fields) for item in value]
    if not isinstance(value, dict) or not any(name.startswith(path) and name != f"{path}*" for name in fields):
        return value
    kept = [key for key in value if any(f"{name}.".startswith(f"{path}{key}.") for name in fields)]
    return {key: _within(value[key], f"{path}{key}.", fields) for key in kept}


def _was_read(old: Sample, newer: Sequence[Run]) -> float:
    """Gives 1 if an answer was surely read, because it scored otherwise than an unreadable one does."""
    unreadable = [sample.statistics for run in newer if not (sample := run.by_id[old.example.id]).statistics["parsed"]]
    return float(
        any(
            not np.allclose(kept, statistics.get(name, kept))
            for statistics in unreadable
            for name, kept in old.statistics.items()
        )
    )


def first_prompt(run: Run, catalog: Catalog) -> dict[str, Any]:
    """Gives a run's first prompt. If the run did not keep it, it is made from the data, if that is unchanged."""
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
    return prompter.first_prompt(int(max(counts, key=counts.__getitem__)), setup.examples)


def has_first_wording(run: Run) -> bool:
    """Says whether a run kept a prompt in the first release's wording. One that is made again has today's."""
    return run.prompt is not None and run.signature.reading_version < 4
