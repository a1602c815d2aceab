"""A part of a schema as a metric. `category` is the F1 of that field, and `category=fraud` the F1 of that class."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.with_fields import WithFields, fields_of, has_fields, judgements_of
from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.judgements import NotJudged
from cocogen_tasks.core.metric import OUTCOMES, Metric, Vector, field_f1
from cocogen_tasks.core.paths import Leaf, as_written, is_within
from cocogen_tasks.core.structures import Example
from cocogen_tasks.runs.classes import class_pairs
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, has_values, table_of
from cocogen_tasks.scoring.floors import Floors

_RIGHT, _MISSING, _EXTRA = (OUTCOMES.index(name) for name in ("right", "missing", "extra"))


@dataclass(frozen=True)
class FieldOrClass:
    """A field of a schema, or one class of that field, as a metric."""

    name: str
    field: str
    #: For a class, its value as it is written.
    choice: str | None = None

    @property
    def metric(self) -> Metric:
        about = f"The F1 of this {'field' if self.choice is None else 'class'} over all rows."
        return Metric(self.name, corpus=_f1_of_totals, about=about, is_of_a_part=True)


def _f1_of_totals(totals: Vector, _count: int) -> float:
    return field_f1(totals)


def field_names(benchmark: AnyBenchmark) -> list[str]:
    """Lists each field, and each object or list above one."""
    paths = (name.split(".") for name in fields_of(benchmark))
    return sorted({".".join(path[: depth + 1]) for path in paths for depth in range(len(path))})


def classes_in(benchmark: WithFields, field: str) -> list[FieldOrClass]:
    return [
        FieldOrClass(f"{field}={choice}", field, choice) for choice in map(as_written, benchmark.classes.get(field, ()))
    ]


def part_named(name: str, benchmark: AnyBenchmark) -> FieldOrClass | None:
    """Finds the part that a name means. A class may be written without regard to its case and its signs."""
    if not has_fields(benchmark):
        return None
    if name in field_names(benchmark):
        return FieldOrClass(name, name)
    field, _, value = (piece.strip() for piece in name.partition("="))
    for plainly in (str, _letters):
        found = [part for part in classes_in(benchmark, field) if plainly(part.choice or "") == plainly(value)]
        if len(found) == 1:
            return replace(found[0], name=name)
    return None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def refuse_unknown_metrics(
    names: Iterable[str], metrics: Collection[str], benchmarks: Iterable[AnyBenchmark], what: str = "metric"
) -> None:
    """Refuses a name that is none of these metrics, and no part of any of these benchmarks."""
    schemas = [benchmark for benchmark in dict.fromkeys(benchmarks) if has_fields(benchmark)]
    for name in names:
        if name in metrics or any(part_named(name, benchmark) for benchmark in schemas):
            continue
        field, is_a_class, value = (piece.strip() for piece in name.partition("="))
        classes = {field: choices for benchmark in schemas for field, choices in benchmark.classes.items()}
        if is_a_class and field in classes:
            raise not_one_of(f"class of {field}:", value, map(as_written, classes[field]))
        if is_a_class and schemas:
            has = f"These have classes: {', '.join(classes)}." if classes else "The schema has none."
            raise CocogenError(f"{name} names no class, since {field} is no field of choices or truth values. {has}")
        fields = [field for benchmark in schemas for field in field_names(benchmark)]
        raise not_one_of(what, name, dict.fromkeys([*metrics, *fields, *(f"{field}=VALUE" for field in classes)]))


def refuse_unknown_to(found: Sequence[Series], names: Iterable[str]) -> None:
    """Refuses a name that is neither `headline`, nor a metric or a part of any of these series."""
    known = ["headline", *(name for series in found for name in series.first.values)]
    refuse_unknown_metrics(names, known, (series.benchmark for series in found))


def has_gold(name: str, benchmark: AnyBenchmark, examples: Iterable[Example[Any, Any]]) -> bool:
    """Says whether any example's gold has this field or class. If none has, its score would say nothing."""
    if not has_fields(benchmark) or not (part := part_named(name, benchmark)):
        return False

    def has_it(gold: Any) -> bool:
        if part.choice is None:
            return any(is_within(field, part.field) for field in benchmark.measure_against(gold, gold).fields)
        return any(as_written(leaf.gold) == part.choice for leaf in benchmark.values(gold, gold, [part.field]))

    return any(has_it(example.gold) for example in examples)


