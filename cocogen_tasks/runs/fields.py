"""Scores by field, for the benchmarks that count right and wrong values in each."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from cocogen_tasks.benchmarks.with_fields import WithFields, fields_of
from cocogen_tasks.core.metric import OUTCOMES
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import is_read
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.scoring.scorer import Sample


def field_totals(runs: Iterable[Run]) -> dict[str, list[int]]:
    """The counts of `OUTCOMES` in each field, the field with the most faults first."""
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
