"""A series' score with its noise, on all of its examples and for each value of a tag."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.base import family_of, main_metric
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric, Vector
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL, best_floor
from cocogen_tasks.statistics.significance import Difference, Estimate


def estimate_of(series: Series, metric: Metric, less: Vector | None = None) -> Estimate:
    """Gives a series' score with its noise. `less` has a number to take off each example's score."""
    value, rows = series.value(metric.name), series.pseudovalues(metric)
    if less is not None:
        value, rows = value - float(less.mean()), rows - less
    # Benchmarks of one family have the same rows, so their noise is not independent.
    family = family_of(series.benchmark)
    test_set = (family, series.signature.split, series.first.test_ids)
    span = _span_of(series, metric)
    return Estimate.of(value, rows, test_set, (family, *series.seeds), series.prompt_of_each, span, series.copies)


def _span_of(series: Series, metric: Metric) -> float:
    """Gives the most by which two examples' scores can differ: the metric's range, or more if more was seen."""
    main = main_metric(series.benchmark)
    if metric.name == SKILL and (spread := np.ptp(series.pseudovalues(main))):
        return float(_span_of(series, main) * np.ptp(series.pseudovalues(metric)) / spread)
    if metric.is_of_a_part:  # one of nine rows of a class moves its F1 by about a ninth, among any number of others
        return series.first.size / max(len(ids_with_gold(series, metric)), 1)
    seen = series.own_scores(metric)
    return max(metric.scale, *seen) - min(0, *seen)


def ids_with_gold(series: Series, metric: Metric) -> set[str]:
    """Finds the examples that have a gold value in the field or the class that a metric is of."""
    counts = zip(series.first.by_id, series.first.statistics(metric), strict=True)
    return {name for name, counted in counts if np.any(np.asarray(counted)[:3])}


def bounds_of(series: Series, metric: Metric) -> tuple[float, float]:
    """Gives the range of a score, which is from 0 to the metric's scale unless an example shows otherwise."""
    if metric.name == SKILL:
        return -math.inf, 1
    seen = series.own_scores(metric)
    has_top = metric.better != "nearer" and max(seen) <= metric.scale
    return 0 if min(seen) >= 0 else -math.inf, metric.scale if has_top else math.inf


def score_of(series: Series, metric: Metric) -> Difference:
    estimate = estimate_of(series, metric)
    found, is_plain = estimate.with_interval(), metric.corpus is None and metric.name != SKILL
    if is_plain and bounds_of(series, metric) == (0, 1) and series.own_scores(metric) <= {0, 1}:
        return found.as_share(estimate.distinct_size)
    return found.within(*bounds_of(series, metric))


def gold_values(series: Series, metric: Metric) -> Vector | None:
    if metric.better != "nearer" or metric.of_gold is None:
        return None
    return np.array([metric.of_gold(series.first.by_id[name].example.gold) for name in series.ids])


def merit_of(series: Series, metric: Metric, gold: Vector | None) -> Estimate:
    """Gives a series' score with its noise, turned so that higher is better."""
    estimate = estimate_of(series, metric, gold)
    is_better_lower = metric.better == "lower" or (metric.better == "nearer" and estimate.value > 0)
    return estimate * (-1 if is_better_lower else 1)


def skill_metric_of(series: Series) -> Metric | None:
    """Finds the metric `skill`. A run with no sample log has none that could be tested, and nor has a very old one."""
    return next((metric for metric in series.first.metrics if metric.name == SKILL and series.has_samples), None)


#: A tag with more values than this names examples, and no groups of them.
MOST_VALUES = 40


@dataclass(frozen=True)
class TagScore:
    value: Any
    size: int
    score: Difference


def ids_by(series: Series, tag: str) -> dict[Any, set[str]]:
    """Gives the ids of the examples for each value of a tag. The values are sorted, with numbers read as numbers."""
    examples = grouped((sample.example for sample in series.first.samples), lambda example: example.tags.get(tag))

    def order(value: Any) -> list[Any]:
        return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", str(value)))]

    return {value: {example.id for example in examples[value]} for value in sorted(examples.keys() - {None}, key=order)}


def groups_for(series: Series, tag: str, metric: Metric) -> dict[Any, set[str]]:
    """Gives the ids for each value of a tag. A field or a class has no score where no gold has it."""
    groups = ids_by(series, tag)
    if not metric.is_of_a_part:
        return groups
    having = ids_with_gold(series, metric)
    return {value: ids for value, ids in groups.items() if ids & having}


def tags_of(series: Series) -> list[str]:
    names = (
        dict.fromkeys(tag for sample in series.first.samples for tag in sample.example.tags)
        if series.has_samples
        else ()
    )
    return [tag for tag in names if len(ids_by(series, tag)) <= MOST_VALUES]


def breakdown(series: Series, tag: str, metric: Metric) -> list[TagScore]:
    groups = groups_for(series, tag, metric)
    return [TagScore(value, len(ids), score_of(series.on(ids), metric)) for value, ids in groups.items()]


def floors_by(series: Series, tag: str) -> dict[Any, float]:
    """Gives the main metric's floor at each level of difficulty, where one floor for all would mislead."""
    benchmark, by_id = series.benchmark, series.first.by_id
    if tag != benchmark.difficulty:
        return {}
    groups = ids_by(series, tag).items()
    return {value: best_floor(benchmark, [by_id[name].example for name in ids], Rules()) for value, ids in groups}


def first_below_half(parts: list[TagScore], metric: Metric) -> Any:
    """Gives the lowest value from which the score stays under a half, or None."""
    below = list(takewhile(lambda part: part.score.value < metric.scale / 2, reversed(parts)))
    return below[-1].value if below else None
