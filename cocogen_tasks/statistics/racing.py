"""Whom a race asks next, and why it has stopped asking the others.

A race has one target at a time, which it tries to show good enough. It asks the target, and the rivals that could still
be too far ahead of it. That follows from the verdict alone, so stored runs show why each contestant stopped.
"""

from dataclasses import replace

import numpy as np

from cocogen_tasks.statistics.contest import Contestant
from cocogen_tasks.statistics.verdict import Result, Stop, Verdict

#: A contestant is worth further requests as the cheaper choice if it costs at most this share of the recommended one.
_WORTHWHILE_PRICE = 0.9
#: By so many standard errors a cheaper contestant may be better than it looks, when its chances are weighed.
_BENEFIT_OF_THE_DOUBT = 1.5


def to_ask_next(verdict: Verdict) -> set[Contestant]:
    """Gives the contestants that are to answer one more round. The race is over when there are none."""
    contest, evidence, choice = verdict.contest, verdict.evidence, verdict.recommended
    if not choice.good_enough:
        choice = max(
            verdict.unbeaten, key=lambda result: (result.contestant.rounds, result.contestant.merits[-1].value)
        )
    if cheaper := _cheaper_hope(verdict, choice):
        target, aim = cheaper.contestant, contest.margin
    else:
        # Where the examples are too few for the margin, no rival is worth pressing below the bound that others leave.
        target, aim = choice.contestant, max(contest.margin, _bound_at_the_end(verdict, choice.contestant, 0))
    at, wanted = verdict.position(target), set[Contestant]()
    for rival in evidence.rivals_of(at):
        pair = target, contest.contestants[rival]
        shared = min(contestant.rounds for contestant in pair)
        if evidence.most[rival, at] >= aim and shared < len(contest.rounds):
            wanted |= {contestant for contestant in pair if contestant.rounds == shared}
    return wanted


def _cheaper_hope(verdict: Verdict, choice: Result) -> Result | None:
    """Finds the contestant that costs the fewest dollars, of those that the race may yet show good enough."""
    if verdict.contest.unit != "dollars":
        return None
    for result in sorted(verdict.results, key=lambda result: result.expense):
        is_open = result.good_enough is None and result.expense < _WORTHWHILE_PRICE * choice.expense
        if is_open and _bound_at_the_end(verdict, result.contestant, _BENEFIT_OF_THE_DOUBT) < verdict.contest.margin:
            return result
    return None


def _bound_at_the_end(verdict: Verdict, contestant: Contestant, luck: float) -> float:
    """Foresees a contestant's bound on all of the race's examples, if it gains `luck` standard errors on each rival."""
    contest, evidence, at = verdict.contest, verdict.evidence, verdict.position(contestant)
    rivals = evidence.rivals_of(at)
    shared = np.array(
        [contest.rounds[min(contestant.rounds, contest.contestants[rival].rounds) - 1] for rival in rivals]
    )
    growth = contest.rounds[-1] / shared
    # The examples that are still to come can move a gap only by their own share of its noise.
    gain = luck * evidence.gaps.wide_error[rivals, at] * np.sqrt(1 - 1 / growth)
    bounds = evidence.gaps.value[rivals, at] - gain + evidence.half_width(at, growth)
    return float(np.fmin(bounds, evidence.most[rivals, at]).max(initial=0))


def with_stops(verdict: Verdict) -> Verdict:
    """Says of each contestant that has not answered all of a race's examples why that is so."""
    if not verdict.contest.is_race:
        return verdict
    wanted = to_ask_next(verdict)
    return replace(
        verdict, results=[replace(result, stopped=_stop(verdict, result, wanted)) for result in verdict.results]
    )


def _stop(verdict: Verdict, result: Result, wanted: set[Contestant]) -> Stop | None:
    if result.contestant.rounds == len(verdict.contest.rounds):
        return None
    if result.contestant in wanted:
        return "undecided"
    if result.recommended:
        return "undecided" if wanted and not result.good_enough else "settled"
    return "beaten" if result.standing == "beaten" else "no_better"
