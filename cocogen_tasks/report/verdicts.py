"""A verdict in sentences, for a reader who knows no statistics, and its method for one who does."""

import math
from collections.abc import Iterator, Sequence

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import Note, counted, dollars, listed, score
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.findings import Findings
from cocogen_tasks.statistics.verdict import ENOUGH_PROMPTS, Result, Stop, Verdict

_MOST_NAMED = 3
OVER = {"format": "Over all models", "model": "Over all formats"}
_SAVINGS = {"dollars": "costs {} less", "tokens": "takes {} fewer tokens", "seconds": "takes {} less time"}
WHY_STOPPED: dict[Stop, str] = {
    "beaten": "another contestant beats it",
    "no_better": "it can't be much better than the choice",
    "settled": "it is the choice, and no rival is left",
    "undecided": "the race was cut short",
}


def name_of(contestant: Contestant) -> str:
    """Gives a name as a sentence has it, such as `small as json` for `small/json`. The commands take both."""
    model, slash, rest = contestant.name.rpartition("/")
    if not (slash and contestant.format) or rest.partition("@")[0] != contestant.format:
        return contestant.name
    has_version = rest != contestant.format
    return f"{model} as {rest}" + (f" ({contestant.setting})" if has_version and contestant.setting else "")


def short_name(contestant: Contestant, contest: Contest) -> str:
    """Gives a name without its model, if all contestants have that model."""
    prefix = f"{contestant.model}/"
    is_shared = all(other.name.startswith(f"{prefix}{other.format}") for other in contest.contestants)
    return contestant.name.removeprefix(prefix) if is_shared else contestant.name


def stopped_at(size: int) -> str:
    return f"stopped at {size:,}"


def score_or_stop(result: Result) -> str:
    return stopped_at(result.size) if result.score is None else score(result.score)


def is_no_better_than_the_floor(verdict: Verdict) -> bool:
    floor, metric, best = verdict.contest.floor, verdict.contest.metric, verdict.results[0].score
    if floor is None or best is None or metric.better == "nearer":
        return False
    return metric.merit(best) <= metric.merit(floor) + 1e-9


def decision(findings: Findings) -> list[Note]:
    """Says what to choose, at what price and risk, and what bears on that. A tag has a choice for each value."""
    if None in findings.asked:
        verdict = findings.asked[None]
        choice = _choice(verdict, f"{OVER[findings.by]}, choose" if findings.by else "Choose")
        notes = [choice, *_beside_the_choice(verdict)]
    else:
        notes = [_choice(verdict, f"For {findings.by} {value}, choose") for value, verdict in findings.asked.items()]
    return [*notes, *_stops(findings.whole), *_repeats(findings.whole.contest), *findings.whole.contest.notes]


def _choice(verdict: Verdict, opening: str) -> Note:
    choice, contest = verdict.recommended, verdict.contest
    if len(verdict.results) == 1:
        risk = "is the only contestant"
    elif (most := bounded_loss(choice, contest)) is None:
        risk = f"{counted(choice.size, 'example')} can't show how far it may be behind the best"
    elif most == 0:
        risk = "is behind no other contestant"
    else:
        risk = f"is at worst {score(most)} behind the best of the {len(verdict.results)}"
    scored, price = f"scores {score(choice.score)} in {contest.metric.name}", _price(choice.contestant, contest)
    return Note("choice", f"{opening} {name_of(choice.contestant)}: it {scored}, {price}, and {risk}.")


def bounded_loss(result: Result, contest: Contest) -> float | None:
    """Gives the most that a contestant can be behind the best, or None if the examples rule out no loss at all."""
    says_nothing = result.loss_at_most >= contest.widest and result.loss < contest.widest / 2
    return None if says_nothing else result.loss_at_most


def price_of(contestant: Contestant, contest: Contest) -> str:
    """Writes what a contestant takes, in dollars if those are known. It is empty if nothing is known."""
    expenses = contestant.expenses
    if "dollars" in expenses:
        return f"{dollars(1000 * expenses['dollars'])} for 1,000 examples"
    if contest.unit == "seconds":
        return f"{expenses['seconds']:.3g} seconds an example"
    return f"{expenses['tokens']:,.0f} tokens an example" if "tokens" in expenses else ""


