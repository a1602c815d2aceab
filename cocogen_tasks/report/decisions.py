"""The report's first screen: for each task its verdict, and a picture from which to choose."""

from typing import Any

from cocogen_tasks.core.notes import texts
from cocogen_tasks.report.boards import Board, code_and_text
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.numbers import score
from cocogen_tasks.report.summary import sections
from cocogen_tasks.report.tables import Cell, Table
from cocogen_tasks.report.verdict_tables import UNITS, expense_of
from cocogen_tasks.report.verdicts import is_no_better_than_the_floor, score_or_stop, short_name
from cocogen_tasks.statistics.verdict import Result, Verdict

#: The kinds of notes that stand above the picture. Those on labels stand below it, and the rest are folded away.
_ABOVE = ("choice", "cheaper", "floor", "standing", "advice", "rows", "tuned", "untested", "rule")


def decisions(leaderboard: Leaderboard) -> list[dict[str, Any]]:
    return [
        {
            "title": title,
            "sentences": texts(note for note in notes if note.kind in _ABOVE),
            "labels": texts(note for note in notes if note.kind == "labels"),
            "details": texts(note for note in notes if note.kind not in (*_ABOVE, "labels")),
            "chart": findings and _chart(findings.whole),
        }
        for title, findings, notes in sections(leaderboard)
    ]


def _chart(verdict: Verdict) -> dict[str, Any]:
    """Better is to the right. The axis spans the contestants, and a floor that is far below is only named."""
    contest = verdict.contest
    scored, margin = [result for result in verdict.results if result.score is not None], contest.margin
    best, floor, sign = scored[0].score or 0.0, contest.floor, contest.metric.merit(1.0)
    farthest = max(
        2 * margin, 1e-9, *(min(result.loss_at_most, result.loss + contest.metric.scale / 2) for result in scored)
    )
    behind = None if floor is None else sign * (best - floor)
    is_shown = behind is not None and behind < 2.5 * farthest
    losses = [0, farthest, *([behind] if is_shown and behind is not None else ())]
    left, right = max(losses) + 0.04 * farthest, min(losses) - 0.04 * farthest

    def at(loss: float) -> float:
        return round(100 * min(max((left - loss) / (left - right), 0), 1), 1)

    rows = [
        {
            "name": short_name(result.contestant, verdict.contest),
            "score": score_or_stop(result),
            "behind": score(result.loss) if result.loss > 5e-4 and result.score is not None else "",
            "at": None if result.score is None else at(result.loss),
            "range": (at(result.loss_at_most), at(result.loss_at_least)),
            "cost": expense_of(result, verdict),
            **_standing(result, verdict),
        }
        for result in verdict.results
    ]
    where = "" if floor is None else f" The floor is {score(floor)}{'' if is_shown else ', far to the left'}."
    return {
        "metric": contest.metric.name,
        "unit": UNITS.get(verdict.contest.unit or ""),
        "rows": rows,
        "band": (at(margin), at(0)),
        "floor_at": at(behind) if is_shown and behind is not None else None,
        "ends": (score(best - sign * max(losses)), score(best - sign * min(losses))),
        "caption": f"The margin is {margin:g}.{where}",
    }


def _standing(result: Result, verdict: Verdict) -> dict[str, str]:
    if result.recommended:
        return {"kind": "choice", "word": "choose this" if len(verdict.results) > 1 else ""}
    if result.good_enough:
        return {"kind": "good", "word": "the best" if result.standing == "best" else "good enough"}
    if result.standing == "beaten":
        return {"kind": "beaten", "word": "beaten"}
    if result.stopped == "no_better":
        return {"kind": "beaten", "word": "not much better"}
    return {"kind": "open", "word": "could be the best"}


def overview(leaderboard: Leaderboard) -> Table | None:
    """A row for each of several tasks."""
    boards = [board for board in leaderboard.main_boards if board.findings]
    rows = list(map(_overview_row, boards))
    headers = ["task", "choose", "score", "floor", *["code against text"] * any(row[-1] for row in rows)]
    return Table("Every task", headers, [row[: len(headers)] for row in rows]) if len(boards) > 1 else None


def _overview_row(board: Board) -> list[str]:
    assert board.findings
    verdict, choice = board.findings.whole, board.findings.whole.recommended
    every = ((row, names, pair) for row in board.rows for names, pair in board.format_pairs(row).items())
    pairs = [pair for row, names, pair in every if names == code_and_text(row)]
    winners = [comparison.better for pair in pairs if (comparison := board.comparison(*pair))]
    wins = {"code": winners.count("a"), "text": winners.count("b")}
    said = ", ".join(f"{form} wins for {count} of {len(pairs)}" for form, count in wins.items() if count)
    value = Cell(f"{board.metric.name} {score(choice.score)}", is_below_floor=is_no_better_than_the_floor(verdict))
    against = said or ("no clear gap" if pairs else "")
    return [board.run.benchmark.name, choice.contestant.name, value, score(board.floor), against]
