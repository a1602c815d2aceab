"""A triage as records, as sentences, as a sheet to check, and as a curve."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import counted, dollars, listed, score
from cocogen_tasks.core.paths import Leaf, values_of
from cocogen_tasks.files.review_columns import CONFIDENCE, FROM_COLUMN, FROM_THE_ANSWER, FROM_THE_CHECKERS
from cocogen_tasks.prompting.confidence import Claim
from cocogen_tasks.report.review_sheets import cells_by_value
from cocogen_tasks.report.verdict_tables import records
from cocogen_tasks.runs.checked import AnswerSource, CheckedRow
from cocogen_tasks.runs.review import ReviewLine
from cocogen_tasks.statistics.cascade import JudgedCascade
from cocogen_tasks.statistics.promise import step_for
from cocogen_tasks.statistics.triage import Sorting

COLUMNS = ("id", "field", "value", "confidence", "accepted", "agreement", "suggested", "right")
_MOST_NAMED = 4
#: The precision of a smaller share of the values is mostly noise.
_LEAST_DRAWN = 0.05
#: The notes of the sheet's lines with no gold, and where each gets its label from.
ACCEPTED, TO_CHECK, MAY_BE_MISSING = "accepted", "to check", "to check, may be missing"
_SOURCES = {ACCEPTED: FROM_THE_ANSWER, TO_CHECK: FROM_THE_ANSWER, MAY_BE_MISSING: FROM_THE_CHECKERS}


@dataclass(frozen=True)
class SortedValue:
    row: CheckedRow
    claim: Claim
    confidence: float
    accepted: bool
    #: Its row in the table of values, if there is gold.
    scored: Leaf | None


def sorted_values(sorting: Sorting) -> list[SortedValue]:
    """Gives every value of every row, the most doubtful first."""
    rule, found = sorting.rule, []
    for row in sorting.rows:
        for at, (claim, confidence) in enumerate(zip(row.claims, rule.confidences(row.claims, row.fold), strict=True)):
            scored = row.scored[at] if row.scored else None
            found.append(SortedValue(row, claim, confidence, rule.accepts(claim, confidence), scored))
    return sorted(found, key=lambda value: (value.accepted, value.confidence))


def value_records(sorting: Sorting, values: Sequence[SortedValue]) -> list[dict[str, Any]]:
    return [
        {"id": value.row.example.id, "field": value.claim.path, "value": value.claim.value}
        | {"confidence": value.confidence, "accepted": value.accepted}
        | {"agreement": value.claim.agreement(sorting.rule.checkers), "suggested": value.claim.suggested}
        | {"right": value.scored and value.scored.outcome == "right"}
        for value in values
    ]


def to_act_on(values: Sequence[SortedValue]) -> list[SortedValue]:
    """Gives the values of the rows with no gold, or all if every row has gold."""
    return [value for value in values if value.row.scored is None] or list(values)


# Sentences


def advice(sorting: Sorting, values: Sequence[SortedValue]) -> list[str]:
    """Says what to accept and what to check, and then what is promised."""
    values, noun = to_act_on(values), "values" if has_fields(sorting.series.benchmark) else "answers"
    given, rows = (
        [value for value in values if value.claim.value is not None],
        {value.row.example.id for value in values},
    )
    labelled, target = counted(len(sorting.evidence), "labelled row"), f"{100 * sorting.precision:g}%"
    if not (step := sorting.step):
        return [f"Check all {noun}: {labelled} can't promise that {target} of any part are right.", *_instead(sorting)]
    to_check = {value.row.example.id for value in values if not value.accepted}
    share = sum(value.accepted for value in given) / max(len(given), 1)
    percent = min(round(100 * share), 99 if share < 1 else 100)
    rest = f", and check the rest, in {counted(len(to_check), 'row')}" if to_check else ""
    whose = f"{counted(len(rows), 'row')} with no gold" if values and values[0].row.scored is None else ""
    sentences = [
        f"Accept {percent}% of the {noun} as they are{rest}.",
        f"That is of the {len(given):,} {noun} that {sorting.answerer.name} "
        f"gives in {whose or counted(len(rows), 'row')}.",
        f"On rows like the {labelled}, at least {target} of the accepted {noun} are right, 95 times in 100.",
        f"On those rows, {step.precision:.1%} of them are right, against {sorting.fit.steps[-1].precision:.1%} of all.",
    ]
    if lacking := len(values) - len(given):
        sentences.append(f"Also listed as possibly missing: {counted(lacking, noun[:-1])}.")
    return sentences


def _instead(sorting: Sorting) -> Iterator[str]:
    steps, attainable = sorting.fit.steps, sorting.attainable
    if attainable and (step := step_for(steps, attainable)):
        yield f"They can promise --precision {attainable:g}, which accepts {step.share:.0%} of them."
    best = max(steps, key=lambda threshold: threshold.promised, default=None)
    if best and best.precision > sorting.precision:
        growth = (best.precision - best.promised) / (best.precision - sorting.precision)
        # With no wrong value in sight the limit closes in as fast as rows are added, and else as their square root.
        needed = 10 * math.ceil(len(sorting.evidence) * growth ** (1 if best.precision == 1 else 2) / 10)
        yield f"About {needed:,} labelled rows would promise {sorting.precision:g}, if they are like these."
    elif best:
        yield f"Even of the surest part only {best.precision:.0%} are right. Add a checker, such as another model."


def checker_records(sorting: Sorting) -> list[dict[str, Any]]:
    """Gives each checker's price, whether it is worth that, and if so the share that is accepted up to it."""
    chosen = dict(sorting.worthwhile())
    return [
        {"name": source.name, "cost": 0.0 if source is sorting.answerer else source.dollars}
        | {"worth_it": source in chosen, "share": chosen.get(source)}
        for source in dict.fromkeys([*chosen, *sorting.checkers])
    ]