def counts_of(run: Run, parts: Sequence[FieldOrClass], ids: Sequence[str]) -> Vector:
    """Counts the `OUTCOMES` of each of these rows in each of these parts."""
    samples, fields = [run.by_id[name] for name in ids], {part.field for part in parts if part.choice is not None}
    tables = (table_of(run, sample, fields) for sample in samples if fields)
    return _counts(run, parts, [sample.fields for sample in samples], tables)


def _counts(
    run: Run,
    parts: Sequence[FieldOrClass],
    by_field: Sequence[Mapping[str, Sequence[int]]],
    tables: Iterable[Sequence[Leaf]],
) -> Vector:
    counts = np.zeros((len(by_field), len(parts), len(OUTCOMES)))
    for field in {field for counts in by_field for field in counts}:
        if above := [at for at, part in enumerate(parts) if part.choice is None and is_within(field, part.field)]:
            counts[:, above] += np.array([counts.get(field, [0] * len(OUTCOMES)) for counts in by_field])[:, None]
    by_class = grouped(range(len(parts)), lambda at: (parts[at].field, parts[at].choice))
    columns = {
        (field, position): by_class.get((field, as_written(choice)), [])
        for field, choices in fields_in(run).classes.items()
        for position, choice in enumerate(choices)
    }
    for row, field, (gold, answer) in class_pairs(tables, run):
        for choice, outcome in [(gold, _RIGHT)] if gold == answer else [(gold, _MISSING), (answer, _EXTRA)]:
            for at in columns.get((field, choice), ()):
                counts[row, at, outcome] += 1
    return counts


def with_parts(series: Series, names: Iterable[str]) -> Series:
    """Gives a series a metric for each of these names that is a part of its schema, and no metric already."""
    named = (part_named(name, series.benchmark) for name in dict.fromkeys(names) if name not in series.first.values)
    return with_metrics_of(series, [part for part in named if part and part.field not in series.first.left_out_fields])


def require_some_gold(found: Sequence[Series], names: Iterable[str]) -> None:
    """Refuses a part that none of these series' rows has."""
    for name in names:
        having = [series for series in found if any(it.name == name for it in series.first.more_metrics)]
        if having and not any(
            has_gold(name, series.benchmark, (it.example for it in series.first.samples)) for series in having
        ):
            raise no_gold(name)


def no_gold(name: str) -> CocogenError:
    return CocogenError(f"None of these rows has {name} in its gold, so that can't be the metric.")


def with_metrics_of(series: Series, parts: Sequence[FieldOrClass]) -> Series:
    if not parts:
        return series
    series.require_samples()
    if not has_values(series) and (choice_part := next((part for part in parts if part.choice is not None), None)):
        raise CocogenError(
            f"{series.first.source} is a baseline that has no classes for these rows, "
            f"so {choice_part.name} can't be checked. Save it again."
        )

    def measured(run: Run) -> Run:
        counts = counts_of(run, parts, list(run.by_id)).tolist()
        samples = [
            replace(sample, statistics=sample.statistics | {part.name: counts[at] for at, part in enumerate(parts)})
            for sample, counts in zip(run.samples, counts, strict=True)
        ]
        return replace(run, samples=samples, more_metrics=(*run.more_metrics, *(part.metric for part in parts)))

    return Series(tuple(map(measured, series.runs)))


def floors_of_a_part(run: Run, name: str) -> Floors:
    """Scores the answers that need no model on one part. That takes the training rows, which a plain log may lack."""
    part, labels = part_named(name, run.benchmark), run.test_set
    if not (part and run.floors and labels and labels.is_complete):
        return {}
    if judgements := judgements_of(labels.trained_benchmark):
        judgements.learn_from(judgements_of(run.benchmark))
    run, examples = replace(run, benchmark=labels.trained_benchmark), [sample.example for sample in run.samples]
    benchmark, floors = fields_in(run), {}
    answers = [benchmark.floors(example.input) for example in examples]
    with suppress(NotJudged):
        for floor in answers[0]:
            pairs = [(example, by_floor[floor]) for example, by_floor in zip(examples, answers, strict=True)]
            by_field = [benchmark.measure(*pair, Rules()).fields if part.choice is None else {} for pair in pairs]
            tables = (
                benchmark.values(example.gold, answer, [part.field])
                for example, answer in pairs
                if part.choice is not None
            )
            floors[floor] = {name: field_f1(_counts(run, [part], by_field, tables).sum(axis=0)[0])}
    return floors
