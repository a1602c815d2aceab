"""Each class's precision and recall, beside what it was taken for."""

from collections.abc import Sequence
from typing import Any

from cocogen_tasks.core.notes import score
from cocogen_tasks.core.paths import as_written
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.tables import Table
from cocogen_tasks.runs.classes import NO_CLASS, NOTHING, ClassScore, class_scores
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, has_values

#: A table with more classes than this has no column for each, and lists what each was taken for.
_WIDEST = 10
_MOST_CONFUSIONS = 3
ROWS_IN_A_TERMINAL = 12
_MEANINGS = {
    "n": "The number of gold values that are of this class.",
    "precision": "Of the answers that gave this class, the share that are right.",
    "recall": "Of the gold values of this class, the share that were found.",
    "f1": "The harmonic mean of precision and recall.",
}


def class_name(value: Any) -> str:
    return NO_CLASS[NOTHING] if value is None else as_written(value)


def class_tables(series: Series, most_rows: int | None = None) -> list[Table]:
    """Makes a table for each field that has classes. Of more than `most_rows`, those with the lowest F1 are shown."""
    if not has_values(series):
        return []
    scores = class_scores(series, list(fields_in(series.first).classes))
    return [_table(series, field, its_scores, most_rows) for field, its_scores in scores.items() if its_scores]


def classes_of_the_choices(leaderboard: Leaderboard) -> list[Table]:
    choices = filter(None, (board.recommended for board in leaderboard.main_boards))
    return [table for series in choices for table in class_tables(series, ROWS_IN_A_TERMINAL)]


def _table(series: Series, field: str, scores: Sequence[ClassScore], most_rows: int | None) -> Table:
    notes = ["With several seeds, each figure is their mean."] if len(series.runs) > 1 else []
    if len(scores) <= _WIDEST:
        answers = list(
            dict.fromkeys(
                [
                    *(class_score.value for class_score in scores),
                    *(key for class_score in scores for key in class_score.answers),
                ]
            )
        )
        headers = [f"as {class_name(answer)}" for answer in answers]
        confusions = [[_count(class_score.answers.get(answer, 0)) for answer in answers] for class_score in scores]
    else:
        if most_rows and len(scores) > most_rows:
            notes.append(f"These are the {most_rows} of {len(scores)} classes with the lowest F1. The report has all.")
        scores = sorted(scores, key=lambda class_score: (class_score.f1, -class_score.n))[:most_rows]
        headers, confusions = ["taken for"], [[_taken_for(class_score)] for class_score in scores]
    rows = [
        [
            class_name(class_score.value),
            f"{class_score.n:,}",
            *map(score, (class_score.precision, class_score.recall, class_score.f1)),
            *confused,
        ]
        for class_score, confused in zip(scores, confusions, strict=True)
    ]
    meanings = _MEANINGS | dict.fromkeys(headers, "What the gold values of each class were answered with.")
    title = f"The classes of {field}, as {series.name} answered them"
    return Table(title, ["gold", *_MEANINGS, *headers], rows, notes, f"classes-{field}", meanings=meanings)


def _count(mean: float) -> str:
    return f"{mean:,.1f}".removesuffix(".0")


def _taken_for(class_score: ClassScore) -> str:
    others = [
        f"{class_name(answer)} ({_count(count)})"
        for answer, count in class_score.answers.items()
        if answer != class_score.value
    ]
    rest = [f"{len(others) - _MOST_CONFUSIONS} more"] if len(others) > _MOST_CONFUSIONS else []
    return ", ".join(others[:_MOST_CONFUSIONS] + rest)
