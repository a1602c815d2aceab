"""The one writer of verdicts: as sentences, as a table and as plain data."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from cocogen_tasks.report.numbers import counted, dollars, listed, score
from cocogen_tasks.report.tables import Table
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.findings import Dependence, Findings
from cocogen_tasks.statistics.verdict import ENOUGH_PROMPTS, Place, Verdict

_MOST_NAMED = 3
_OVER = {"format": "Over all models", "model": "Over all formats"}
UNITS = {"dollars": "dollars for 1,000", "tokens": "tokens", "seconds": "seconds"}


def name_of(one: Contestant, contest: Contest, known_model: str | None = None) -> str:
    """It leaves out a model that the reader knows."""
    name = " as ".join(filter(None, ("" if one.model == known_model and one.format else one.model, one.format)))
    namesakes = sum((other.model, other.format) == (one.model, one.format) for other in contest.contestants)
    return f"{name} ({one.setting})" if namesakes > 1 else name


def short_name(one: Contestant, contest: Contest) -> str:
    """Without a model that all share."""
    return name_of(one, contest, one.model if all(other.model == one.model for other in contest.contestants) else None)


def decision(findings: Findings, floor: float | None = None) -> list[str]:
    """Says what was found in three sentences, or for a tag in one for each value, and then on which rows.

    `floor` is given if the leader is no better.
    """
    if None not in findings.asked:
        return [
            f"For {findings.by} {value}, {_standing(one)}" for value, one in findings.asked.items()
        ] + findings.notes
    verdict = findings.asked[None]
    sentences = [f"{_OVER[findings.by]}, {_standing(verdict)}" if findings.by else _standing(verdict)]
    if floor is not None:
        sentences.append(f"That is no better than the {score(floor)} of an answer that needs no model.")
    return [*sentences, *_advice(verdict)][:3] + findings.notes


def _standing(verdict: Verdict) -> str:
    leader, *contenders = verdict.unbeaten
    name, beaten = name_of(leader.contestant, verdict.contest), len(verdict.places) - len(verdict.unbeaten)
    scored = f"{verdict.contest.metric} {score(leader.score)}"
    if not contenders and not beaten:
        return f"{name} has {scored}."
    if not contenders:
        others = [place for place in verdict.places if place is not leader]
        return f"{name} is the best, with {scored}: it beats {_with_scores(others, verdict)}."
    rest = f", and {'one is' if beaten == 1 else f'{beaten} are'} beaten" if beaten else ""
    return f"{name} is ahead with {scored}, but {_with_scores(contenders, verdict)} could be as good{rest}."


def _with_scores(places: Sequence[Place], verdict: Verdict) -> str:
    """Those of the leader's own model come first, by their format alone."""
    shown, model = (
        places if len(places) <= _MOST_NAMED + 1 else places[:_MOST_NAMED],
        verdict.unbeaten[0].contestant.model,
    )
    names = [
        f"{name_of(one.contestant, verdict.contest, model)} ({_score(one)})"
        for one in sorted(shown, key=lambda one: one.contestant.model != model)
    ]
    return listed(names + [f"{len(places) - len(shown)} more"] * (len(places) > len(shown)))


def _score(place: Place) -> str:
    return stopped_at(place.size) if place.score is None else score(place.score)


def stopped_at(size: int) -> str:
    return f"stopped at {size:,}"


def _advice(verdict: Verdict) -> Iterator[str]:
    """The cheapest that is good enough, and then the cheapest that might be."""
    contest, leader, choice = verdict.contest, verdict.unbeaten[0], verdict.choice
    if choice is None:
        name = short_name(leader.contestant, contest)
        yield f"Whether any is good enough is not known yet: {name} {_to_tell(leader, contest)}"
        return
    if len(verdict.places) == 1:
        return
    name = short_name(choice.contestant, contest)
    cheapest = f"the cheapest that is good enough, at {_expense(choice, contest)}" if contest.unit else "good enough"
    if choice.standing != "best":
        yield f"Choose {name}, which is {cheapest}: it loses at most {score(choice.loss_at_most)} to the best."
    elif contest.unit and sum(bool(one.good_enough) for one in verdict.places) > 1:
        yield f"It is also {cheapest}."
    unknown = [one for one in verdict.places if one.good_enough is None]
    if (cheaper := min(unknown, key=verdict.expense, default=None)) and verdict.expense(cheaper) < verdict.expense(
        choice
    ):
        name, price = short_name(cheaper.contestant, contest), _expense(cheaper, contest)
        yield f"Whether {name}, at {price}, is good enough is not known yet: it {_to_tell(cheaper, contest)}"


def _to_tell(place: Place, contest: Contest) -> str:
    loss = "any amount" if math.isinf(place.loss_at_most) else f"up to {score(place.loss_at_most)}"
    doubt = f"could lose {loss} to the best, where {contest.margin:g} is allowed"
    if place.size < 2:
        return f"{doubt}, and one example can't tell."
    if place.more_examples is None:
        return f"{doubt}, and its loss is too near to that for more examples to tell."
    prompts = f", with --prompts {ENOUGH_PROMPTS}," if place.needs_prompts else ""
    return f"{doubt}, and about {counted(place.more_examples, 'more example')}{prompts} would tell."


def _expense(place: Place, contest: Contest) -> str:
    if (amount := place.contestant.expenses.get(contest.unit or "")) is None:
        return "a price that is not known"
    if contest.unit == "dollars":
        return f"{dollars(1000 * amount)} for 1,000 examples"
    return f"{amount:,.0f} tokens an example" if contest.unit == "tokens" else f"{amount:.3g} seconds an example"


