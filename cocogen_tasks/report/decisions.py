"""The report's first screen: for each task its verdict, and a picture from which to choose."""

from typing import Any

from cocogen_tasks.core.notes import score, texts
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.summary import sections
from cocogen_tasks.report.tables import Cell, Table
from cocogen_tasks.report.verdict_tables import UNITS, expense_of
from cocogen_tasks.report.verdicts import bounded_loss, is_no_better_than_the_floor, price_of, score_or_stop, short_name
from cocogen_tasks.statistics.verdict import Result, Verdict

#: The kinds of notes that stand above the picture. Those on labels stand below it, and the rest are folded away.
_ABOVE = ("choice", "cheaper", "floor", "standing", "advice", "rows", "tuned", "untested", "rule")


def decisions(leaderboard: Leaderboard) -> list[dict[str, Any]]:
    """Gives what the page shows of each verdict: its sentences, the runner-up and the floor, and its picture."""
    shown = []
    for title, findings, notes in sections(leaderboard):
        board = next((board for board in leaderboard.main_boards if findings and board.findings is findings), None)
        facts = _facts(findings.whole) if findings else {}
        shown.append(
            {
                "title": title,
                "sentences": texts(note for note in notes if note.kind in _ABOVE),
                "facts": {name: facts[name] for name in ("runner-up", "floor") if facts.get(name)},
                "labels": texts(note for note in notes if note.kind == "labels"),
                "details": texts(note for note in notes if note.kind not in (*_ABOVE, "labels")),
                "chart": findings and _chart(findings.whole, board),
            }
        )
    return shown


def _facts(verdict: Verdict) -> dict[str, str]:
    """Gives what a reader needs in order to choose, under the headings of the table of all tasks."""
    choice, contest = verdict.recommended, verdict.contest
    runner_up = next((result for result in verdict.results if result is not choice), None)
    facts = {
        "choose": choice.contestant.name,
        "score": Cell(f"{contest.metric.name} {score(choice.score)}", False, is_no_better_than_the_floor(verdict)),
        "price": price_of(choice.contestant, contest) or "not known",
        "loses at most": "",
        "runner-up": "",
        "floor": score(contest.floor),
    }
    if runner_up:
        figures = [score_or_stop(runner_up), price_of(runner_up.contestant, contest)]
        facts["runner-up"] = f"{runner_up.contestant.name} ({', '.join(filter(None, figures))})"
        facts["loses at most"] = score(bounded_loss(choice, contest)) or "too few examples to tell"
    return facts


def _chart(verdict: Verdict, board: Board | None) -> dict[str, Any]:
    """Lays out a verdict's picture, in which better is to the right. A floor that is far below is only named."""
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

    levels = board.fails_from if board else {}
    rows = [
        {
            "name": short_name(result.contestant, verdict.contest),
            "score": score_or_stop(result),
            "behind": score(result.loss) if result.loss > 5e-4 and result.score is not None else "",
            "at": None if result.score is None else at(result.loss),
            "range": (at(result.loss_at_most), at(result.loss_at_least)),
            "fails_from": levels.get(result.contestant.name, ""),
            "cost": expense_of(result, verdict),
            **_standing(result, verdict),
        }
        for result in verdict.results
    ]
    where = "" if floor is None or is_shown else " The floor is far to the left."
    return {
        "metric": contest.metric.name,
        "unit": UNITS.get(verdict.contest.unit or ""),
        "fails_from": board.fails_from_heading if board and levels else "",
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
    """Makes the table of the decisions, with a row for each task, if there are several."""
    rows = [
        {"task": board.name, **_facts(board.findings.whole), "code against text": _code_against_text(board)}
        for board in leaderboard.main_boards
        if board.findings
    ]
    if len(rows) < 2:
        return None
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    is_marked = any(row["score"].endswith("†") for row in rows)
    notes = ["† is no better than the floor, which is the score of an answer that needs no model."] if is_marked else []
    return Table("Every task", headers, [[row[header] for header in headers] for row in rows], notes)


def _code_against_text(board: Board) -> str:
    pairs = [pair for row in board.rows if (pair := board.code_and_text_pair(row))]
    winners = [comparison.better for pair in pairs if (comparison := board.comparison(*pair))]
    wins = {"code": winners.count("a"), "text": winners.count("b")}
    said = ", ".join(f"{form} wins for {count} of {len(pairs)}" for form, count in wins.items() if count)
    return said or ("no clear gap" if pairs else "")
