"""What the ProPara formats share."""

import re
from collections.abc import Mapping, Sequence

from cocogen_tasks.formats.base import Reading
from cocogen_tasks.structures.tables import UNKNOWN, Paragraph, Place, StateTable

_UNKNOWN = re.compile(r"\?|unk|(?:an? )?unknown(?: place| location)?", re.IGNORECASE)
_ABSENT = re.compile(r"none|null|does(?: not|n['\u2019]t) exist", re.IGNORECASE)


def place_of(text: str) -> Place:
    """Any format's word for an unknown place, or for not existing, means that in all of them."""
    return UNKNOWN if _UNKNOWN.fullmatch(text) else None if _ABSENT.fullmatch(text) else text


def table_reading(given: Paragraph, states: Sequence[Mapping[int, Place]]) -> Reading[StateTable]:
    """Builds the table from one mapping of participant to place per step, the initial state first.

    A missing cell keeps the value of the step before, and a missing initial value means that the participant does not
    exist. Steps and participants beyond the query's are ignored.
    """
    steps, count = len(given.sentences) + 1, len(given.participants)
    complete = len(states) > steps or (len(states) == steps and count - 1 in states[-1])
    if not any(index < count for state in states[:steps] for index in state):
        return Reading(None, complete)
    rows = []
    for index in range(count):
        row: list[Place] = [None]
        for step in range(steps):
            row.append(states[step].get(index, row[-1]) if step < len(states) else row[-1])
        rows.append(tuple(row[1:]))
    return Reading(StateTable(given.participants, tuple(rows)), complete)
