"""A series' score, with its noise."""

import math

import numpy as np

from cocogen_tasks.benchmarks.base import family_of, main_metric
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
    return {name for name, own in counts if np.any(np.asarray(own)[:3])}


def bounds_of(series: Series, metric: Metric) -> tuple[float, float]:
    """From 0 to the metric's scale, unless an example's own score shows that its range is another."""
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
    """Its score, turned so that higher is better."""
    estimate = estimate_of(series, metric, gold)
    is_better_lower = metric.better == "lower" or (metric.better == "nearer" and estimate.value > 0)
    return estimate * (-1 if is_better_lower else 1)


def skill_metric_of(series: Series) -> Metric | None:
    """Finds the metric `skill`. A run with no sample log has none that could be tested, and nor has a very old one."""
    return next((one for one in series.first.metrics if one.name == SKILL and series.has_samples), None)
