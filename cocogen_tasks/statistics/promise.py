"""The confidence from which values can be accepted, so that a share of them is right 95 times in 100.

Thresholds are tested in a fixed order, and the first that fails ends the walk, so many of them take no more chance of
a false promise than one does (Angelopoulos et al. 2021). docs/statistics.md explains the method.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cocogen_tasks.core.metric import Vector
from cocogen_tasks.statistics.significance import LEVEL

_THRESHOLDS = 100


@dataclass(frozen=True)
class Threshold:
    """What it gives on the labelled rows to accept every value from this confidence on."""

    threshold: float
    #: The share of all values that are accepted, and the share of those that are right.
    share: float
    precision: float
    #: The precision that can be promised, if the walk comes so far. It is 0 before the walk's start.
    promised: float


def steps_of(confidences: Vector, are_right: NDArray[np.bool_], rows: NDArray[np.int_]) -> list[Threshold]:
    """Gives a step for each threshold, the strictest first. `rows` has the number of each value's row."""
    if not len(confidences):
        return []
    shares = np.linspace(0, 1, _THRESHOLDS + 1)
    thresholds = np.unique(np.quantile(confidences, shares, method="lower"))[::-1]
    masks = [confidences >= threshold for threshold in thresholds]
    # A strict threshold leaves too few rows to prove anything. The walk starts where the confidences expect the most.
    hopes = [_at_least(confidences[mask].mean(), _rows_worth(np.bincount(rows[mask]))) for mask in masks]
    steps, start, promised = [], int(np.argmax(hopes)), 1.0
    for at, (threshold, mask) in enumerate(zip(thresholds, masks, strict=True)):
        if at >= start:
            promised = min(promised, least_precision(np.bincount(rows[mask], are_right[mask]), np.bincount(rows[mask])))
        facts = float(threshold), float(mask.mean()), float(are_right[mask].mean())
        steps.append(Threshold(*facts, promised if at >= start else 0.0))
    return steps


def step_for(steps: list[Threshold], precision: float) -> Threshold | None:
    """Finds the step that accepts the most, of those that promise this precision."""
    return next((step for step in reversed(steps) if step.promised >= precision), None)


def least_precision(right: NDArray[Any], accepted: NDArray[Any]) -> float:
    """Gives the lower limit of the share of right values, from each row's numbers of right and of accepted ones.

    A row's values go wrong together, so they count as fewer in Clopper and Pearson's limit (Korn and Graubard 1998).
    How many fewer is judged as if one more row had been wholly wrong, since a small sample may have met no such row.
    """
    share = right.sum() / accepted.sum()
    right, accepted = np.append(right, 0), np.append(accepted, (accepted**2).sum() / accepted.sum())
    mean = right.sum() / accepted.sum()
    variance = ((right - mean * accepted) ** 2).sum() / accepted.sum() ** 2
    return _at_least(share, min(mean * (1 - mean) / variance, accepted[:-1].sum())) if share else 0.0


def _rows_worth(sizes: NDArray[Any]) -> float:
    """Gives the number of equal rows that would tell as much as rows of these sizes."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def _at_least(share: float, count: float) -> float:
    return float(special.betaincinv(share * count, (1 - share) * count + 1, LEVEL)) if share else 0.0