def _price(contestant: Contestant, contest: Contest) -> str:
    if not (price := price_of(contestant, contest)):
        return "has no known price"
    return f"costs {price}" if "dollars" in contestant.expenses else f"takes {price}"


def _beside_the_choice(verdict: Verdict) -> Iterator[Note]:
    choice, contest = verdict.recommended, verdict.contest
    if cheaper := _cheaper_rival(verdict):
        yield _saving(cheaper, verdict)
    if is_no_better_than_the_floor(verdict):
        yield Note(
            "floor", f"No contestant does better than the {score(contest.floor)} of an answer that needs no model."
        )
    if len(verdict.results) == 1:
        return
    if rivals := _rivals(verdict):
        yield Note("standing", rivals)
    within = f"within the margin of {contest.margin:g} of the best"
    if not choice.good_enough:
        yield Note("standing", f"No contestant is known to be {within}, so the choice is the one with the least risk.")
    elif contest.unit and any(result.good_enough for result in verdict.results if result is not choice):
        yield Note("standing", f"The choice is the cheapest contestant that is known to be {within}.")
    if in_doubt := next((result for result in (cheaper, choice) if result and result.more_examples), None):
        more, name = counted(in_doubt.more_examples or 0, "more example"), name_of(in_doubt.contestant)
        prompts = f", with --prompts {ENOUGH_PROMPTS}," if _has_few_prompts(in_doubt.contestant) else ""
        yield Note("advice", f"About {more}{prompts} would show whether {name} is within the margin.")


def _cheaper_rival(verdict: Verdict) -> Result | None:
    """Finds the cheapest contender. With none, any contestant will do that seems to be within the margin."""
    cheaper = [
        result
        for result in verdict.results
        if result.good_enough is None and result.expense < 0.995 * verdict.recommended.expense
    ]
    contenders = [result for result in cheaper if result.standing != "beaten" and result.stopped != "no_better"]
    near = [result for result in cheaper if result.loss < verdict.contest.margin]
    return min(contenders or near, key=lambda result: result.expense, default=None)


def _saving(rival: Result, verdict: Verdict) -> Note:
    unit, dearer = verdict.contest.unit or "", verdict.recommended.expense
    price = _price(rival.contestant, verdict.contest)
    if math.isfinite(dearer):
        share = 1 - rival.expense / dearer
        price = _SAVINGS[unit].format(f"{share:.1%}" if 0.99 < share < 1 else f"{share:.0%}")
        price += f", at {dollars(1000 * rival.expense)}," if unit == "dollars" else ""
    scored = f"was {stopped_at(rival.size)} examples" if rival.score is None else f"scores {score(rival.score)}"
    risk = score(bounded_loss(rival, verdict.contest)) or "far"
    return Note("cheaper", f"{name_of(rival.contestant)} {price} and {scored}, but could be {risk} behind the best.")


def _has_few_prompts(contestant: Contestant) -> bool:
    merit = contestant.merits[-1]
    if contestant.suite:  # few rows leave some of their prompts unused
        dealt = min(series.signature.options.get("prompts", 1) for series in contestant.suite)
    else:
        dealt = min((len(set(clusters)) for _, clusters in merit.clusterings), default=1)
    return bool(merit.clusterings or merit.seeds) and dealt < ENOUGH_PROMPTS


def _rivals(verdict: Verdict) -> str | None:
    """Says how the others stand to the recommended contestant. Those that a race has ruled out have their own notes."""
    choice, leader = verdict.recommended, verdict.unbeaten[0]
    if choice.standing == "best":
        beaten = [result for result in verdict.results if result is not choice]
        return f"{name_of(choice.contestant)} beats {_with_scores(beaten)}."
    if leader.standing == "best":
        return f"{_with_scores([leader])} is the best, by more than chance."
    if not (
        others := [result for result in verdict.unbeaten if result is not choice and result.stopped != "no_better"]
    ):
        return None
    return f"{_with_scores(others)} could be the best{' too' if choice.standing != 'beaten' else ''}{_beaten(verdict)}."


def _beaten(verdict: Verdict) -> str:
    count = len(verdict.results) - len(verdict.unbeaten)
    return f", and {'one is' if count == 1 else f'{count} are'} beaten" if count else ""


