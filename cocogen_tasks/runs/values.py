"""A stored answer's table of values, from which classes and changes are read.

A baseline holds no text, so it has its faulty values as checksums. Beside a run on its rows they are a table again.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from cocogen_tasks.benchmarks.with_fields import WithFields, fields_of, has_fields
from cocogen_tasks.core.metric import OUTCOMES
from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.scoring.scorer import Sample

_NOT_KEPT = "(not kept)"


def fields_in(run: Run) -> WithFields:
    assert has_fields(run.benchmark)
    return run.benchmark


def has_values(series: Series) -> bool:
    if not has_fields(series.benchmark) or not series.has_samples:
        return False
    return all(not run.is_baseline or run.samples[0].values is not None for run in series.runs)


def table_of(run: Run, sample: Sample, fields: Collection[str] | None = None) -> list[Leaf]:
    """Gives an answer's values beside the gold ones, in these fields or in all."""
    gold, benchmark = sample.example.gold, fields_in(run)
    if sample.values is not None:
        table = [Leaf(*row) for row in sample.values if fields is None or row[1] in fields]
    elif sample.prediction is None:
        table = [_unreadable(leaf) for leaf in benchmark.values(gold, gold, fields)]
    else:
        table = benchmark.values(gold, sample.prediction, fields)
    return [leaf for leaf in table if leaf.field not in run.left_out_fields]


def _unreadable(leaf: Leaf) -> Leaf:
    return leaf._replace(outcome="unreadable", answer=None)


def is_read(sample: Sample) -> bool:
    return bool(sample.statistics.get("parsed", 1))


def _mask(sample: Sample, value: Any) -> str:
    """Gives a value's checksum. The input is mixed in, so that nobody who lacks it can guess the value."""
    return digest(sample.example.input, value)[:8]


def masked_faults(run: Run, sample: Sample) -> list[list[str]]:
    """Gives each faulty value's field, a checksum of the gold value's path, and one of the answer's class."""
    classes = fields_in(run).classes
    return [
        [
            leaf.field,
            "" if leaf.outcome == "extra" else _mask(sample, leaf.path),
            _mask(sample, leaf.answer) if leaf.field in classes else "",
        ]
        for leaf in table_of(run, sample)
        if leaf.outcome not in ("right", "unreadable")
    ]


def with_values_beside(old: Series, new: Series) -> Series:
    """Gives a baseline its tables of values, from a series with the same rows and labels. An older one has none."""
    if not has_values(new) or not old.has_samples or old.first.samples[0].masked is None or old.ids != new.ids:
        return old

    def unmasked(run: Run, sample: Sample) -> Sample:
        table = list(_unmasked(run, sample, new.first, new.first.by_id[sample.example.id]))
        return replace(sample, values=table if is_read(sample) else list(map(_unreadable, table)))

    return Series(tuple(replace(run, samples=[unmasked(run, sample) for sample in run.samples]) for run in old.runs))


def _unmasked(run: Run, sample: Sample, other_run: Run, other: Sample) -> Iterator[Leaf]:
    classes, masked = fields_in(run).classes, sample.masked or ()

    def answer(field: str, checksum: str) -> Any:
        choices: Sequence[Any] = classes.get(field, ())
        return next((choice for choice in choices if _mask(other, choice) == checksum), _NOT_KEPT)

    faults = {path: checksum for _, path, checksum in masked if path}
    golds = [leaf for leaf in table_of(other_run, other) if leaf.gold is not None]
    for leaf in golds:
        if faults and (path := _mask(other, leaf.path)) in faults:
            yield leaf._replace(outcome="wrong", answer=answer(leaf.field, faults[path]))
        else:
            yield leaf._replace(outcome="right", answer=leaf.gold)
    yield from (
        Leaf(field, field, "extra", None, answer(field, shape_of_field))
        for field, path, shape_of_field in masked
        if not path
    )
    held = {leaf.field for leaf in golds} | {field for field, _, _ in masked}
    yield from (Leaf(field, field, "right") for field in classes if None in classes[field] and field not in held)


def field_totals(runs: Iterable[Run]) -> dict[str, list[int]]:
    """Counts the `OUTCOMES` in each field. The field with the most faults comes first."""
    totals: dict[str, list[int]] = {}
    for sample in (sample for run in runs for sample in run.samples):
        for name, counts in sample.fields.items():
            totals[name] = [a + b for a, b in zip(totals.get(name, [0] * len(OUTCOMES)), counts, strict=True)]
    return dict(sorted(totals.items(), key=lambda item: (-sum(item[1][1:]), item[0])))


def on_fields(series: Series, fields: Collection[str], weights: WithFields) -> Series:
    """Scores a series as if its schema had only these of its fields, and the weights of this other schema.

    `skill` has no meaning then, and is left out.
    """
    others = fields_of(series.benchmark) - set(fields)

    def scored(sample: Sample) -> Sample:
        kept = {name: counts for name, counts in sample.fields.items() if name not in others}
        # An unreadable answer scores nothing, whichever fields are looked at.
        anew = weights.scores_from(kept) if is_read(sample) else {}
        statistics = {name: anew.get(name, value) for name, value in sample.statistics.items() if name != SKILL}
        return replace(sample, statistics=statistics, fields=kept)

    runs = (replace(run, samples=list(map(scored, run.samples)), left_out_fields=others) for run in series.runs)
    return Series(tuple(runs))
