"""The report's first screen: for each task its verdict, and a picture from which to choose."""

from dataclasses import dataclass
from typing import Any

from cocogen_tasks.report.leaderboard import Board
from cocogen_tasks.report.leaderboard_tables import Leaderboard
from cocogen_tasks.report.numbers import score
from cocogen_tasks.report.summary import said_of
from cocogen_tasks.report.tables import Table
from cocogen_tasks.report.verdicts import UNITS, expense_of, name_of, short_name, stopped_at
from cocogen_tasks.statistics.verdict import Place, Verdict


@dataclass(frozen=True)
class Decision:
    title: str
    sentences: list[str]
    labels: list[str]
    details: list[str]
    chart: dict[str, Any] | None


def decisions(leaderboard: Leaderboard) -> list[Decision]:
    found = []
    for title, said in said_of(leaderboard).items():
        own = said.of
        floor, sign = (own.floor, own.metric.merit(1.0)) if isinstance(own, Board) else (0.0, 1.0)
        chart = _chart(own.findings.whole, floor, sign) if own.findings else None
        found.append(Decision(title, said.decision, said.labels, said.details, chart))
    return found


def _chart(verdict: Verdict, floor: float | None, sign: float) -> dict[str, Any]:
    """Better is to the right. The axis spans the contestants, and a floor that is far below is only named."""
    scored, margin = [place for place in verdict.places if place.score is not None], verdict.contest.margin
    best = scored[0].score or 0.0
    farthest = max(
        2 * margin, 1e-9, *(min(place.loss_at_most, place.loss + verdict.contest.scale / 2) for place in scored)
    )
    behind = None if floor is None else sign * (best - floor)
    is_shown = behind is not None and behind < 2.5 * farthest
    losses = [0, farthest, *([behind] if is_shown and behind is not None else ())]
    left, right = max(losses) + 0.04 * farthest, min(losses) - 0.04 * farthest

    def at(loss: float) -> float:
        return round(100 * min(max((left - loss) / (left - right), 0), 1), 1)

    rows = [
        {
            "name": short_name(place.contestant, verdict.contest),
            "score": stopped_at(place.size) if place.score is None else score(place.score),
            "behind": score(place.loss) if place.loss > 5e-4 and place.score is not None else "",
            "at": None if place.score is None else at(place.loss),
            "range": (at(place.loss_at_most), at(place.loss_at_least)),
            "cost": expense_of(place, verdict),
            **_standing(place, verdict),
        }
        for place in verdict.places
    ]
    where = "" if floor is None else f" The floor is {score(floor)}{'' if is_shown else ', far to the left'}."
    return {
        "metric": verdict.contest.metric,
        "unit": UNITS.get(verdict.contest.unit or ""),
        "rows": rows,
        "band": (at(margin), at(0)),
        "floor_at": at(behind) if is_shown and behind is not None else None,
        "ends": (score(best - sign * max(losses)), score(best - sign * min(losses))),
        "caption": f"The margin is {margin:g}.{where}",
    }


def _standing(place: Place, verdict: Verdict) -> dict[str, str]:
    if len(verdict.places) == 1:
        return {"kind": "open", "word": ""}
    if place is verdict.choice:
        return {"kind": "choice", "word": "choose this"}
    if place.good_enough:
        return {"kind": "good", "word": "the best" if place.standing == "best" else "good enough"}
    return (
        {"kind": "beaten", "word": "beaten"}
        if place.standing == "beaten"
        else {"kind": "open", "word": "could be the best"}
    )


def overview(leaderboard: Leaderboard) -> Table | None:
    """A row for each of several tasks."""
    boards = [board for board in leaderboard.main_boards if board.findings]
    rows = list(map(_overview_row, boards))
    headers = ["task", "ahead", "score", "floor", *["code against text"] * any(row[-1] for row in rows)]
    return Table("Every task", headers, [row[: len(headers)] for row in rows]) if len(boards) > 1 else None


def _overview_row(board: Board) -> list[str]:
    assert board.findings
    verdict = board.findings.whole
    leader, *others = verdict.unbeaten
    name = name_of(leader.contestant, verdict.contest) + f", or {len(others)} more" * bool(others)
    gains = [row.gains["code", "text"] for row in board.runs if ("code", "text") in row.gains]
    wins = [sum(one.is_significant and sign * board.metric.merit(one.value) > 0 for one in gains) for sign in (1, -1)]
    said = ", ".join(
        f"{form} wins for {count} of {len(gains)}" for form, count in zip(("code", "text"), wins, strict=True) if count
    )
    value = f"{board.metric.name} {score(leader.score)}" + " †" * (board.floor_not_passed is not None)
    return [board.run.benchmark.name, name, value, score(board.floor), said or "no clear gap" * bool(gains)]
