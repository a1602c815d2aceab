"""Differences between series, metric by metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cocogen_tasks.errors import not_one_of
from cocogen_tasks.metrics.base import Metric, Vector
from cocogen_tasks.metrics.scripts import graph_sizes
from cocogen_tasks.results.series import Series, differences, require_comparable, settings
from cocogen_tasks.results.significance import LEVEL, Difference, holm, paired_test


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
        notes = differences(*({**settings(side.first), **side.first.model_arguments} for side in (a, b)))
        if self.shots_differ:
            notes.insert(0, f"the shots differ: {span(a.shots_used)} against {span(b.shots_used)} were used")
        if self.seeds == 1:
            notes.append("with one seed, the result holds for that prompt only")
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
            "notes": self.notes,
        }


def span(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else ""


def merit(series: Series, metric: Metric, gold_from: Series) -> tuple[float, Vector]:
    """The score and its pseudovalues, turned so that higher is better."""
    value, rows = series.value(metric.name), series.pseudovalues(metric)
    if metric.better == "nearer":
        gold = np.array([graph_sizes(gold_from.first.by_id[name].example.gold)[metric.name] for name in series.ids])
        value, rows = value - float(gold.mean()), rows - gold
    sign = {"higher": 1, "lower": -1, "nearer": -1 if value > 0 else 1}[metric.better]
    return sign * value, sign * rows


def compare_one(a: Series, b: Series, metric: Metric) -> Comparison:
    same_seeds = a.seeds == b.seeds
    (ours, our_rows), (theirs, their_rows) = merit(a, metric, a), merit(b, metric, a)
    difference = advantage = paired_test(ours - theirs, our_rows, their_rows, same_seeds)
    if metric.better != "higher":
        value = a.value(metric.name) - b.value(metric.name)
        difference = paired_test(value, a.pseudovalues(metric), b.pseudovalues(metric), same_seeds)
    return Comparison(a, b, metric, difference, advantage, difference.p_value)


def compare(pairs: Sequence[tuple[Series, Series]], names: Sequence[str] = ()) -> list[Comparison]:
    """On the metrics named, which may include `headline`, or else on all that both sides have."""
    found, available = [], {"headline": None}
    for a, b in pairs:
        require_comparable(a, b)
        a.require_samples()
        b.require_samples()
        wanted = {*names, *(a.benchmark.headline if "headline" in names else ())}
        shared = [metric for metric in a.first.metrics if metric.name in b.first.values]
        available |= dict.fromkeys(metric.name for metric in shared)
        found += [compare_one(a, b, metric) for metric in shared if metric.name in wanted or not names]
    if unknown := [name for name in names if name not in available]:
        raise not_one_of("metric", unknown[0], available)
    adjusted = holm([comparison.difference.p_value for comparison in found])
    return [replace(comparison, p_adjusted=p) for comparison, p in zip(found, adjusted, strict=True)]
