"""A series' score, with its noise."""

import math

import numpy as np

from cocogen_tasks.benchmarks.base import family_of
from cocogen_tasks.core.metric import Metric, Vector
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.significance import Difference, Estimate


def estimate_of(series: Series, metric: Metric, less: Vector | None = None) -> Estimate:
    """`less` has a number to take off each example's score."""
    value, rows = series.value(metric.name), series.pseudovalues(metric)
    if less is not None:
        value, rows = value - float(less.mean()), rows - less
    # Benchmarks of one family have the same rows, so their noise is not independent.
    family = family_of(series.benchmark)
    test_set = (family, series.signature.split, series.first.test_ids)
    return Estimate.of(value, rows, test_set, (family, *series.seeds), series.prompt_of_each)


def bounds_of(series: Series, metric: Metric) -> tuple[float, float]:
    """From 0 to the metric's scale, unless an example's own score shows that its range is another."""
    if metric.name == SKILL:
        return -math.inf, 1
    seen = series.own_scores(metric)
    has_top = metric.better != "nearer" and max(seen) <= metric.scale
    return 0 if min(seen) >= 0 else -math.inf, metric.scale if has_top else math.inf


def score_of(series: Series, metric: Metric) -> Difference:
    found, is_plain = estimate_of(series, metric).test(), metric.corpus is None and metric.name != SKILL
    if is_plain and bounds_of(series, metric) == (0, 1) and series.own_scores(metric) <= {0, 1}:
        return found.as_share(len(series.ids))
    return found.within(*bounds_of(series, metric))


def gold_values(series: Series, metric: Metric) -> Vector | None:
    if metric.better != "nearer" or metric.of_gold is None:
        return None
    return np.array([metric.of_gold(series.first.by_id[name].example.gold) for name in series.ids])


def merit_of(series: Series, metric: Metric, gold: Vector | None) -> Estimate:
    """Its score, turned so that higher is better."""
    estimate = estimate_of(series, metric, gold)
    is_better_lower = metric.better == "lower" or (metric.better == "nearer" and estimate.value > 0)
    return estimate * (-1 if is_better_lower else 1)


def advantage_of(a: Series, b: Series, metric: Metric) -> Estimate:
    """By how much a is better. Only a need hold its examples."""
    gold = gold_values(a, metric)
    return merit_of(a, metric, gold) - merit_of(b, metric, gold)


def skill_of(series: Series) -> Estimate | None:
    """None for a run with no sample log, or from before `skill`."""
    metric = next((one for one in series.first.metrics if one.name == SKILL), None)
    return estimate_of(series, metric) if metric and series.has_samples else None
