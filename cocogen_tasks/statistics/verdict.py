"""The one procedure behind every claim: who beats whom, what each contestant can lose, and which to choose.

It gives the table of results, of which every output is a view. docs/statistics.md explains the method.
"""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np
from scipy import special

from cocogen_tasks.core.metric import Vector
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.multiple_tests import Matrix, level_of_a_round, who_beats_whom
from cocogen_tasks.statistics.significance import POWER, Difference, Gaps, allowance_for_unseen_losses, gaps_among

#: The number of prompts that we advise. With fewer, more examples alone help little.
ENOUGH_PROMPTS = 32
#: The multiples of today's examples that are tried for the advice.
_GROWTH = np.geomspace(1.05, 1000, 80)[:, None]
#: Nobody is advised to label more examples than this, unless they have a tenth of that number already.
_MOST_ADVISED = 5_000
#: Why a race stopped asking a contestant: another beats it, or it can't be much better than the choice, or it is the
#: choice, or the race would have gone on but for a cap on money, a failure or the user.
Stop = Literal["beaten", "no_better", "settled", "undecided"]


@dataclass(frozen=True)
class Result:
    """A row of the table of results."""

    contestant: Contestant
    recommended: bool
    standing: Literal["best", "contender", "beaten"]
    #: One more than the number of contestants that beat it, and never less than that of a higher score.
    rank: int
    #: None where a race stopped it before the recommended one, since a mean over fewer examples is not alike.
    score: float | None
    #: The number of examples that it was judged on.
    size: int
    #: What it loses to the best contestant, whichever that truly is: as measured, at least, and at most.
    loss: float
    loss_at_least: float
    loss_at_most: float
    #: None while that is not known.
    good_enough: bool | None
    #: Roughly how many more examples would make it known. None if it is known, or if so many can't be had.
    more_examples: int | None
    #: What an example takes, in the contest's unit. It is infinite where it is not known.
    expense: float
    stopped: Stop | None = None


@dataclass(frozen=True)
class Evidence:
    """What is known of each pair. Every matrix is about the row's merit minus the column's."""

    contest: Contest
    #: From the last round that both took part in.
    gaps: Gaps
    beats: Matrix
    #: The least that each gap can be. These limits hold for all pairs together.
    least: Vector
    #: The most that each gap can be, if the row is the best. These hold together for whichever contestant that is.
    most: Vector

    @classmethod
    def of(cls, contest: Contest) -> "Evidence":
        contestants, count = contest.contestants, len(contest.contestants)
        gaps = gaps_among([contestant.merits[0] for contestant in contestants])
        least, most = np.full_like(gaps.value, -contest.widest), np.full_like(gaps.value, contest.widest)
        p_values = np.ones((count, count))
        for number in range(max(contestant.rounds for contestant in contestants)):
            present = [at for at, contestant in enumerate(contestants) if contestant.rounds > number]
            block = np.ix_(present, present)
            now = gaps_among([contestants[at].merits[number] for at in present]) if number else replace(gaps)
            for part in fields(Gaps):
                getattr(gaps, part.name)[block] = getattr(now, part.name)
            # The levels allow for every round, so the clearest result of any round holds.
            p_values[block] = np.minimum(p_values[block], now.p_value)
            least[block] = np.maximum(least[block], now.least(_level_among(contest, math.comb(count, 2))))
            most[block] = np.minimum(most[block], -now.least(_level_of_a_bound(contest)).T)
        beats = who_beats_whom(count, lambda pairs: p_values < _level_among(contest, pairs)) & contest.may_differ
        # The step-down finds some gaps whose interval still holds 0, and the interval then ends there.
        least = np.where(beats, np.maximum(least, 0), np.minimum(least, 0))
        np.fill_diagonal(least, 0)
        np.fill_diagonal(most, 0)
        return cls(contest, gaps, beats, least, most)

    @cached_property
    def possible_bests(self) -> list[int]:
        """The positions of the contestants that could be the best (Hsu 1984)."""
        unbeaten = ~self.beats.any(axis=0)
        possible = unbeaten & (self.most >= 0).all(axis=1)
        return [int(at) for at in np.flatnonzero(possible if possible.any() else unbeaten)]

    def rivals_of(self, at: int) -> list[int]:
        return [other for other in self.possible_bests if other != at]

    def half_width(self, at: int, growth: Vector) -> Vector:
        """Gives the reach of each rival's bound beyond its gap to a contestant, on `growth` times the examples."""
        rivals, gaps = self.rivals_of(at), self.gaps
        level = _level_of_a_bound(self.contest)
        limit = special.stdtrit(np.maximum(gaps.freedom[at, rivals], ENOUGH_PROMPTS - 1), 1 - level / 2)
        variance = gaps.error[at, rivals] ** 2 / growth
        if np.isinf(variance).any():
            return np.asarray(variance)
        third_moment, swing = gaps.third_moment[at, rivals] / growth**2, gaps.swing[at, rivals] / growth
        return np.asarray(limit * np.sqrt(variance + allowance_for_unseen_losses(variance, third_moment, swing)))


def _level_among(contest: Contest, tests: int) -> float:
    """Gives each of so many tests its share of the contest's chance of a false claim, in each of its rounds."""
    return level_of_a_round(contest.level / max(tests, 1), contest.rounds)