def on_checkers(sorting: Sorting, checkers: Sequence[dict[str, Any]]) -> Iterator[str]:
    def priced(some: Sequence[dict[str, Any]]) -> str:
        costs = [checker["cost"] for checker in some]
        return "" if None in costs else f", for {dollars(1000 * sum(costs))} per 1,000 examples"

    kept, dropped = ([checker for checker in checkers if checker["worth_it"] == is_so] for is_so in (True, False))
    names = ["its own votes" if checker["name"] == sorting.answerer.name else checker["name"] for checker in kept]
    at = "" if sorting.step else f"At a precision of {sorting.attainable:g}, "
    if not dropped:
        yield f"It is checked by {listed(names)}{priced(kept)}.{' Each is needed.' if kept[1:] else ''}"
    else:
        others = (
            listed([checker["name"] for checker in dropped])
            if len(dropped) <= _MOST_NAMED
            else f"{len(dropped)} others"
        )
        yield f"Keep as checkers only {listed(names)}{priced(kept)}, and drop {others}{priced(dropped)}."
        yield (
            f"{at}{'t' if at else 'T'}hose that you keep accept {kept[-1]['share']:.0%} on the labelled rows, and all "
            f"of them {sorting.fit.share_at(sorting.attainable):.0%}. Name them with --checkers."
        )
    if sorting.left_out:
        yield f"These have answered too few of its rows to be checkers: {'; '.join(sorting.left_out)}."
    yield from _absent(sorting)


def _absent(sorting: Sorting) -> Iterator[str]:
    unlabelled = {row.example.id for row in sorting.rows if row.scored is None}

    def lacks(checker: AnswerSource) -> int:
        return len(unlabelled - {sample.example.id for sample in checker.samples})

    for checker in filter(lacks, sorting.checkers):
        rows = counted(lacks(checker), "row")
        yield f"{checker.name} has not answered {rows} with no gold, so it can't confirm their values."


def on_cascade(judged: JudgedCascade) -> list[str]:
    cascade, verdict, contestant, rival = judged.cascade, judged.verdict, judged.contestant, judged.rival
    result, gap, margin = verdict.result_of(contestant), verdict.advantage(contestant, rival), verdict.contest.margin
    ours, theirs = (other.expenses["dollars"] for other in (contestant, rival))
    standing = {
        True: f"It is good enough: at worst {score(result.loss_at_most)} behind the best.",
        False: f"It is not good enough: at least {score(result.loss_at_least)} behind the best.",
        None: f"Whether it is within the margin of {margin:g} is not known yet: it could be "
        f"{score(result.loss_at_most)} behind the best.",
    }[result.good_enough]
    choice = "the cascade" if result.recommended else verdict.recommended.contestant.name
    more = f" About {counted(result.more_examples, 'more example')} would show it." if result.more_examples else ""
    return [
        f"Ask {cascade.first.name} and {cascade.second.name}, and {cascade.dear.name} only for the "
        f"{judged.passed_on:.0%} of the rows on which they disagree.",
        f"On {counted(result.size, 'row')} that did not choose it, this scores {score(result.score)} in "
        f"{verdict.contest.metric.name}, and {rival.name} alone {score(verdict.result_of(rival).score)}. The gap is "
        f"{gap.value:+.3f}.",
        f"It costs {dollars(1000 * ours)} for 1,000 examples, against {dollars(1000 * theirs)}.",
        standing + more,
        f"On those rows, the verdict recommends {choice}.",
    ]