def _with_scores(results: Sequence[Result]) -> str:
    """Lists a few contestants with their scores. Of many, it counts them and names the best."""
    names = [f"{name_of(result.contestant)} ({score_or_stop(result)})" for result in results]
    return listed(names) if len(names) <= _MOST_NAMED + 1 else f"{len(names)} others led by {names[0]}"


def _stops(verdict: Verdict) -> Iterator[Note]:
    for reason, why in WHY_STOPPED.items():
        stopped = [result.contestant for result in verdict.results if result.stopped == reason]
        by_size = grouped(stopped, lambda contestant: contestant.merits[-1].size)
        if parts := [
            f"{listed(list(map(name_of, contestants)))} after {size:,} examples"
            for size, contestants in by_size.items()
        ]:
            yield Note("race", f"The race stopped {'; '.join(parts)}{', each' if stopped[1:] else ','} because {why}.")


def _repeats(contest: Contest) -> Iterator[Note]:
    merit = max((contestant.merits[-1] for contestant in contest.contestants), key=lambda merit: merit.size)
    if 10 * (repeats := merit.size - merit.distinct_size) >= merit.size:
        text = f"{repeats:,} of the {merit.size:,} examples repeat the input of another, so they add no certainty."
        yield Note("rows", text)


def narrower_answers(findings: Findings) -> Iterator[Note]:
    """Says which format and which model is best over all, and whether the one depends on the other."""
    if findings.narrower and not findings.finds_a_difference and not findings.by:
        advice = "To ask only which format is best, or only which model, give --by format or --by model to leaderboard."
        yield Note("narrower", advice)
    elif findings.narrower:
        for by, verdict in findings.narrower.items():
            if by != findings.by:
                yield Note("narrower", f"{OVER[by]}, {_standing(verdict)}")
        yield Note("narrower", _dependence(findings))
    if findings.left_out and (findings.by or findings.finds_a_difference):
        names = list(map(name_of, findings.left_out))
        shown = listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "contestant")
        text = f"The means over models and formats leave out {shown}, so that every model has every format."
        yield Note("narrower", text)


def _standing(verdict: Verdict) -> str:
    leader, *contenders = verdict.unbeaten
    name, scored = name_of(leader.contestant), f"{verdict.contest.metric.name} {score_or_stop(leader)}"
    if not contenders:
        others = [result for result in verdict.results if result is not leader]
        return f"{name} is the best, with {scored}: it beats {_with_scores(others)}."
    return f"{name} is ahead with {scored}, but {_with_scores(contenders)} could be as good{_beaten(verdict)}."


def _dependence(findings: Findings) -> str:
    if findings.format_depends_on_model is None:
        return "Whether the best format depends on the model is not known yet."
    if findings.format_depends_on_model:
        return "The best format depends on the model: each format is beaten by another for some model."
    formats = findings.formats_good_for_all
    verb = "are" if formats[1:] else "is"
    return f"The format need not depend on the model: {listed(formats)} {verb} good enough for each."


def in_sentences(findings: Findings) -> list[Note]:
    return [*decision(findings), *narrower_answers(findings)]


def method(verdict: Verdict) -> str:
    """Describes the procedure, for a paper."""
    contest = verdict.contest
    merits = [contestant.merits[-1] for contestant in contest.contestants]
    noise = ["with an allowance for unseen losses"]
    if any(estimate.clusterings for estimate in merits):
        noise.append("clustered by prompt")
    if any(estimate.seeds for estimate in merits):
        noise.append("with a moderated variance over seeds added")
    pairs = f"All {math.comb(len(merits), 2):,} pairs of {len(merits)}" if len(merits) > 2 else "The"
    race = f", in up to {len(contest.rounds)} rounds with Pocock's boundary" if contest.is_race else ""
    return (
        f"{pairs} contestants got a two-sided paired t-test ({listed(noise)}) on "
        f"{counted(verdict.recommended.size, 'example')}, with Shaffer's step-down correction to a familywise error "
        f"rate of {100 * contest.level:.2g}%{race}; losses are bounded by Hsu's multiple comparisons with the best, "
        f"and good enough means a bound under {contest.margin:g}."
    )