def narrower_answers(findings: Findings) -> Iterator[str]:
    if findings.dependence and not findings.finds_a_difference and not findings.by:
        yield "To ask only which format is best, or only which model, give --by format or --by model to leaderboard."
    elif findings.dependence:
        yield from (f"{_OVER[by]}, {_standing(one)}" for by, one in findings.narrower.items() if by != findings.by)
        yield _dependence(findings.dependence)
    if findings.left_out and (findings.by or findings.finds_a_difference):
        names = [name_of(one, findings.whole.contest) for one in findings.left_out]
        shown = listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "contestant")
        yield f"The means over models and formats leave out {shown}, so that every model has every format."


def in_sentences(findings: Findings, floor: float | None) -> list[str]:
    return [*decision(findings, floor), *narrower_answers(findings)]


def _dependence(dependence: Dependence) -> str:
    if dependence.depends is None:
        return "Whether the best format depends on the model is not known yet."
    if dependence.depends:
        return "The best format depends on the model: each format is beaten by another for some model."
    formats = dependence.good_for_all
    verb = "are" if formats[1:] else "is"
    return f"The format need not depend on the model: {listed(formats)} {verb} good enough for each."


def method(verdict: Verdict) -> str:
    """For a paper."""
    contest, leader = verdict.contest, verdict.unbeaten[0]
    merits = [one.showings[-1].merit for one in contest.contestants]
    noise = ["clustered by prompt"] * any(one.clusterings for one in merits)
    noise += ["with a moderated variance over seeds added"] * any(one.seeds for one in merits)
    test = f"a two-sided paired t-test{f' ({listed(noise)})' if noise else ''}"
    pairs = f"All {math.comb(len(merits), 2):,} pairs of {len(merits)}" if len(merits) > 2 else "The"
    race = (
        f", in up to {len(contest.rounds)} rounds with Pocock's boundary, dropping beaten contestants"
        if contest.is_race
        else ""
    )
    return (
        f"{pairs} contestants got {test} on {counted(leader.size, 'example')}, with Shaffer's "
        f"step-down correction to a familywise error rate of {100 * contest.level:.2g}%{race}; bounds on losses are "
        f"simultaneous Bonferroni intervals at the same rate, and good enough means a bound under {contest.margin:g}."
    )


def verdict_tables(findings: Findings, where: str, label: str) -> list[Table]:
    """Of the question that was asked, and then of those that follow it up."""
    parts = {f"for {findings.by} {value}": one for value, one in findings.asked.items() if value is not None}
    if findings.by in _OVER:
        parts[f"by {findings.by}"] = findings.asked[None]
    parts[""] = findings.whole
    if findings.finds_a_difference:
        parts |= {f"by {by}": one for by, one in findings.narrower.items()}
    return [
        _table(one, f"{' '.join(filter(None, ('Verdict', part)))}: {where}", f"{label}-verdict {part}".strip())
        for part, one in parts.items()
        if len(one.places) > 1
    ]


def _table(verdict: Verdict, title: str, label: str) -> Table:
    contest, unit = verdict.contest, verdict.contest.unit
    names = [name for name in ("model", "format") if getattr(contest.contestants[0], name)]
    names += ["setting"] * (len({one.setting for one in contest.contestants}) > 1)
    headers = ["rank", *names, contest.metric, "standing", "loses at most", "good enough"]
    rows = []
    for place in verdict.places:
        row = [str(place.rank), *(getattr(place.contestant, name) for name in names), _score(place), place.standing]
        row += [score(place.loss_at_most), {True: "yes", False: "no", None: "not known"}[place.good_enough]]
        rows.append(row + [expense_of(place, verdict)] * bool(unit))
    unbeaten = frozenset((at, len(names) + 1) for at, place in enumerate(verdict.places) if place.standing != "beaten")
    return Table(title, headers + ([UNITS[unit]] if unit else []), rows, [method(verdict)], label, unbeaten)


def expense_of(place: Place, verdict: Verdict) -> str:
    """In the contest's unit."""
    amount, unit = verdict.expense(place), verdict.contest.unit
    if math.isinf(amount):
        return "not known"
    return dollars(1000 * amount) if unit == "dollars" else f"{amount:,.0f}" if unit == "tokens" else f"{amount:.3g}"


def records(verdict: Verdict) -> list[dict[str, Any]]:
    return [
        {
            "model": place.contestant.model or None,
            "format": place.contestant.format or None,
            "score": place.score,
            **standing_json(place),
            "more_examples": place.more_examples,
            "n": place.size,
            "setting": place.contestant.setting,
            "cost": place.contestant.expenses.get("dollars"),
        }
        for place in verdict.places
    ]


def standing_json(place: Place) -> dict[str, Any]:
    return {
        "standing": place.standing,
        "loss_at_most": None if math.isinf(place.loss_at_most) else place.loss_at_most,
        "good_enough": bool(place.good_enough),
        "rank": place.rank,
    }


def findings_json(findings: Findings, floor: float | None = None) -> dict[str, Any]:
    first = next(iter(findings.asked.values()))
    return {
        "metric": first.contest.metric,
        "margin": first.contest.margin,
        "by": findings.by,
        "decision": decision(findings, floor),
        "method": method(first),
        "contestants": records(findings.whole),
        **{f"by_{by}": records(one) for by, one in findings.narrower.items()},
        **({"asked": asked_records(findings)} if findings.by else {}),
        "format_depends_on_model": findings.dependence and findings.dependence.depends,
    }


def asked_records(findings: Findings) -> list[dict[str, Any]]:
    return [
        record if value is None else record | {str(findings.by): value}
        for value, one in findings.asked.items()
        for record in records(one)
    ]
