"""A metric's aggregation, and its standard error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
#: One example's contribution: a number that is averaged, or the counts that a corpus-level metric adds up.
Statistic = float | list[float]


@dataclass
class Measurement:
    """One example's statistics by metric, and flags such as `ged_upper_bound`."""

    statistics: dict[str, Statistic]
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Metric:
    name: str
    better: Literal["higher", "lower", "nearer"] = "higher"  # nearer: to the gold structures' own value
    #: From the statistics' totals and the number of examples to the value. None for a plain mean.
    corpus: Callable[[Vector, int], float] | None = None
    #: The same without the official scorer's rounding, which would be noise in a standard error.
    unrounded: Callable[[Vector, int], float] | None = None

    def value(self, statistics: Sequence[Any]) -> float:
        if self.corpus is None:
            return float(sum(statistics) / len(statistics))
        # Sorted, so that the order in which processes hand in their examples can't tip a rounding.
        return self.corpus(np.sum(sorted(statistics), axis=0), len(statistics))

    def pseudovalues(self, statistics: Sequence[Any]) -> Vector:
        """The jackknife's: one number per example, which varies as if the metric were their mean.

        For a plain mean they are the statistics themselves, so one method gives errors and tests for every metric.
        """
        rows = np.asarray(statistics, dtype=float)
        corpus = self.unrounded or self.corpus
        if corpus is None:
            return rows
        count, totals = len(rows), rows.sum(axis=0)
        if count == 1:
            return np.array([corpus(totals, 1)])
        without = np.array([corpus(totals - row, count - 1) for row in rows])
        return np.asarray(count * corpus(totals, count) - (count - 1) * without)

    def stderr(self, statistics: Sequence[Any]) -> float | None:
        if len(statistics) < 2:
            return None
        return float(self.pseudovalues(sorted(statistics)).std(ddof=1) / np.sqrt(len(statistics)))


PARSED = Metric("parsed")
CUT_OFF = Metric("cut_off", "lower")


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def overlap(predicted: set[Any], gold: set[Any]) -> tuple[float, float, float]:
    """Precision, recall and F1 of two sets."""
    shared = len(predicted & gold)
    precision, recall = (shared / len(side) if side else 0.0 for side in (predicted, gold))
    return precision, recall, harmonic_mean(precision, recall)
