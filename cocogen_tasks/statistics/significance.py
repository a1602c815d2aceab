"""Tests in which the examples, the prompts and the seeds are all random."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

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
#: A pair's variance over seeds borrows at most so many degrees of freedom from other pairs, which may be less noisy.
_MOST_BORROWED = 6
#: The variance over prompts is raised to what the examples' own noise would fall below with only this chance.
_CHANCE_OF_LESS_NOISE = 0.01
#: A number for each example, which is equal for those that have one prompt, or for those that repeat one another.
Groups = tuple[int, ...]
#: One source of noise: the variance that it gives each pair's gap, and its degrees of freedom.
Term = tuple[Vector, int]


@dataclass(frozen=True)
class Difference:
    """A score or a gap, with its 95% interval and its p-value."""

    value: float
    #: None if there is only one example.
    interval: tuple[float, float] | None
    p_value: float
    error: float = 0.0
    freedom: float = math.inf

    def within(self, least: float, most: float) -> "Difference":
        """Cuts the interval to the range of the score."""
        if self.interval is None:
            return self
        low, high = max(self.interval[0], least), min(self.interval[1], most)
        return replace(self, interval=(min(low, self.value), max(high, self.value)))

    def as_share(self, count: int) -> "Difference":
        """Gives Wilson's interval for a share, which stays wide where none or all of the examples are right.

        The examples count for fewer where prompts or seeds add noise (Korn and Graubard 1998).
        """
        if self.interval is None:
            return self
        share, limit = self.value, float(special.stdtrit(self.freedom, 1 - LEVEL / 2))
        worth = min(count, share * (1 - share) / self.error**2) if self.error else count
        pull = limit**2 / worth
        middle, margin = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return replace(self, interval=((middle - margin) / (1 + pull), (middle + margin) / (1 + pull))).within(0, 1)


@dataclass(frozen=True)
class Estimate:
    """A score with its sources of noise. Scores can be added and scaled, and what they share is then paired."""

    value: float
    #: By test set, a pseudovalue for each example.
    examples: dict[Hashable, Vector] = field(default_factory=dict)
    #: By set of seeds, a mean for each seed.
    seeds: dict[Hashable, Vector] = field(default_factory=dict)
    #: Each way in which a test set's examples were dealt among prompts.
    clusterings: frozenset[tuple[Hashable, Groups]] = frozenset()
    #: By test set, the most by which one example's score can differ from another's.
    spans: dict[Hashable, float] = field(default_factory=dict)
    #: By test set, which of its examples repeat one another, if any do.
    copies: dict[Hashable, Groups] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        value: float,
        rows: Vector,
        test_set: Hashable = 0,
        seeds: Hashable = 0,
        clusters: Groups = (),
        span: float = 1.0,
        copies: Groups = (),
    ) -> "Estimate":
        """Makes one from `rows`, which has the pseudovalues of each seed. Clusters hold their seeds' noise too."""
        repeated = {test_set: copies} if len(set(copies)) < len(copies) else {}
        estimate = cls(value, {test_set: rows.mean(axis=0)}, spans={test_set: span}, copies=repeated)
        if len(set(clusters)) > 1:
            return replace(estimate, clusterings=frozenset([(test_set, clusters)]))
        return replace(estimate, seeds={seeds: rows.mean(axis=1)}) if len(rows) > 1 else estimate

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value,
            _added(self.examples, other.examples),
            _added(self.seeds, other.seeds),
            self.clusterings | other.clusterings,
            _added(self.spans, other.spans),
            self.copies | other.copies,
        )

    def __mul__(self, factor: float) -> "Estimate":
        return replace(
            self,
            value=factor * self.value,
            examples={key: factor * values for key, values in self.examples.items()},
            seeds={key: factor * means for key, means in self.seeds.items()},
            spans={key: abs(factor) * span for key, span in self.spans.items()},
        )

    def on_these_prompts(self) -> "Estimate":
        """Takes its prompts and seeds as given, so that only the examples are a sample."""
        return replace(self, seeds={}, clusterings=frozenset())

    @property
    def size(self) -> int:
        return sum(map(len, self.examples.values()))

    @property
    def distinct_size(self) -> int:
        """The number of its examples, of which those that repeat one another count once."""
        return sum(len(set(self.copies.get(key, ()))) or len(values) for key, values in self.examples.items())

    def with_interval(self) -> Difference:
        """Gives the score itself with Student's interval. Two scores are compared by `gaps_among`."""
        alone = replace(self, spans={})
        return gaps_among([alone, alone * 0]).difference(0, 1)


