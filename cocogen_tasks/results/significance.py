"""A paired test in which both the examples and the seeds are random."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from cocogen_tasks.metrics.base import Vector

LEVEL = 0.05
_NOTHING = 1e-6  # a baseline file rounds its statistics
#: Satterthwaite's formula takes its variances as known. From three seeds, one that comes out small by chance would also
#: earn many degrees of freedom, so the formula is given the upper limit of the seeds' variance at this confidence.
_CONFIDENCE_IN_SEEDS = 0.8


@dataclass(frozen=True)
class Difference:
    value: float
    #: None if there is only one example.
    interval: tuple[float, float] | None
    p_value: float


def paired_test(value: float, a: Vector, b: Vector, same_seeds: bool) -> Difference:
    """`a` and `b` hold a row of pseudovalues for each seed, and `value` is the difference between their scores."""
    by_example = a.mean(axis=0) - b.mean(axis=0)
    if len(by_example) < 2:
        return Difference(value, None, 1.0)
    by_seed = [a.mean(axis=1) - b.mean(axis=1)] if same_seeds else [a.mean(axis=1), b.mean(axis=1)]
    terms = [(means.var(ddof=1) / len(means), len(means) - 1) for means in (by_example, *by_seed) if len(means) > 1]
    # Both terms hold the noise of single answers. To count it twice errs on the side of caution.
    error = math.sqrt(sum(variance for variance, _ in terms))
    if error < _NOTHING:
        return Difference(value, (value, value), float(abs(value) < _NOTHING))
    upper = terms[:1] + [(variance * df / special.chdtri(df, _CONFIDENCE_IN_SEEDS), df) for variance, df in terms[1:]]
    freedom = sum(variance for variance, _ in upper) ** 2 / sum(variance**2 / df for variance, df in upper)
    margin = float(special.stdtrit(freedom, 1 - LEVEL / 2)) * error
    return Difference(value, (value - margin, value + margin), float(2 * special.stdtr(freedom, -abs(value) / error)))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
