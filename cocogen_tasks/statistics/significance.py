"""Tests in which the examples, the prompts and the seeds are all random."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from cocogen_tasks.core.metric import Vector, jackknife_deviations

LEVEL = 0.05
#: The chance of finding a gap that an estimate of how many examples it takes aims at.
POWER = 0.8
_NOTHING = 1e-6  # a baseline file rounds its statistics
#: Satterthwaite's formula takes its variances as known. From three seeds, one that comes out small by chance would also
#: earn many degrees of freedom, so the formula is given the upper limit of the seeds' variance at this confidence.
_CONFIDENCE_IN_SEEDS = 0.8
#: The variance over prompts is raised to what the examples' own noise would fall below with only this chance.
_CHANCE_OF_LESS_NOISE = 0.01
PromptOfEach = tuple[int, ...]  # each example's prompt
#: One source of noise: the variance that it gives each pair's gap, and its degrees of freedom.
Term = tuple[Vector, int]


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
    clusterings: frozenset[tuple[Hashable, PromptOfEach]] = frozenset()

    @classmethod
    def of(
        cls, value: float, rows: Vector, test_set: Hashable = 0, seeds: Hashable = 0, clusters: PromptOfEach = ()
    ) -> "Estimate":
        """`rows` has the pseudovalues of each seed. Where examples are dealt out, a cluster holds its seeds' noise."""
        examples = {test_set: rows.mean(axis=0)}
        if len(set(clusters)) > 1:
            return cls(value, examples, clusterings=frozenset([(test_set, clusters)]))
        return cls(value, examples, {seeds: rows.mean(axis=1)} if len(rows) > 1 else {})

    def __add__(self, other: "Estimate") -> "Estimate":
        examples, seeds = _added(self.examples, other.examples), _added(self.seeds, other.seeds)
        return Estimate(self.value + other.value, examples, seeds, self.clusterings | other.clusterings)

    def __mul__(self, factor: float) -> "Estimate":
        examples, seeds = ({key: factor * own for key, own in part.items()} for part in (self.examples, self.seeds))
        return Estimate(factor * self.value, examples, seeds, self.clusterings)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def on_these_prompts(self) -> "Estimate":
        """For a question about this very suite, in which only the examples are a sample."""
        return Estimate(self.value, self.examples)

    @property
    def size(self) -> int:
        return sum(map(len, self.examples.values()))

    def test(self) -> Difference:
        """Against 0."""
        return gaps_among([self, self * 0]).difference(0, 1)


def _added(a: dict[Hashable, Vector], b: dict[Hashable, Vector]) -> dict[Hashable, Vector]:
    return a | {key: a[key] + own if key in a else own for key, own in b.items()}


@dataclass(frozen=True)
class Gaps:
    """Student's paired test of every pair of some scores. Each matrix has the row's score minus the column's."""

    value: Vector
    #: Infinite where there is only one example.
    error: Vector
    freedom: Vector

    @property
    def is_constant(self) -> NDArray[np.bool_]:
        """Whether the gap is the same on every example."""
        return self.error == 0

    @cached_property
    def p_value(self) -> Vector:
        tail = 2 * special.stdtr(self.freedom, -abs(self.value) / np.maximum(self.error, _NOTHING))
        return np.where(self.is_constant, abs(self.value) < _NOTHING, tail)

    def half_width(self, level: float) -> Vector:
        return np.asarray(special.stdtrit(self.freedom, 1 - level / 2) * self.error)

    def difference(self, row: int, column: int) -> Difference:
        value, error, freedom = (float(part[row, column]) for part in (self.value, self.error, self.freedom))
        if math.isinf(error):
            return Difference(value, None, 1.0)
        half = float(self.half_width(LEVEL)[row, column])
        return Difference(value, (value - half, value + half), float(self.p_value[row, column]), error, freedom)


def gaps_among(estimates: Sequence[Estimate], most_borrowed: int = 6) -> Gaps:
    """Of scores on the same examples, with Satterthwaite's degrees of freedom.

    A pair's variance over seeds borrows at most so many of those from the other pairs, which may be less noisy.
    """
    values = np.array([one.value for one in estimates], dtype=float)
    value = values[:, None] - values
    if any(len(own) < 2 for own in estimates[0].examples.values()):
        return Gaps(value, np.full_like(value, math.inf), np.ones_like(value))
    by_example = [term for test_set in estimates[0].examples for term in _by_example(estimates, test_set)]
    by_seed = _by_seed(estimates, most_borrowed)
    # Every term holds the noise of single answers. To count it more than once errs on the side of caution.
    error = np.sqrt(sum(variance for variance, _ in by_example + by_seed))
    upper = by_example + [(var * df / special.chdtri(df, _CONFIDENCE_IN_SEEDS), df) for var, df in by_seed]
    has_noise, freedom = error >= _NOTHING, np.full_like(value, by_example[0][1])
    total, spread = sum(var for var, _ in upper), sum(var**2 / df for var, df in upper)
    np.divide(total**2, spread, out=freedom, where=has_noise)
    return Gaps(value, error * has_noise, freedom)


def _by_example(estimates: Sequence[Estimate], test_set: Hashable) -> list[Term]:
    """A pair has a term for each side's prompts, or with none the term of single examples."""
    rows = [one.examples[test_set] for one in estimates]
    of_singles, freedom = _term(rows)
    terms, is_dealt = [], np.zeros(of_singles.shape, bool)
    for clusters in sorted({clusters for one in estimates for key, clusters in one.clusterings if key == test_set}):
        has_it = np.array([(test_set, clusters) in one.clusterings for one in estimates])
        variance, df = _term(rows, np.array(clusters))
        # A few prompts often agree exactly on right-or-wrong scores, and that is luck and no certainty.
        least = of_singles * special.chdtri(df, 1 - _CHANCE_OF_LESS_NOISE) / df
        terms.append((np.maximum(variance, least) * (has_it[:, None] | has_it), df))
        is_dealt |= has_it[:, None] | has_it
    return [*terms, (of_singles * ~is_dealt, freedom)]


def _by_seed(estimates: Sequence[Estimate], most_borrowed: int) -> list[Term]:
    """Among many pairs, some would by luck show next to no variance over three seeds, and so a clear gap.

    So a pair's variance is drawn up toward the mean of all, for which it gets more degrees of freedom (Smyth 2004).
    """
    terms = []
    for key, some in {key: own for one in estimates for key, own in one.seeds.items()}.items():
        variance, df = _term([one.seeds.get(key, np.zeros_like(some)) for one in estimates])
        has_it = np.array([key in one.seeds for one in estimates])
        pairs = (has_it[:, None] | has_it) & ~np.eye(len(estimates), dtype=bool)
        borrowed = min(max(int(has_it.sum()) - 2, 0) * df // 2, most_borrowed)
        moderated = (df * variance + borrowed * variance[pairs].mean()) / (df + borrowed) if borrowed else variance
        terms.append((np.maximum(variance, moderated) * pairs, df + borrowed))
    return terms


def _term(rows: Sequence[Vector], clusters: ArrayLike = ()) -> Term:
    deviations = jackknife_deviations(np.array(rows), clusters)
    shared = deviations @ deviations.T
    own = np.diag(shared)
    return np.maximum(own[:, None] + own - 2 * shared, 0), deviations.shape[1] - 1


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
