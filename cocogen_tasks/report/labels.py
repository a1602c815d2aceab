"""The review of a board's labels: as a table to edit, and as a sentence on what it means for the verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import Note
from cocogen_tasks.core.paths import values_of
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.files.spreadsheets import (
    INPUT_FIELDS_COLUMN,
    LEAVE_OUT,
    REVIEW_COLUMNS,
    REVIEW_VERSION,
    SPLIT_COLUMN,
    as_cell,
    as_name,
)
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.numbers import counted
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.review import DRAFT, SUSPECT, Line, as_suggested, review
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.versions import several_test_sets
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.verdict import Verdict, decide

#: The notes of the lines that no answer has a say on.
NOT_ASKED, TRAINING = "not asked", "training row"
_MOST_REPEATED = 500_000  # characters


def lines_to_review(found: Sequence[Series]) -> list[Line]:
    for series in found:
        series.require_samples()
        require_code(series.benchmark)
    first, *others = grouped(found, lambda one: frozen(one.signature.test_set)).values()
    if others:
        raise several_test_sets("A review is of one test set", [own[0].first for own in (first, *others)])
    return review(first)


def review_records(lines: Sequence[Line]) -> list[dict[str, Any]]:
    names = ("field", "gold", "suggested", "agreement", "note")
    return [{"id": line.example.id} | {name: getattr(line, name) for name in names} for line in lines]


def review_cells(lines: Sequence[Line], found: Series) -> list[dict[str, str]]:
    """Writes a review as a table that can be read back as the same data.

    So it also holds the rows that nobody was asked, and at its end the training rows, if those are others.
    """
    labels, benchmark = found.first.test_set, found.benchmark
    if labels and benchmark.has_fields:
        (split, training), shown = labels.rows, {line.example.id for line in lines}
        tested = [*split.examples, *split.unlabelled]
        lines = [*lines, *(line for one in tested if one.id not in shown for line in _unasked(one, NOT_ASKED))]
    else:
        tested, training = (
            sorted({line.example.id: line.example for line in lines}.values(), key=lambda one: (len(one.id), one.id)),
            None,
        )
    order = {one.id: at for at, one in enumerate(tested)}

    golds = {line.example.id: line.example.gold for line in lines if benchmark.has_fields}
    positions = {name: {path: at for at, (path, _) in enumerate(values_of(gold))} for name, gold in golds.items()}

    def in_the_data(line: Line) -> tuple[int, int]:
        paths = positions.get(line.example.id, {})
        return order.get(line.example.id, len(order)), paths.get(line.field, len(paths))

    shots = [line for one in training or () for line in _unasked(one, TRAINING)]
    places = {id(line): place for place, line in enumerate([*sorted(lines, key=in_the_data), *shots], 1)}
    inputs = found.signature.options.get("input_field", "")
    rows = []
    for line, given in zip((*lines, *shots), _input_cells([*lines, *shots], benchmark), strict=True):
        suggested = "" if not line.agreement else LEAVE_OUT if line.suggested is None else as_cell(line.suggested)
        cells = [as_name(line.example.id), line.field and as_cell(line.field), as_cell(line.gold) * line.has_gold]
        cells += [suggested, f"{line.agreement:.0%}" * bool(suggested), line.note, given]
        row = dict(zip(REVIEW_COLUMNS, [*cells, str(places[id(line)]), str(REVIEW_VERSION)], strict=True))
        row |= {SPLIT_COLUMN: "train" if line.note == TRAINING else "test"} if shots else {}
        row |= {INPUT_FIELDS_COLUMN: as_cell(inputs)} if "," in inputs else {}
        tags = line.example.tags
        rows.append(row | {f"tag_{name}" if name in REVIEW_COLUMNS else name: as_cell(tags[name]) for name in tags})
    return rows


def _input_cells(lines: Sequence[Line], benchmark: AnyBenchmark) -> Iterator[str]:
    """Yields each line's input. A long one with many values is only on its first line, or the file would be vast."""
    counts, cells = Counter((line.note == TRAINING, line.example.id) for line in lines), dict[tuple[bool, str], str]()
    for line in lines:
        if (key := (line.note == TRAINING, line.example.id)) in cells:
            yield cells[key] if len(cells[key]) * counts[key] <= _MOST_REPEATED else ""
        else:
            cells[key] = as_cell(
                line.example.input if benchmark.has_fields else benchmark.input_text(line.example.input)
            )
            yield cells[key]


def _unasked(example: Example[Any, Any], note: str) -> list[Line]:
    if example.gold is None:
        return [Line(example, "", False, None, note=note)]
    return [Line(example, path, True, value, note=note) for path, value in values_of(example.gold)]


def label_notes(board: Board) -> Iterator[Note]:
    lines = board.review
    if drafts := {line.example.id for line in lines if line.note == DRAFT}:
        yield Note(
            "labels", f"`cocogen review` has model-labelled drafts for {counted(len(drafts), 'row')} with no gold."
        )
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
    return {(one.contestant.name, one.standing, one.good_enough is True, one.recommended) for one in verdict.results}