def cascade_json(judged: JudgedCascade) -> dict[str, Any]:
    names = {role: source.name for role, source in vars(judged.cascade).items()}
    return names | {"passed_on": judged.passed_on, "verdict": records(judged.verdict)}


# The sheet


def sheet_cells(sorting: Sorting, values: Sequence[SortedValue]) -> list[dict[str, str]]:
    """Makes a review whose first lines are the values to check. Like any review, it holds all of the data."""
    lines = {(line.example.id, line.field): line for line in _answered(to_act_on(values))}
    for row in (row for row in sorting.rows if row.scored is not None):
        for path, gold in values_of(row.example.gold) if has_fields(sorting.series.benchmark) else ():
            line = lines.get((row.example.id, path), ReviewLine(row.example, path, True, gold))
            lines[row.example.id, path] = replace(line, has_gold=True, gold=gold)
    table = cells_by_value(list(lines.values()), sorting.series)
    for cells in table:
        cells[FROM_COLUMN] = _SOURCES.get(cells["note"], cells[FROM_COLUMN])
    return [{CONFIDENCE if name == "agreement" else name: cell for name, cell in row.items()} for row in table]


def _answered(values: Sequence[SortedValue]) -> Iterator[ReviewLine]:
    """Yields a line for each value. Of two with one path, as a missing item of a list may have, the second moves on."""
    by_row = grouped(values, lambda value: value.row.example.id)
    paths = {id(value): path for its_values in by_row.values() for value, path in _free_paths(its_values)}
    for sorted_value in values:
        shown = sorted_value.claim.suggested if sorted_value.claim.value is None else sorted_value.claim.value
        note = (
            ACCEPTED if sorted_value.accepted else TO_CHECK if sorted_value.claim.value is not None else MAY_BE_MISSING
        )
        if sorted_value.scored:
            note = "" if sorted_value.accepted else "doubtful"
        yield ReviewLine(
            sorted_value.row.example,
            paths[id(sorted_value)],
            False,
            None,
            shown,
            max(sorted_value.confidence, 1e-9),
            note,
        )


def _free_paths(values: Sequence[SortedValue]) -> Iterator[tuple[SortedValue, str]]:
    taken = set[str]()
    for value in sorted(values, key=lambda sorted_value: sorted_value.claim.value is None):
        path = value.scored.path if value.scored else value.claim.path
        while path in taken and "[" in path:
            before, _, rest = path.rpartition("[")
            index, _, after = rest.partition("]")
            path = f"{before}[{int(index) + 1}]{after}" if index.isdecimal() else f"{path}[0]"
        taken.add(path)
        yield value, path


# The curve


def curve(sorting: Sorting) -> dict[str, Any]:
    """Gives the precision against the share that is checked, as points in a picture of 100 by 100."""
    steps = [step for step in sorting.fit.steps if step.share >= _LEAST_DRAWN]
    promising = [step for step in steps if step.promised]
    lowest = min(sorting.precision, *(step.precision for step in steps), *(step.promised for step in promising))
    bottom = min(math.floor(10 * lowest) / 10, 0.9)

    def at(share: float, precision: float) -> tuple[float, float]:
        return round(100 * (1 - share), 1), round(100 * (1 - precision) / (1 - bottom), 1)

    return {
        "measured": [at(step.share, step.precision) for step in steps],
        "promised": [at(step.share, step.promised) for step in promising],
        "target": at(0, sorting.precision)[1],
        "chosen": sorting.step and at(sorting.step.share, sorting.step.precision),
        "bottom": f"{bottom:.0%}",
    }