def _level_of_a_bound(contest: Contest) -> float:
    """Gives the two-sided level of the interval between the best and one rival, of which a bound is the upper end.

    The bounds have half of the contest's chance, and leave the rest to the claims of who beats whom. A race ends before
    most pairs can be told apart, so there they have all of it.
    """
    chance = 2 * contest.level if contest.is_race else contest.level
    return level_of_a_round(chance / max(len(contest.contestants) - 1, 1), contest.rounds)


@dataclass(frozen=True)
class Verdict:
    evidence: Evidence
    #: The highest score first, and last those that a race stopped.
    results: list[Result]

    @property
    def contest(self) -> Contest:
        return self.evidence.contest

    @property
    def recommended(self) -> Result:
        return next(result for result in self.results if result.recommended)

    @property
    def unbeaten(self) -> list[Result]:
        return [result for result in self.results if result.standing != "beaten"]

    @property
    def finds_a_difference(self) -> bool:
        return bool(self.evidence.beats.any())

    def result_of(self, contestant: Contestant) -> Result:
        return next(result for result in self.results if result.contestant is contestant)

    def position(self, contestant: Contestant) -> int:
        """Gives a contestant's row and column in the evidence."""
        return self.contest.contestants.index(contestant)

    def beats(self, a: Contestant, b: Contestant) -> bool:
        return bool(self.evidence.beats[self.position(a), self.position(b)])

    def advantage(self, a: Contestant, b: Contestant) -> Difference:
        """Says by how much a is better. The interval holds together with those of all other pairs."""
        row, column, least = self.position(a), self.position(b), self.evidence.least
        alone = self.evidence.gaps.difference(row, column)
        return replace(alone, interval=alone.interval and (float(least[row, column]), 0.0 - float(least[column, row])))


def decide(contest: Contest) -> Verdict:
    evidence = Evidence.of(contest)
    results = sorted((_result(evidence, at) for at in range(len(contest.contestants))), key=_order)
    if good_enough := [result for result in results if result.good_enough]:
        choice = min(good_enough, key=lambda result: result.expense).contestant
    else:
        choice = min(results, key=lambda result: round(result.loss_at_most, 9)).contestant
    results = [
        _as_far_as(replace(result, recommended=result.contestant is choice), choice.rounds) for result in results
    ]
    results.sort(key=lambda result: _order(result, choice.rounds))
    # A noisy contestant may be beaten by fewer than one with a higher score is, and must not be ranked above it.
    ranks = accumulate((result.rank for result in results), max)
    return Verdict(evidence, [replace(result, rank=rank) for result, rank in zip(results, ranks, strict=True)])


def _order(result: Result, rounds: int | None = None) -> tuple[object, ...]:
    merits = result.contestant.merits[:rounds]
    return -len(merits), -round(merits[-1].value, 9), result.expense, result.contestant.name


def _as_far_as(result: Result, rounds: int) -> Result:
    """Gives a result the score that it had after so many rounds, so that all scores are on the same examples."""
    contestant = result.contestant
    if contestant.rounds < rounds:
        return replace(result, score=None)
    return replace(result, score=contestant.scores[rounds - 1], size=contestant.merits[rounds - 1].size)


def _result(evidence: Evidence, at: int) -> Result:
    contest, beats, bests = evidence.contest, evidence.beats, evidence.possible_bests
    contestant, unit = contest.contestants[at], contest.unit
    least, measured = float(evidence.least[:, at].max()), float(evidence.gaps.value[bests, at].max())
    most = max(float(evidence.most[bests, at].max()), least)
    if beats[:, at].any() and measured >= contest.margin:
        # No choice rests on this bound, so it is the wider one of all pairs, which adds no chance of a false claim.
        most = max(most, -float(evidence.least[at, bests].min()))
    good_enough = True if most < contest.margin else False if least >= contest.margin else None
    is_alone = (~beats.any(axis=0)).sum() == 1
    return Result(
        contestant,
        recommended=False,
        standing="beaten" if beats[:, at].any() else "best" if is_alone else "contender",
        rank=1 + int(beats[:, at].sum()),
        score=contestant.scores[-1],
        size=contestant.merits[-1].size,
        loss=min(max(measured, least), most),
        loss_at_least=least,
        loss_at_most=most,
        good_enough=good_enough,
        more_examples=_more_examples(evidence, at) if good_enough is None else None,
        expense=contestant.expenses.get(unit, math.inf) if unit else 0.0,
    )


def _more_examples(evidence: Evidence, at: int) -> int | None:
    """Finds the fewest with which, if the gaps stay as they are, its loss is likely shown under the margin or over."""
    contest, rivals = evidence.contest, evidence.rivals_of(at)
    gap, error = evidence.gaps.value[rivals, at], evidence.gaps.error[rivals, at]
    half = evidence.half_width(at, _GROWTH) + special.ndtri(POWER) * error / np.sqrt(_GROWTH)
    tells = ((gap + half).max(axis=1) < contest.margin) | ((gap - half).max(axis=1) >= contest.margin)
    if not tells.any():
        return None
    merit = contest.contestants[at].merits[-1]
    more = math.ceil(merit.distinct_size * (_GROWTH[tells.argmax(), 0] - 1))
    step: int = 10 ** max(len(str(more)) - 2, 0)
    more = math.ceil(more / step) * step
    not_yet_raced = contest.rounds[-1] - merit.size if contest.rounds else 0
    within_reach = min(contest.examples_left + not_yet_raced, max(_MOST_ADVISED, 10 * merit.size))
    return more if more <= within_reach else None
