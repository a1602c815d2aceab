"""What some runs found, in plain sentences: the decision first, then what fails most, and then what to keep in mind."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from cocogen_tasks.report.failures import glossary, outcomes
from cocogen_tasks.report.labels import label_notes
from cocogen_tasks.report.leaderboard import Board
from cocogen_tasks.report.leaderboard_tables import Leaderboard
from cocogen_tasks.report.numbers import dollars, listed
from cocogen_tasks.report.overall import Overall
from cocogen_tasks.report.verdicts import decision, narrower_answers, short_name
from cocogen_tasks.runs.cautions import gap_cautions, series_cautions
from cocogen_tasks.runs.fields import field_totals
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.comparison import as_decided
from cocogen_tasks.statistics.verdict import Verdict

_MOST_NAMED = 3


@dataclass(frozen=True)
class Said:
    """The sentences on one task, or on several together."""

    of: Overall | Board
    decision: list[str]
    labels: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)


def summary(leaderboard: Leaderboard) -> dict[str, list[str]]:
    """Sentences, by the title of their tasks."""
    return {title: [*one.decision, *one.labels, *one.details] for title, one in said_of(leaderboard).items()}


def said_of(leaderboard: Leaderboard) -> dict[str, Said]:
    found = {}
    for overall in leaderboard.over_several_tasks:
        first, details = decision(overall.findings, overall.floor_not_passed), list(narrower_answers(overall.findings))
        found[f"All of {listed(overall.benchmarks)} ({overall.where})"] = Said(overall, first, details=details)
    for board in leaderboard.main_boards:
        title, findings = f"{board.run.benchmark.name} ({board.where})", board.findings
        while title in found:
            title += "'"  # two draws of the same size from one split
        if not findings or not (leader := board.leader):
            found[title] = Said(board, ["There is no verdict, since --log_samples was not given."])
            continue
        details = [
            *_failures(leader, len(board.contestants) > 1),
            *_shares(leader),
            *narrower_answers(findings),
            *_cautions(board, leader, findings.whole),
            *_expenses(leader),
        ]
        found[title] = Said(board, decision(findings, board.floor_not_passed), list(label_notes(board)), details)
    return found


def _failures(leader: Series, has_rivals: bool) -> Iterator[str]:
    lost: Counter[str] = Counter()
    for run in leader.runs:
        lost.update(outcomes(run).lost)
    whose = " for the leader" * has_rivals
    if not lost:
        yield f"Nothing fails{whose}: all of its answers are right."
        return
    ((kind, amount),) = lost.most_common(1)
    meaning = glossary(leader.benchmark).get(kind, "")
    yield f"What fails most{whose} is {kind}, with {amount / lost.total():.0%} of the lost score. {meaning}".strip()
    fields = [(name, counts) for name, counts in field_totals(leader.runs).items() if any(counts[1:])]
    if worst := [f"{name} ({sum(own[1:]):,} of {sum(own):,} values)" for name, own in fields[:_MOST_NAMED]]:
        yield f"The {'fields that fail' if worst[1:] else 'field that fails'} most: {listed(worst)}."


def _shares(leader: Series) -> Iterator[str]:
    words = {"exact": "wholly right", "valid": "valid for your program"}
    if shares := [
        f"{leader.value(name):.0%} are {text}" for name, text in words.items() if name in leader.first.values
    ]:
        yield f"Of its answers, {listed(shares)}."


def _cautions(board: Board, leader: Series, verdict: Verdict) -> Iterator[str]:
    """On the gaps to the leader's other formats, and to each other model at its best."""
    by_place = sorted(board.logged, key=lambda one: verdict.places.index(verdict.place_of(board.contestants[one])))
    best = {one.model: one for one in reversed(by_place)}
    rivals = [one for one in by_place if one is not leader and (one.model == leader.model or best[one.model] is one)]
    if doubtful := [
        short_name(board.contestants[one], verdict.contest)
        for one in rivals
        if as_decided(leader, one, board.metric, board.differ(leader, one)).depends_on_reading
    ]:
        yield f"The gap to {listed(doubtful)} depends on reading: it changes without unreadable or repaired answers."
    notes = [note for one in rivals for note in gap_cautions(leader, one) if "were parsed" not in note]
    notes += [
        note for one in board.contestants for note in series_cautions(one) if "refused" in note or "server cut" in note
    ]
    yield from (f"Note that {note}." for note in dict.fromkeys(notes))
    if len(board.contestants) > 1 and leader.prompts == 1:
        yield "All of this holds for this one prompt only."


def _expenses(leader: Series) -> Iterator[str]:
    prompt, answer = leader.tokens("prompt"), leader.tokens("answer")
    if prompt is None or answer is None:
        yield "The leader's tokens were not counted, since the back end reports none."
        return
    yield f"The leader takes {prompt:,.0f} prompt tokens and {answer:,.0f} answer tokens for an example."
    if leader.cost is not None:
        yield f"A thousand examples cost {dollars(1000 * leader.cost)}."
