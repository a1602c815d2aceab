"""The difference between two series in one metric, and what a reader should be told of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cocogen_tasks.core.metric import CUT_OFF, PARSED, WELL_FORMED, Metric, Vector
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.results.faults import data_cautions
from cocogen_tasks.results.identity import Facts, differences
from cocogen_tasks.results.leniency import Clean, clean_ids
from cocogen_tasks.results.pairing import Pair, require_comparable
from cocogen_tasks.results.series import Series
from cocogen_tasks.results.significance import LEVEL, Difference, Estimate

RULE = (
    "A difference is significant when the paired test gives p below 0.05, after Holm's correction over the headline "
    "metrics of all pairs here. Other metrics are corrected over all metrics."
)
#: From this gap in `parsed`, a difference may be one of reading.
READING_GAP = 0.1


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
        notes += [*_other_settings(a, b), *gap_cautions(a, b)]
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


def _other_settings(a: Series, b: Series) -> list[str]:
    def facts(side: Series) -> Facts:
        identity, used = side.identity, side.signature.generation or {}
        settings = identity.settings | {name: value for name, value in used.items() if name != "until"}
        if side.signature.room > 1 and used.get("max_gen_toks") == (side.signature.requested or {}).get("max_gen_toks"):
            settings["max_gen_toks"] = identity.settings["max_gen_toks"]  # the same budget, for a wordier format
        return {**settings, **identity.contents, **identity.model.arguments}

    notes = differences(facts(a), facts(b))
    if a.signature.task == b.signature.task:
        ours, theirs = (side.identity.wording | side.identity.revision for side in (a, b))
        # What one of the two did not record is no difference.
        known = [name for name in ours if ours[name] is not None and theirs[name] is not None]
        notes += differences({name: ours[name] for name in known}, {name: theirs[name] for name in known})
    return list(dict.fromkeys(notes))


def gap_cautions(a: Series, b: Series) -> list[str]:
    """Why a gap between two formats may not be what it seems."""
    if a.signature.format == b.signature.format:
        return []
    notes = []
    for ours, theirs in ((a.signature, b.signature), (b.signature, a.signature)):
        if lacks := [part for part in ours.omits or () if part not in (theirs.omits or ())]:
            notes.append(f"the {ours.format} prompt lacks {' and '.join(lacks)}, which {theirs.format} shows")
    if all("parsed" in side.first.values for side in (a, b)):
        first, second = a.value("parsed"), b.value("parsed")
        if abs(first - second) >= READING_GAP:
            notes.append(
                f"{first:.0%} of the {a.signature.format} answers were parsed and {second:.0%} of the "
                f"{b.signature.format} answers, so the gap may be one of reading and not of reasoning"
            )
    return notes


def series_cautions(series: Series) -> list[str]:
    notes = data_cautions(series.benchmark, replace(series.signature, unpublished_files=[]), series.first.is_limited)
    size, name = series.first.size * len(series.runs), f"{series.model} as {series.signature.format}"
    if count := series.flags["missing"]:
        notes.append(f"{count} of the {size} answers of {name} are missing from its file, and count as failures")
    if count := series.flags["refused"]:
        notes.append(f"{count} of the {size} answers of {name} were refused, and count as failures")
    if count := series.flags["prompt_cut"]:
        notes.append(f"the server cut {count} of the {size} prompts of {name}, so a gap may come from that alone")
    if len(series.served_as) > 1:
        notes.append(f"the server answered for {series.model} as several models: {', '.join(series.served_as)}")
    return [note.removesuffix(".") for note in notes]


def gold_values(series: Series, metric: Metric) -> Vector | None:
    if metric.better != "nearer" or metric.of_gold is None:
        return None
    return np.array([metric.of_gold(series.first.by_id[name].example.gold) for name in series.ids])


def merit_of(series: Series, metric: Metric, gold: Vector | None) -> Estimate:
    """Its score, turned so that higher is better."""
    estimate = series.estimate(metric, gold)
    is_better_lower = metric.better == "lower" or (metric.better == "nearer" and estimate.value > 0)
    return estimate * (-1 if is_better_lower else 1)


def advantage_of(a: Series, b: Series, metric: Metric) -> Estimate:
    """By how much a is better. Only a need hold its examples."""
    gold = gold_values(a, metric)
    return merit_of(a, metric, gold) - merit_of(b, metric, gold)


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
    difference = advantage if metric.better == "higher" else (a.estimate(metric) - b.estimate(metric)).test()
    return Comparison(a, b, metric, within_range(difference, a, b, metric), advantage)


def within_range(difference: Difference, a: Series, b: Series, metric: Metric) -> Difference:
    (low, high), (other_low, other_high) = a.bounds(metric), b.bounds(metric)
    return difference.within(low - other_high, high - other_low)


def as_decided(a: Series, b: Series, metric: Metric, differ: bool) -> Comparison:
    """For the notes on a pair of which a verdict has already said whether they differ."""
    return replace(tested(a, b, metric), p_adjusted=float(not differ))
