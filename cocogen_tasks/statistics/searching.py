"""A race for the best of some candidates within an allowance, which claims nothing: a test on other rows does that.

The verdict says whom to ask next, as in any race. Where that would cost too much, the last are dropped as the allowance
is used up, which is successive halving (Karnin et al. 2013).
"""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVar

from cocogen_tasks.statistics.contest import Contest
from cocogen_tasks.statistics.racing import to_ask_next
from cocogen_tasks.statistics.verdict import decide

Entrant = TypeVar("Entrant")


class Track(Protocol[Entrant]):
    """What asks the candidates of a search, and counts what that takes. All amounts are in one unit."""

    @property
    def rounds(self) -> tuple[int, ...]:
        """The number of rows after each round."""

    @property
    def spent(self) -> float: ...

    def cost(self, entrant: Entrant, size: int) -> float:
        """Gives what it would still take for an entrant to have answered so many rows."""

    def contest(self, sizes: Mapping[Entrant, int]) -> tuple[list[Entrant], Contest]:
        """Asks each candidate so many rows. It gives those that have not failed, and their contest in that order."""


def best_of(entrants: Sequence[Entrant], track: Track[Entrant], limit: float) -> Entrant:
    """Races until `limit` has been spent at the latest. The first entrant wins unless it is the margin behind another.

    Where even the first round costs too much, those that stand last in `entrants` are not tried.
    """
    holder, start, rounds = entrants[0], track.spent, track.rounds
    winner, ranked, wanted, reached = holder, list(entrants), set(entrants), dict.fromkeys(entrants, 0)

    def can_pay(sizes: Mapping[Entrant, int]) -> bool:
        return track.spent + sum(track.cost(entrant, size) for entrant, size in sizes.items()) <= limit

    while True:
        while ranked and not can_pay({entrant: rounds[reached[entrant]] for entrant in ranked if entrant in wanted}):
            ranked.pop()
        if len(ranked) < 2 or not wanted.intersection(ranked):
            return winner
        reached |= {entrant: reached[entrant] + 1 for entrant in ranked if entrant in wanted}
        ranked, contest = track.contest({entrant: rounds[reached[entrant] - 1] for entrant in ranked})
        verdict = decide(contest)
        behind = dict(zip(ranked, verdict.evidence.gaps.value.max(axis=0), strict=True))
        wanted = {ranked[verdict.position(contestant)] for contestant in to_ask_next(verdict)} if ranked[1:] else set()
        ranked.sort(key=lambda entrant: (round(behind[entrant], 9), entrants.index(entrant)))
        winner = holder if behind.get(holder, math.inf) < contest.margin else ranked[0]
        if not can_pay(dict.fromkeys(wanted, rounds[-1])):
            used = (track.spent - start) / (limit - start) if limit > start else 1
            del ranked[max(2, math.ceil(len(entrants) ** (1 - used))) :]
            wanted = (
                wanted
                if wanted.intersection(ranked)
                else {entrant for entrant in ranked if reached[entrant] < len(rounds)}
            )
