"""The one procedure that says who beats whom, and what each contestant loses to the best.

Every pair gets the paired test, and Shaffer's step-down corrects for all pairs together. docs/verdicts.md explains it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cocogen_tasks.core.metric import Vector
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.rounds import level_of_a_round
from cocogen_tasks.statistics.significance import POWER, Gaps, gaps_among

#: The number of prompts that we advise. With fewer, more examples alone help little.
ENOUGH_PROMPTS = 32
Matrix = NDArray[np.bool_]


@dataclass(frozen=True)
class Place:
    contestant: Contestant
    standing: Literal["best", "contender", "beaten"]
    #: One more than the number of contestants that beat it.
    rank: int
    #: None where a race stopped it, since a mean over fewer examples is not like the others.
    score: float | None
    #: The examples that it was judged on.
    size: int
    #: To the best contestant, whichever that truly is.
    loss: float
    loss_at_least: float
    loss_at_most: float
    #: None while that is not known.
    good_enough: bool | None
    #: Roughly how many more examples would make it known. None if it is known, or if no number would do.
    more_examples: int | None
    #: Whether those would have to be dealt out among more prompts.
    needs_prompts: bool


@dataclass(frozen=True)
class Verdict:
    contest: Contest
    #: The highest score first, and last those that a race stopped.
    places: list[Place]
    #: In the order of the contest's contestants: whether the row beats the column, and the interval of that gap.
    who_beats_whom: Matrix
    _low: Vector
    _high: Vector

    def place_of(self, contestant: Contestant) -> Place:
        return next(place for place in self.places if place.contestant is contestant)

    def beats(self, a: Contestant, b: Contestant) -> bool:
        return bool(self.who_beats_whom[self._at(a, b)])

    def interval(self, a: Contestant, b: Contestant) -> tuple[float, float]:
        """By how much a is better."""
        return float(self._low[self._at(a, b)]), float(self._high[self._at(a, b)])

    def _at(self, a: Contestant, b: Contestant) -> tuple[int, int]:
        return self.contest.contestants.index(a), self.contest.contestants.index(b)

    @property
    def finds_a_difference(self) -> bool:
        return bool(self.who_beats_whom.any())

    @property
    def unbeaten(self) -> list[Place]:
        return [place for place in self.places if place.standing != "beaten"]

    @property
    def is_settled(self) -> bool:
        """Whether any choice among the unbeaten is good enough. That is so where one is the best."""
        return all(place.good_enough for place in self.unbeaten)

    def expense(self, place: Place) -> float:
        """The same for all, where their expenses can't be compared. One whose price is not known is the dearest."""
        return place.contestant.expenses.get(unit, math.inf) if (unit := self.contest.unit) else 0.0

    @property
    def choice(self) -> Place | None:
        """The cheapest that is good enough."""
        return min((place for place in self.places if place.good_enough), key=self.expense, default=None)


@dataclass(frozen=True)
class _Evidence:
    """For each pair, from the last round that both took part in."""

    gap: Vector
    error: Vector
    freedom: Vector
    size: Vector
    #: The chance that the pair's interval may miss.
    level: Vector

    def half_width(self, scale: float, growth: Vector | float = 1.0) -> Vector:
        """Of the intervals, if there were `growth` times the examples."""
        # Two contestants that agree on a few examples have shown no noise, and may still differ on the next one.
        # Wilson's interval allows that much where nothing was seen.
        unseen = scale * special.ndtri(self.level / 2) ** 2 / self.size
        seen = special.stdtrit(self.freedom, 1 - self.level / 2) * self.error
        return np.asarray(np.hypot(seen / np.sqrt(growth), unseen / growth))


def decide(contest: Contest, may_differ: bool = True) -> Verdict:
    """`may_differ` is false for a follow-up to a verdict that found no difference, and it then claims none either."""
    contestants, count = contest.contestants, len(contest.contestants)
    beats, evidence = np.zeros((count, count), bool), _Evidence(np.zeros((count, count)), *np.ones((4, count, count)))
    for number in range(max(len(one.showings) for one in contestants)):
        # A race drops those that are beaten, and the rest then meet again on the same examples.
        while _play_round(contest, number, beats, evidence, may_differ) and contest.is_race:
            pass
    half = evidence.half_width(contest.scale)
    np.fill_diagonal(half, 0)
    # The step-down finds some gaps whose interval still holds 0, and the interval then ends there.
    low = np.where(beats, np.maximum(evidence.gap - half, 0), np.clip(evidence.gap - half, -contest.widest, 0))
    high = np.minimum(-low.T, contest.widest)
    last = max(len(contestants[at].showings) for at in _unbeaten(beats))
    places = [_place(contest, at, last, beats, evidence, low, high) for at in range(count)]
    return Verdict(contest, sorted(places, key=lambda place: _order(place.contestant, last)), beats, low, high)


def _unbeaten(beats: Matrix) -> list[int]:
    return [int(at) for at in np.flatnonzero(~beats.any(axis=0))]


def _order(one: Contestant, last: int) -> tuple[object, ...]:
    showings, expense = one.showings[:last], one.expenses.get("dollars") or one.expenses.get("tokens") or 0
    return -len(showings), -round(showings[-1].merit.value, 9), expense, one.model