def _added(a: dict[Hashable, Any], b: dict[Hashable, Any]) -> dict[Hashable, Any]:
    return a | {key: a[key] + part if key in a else part for key, part in b.items()}


@dataclass(frozen=True)
class Gaps:
    """The paired test of every pair of some scores. Each matrix is about the row's score minus the column's."""

    value: Vector
    #: The standard error that the answers show. It is infinite where there is only one example.
    error: Vector
    #: What is added to the variance where the gap could truly be smaller, for the losses that were not seen.
    allowance: Vector
    freedom: Vector
    #: The number of examples on which the row is ahead.
    wins: Vector
    #: The most by which one example can move a gap.
    swing: Vector
    #: It is negative where the row loses seldom, but by much.
    third_moment: Vector

    @cached_property
    def wide_error(self) -> Vector:
        return np.asarray(np.sqrt(self.error**2 + self.allowance))

    @cached_property
    def p_value(self) -> Vector:
        """The two-sided p-value where the row is ahead, and 1 where it is not."""
        student = 2 * special.stdtr(self.freedom, -self.value / np.maximum(self.wide_error, _NOTHING))
        # A few wins prove no more than the sign test says, however large and alike they are.
        return np.where(self.value > _NOTHING, np.maximum(student, np.minimum(2 * 0.5**self.wins, 1)), 1)

    def least(self, level: float) -> Vector:
        """Gives the lower end of each gap's two-sided interval. The upper end is that of the opposite gap, negated."""
        return np.asarray(self.value - special.stdtrit(self.freedom, 1 - level / 2) * self.wide_error)

    def difference(self, row: int, column: int) -> Difference:
        value, error, freedom = (float(part[row, column]) for part in (self.value, self.error, self.freedom))
        if math.isinf(error):
            return Difference(value, None, 1.0)
        both_ways = [row, column], [column, row]
        below, above = special.stdtrit(self.freedom[both_ways], 1 - LEVEL / 2) * self.wide_error[both_ways]
        interval = value - float(below), value + float(above)
        return Difference(value, interval, float(self.p_value[both_ways].min()), error, freedom)


@dataclass(frozen=True)
class _TestSet:
    """The examples of one test set, with each group of copies as one."""

    #: By score and example, the pseudovalues.
    rows: Vector
    #: For each pair, the number of examples on which the row is ahead.
    wins: Vector
    #: Each way in which they were dealt among prompts, with whether each score has it.
    clusterings: list[tuple[Vector, NDArray[np.bool_]]]
    #: For each pair, the most by which one example can move its gap.
    swing: Vector

    @classmethod
    def of(cls, estimates: Sequence[Estimate], key: Hashable) -> "_TestSet":
        rows = np.array([estimate.examples[key] for estimate in estimates])
        firsts, means, largest_share = np.arange(rows.shape[1]), rows, 1 / rows.shape[1]
        if copies := next((estimate.copies[key] for estimate in estimates if key in estimate.copies), None):
            _, firsts, members, sizes = np.unique(copies, return_index=True, return_inverse=True, return_counts=True)
            means = np.array([np.bincount(members, row) for row in rows]) / sizes
            # A group moves the score in proportion to its size.
            rows = (means - rows.mean(axis=1, keepdims=True)) * sizes / sizes.mean()
            largest_share = sizes.max() / sizes.sum()
        wins = np.array([(row > means + _NOTHING).sum(axis=1) for row in means])
        dealings = sorted(
            {groups for estimate in estimates for test_set, groups in estimate.clusterings if test_set == key}
        )
        clusterings = [
            (np.array(groups)[firsts], np.array([(key, groups) in estimate.clusterings for estimate in estimates]))
            for groups in dealings
        ]
        spans = np.array([estimate.spans.get(key, 0.0) for estimate in estimates])
        return cls(rows, wins, clusterings, np.maximum(spans[:, None], spans) * largest_share)

    @cached_property
    def variance(self) -> Vector:
        """The variance of each gap, if the examples are independent."""
        return _term(self.rows)[0]

    @property
    def third_moment(self) -> Vector:
        effects = (self.rows - self.rows.mean(axis=1, keepdims=True)) / self.rows.shape[1]
        mixed = effects**2 @ effects.T
        return np.asarray(np.diag(mixed)[:, None] - 3 * mixed + 3 * mixed.T - np.diag(mixed))

    def terms(self) -> list[Term]:
        """Gives a pair a term for each side's prompts, or with none the term of single examples."""
        terms, is_dealt = [], np.zeros(self.variance.shape, bool)
        for clusters, has_it in self.clusterings:
            variance, df = _term(self.rows, clusters)
            # A few prompts often agree exactly on right-or-wrong scores, and that is luck and no certainty.
            least = self.variance * special.chdtri(df, 1 - _CHANCE_OF_LESS_NOISE) / df
            terms.append((np.maximum(variance, least) * (has_it[:, None] | has_it), df))
            is_dealt |= has_it[:, None] | has_it
        return [*terms, (self.variance * ~is_dealt, self.rows.shape[1] - 1)]


