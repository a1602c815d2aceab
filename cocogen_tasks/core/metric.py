"""A metric's aggregation, and its standard error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cocogen_tasks.core.paths import Outcome

Vector = NDArray[np.float64]
#: One example's contribution: a number that is averaged, or the counts that a corpus-level metric adds up.
Statistic = float | list[float]
OUTCOMES: tuple[Outcome, ...] = ("right", "wrong", "missing", "extra")


@dataclass
class Measurement:
    """One example's statistics by metric, and flags such as `ged_upper_bound`."""

    statistics: dict[str, Statistic]
    flags: list[str] = field(default_factory=list)
    #: By a document's field, its counts of `OUTCOMES`.
    fields: dict[str, list[int]] = field(default_factory=dict)
    #: What the user's comparers said of its values, by the keys of `Judgements`.
    judged: dict[str, bool] | None = None
    #: Its table of values, if a user's class has changed the gold, so that it can't be made again without that code.
    values: Sequence[Sequence[Any]] | None = None


@dataclass(frozen=True)
class Metric:
    """A way to score answers, and to sum their scores up."""

    name: str
    better: Literal["higher", "lower", "nearer"] = "higher"  # nearer: to the gold structures' own value
    #: From the statistics' totals and the number of examples to the value. None for a plain mean.
    corpus: Callable[[Vector, int], float] | None = None
    #: The same without the official scorer's rounding, which would be noise in a standard error.
    unrounded: Callable[[Vector, int], float] | None = None
    #: A sentence for the reader of a report.
    about: str = ""
    #: The width of its range, by which metrics are put on one scale.
    scale: float = 1.0
    #: For `nearer`: a gold structure's own value.
    of_gold: Callable[[Any], float] | None = None
    #: Whether it is of one field or class, to which most examples may add nothing.
    is_of_a_part: bool = False

    def merit(self, value: float) -> float:
        """Turns a score so that higher is better."""
        return -value if self.better == "lower" else value

    def own_value(self, statistic: Any) -> float:
        """Gives one example's score, which is the metric of a test set that holds it alone."""
        corpus = self.unrounded or self.corpus
        return float(statistic) if corpus is None else corpus(np.asarray(statistic, dtype=float), 1)

    def value(self, statistics: Sequence[Any]) -> float:
        if self.corpus is None:
            return float(sum(statistics) / len(statistics))
        # Sorted, so that the order in which processes hand in their examples can't tip a rounding.
        return self.corpus(np.sum(sorted(statistics), axis=0), len(statistics))

    def pseudovalues(self, statistics: Sequence[Any]) -> Vector:
        """Gives the jackknife's number for each example, which varies as if the metric were their mean.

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

    def stderr(self, statistics: Sequence[Any], clusters: Sequence[int] | None = None) -> float | None:
        """Gives the standard error. Examples with the same number in `clusters` share a prompt and its noise."""
        rows = sorted(zip(statistics, clusters or [0] * len(statistics), strict=True))
        if len(rows) < 2:
            return None
        pseudovalues = self.pseudovalues([statistic for statistic, _ in rows])
        return float(np.linalg.norm(jackknife_deviations(pseudovalues, [cluster for _, cluster in rows])))


def jackknife_deviations(values: Vector, clusters: ArrayLike = ()) -> Vector:
    """Gives how far the mean moves without each cluster, scaled so that the squares add up to the mean's variance.

    With fewer than two clusters, each value is one. A matrix is taken row by row.
    """
    count, centred = values.shape[-1], values - values.mean(axis=-1, keepdims=True)
    _, members, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) > 1:
        sums = np.add.reduceat(centred[..., np.argsort(members, kind="stable")], np.cumsum(sizes) - sizes, axis=-1)
        moves = sums / (count - sizes)
    else:
        moves = centred / (count - 1)
    return np.asarray((moves - moves.mean(axis=-1, keepdims=True)) * np.sqrt(1 - 1 / moves.shape[-1]))


PARSED = Metric("parsed", about="The share of answers in which a structure could be read.")
WELL_FORMED = Metric(
    "well_formed", about="The share of answers that the standard parser accepts as they are, and the schema allows."
)
CUT_OFF = Metric("cut_off", "lower", about="The share of answers that ran out before they were complete.")


def in_group(value: float, group: str, groups: Sequence[str]) -> Statistic:
    """Makes an example's statistic for `mean_over_groups`, which is a sum for each group and then a count for each."""
    is_own = [int(name == group) for name in groups or [group]]
    return [*(value if counts else 0 for counts in is_own), *is_own]


def mean_over_groups(totals: Vector, _count: int) -> float:
    """Gives the mean in which each group has the same weight, however many examples it has."""
    sums, counts = totals[: len(totals) // 2], totals[len(totals) // 2 :]
    return float(np.mean(sums[counts > 0] / counts[counts > 0]))


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def field_f1(counts: Sequence[float] | Vector) -> float:
    """Gives the F1 of counts of `OUTCOMES`.

    A wrong value is both one too many and one too few, and no values give 1.
    """
    right, wrong, missing, extra = counts
    total = 2 * (right + wrong) + missing + extra
    return float(2 * right / total) if total else 1.0


def overlap(predicted: set[Any], gold: set[Any]) -> tuple[float, float, float]:
    """Gives the precision, recall and F1 of two sets. Two empty sets agree."""
    if not predicted and not gold:
        return 1.0, 1.0, 1.0
    shared = len(predicted & gold)
    precision, recall = (shared / len(side) if side else 0.0 for side in (predicted, gold))
    return precision, recall, harmonic_mean(precision, recall)
