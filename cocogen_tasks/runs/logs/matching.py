"""Gives each row its line of a log, by the input where the line has one, and else by the id."""

import logging
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.words import split_words
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.logs.entries import LogEntry
from cocogen_tasks.runs.logs.inputs import LoggedInput, asked_in
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Answer

logger = logging.getLogger(__name__)
_MOST_NAMED = 10
_REMEDY = "Add each line's input to the log, or give the rows ids of their own."


def matched(setup: Task, entries: Sequence[LogEntry], source: str, checks_shifts: bool = True) -> dict[str, Answer]:
    """Gives the answers by their row's id, also of rows with no gold. A user's log may have lines beyond the data."""
    problems, is_own = Problems(), setup.has_own_data
    rows = setup.split.by_id | {row.id: row for row in setup.split.unlabelled}
    asked = asked_in([entry.record for entry in entries], setup.benchmark, list(rows.values()))
    lines = list(zip(entries, asked, strict=True))
    are_positions = is_own and all(map(str.isdecimal, rows)) and min(map(int, rows)) <= len(rows)
    # One line whose id is of one row, and whose input is of another, shows that the ids are not the data's.
    astray = next((entry for entry, logged in lines if is_own and _is_astray(entry, logged, rows)), None)

    def is_by_id(entry: LogEntry, logged: LoggedInput) -> bool:
        if entry.id not in rows or not is_own or entry.id in logged.rows:
            return entry.id in rows
        return not logged.rows and not astray and (not are_positions or logged.may_be_about(rows[entry.id]))

    firsts: dict[str, LogEntry] = {}
    strangers, repeats = [], []
    for entry, its_logged in sorted(lines, key=lambda line: not is_by_id(*line)):
        with problems.at(f"{source}, {entry.place}"):
            if is_by_id(entry, its_logged):
                if (first := firsts.setdefault(str(entry.id), entry)) is not entry:
                    raise CocogenError(f"repeated id {entry.id!r}, which is on {first.place} too.")
            elif free := next((name for name in its_logged.rows if name not in firsts), None):
                firsts[free] = entry
            elif its_logged.rows:
                repeats.append(entry.place)
            elif astray and entry.id in rows and not its_logged.texts:
                raise CocogenError(f"it has only an id, and the id on {astray.place} is of another row than its input.")
            elif is_own and (its_logged.texts or entry.id):
                strangers.append(entry.place if entry.id is None else f"id {entry.id}")
            else:
                raise CocogenError(_unknown(setup, entry))
    problems.raise_any()
    if not firsts.keys() & setup.split.by_id.keys():
        name = strangers[0] if strangers else entries[0].place
        raise CocogenError(f"No row of {source} has the id or the input of a row with gold. The first is {name}.")
    if checks_shifts and are_positions and not any(logged.rows or logged.texts for logged in asked):
        _refuse_a_shift(setup, entries, source)
    for entry, its_logged in lines:  # a program asks once for an input that the data has twice
        firsts |= {name: entry for name in its_logged.rows if name not in firsts}
    for places, what in ((strangers, "have no gold"), (repeats, "repeat an earlier input")):
        if places:
            named = ", ".join(places[:_MOST_NAMED]) + (" and more" if len(places) > _MOST_NAMED else "")
            logger.warning("%s: %d rows %s, and are not scored: %s.", source, len(places), what, named)
    return {name: Answer(rows[name], entry.completions, replies=entry.replies) for name, entry in firsts.items()}


def _is_astray(entry: LogEntry, logged: LoggedInput, ids: Container[str | None]) -> bool:
    return bool(logged.rows) and entry.id in ids and entry.id not in logged.rows


def _refuse_a_shift(setup: Task, entries: Sequence[LogEntry], source: str) -> None:
    answers = {int(entry.id): "".join(entry.completions[:1]) for entry in entries if entry.id and entry.id.isdecimal()}
    golds = {int(row.id): setup.benchmark.structure_text(row.gold) for row in setup.split.examples}
    every = {*golds, *(int(row.id) for row in setup.split.unlabelled if row.id.isdecimal())}
    if min(every) == 0 and len(every) > 1 and answers.keys() == {position + 1 for position in every}:
        raise CocogenError(f"The ids of {source} count from 1, and the positions of the rows from 0. {_REMEDY}")
    if shift := shift_of(answers, golds):
        raise CocogenError(
            f"The ids of {source} are positions, and have shifted: from the id {shift.start} on, its answers fit the "
            f"rows from {shift.start + shift.by} on. A row may have been added or deleted. {_REMEDY}"
        )


def _unknown(setup: Task, entry: LogEntry) -> str:
    if entry.id is None:
        return f"no id, and no input of the {setup.split_name} split. Its other fields are: {', '.join(entry.record)}."
    protocol = "".join(f" under the {value} {name} protocol" for name, value in Signature.of(setup).protocol.items())
    return f"unknown id {entry.id!r}: the {setup.split_name} split has no such id{protocol}."


_NEARBY = 10
#: The share of shifted answers that are taken to fit their true row best.
_FITTING = 0.8
#: By how much a shift must be likelier than none. A search of the whole log asks for more, by its number of tries.
_ODDS = 50


@dataclass(frozen=True)
class Shift:
    #: The first position that has shifted, and by how many rows.
    start: int
    by: int


def shift_of(answers: Mapping[int, str], golds: Mapping[int, str]) -> Shift | None:
    """Finds a stretch of answers that each fit the row at one distance, and not their own.

    Each answer adds the logarithm of how much likelier its best fit is under that shift than under chance or no shift.
    """
    words = {position: _words(text) for position, text in golds.items()}
    surplus = max(golds) - max(answers)
    distances = sorted({*range(-_NEARBY, _NEARBY + 1), surplus}, key=abs)
    fits = {at: _best_fits(_words(answers[at]), at, distances, words) for at in sorted(answers) if answers[at].strip()}
    for distance in distances[1:]:
        total, start = 0.0, 0
        for at, (best, compared) in fits.items():
            if at + distance not in words:
                continue
            total, start = (0.0, at) if total <= 0 else (total, start)
            total += _evidence(distance, best, compared) - max(_evidence(0, best, compared), 0)
            if total > math.log(_ODDS * len(fits) * len(distances)):
                return Shift(start, distance)
        # A log that ends as far from the data's end as it has shifted needs no search.
        if distance == surplus and total > math.log(_ODDS):
            return Shift(start, distance)
    return None


def _words(text: str) -> frozenset[str]:
    return frozenset(split_words(text.casefold()))


def _best_fits(
    answer: frozenset[str], at: int, distances: Sequence[int], golds: Mapping[int, frozenset[str]]
) -> tuple[set[int], int]:
    """Gives the distances of the rows whose gold shares the most words with an answer, and of how many rows."""
    near = {distance: golds[at + distance] for distance in distances if at + distance in golds}
    shared = {distance: len(answer & gold) for distance, gold in near.items()}
    likeness = {by: count / (len(answer) + len(near[by]) - count or 1) for by, count in shared.items()}
    most = max(likeness.values(), default=0)
    return {distance for distance, alike in likeness.items() if alike == most}, len(near)


def _evidence(distance: int, best: set[int], compared: int) -> float:
    if len(best) == compared:
        return 0.0
    chance = min(len(best) / compared, _FITTING)
    return math.log(_FITTING / chance if distance in best else (1 - _FITTING) / (1 - chance))
