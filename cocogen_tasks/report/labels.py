"""The review of a board's labels: as records, and as sentences on what it means for the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.notes import Note, counted
from cocogen_tasks.files.review_columns import DRAFT
from cocogen_tasks.report.boards import Board
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.overlap import of_one_test_set
from cocogen_tasks.runs.review import SUSPECT, ReviewLine, as_suggested, review
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.verdict import Verdict, decide


def lines_to_review(found: Sequence[Series]) -> list[ReviewLine]:
    for series in found:
        series.require_samples()
        require_code(series.benchmark)
    return review(of_one_test_set(found, "A review is of one test set"))


def review_records(lines: Sequence[ReviewLine]) -> list[dict[str, Any]]:
    names = ("field", "gold", "suggested", "agreement", "note")
    return [
        {"id": line.example.id}
        | {name: getattr(line, name) for name in names}
        | {"checked": line.is_checked, "from_draft": line.is_drafted}
        for line in lines
    ]


def label_notes(board: Board) -> Iterator[Note]:
    lines = board.review
    if drafts := {line.example.id for line in lines if line.note == DRAFT}:
        yield Note(
            "labels", f"`cocogen review` has model-labelled drafts for {counted(len(drafts), 'row')} with no gold."
        )
    if copied := sum(line.is_drafted and not line.is_checked for line in lines):
        said = f"The gold has {counted(copied, 'label')} from model-labelled drafts that nobody has marked as checked."
        yield Note("labels", f"{said} Such labels favour the models that drafted them.")
    if not (suspects := [line for line in lines if line.note == SUSPECT]) or not board.findings:
        return
    said = f"Most answers agree against {counted(len(suspects), 'label')}, which `cocogen review` lists."
    if board.is_race:
        yield Note("labels", said)
        return
    now = board.findings.whole
    settings = {as_suggested(series, suspects): board.settings[series] for series in board.logged}
    contest = contest_of(settings, board.metric, Question(margin=now.contest.margin))
    if _outcome(decide(replace(contest, level=now.contest.level))) == _outcome(now):
        yield Note("labels", f"{said} The verdict holds if the answers are right.")
    else:
        yield Note("labels", f"{said} Check those first: the verdict changes if the answers are right.")


def _outcome(verdict: Verdict) -> set[tuple[Any, ...]]:
    return {
        (result.contestant.name, result.standing, result.good_enough is True, result.recommended)
        for result in verdict.results
    }
