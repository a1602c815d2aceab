"""The table of results, as a table to read and as plain data."""

import math
from collections.abc import Sequence
from typing import Any

from cocogen_tasks.core.notes import dollars, score, texts
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.tables import Cell, Table
from cocogen_tasks.report.verdicts import OVER, WHY_STOPPED, bounded_loss, decision, in_sentences, method, score_or_stop
from cocogen_tasks.statistics.findings import Findings
from cocogen_tasks.statistics.verdict import Result, Verdict

UNITS = {"dollars": "dollars for 1,000", "tokens": "tokens", "seconds": "seconds"}
_GOOD_ENOUGH = {True: "yes", False: "no", None: "not known"}


def verdict_tables(board: Board, label: str) -> list[Table]:
    """Gives a table for the question that was asked, and then for those that follow it up."""
    findings = board.findings
    assert findings
    parts = {f"for {findings.by} {value}": verdict for value, verdict in findings.asked.items() if value is not None}
    if findings.by in OVER:
        parts[f"by {findings.by}"] = findings.asked[None]
    parts[""] = findings.whole
    if findings.finds_a_difference:
        parts |= {f"by {by}": verdict for by, verdict in findings.narrower.items()}
    return [
        _table(verdict, board, f"Verdict {part}".strip(), f"{label}-verdict {part}".strip())
        for part, verdict in parts.items()
        if len(verdict.results) > 1
    ]


def _table(verdict: Verdict, board: Board, title: str, label: str) -> Table:
    contest, results = verdict.contest, verdict.results
    scores = [
        Cell(score_or_stop(result), is_best=result.standing != "beaten" and result.score is not None)
        for result in results
    ]
    columns: list[tuple[str, Sequence[str]]] = [
        ("rank", [str(result.rank) for result in results]),
        ("contestant", [result.contestant.name for result in results]),
    ]
    if len({contestant.setting for contestant in contest.contestants}) > 1:
        columns.append(("setting", [result.contestant.setting for result in results]))
    columns.append((contest.metric.name, scores))
    if any(levels := [board.fails_from.get(result.contestant.name, "") for result in results]):
        columns.append((board.fails_from_heading, levels))
    columns += [
        ("standing", [result.standing for result in results]),
        ("loses at most", [score(bounded_loss(result, contest)) or "not known" for result in results]),
        ("good enough", [_GOOD_ENOUGH[result.good_enough] for result in results]),
        ("recommended", ["yes" if result.recommended else "" for result in results]),
    ]
    if contest.unit:
        columns.append((UNITS[contest.unit], [expense_of(result, verdict) for result in results]))
    if any(result.stopped for result in results):
        columns.append(
            ("stopped because", [WHY_STOPPED[result.stopped] if result.stopped else "" for result in results])
        )
    headers, cells = zip(*columns, strict=True)
    return Table(f"{title}: {board.title}", headers, list(zip(*cells, strict=True)), [method(verdict)], label)


def expense_of(result: Result, verdict: Verdict) -> str:
    """Writes what a contestant takes, in the contest's unit."""
    amount, unit = result.expense, verdict.contest.unit
    if math.isinf(amount):
        return "not known"
    return dollars(1000 * amount) if unit == "dollars" else f"{amount:,.0f}" if unit == "tokens" else f"{amount:.3g}"


def records(verdict: Verdict) -> list[dict[str, Any]]:
    return [
        {
            "model": result.contestant.model or None,
            "format": result.contestant.format or None,
            "score": result.score,
            **standing_json(result),
            "more_examples": result.more_examples,
            "n": result.size,
            "setting": result.contestant.setting,
            "cost": result.contestant.expenses.get("dollars"),
        }
        for result in verdict.results
    ]


def standing_json(result: Result) -> dict[str, Any]:
    return {
        "standing": result.standing,
        "loss_at_most": None if math.isinf(result.loss_at_most) else result.loss_at_most,
        "good_enough": result.good_enough,
        "recommended": result.recommended,
        "rank": result.rank,
        "contestant": result.contestant.name,
        "stopped": result.stopped,
    }


def findings_json(findings: Findings) -> dict[str, Any]:
    first = next(iter(findings.asked.values()))
    return {
        "metric": first.contest.metric.name,
        "margin": first.contest.margin,
        "by": findings.by,
        "decision": texts(decision(findings)),
        "notes": list(map(vars, in_sentences(findings))),
        "method": method(first),
        "contestants": records(findings.whole),
        **{f"by_{by}": records(verdict) for by, verdict in findings.narrower.items()},
        **({"asked": asked_records(findings)} if findings.by else {}),
        "format_depends_on_model": findings.format_depends_on_model,
    }


def asked_records(findings: Findings) -> list[dict[str, Any]]:
    return [
        record if value is None else record | {str(findings.by): value}
        for value, verdict in findings.asked.items()
        for record in records(verdict)
    ]
