"""The difference between two series in one metric, and what a reader should be told of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.core.metric import CUT_OFF, PARSED, WELL_FORMED, Metric
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.runs.cautions import gap_cautions, other_settings, series_cautions
from cocogen_tasks.runs.pairing import Pair, require_comparable
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.estimates import advantage_of, bounds_of, estimate_of
from cocogen_tasks.statistics.leniency import Clean, clean_ids
from cocogen_tasks.statistics.significance import LEVEL, Difference

RULE = (
    "A difference is significant when the paired test gives p below 0.05, after Holm's correction over the headline "
    "metrics of all pairs here. Other metrics are corrected over all metrics."
)


@dataclass(frozen=True)
class Comparison:
    a: Series
    b: Series
    metric: Metric
    #: Of the values, a minus b.
    difference: Difference
    #: By how much a is better. For a graph's size, by how much it is nearer to the gold graphs' size.
    advantage: Difference
    p_adjusted: float = 1.0

    @property
    def better(self) -> str | None:
        if self.p_adjusted >= LEVEL or self.advantage.p_value >= LEVEL:
            return None
        return "a" if self.advantage.value > 0 else "b"

    @cached_property
    def clean(self) -> Clean | None:
        """The same test without the examples that took leniency. None if there are none such."""
        a, b = self.a, self.b
        if self.metric in (PARSED, WELL_FORMED, CUT_OFF) or (ids := clean_ids(a, b)) is None:
            return None
        return Clean(len(ids), a.first.size, advantage_of(a.on(ids), b.on(ids), self.metric).test() if ids else None)

    @property
    def depends_on_reading(self) -> bool:
        return bool(self.clean and self.clean.overturns(self.advantage, bool(self.better), self.metric.scale))

    @property
    def reading_notes(self) -> list[str]:
        if not self.clean or not self.depends_on_reading:
            return []
        formats = self.a.signature.format, self.b.signature.format
        sides = formats if formats[0] != formats[1] else ("A", "B")
        return [f"the gap in {self.metric.name} depends on reading: {self.clean.explain(self.advantage, *sides)}"]

    @property
    def seeds(self) -> int:
        return min(len(self.a.runs), len(self.b.runs))

    @property
    def shots_differ(self) -> bool:
        a, b = ({run.signature.seed: run.signature.shots_used for run in side.runs} for side in (self.a, self.b))
        if not (self.a.shots_used and self.b.shots_used):
            return False
        return a != b if a.keys() == b.keys() else self.a.shots_used != self.b.shots_used

    @property
    def notes(self) -> list[str]:
        a, b = self.a, self.b
        notes = []
        if self.shots_differ:
            notes.append(f"the shots differ: {span(a.shots_used)} against {span(b.shots_used)} were used")
        notes += [*other_settings(a, b), *gap_cautions(a, b)]
        notes += dict.fromkeys(note for side in (a, b) for note in series_cautions(side))
        if min(a.prompts, b.prompts) == 1:
            how = "with one seed," if self.seeds == 1 else "the seeds share one prompt, so"
            notes.append(f"{how} the result holds for that prompt only")
        return notes

    def to_json(self) -> dict[str, Any]:
        sides = {
            name: {
                "task": side.signature.task,
                "model": side.model,
                "value": side.value(self.metric.name),
                "std": side.deviation(self.metric.name),
                "seeds": side.seeds,
                "shots": side.shots_used,
            }
            for name, side in (("a", self.a), ("b", self.b))
        }
        return {
            "benchmark": self.a.benchmark.name,
            "metric": self.metric.name,
            **sides,
            "difference": self.difference.value,
            "interval": self.difference.interval,
            "p_value": self.difference.p_value,
            "p_adjusted": self.p_adjusted,
            "n": self.a.first.size,
            "seeds": self.seeds,
            "better": self.better,
            "shots_differ": self.shots_differ,
            "depends_on_reading": self.depends_on_reading,
            "clean": self.clean and self.clean.to_json(),
            "notes": [*self.reading_notes, *self.notes],
        }


def shared_metrics(a: Series, b: Series) -> list[Metric]:
    require_comparable(a, b)
    a.require_samples()
    b.require_samples()
    return [metric for metric in a.first.metrics if metric.name in b.first.values]


def chosen_metrics(pairs: Sequence[Pair], names: Sequence[str]) -> list[list[Metric]]:
    """For each pair, those named, which may include `headline`, or else all that both sides have."""
    shared = [shared_metrics(*pair) for pair in pairs]
    refuse_unknown("metric", names, dict.fromkeys(["headline", *(one.name for own in shared for one in own)]))
    chosen = []
    for (a, _), own in zip(pairs, shared, strict=True):
        wanted = {*names, *(a.benchmark.headline if "headline" in names else ())}
        chosen.append([metric for metric in own if metric.name in wanted or not names])
    return chosen


def tested(a: Series, b: Series, metric: Metric) -> Comparison:
    advantage = advantage_of(a, b, metric).test()
    difference = advantage if metric.better == "higher" else (estimate_of(a, metric) - estimate_of(b, metric)).test()
    return Comparison(a, b, metric, within_range(difference, a, b, metric), advantage)


def within_range(difference: Difference, a: Series, b: Series, metric: Metric) -> Difference:
    (low, high), (other_low, other_high) = bounds_of(a, metric), bounds_of(b, metric)
    return difference.within(low - other_high, high - other_low)


def as_decided(a: Series, b: Series, metric: Metric, differ: bool) -> Comparison:
    """For the notes on a pair of which a verdict has already said whether they differ."""
    return replace(tested(a, b, metric), p_adjusted=float(not differ))
