"""Tests in which the examples, the prompts and the seeds are all random."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from cocogen_tasks.core.metric import Vector, jackknife_deviations

LEVEL = 0.05
_NOTHING = 1e-6  # a baseline file rounds its statistics
#: Satterthwaite's formula takes its variances as known. From three seeds, one that comes out small by chance would also
#: earn many degrees of freedom, so the formula is given the upper limit of the seeds' variance at this confidence.
_CONFIDENCE_IN_SEEDS = 0.8
Deal = tuple[int, ...]  # each example's prompt


@dataclass(frozen=True)
class Difference:
    value: float
    #: None if there is only one example.
    interval: tuple[float, float] | None
    p_value: float
    error: float = 0.0
    freedom: float = math.inf

    def within(self, least: float, most: float) -> "Difference":
        """For a score that can't lie outside these."""
        if self.interval is None:
            return self
        low, high = max(self.interval[0], least), min(self.interval[1], most)
        return replace(self, interval=(min(low, self.value), max(high, self.value)))

    def as_share(self, count: int) -> "Difference":
        """Wilson's interval, for a share of examples. Unlike Student's it stays wide where none or all are right.

        The examples count for fewer where prompts or seeds add noise (Korn and Graubard 1998).
        """
        if self.interval is None:
            return self
        share, limit = self.value, float(special.stdtrit(self.freedom, 1 - LEVEL / 2))
        worth = min(count, share * (1 - share) / self.error**2) if self.error else count
        pull = limit**2 / worth
        middle, margin = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return replace(self, interval=((middle - margin) / (1 + pull), (middle + margin) / (1 + pull))).within(0, 1)

    def least_found(self, level: float, power: float) -> float | None:
        """The smallest true difference that a test at this level finds with this chance."""
        if self.interval is None:
            return None
        return float(special.stdtrit(self.freedom, 1 - level / 2) + special.stdtrit(self.freedom, power)) * self.error


@dataclass(frozen=True)
class Estimate:
    """A score with its sources of noise. Scores add and subtract, and what they share is then paired.

    `examples` has a pseudovalue for each example, by test set. `seeds` has a mean for each seed, by set of seeds.
    """

    value: float
    examples: dict[Hashable, Vector] = field(default_factory=dict)
    seeds: dict[Hashable, Vector] = field(default_factory=dict)
    deals: frozenset[tuple[Hashable, Deal]] = frozenset()

    @classmethod
    def of(cls, value: float, rows: Vector, test_set: Hashable = 0, seeds: Hashable = 0, deal: Deal = ()) -> "Estimate":
        """`rows` has the pseudovalues of each seed. Where examples are dealt out, a cluster holds its seeds' noise."""
        examples = {test_set: rows.mean(axis=0)}
        if len(set(deal)) > 1:
            return cls(value, examples, deals=frozenset([(test_set, deal)]))
        return cls(value, examples, {seeds: rows.mean(axis=1)} if len(rows) > 1 else {})

    def __add__(self, other: "Estimate") -> "Estimate":
        examples, seeds = _added(self.examples, other.examples), _added(self.seeds, other.seeds)
        return Estimate(self.value + other.value, examples, seeds, self.deals | other.deals)

    def __mul__(self, factor: float) -> "Estimate":
        examples, seeds = ({key: factor * own for key, own in part.items()} for part in (self.examples, self.seeds))
        return Estimate(factor * self.value, examples, seeds, self.deals)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def on_these_prompts(self) -> "Estimate":
        """For a question about this very suite, in which only the examples are a sample."""
        return Estimate(self.value, self.examples)

    def test(self) -> Difference:
        """Against 0, by Student's t with Satterthwaite's degrees of freedom."""
        value = self.value
        if any(len(own) < 2 for own in self.examples.values()):
            return Difference(value, None, 1.0)
        by_example = [
            _term(own, deal)
            for test_set, own in self.examples.items()
            for deal in sorted(deal for key, deal in self.deals if key == test_set) or [()]
        ]
        by_seed = [_term(own) for own in self.seeds.values()]
        # Every term holds the noise of single answers. To count it more than once errs on the side of caution.
        error = math.sqrt(sum(variance for variance, _ in by_example + by_seed))
        if error < _NOTHING:
            return Difference(value, (value, value), float(abs(value) < _NOTHING), 0.0, by_example[0][1])
        upper = by_example + [(var * df / special.chdtri(df, _CONFIDENCE_IN_SEEDS), df) for var, df in by_seed]
        freedom = sum(variance for variance, _ in upper) ** 2 / sum(variance**2 / df for variance, df in upper)
        margin = float(special.stdtrit(freedom, 1 - LEVEL / 2)) * error
        p_value = float(2 * special.stdtr(freedom, -abs(value) / error))
        return Difference(value, (value - margin, value + margin), p_value, error, freedom)


def _added(a: dict[Hashable, Vector], b: dict[Hashable, Vector]) -> dict[Hashable, Vector]:
    return a | {key: a[key] + own if key in a else own for key, own in b.items()}


def _term(values: Vector, clusters: Deal = ()) -> tuple[float, int]:
    """A variance, and its degrees of freedom."""
    deviations = jackknife_deviations(values, clusters)
    return float(deviations @ deviations), len(deviations) - 1


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