def _play_round(contest: Contest, number: int, beats: Matrix, evidence: _Evidence, may_differ: bool) -> bool:
    """Among those that are not beaten yet. It adds to `beats` and `evidence`, and says whether one more is beaten."""
    left = _unbeaten(beats)
    present = [at for at in left if len(contest.contestants[at].showings) > number]
    if len(present) < 2:
        return False
    merits = [contest.contestants[at].showings[number].merit for at in present]
    gaps, block = gaps_among(merits), np.ix_(present, present)
    level = partial(_level_of_a_pair, contest, len(left))
    evidence.gap[block], evidence.error[block], evidence.freedom[block] = gaps.value, gaps.error, gaps.freedom
    evidence.size[block], evidence.level[block] = merits[0].size, level(0)
    if may_differ:
        _step_down(beats, present, _p_values(gaps, merits[0].size), level)
    return bool(beats[:, left].any())


def _p_values(gaps: Gaps, size: int) -> Vector:
    """That the row is better than the column, or 1 where it is not ahead."""
    # A gap that is the same on every example has no noise to go by, and the sign test stands in.
    p_values = np.where(gaps.is_constant, np.maximum(gaps.p_value, 0.5 ** (size - 1)), gaps.p_value)
    return np.where(gaps.value > 0, p_values, 1)


def _step_down(beats: Matrix, present: list[int], p_values: Vector, level: Callable[[int], float]) -> None:
    """Adds to `beats`, the clearest gap first. `level` has the p-value that it takes once so many pairs are decided."""
    block = np.ix_(present, present)
    for at in np.argsort(p_values, axis=None, kind="stable"):
        winner, loser = present[at // len(present)], present[at % len(present)]
        if beats[winner, loser] or beats[loser, winner]:
            continue
        if p_values.flat[at] > level(int(beats[block].sum())):
            return
        # Whoever beats the winner then beats the loser too, and all that the loser beats.
        above, below = beats[:, winner].copy(), beats[loser].copy()
        above[winner] = below[loser] = True
        beats |= above[:, None] & below


def _level_of_a_pair(contest: Contest, contestants: int, decided: int) -> float:
    """Holm's method takes all open pairs as equal. But if two of three contestants differ, only one pair can be."""
    open_pairs = math.comb(contestants, 2) - decided
    most_equal = (_counts_of_equal_pairs(contestants) & (2 << open_pairs) - 1).bit_length() - 1
    return level_of_a_round(contest.level / max(most_equal, 1), contest.rounds)


@cache
def _counts_of_equal_pairs(contestants: int) -> int:
    """Those that are possible, as the bits of a number (Shaffer 1986)."""
    counts = [1]
    for total in range(1, contestants + 1):
        counts.append(0)
        for alike in range(1, total + 1):
            counts[total] |= counts[total - alike] << math.comb(alike, 2)
    return counts[contestants]


def _place(
    contest: Contest, at: int, last: int, beats: Matrix, evidence: _Evidence, low: Vector, high: Vector
) -> Place:
    """`last` is the number of rounds that the contest has come to."""
    contestant, unbeaten = contest.contestants[at], _unbeaten(beats)
    least, most = max(0.0, float(low[:, at].max())), max(0.0, float(high[unbeaten, at].max()))
    good_enough = True if most < contest.margin else False if least >= contest.margin else None
    rivals = [other for other in unbeaten if other != at]
    more = _more_examples(contest, evidence, rivals, at) if good_enough is None else None
    merit = contestant.showings[-1].merit
    has_prompts = bool(merit.clusterings or merit.seeds)
    return Place(
        contestant,
        "beaten" if at not in unbeaten else "contender" if rivals else "best",
        1 + int(beats[:, at].sum()),
        contestant.showings[last - 1].score if len(contestant.showings) >= last else None,
        contestant.showings[:last][-1].merit.size,
        min(max(float(evidence.gap[unbeaten, at].max()), least), most),
        least,
        most,
        good_enough,
        more,
        more is not None and has_prompts and _has_few_prompts(contestant),
    )


def _has_few_prompts(contestant: Contestant) -> bool:
    clusterings = contestant.showings[-1].merit.clusterings
    return not clusterings or any(len(set(clusters)) < ENOUGH_PROMPTS for _, clusters in clusterings)


#: The multiples of today's examples that are tried.
_GROWTH = np.geomspace(1.05, 1000, 80)[:, None]


def _more_examples(contest: Contest, evidence: _Evidence, rivals: list[int], at: int) -> int | None:
    """The fewest with which, if the gaps stay as they are, its loss is likely shown to be under the margin or over."""
    own = _Evidence(*(part[rivals, at] for part in vars(evidence).values()))
    own = replace(own, freedom=np.maximum(own.freedom, ENOUGH_PROMPTS - 1))
    half = own.half_width(contest.scale, _GROWTH) + special.ndtri(POWER) * own.error / np.sqrt(_GROWTH)
    tells = ((own.gap + half).max(axis=1) < contest.margin) | ((own.gap - half).max(axis=1) >= contest.margin)
    if not tells.any():
        return None
    more = math.ceil(contest.contestants[at].size * (_GROWTH[tells.argmax(), 0] - 1))
    unit: int = 10 ** max(len(str(more)) - 2, 0)
    return math.ceil(more / unit) * unit
