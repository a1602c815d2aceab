"""Scores by field, for the benchmarks that count right and wrong values in each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from cocogen_tasks.core.metric import OUTCOMES, Metric, field_f1, field_scores
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.scoring.scorer import Sample


def field_totals(runs: Iterable[Run]) -> dict[str, list[int]]:
    """The counts of `OUTCOMES` in each field, the field with the most faults first."""
    totals: dict[str, list[int]] = {}
    for sample in (sample for run in runs for sample in run.samples):
        for name, counts in sample.fields.items():
            totals[name] = [a + b for a, b in zip(totals.get(name, [0] * len(OUTCOMES)), counts, strict=True)]
    return dict(sorted(totals.items(), key=lambda item: (-sum(item[1][1:]), item[0])))


def field_names(found: Iterable[Series]) -> list[str]:
    """Each field, and each object or list above one."""
    paths = (name.split(".") for name in field_totals(run for series in found for run in series.runs))
    return sorted({".".join(path[: depth + 1]) for path in paths for depth in range(len(path))})


def on_fields(series: Series, fields: Collection[str]) -> Series:
    """Scores a series as if its schema had only these of its fields. `skill` has no meaning then, and is left out."""
    others = series.benchmark.fields - set(fields)

    def scored(sample: Sample) -> Sample:
        kept = {name: counts for name, counts in sample.fields.items() if name not in others}
        totals = [sum(counts[at] for counts in kept.values()) for at in range(len(OUTCOMES))]
        # An unreadable answer scores nothing, whichever fields are looked at.
        anew = field_scores(totals) if sample.statistics.get("parsed", 1) else {}
        statistics = {name: anew.get(name, value) for name, value in sample.statistics.items() if name != SKILL}
        return replace(sample, statistics=statistics, fields=kept)

    return Series(tuple(replace(run, samples=list(map(scored, run.samples))) for run in series.runs))


def with_fields(series: Series, names: Sequence[str]) -> Series:
    """With each of these fields as a metric of its name: the F1 of its values, and of those below it."""
    names = [name for name in names if name not in series.first.values]
    if not names or not any(sample.fields for run in series.runs for sample in run.samples):
        return series
    metrics = tuple(Metric(name, corpus=lambda totals, _: field_f1(totals)) for name in names)

    def counted(sample: Sample) -> Sample:
        statistics = dict(sample.statistics)
        for name in names:
            below = [counts for field, counts in sample.fields.items() if f"{field}.".startswith(f"{name}.")]
            statistics[name] = [float(sum(own[at] for own in below)) for at in range(len(OUTCOMES))]
        return replace(sample, statistics=statistics)

    return Series(
        tuple(replace(run, samples=list(map(counted, run.samples)), more_metrics=metrics) for run in series.runs)
    )
