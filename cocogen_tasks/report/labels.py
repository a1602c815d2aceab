"""The review of a board's labels: as a table to edit, and as a sentence on what it means for the verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.files.spreadsheets import LEAVE_OUT, REVIEW_COLUMNS, REVIEW_VERSION, as_cell
from cocogen_tasks.report.leaderboard import Board
from cocogen_tasks.report.numbers import counted
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.review import DRAFT, SUSPECT, Line, as_suggested, review
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.verdict import Verdict, decide


def lines_to_review(found: Sequence[Series]) -> list[Line]:
    for series in found:
        series.require_samples()
        require_code(series.benchmark)
    first, *others = grouped(found, lambda one: (one.benchmark.name, one.signature.data_checksum)).values()
    if others:
        raise CocogenError(f"A review is of one test set, and {first[0]} and {others[0][0]} are of two. Give --task.")
    return review(first)


def review_records(lines: Sequence[Line]) -> list[dict[str, Any]]:
    names = ("field", "gold", "suggested", "agreement", "note")
    return [{"id": line.example.id} | {name: getattr(line, name) for name in names} for line in lines]


def review_cells(lines: Sequence[Line], found: Series) -> list[dict[str, str]]:
    """With all that it takes to read the file back as data."""
    is_document = found.benchmark.has_fields

    def in_the_data(line: Line) -> tuple[int, str, int]:
        paths = [path for path, _ in values_of(line.example.gold)] if is_document else []
        return len(line.example.id), line.example.id, paths.index(line.field) if line.field in paths else len(paths)

    places = {id(line): place for place, line in enumerate(sorted(lines, key=in_the_data), 1)}
    rows = []
    for line in lines:
        suggested = "" if not line.agreement else LEAVE_OUT if line.suggested is None else as_cell(line.suggested)
        given = line.example.input if is_document else found.benchmark.input_text(line.example.input)
        cells = [as_cell(line.example.id), line.field and as_cell(line.field), as_cell(line.gold) * line.has_gold]
        cells += [suggested, f"{line.agreement:.0%}" * bool(suggested), line.note, as_cell(given)]
        cells += [str(places[id(line)]), REVIEW_VERSION]
        tags = {name: as_cell(value) for name, value in line.example.tags.items()}
        rows.append(
            dict(zip(REVIEW_COLUMNS, cells, strict=True))
            | {f"tag_{name}" if name in REVIEW_COLUMNS else name: tags[name] for name in tags}
        )
    return rows


def label_notes(board: Board) -> Iterator[str]:
    lines = board.review
    if drafts := {line.example.id for line in lines if line.note == DRAFT}:
        yield f"`cocogen review` has model-labelled drafts for {counted(len(drafts), 'row')} with no gold."
    if not (suspects := [line for line in lines if line.note == SUSPECT]) or not board.findings:
        return
    said = f"Most answers agree against {counted(len(suspects), 'label')}, which `cocogen review` lists."
    if board.is_race:
        yield said
        return
    now = board.findings.whole
    settings = {as_suggested(series, suspects): board.contestants[series].setting for series in board.logged}
    then = decide(contest_of(settings, board.metric, Question(margin=now.contest.margin)))
    if _outcome(then) == _outcome(now):
        yield f"{said} The verdict holds if the answers are right."
    else:
        yield f"{said} Check those first: the verdict changes if the answers are right."


def _outcome(verdict: Verdict) -> set[tuple[Any, ...]]:
    return {
        (one.contestant.model, one.contestant.format, one.contestant.setting, one.standing, one.good_enough is True)
        for one in verdict.places
    }
