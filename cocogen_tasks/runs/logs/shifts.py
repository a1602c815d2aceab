"""Whether a log's ids are positions that have shifted, as they do when a row is deleted from the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cocogen_tasks.core.words import split_words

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
    return {distance for distance, own in likeness.items() if own == most}, len(near)


def _evidence(distance: int, best: set[int], compared: int) -> float:
    if len(best) == compared:
        return 0.0
    chance = min(len(best) / compared, _FITTING)
    return math.log(_FITTING / chance if distance in best else (1 - _FITTING) / (1 - chance))