def gaps_among(estimates: Sequence[Estimate]) -> Gaps:
    """Tests every pair of scores on the same examples, with Satterthwaite's degrees of freedom."""
    values = np.array([estimate.value for estimate in estimates], dtype=float)
    value, zeros = values[:, None] - values, np.zeros((len(values), len(values)))
    test_sets = [_TestSet.of(estimates, key) for key in estimates[0].examples]
    swing = np.max([test_set.swing for test_set in test_sets], axis=0)
    if any(test_set.rows.shape[1] < 2 for test_set in test_sets):
        return Gaps(value, zeros + math.inf, zeros, zeros + 1, zeros, swing, zeros)
    by_example, by_seed = [term for test_set in test_sets for term in test_set.terms()], _by_seed(estimates)
    # Every term holds the noise of single answers. To count it more than once errs on the side of caution.
    error = np.sqrt(sum(variance for variance, _ in by_example + by_seed))
    third_moment = sum((test_set.third_moment for test_set in test_sets), zeros)
    allowance = allowance_for_unseen_losses(
        sum((test_set.variance for test_set in test_sets), zeros), third_moment, swing
    )
    upper = [*by_example, *((var * df / special.chdtri(df, _CONFIDENCE_IN_SEEDS), df) for var, df in by_seed)]
    # The allowance earns no degrees of freedom, or it would narrow the interval where a few prompts agree by luck.
    total, spread = sum(var for var, _ in upper), sum(var**2 / df for var, df in upper)
    freedom = np.divide(total**2, spread, out=zeros + by_example[-1][1], where=error >= _NOTHING)
    wins = sum((test_set.wins for test_set in test_sets), zeros)
    return Gaps(value, error * (error >= _NOTHING), allowance, freedom, wins, swing, third_moment)


def allowance_for_unseen_losses(variance: Vector, third_moment: Vector, swing: Vector) -> Vector:
    """Gives the variance that a gap would have on top, if it were truly at the lower end of its interval.

    A model that fails outright on 3% of examples often fails on none of 24. The sample then shows a lead and no noise.
    Wilson's interval mends that for a share, by taking the variance at the interval's end. This does so for any score:
    the variance grows with the distance, at a rate that the skew gives. One total loss is always counted in that skew.
    """
    rate = (np.maximum(-third_moment, 0) + swing**3) / np.maximum(variance + swing**2, _NOTHING**4) * (swing > 0)
    squared = special.ndtri(LEVEL / 2) ** 2
    distance = squared * rate / 2 + np.sqrt((squared * rate / 2) ** 2 + squared * variance)
    return np.asarray(rate * distance)


def _by_seed(estimates: Sequence[Estimate]) -> list[Term]:
    """Gives each pair's variance over seeds, drawn up toward the mean of all pairs (Smyth 2004).

    Among many pairs, some would by luck show next to no variance over three seeds, and so a clear gap.
    """
    terms = []
    for key, some in {key: scores for estimate in estimates for key, scores in estimate.seeds.items()}.items():
        variance, df = _term([estimate.seeds.get(key, np.zeros_like(some)) for estimate in estimates])
        has_it = np.array([key in estimate.seeds for estimate in estimates])
        pairs = (has_it[:, None] | has_it) & ~np.eye(len(estimates), dtype=bool)
        borrowed = min(max(int(has_it.sum()) - 2, 0) * df // 2, _MOST_BORROWED)
        moderated = (df * variance + borrowed * variance[pairs].mean()) / (df + borrowed) if borrowed else variance
        terms.append((np.maximum(variance, moderated) * pairs, df + borrowed))
    return terms


def _term(rows: Sequence[Vector] | Vector, clusters: ArrayLike = ()) -> Term:
    deviations = jackknife_deviations(np.array(rows), clusters)
    shared = deviations @ deviations.T
    variances = np.diag(shared)
    return np.maximum(variances[:, None] + variances - 2 * shared, 0), deviations.shape[1] - 1


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    return sum(estimates[1:], estimates[0]) * (1 / len(estimates))
