"""ProPara as JSON, step by step as in the other formats. `null` is a participant that does not exist.

Input: {"sentences": ["The ice melts in a glass."], "participants": ["ice"]}
Output:
{"states": [{"step": 0, "places": [["ice", "unknown"]]}, {"step": 1, "places": [["ice", null]]}]}
"""

import re
from collections.abc import Hashable
from typing import Any

from cocogen_tasks.benchmarks.propara.structures import UNKNOWN, Paragraph, Place, StateTable
from cocogen_tasks.core.shapes import NUMBER, Schema, list_of, object_of
from cocogen_tasks.formats.codec import Codec
from cocogen_tasks.formats.reading.documents import items, member

_UNKNOWN = re.compile(r"\?|unk|(?:an? )?unknown(?: place| location)?", re.IGNORECASE)
_ABSENT = re.compile(r"none|null|does(?: not|n['\u2019]t) exist", re.IGNORECASE)


class TableCodec(Codec[Paragraph, StateTable]):
    """Pairs, because an object with the participants as its keys would need a schema for each paragraph."""

    keeps_markup = False
    loses = "A place that is called `UNK`, `unknown` or `none`."

    def input_document(self, given: Paragraph) -> dict[str, Any]:
        return {"sentences": given.sentences, "participants": _names(given)}

    def answer_document(self, given: Paragraph, structure: StateTable) -> dict[str, Any]:
        states = []
        for step in range(len(given.sentences) + 1):
            places = ["unknown" if row[step] == UNKNOWN else row[step] for row in structure.places]
            states.append({"step": step, "places": list(zip(_names(given), places, strict=True))})
        return {"states": states}

    def schema(self, given: Paragraph) -> Schema:
        pair = list_of({"type": ["string", "null"]}, 2)
        return object_of(states=list_of(object_of(step=NUMBER, places=list_of(pair))))

    def structure(self, given: Paragraph, document: Any) -> StateTable | None:
        """Reads a table. A missing cell keeps the place of the step before, which at first is not to exist."""
        states, steps = states_in(given, document), range(len(given.sentences) + 1)
        if not any(states.get(step) for step in steps):
            return None
        rows = []
        for index in range(len(given.participants)):
            row: list[Place] = [None]
            for step in steps:
                row.append(states.get(step, {}).get(index, row[-1]))
            rows.append(tuple(row[1:]))
        return StateTable(given.participants, tuple(rows))

    def parts(self, document: Any) -> frozenset[Hashable]:
        return frozenset((state["step"], *pair) for state in document["states"] for pair in state["places"])

    def drops(self, given: Paragraph, document: Any, kept: Any) -> bool:
        read = sum(len(state) for step, state in states_in(given, document).items() if step <= len(given.sentences))
        return read < sum(len(_pairs(state)) for state in items(member(document, "states")))

    def is_complete(self, given: Paragraph, document: Any) -> bool:
        states, last = states_in(given, document), len(given.sentences)
        return last + 1 in states or len(given.participants) - 1 in states.get(last, ())


def place_of(text: str) -> Place:
    """Reads a place. Any format's word for an unknown place, or for not existing, means that in all formats."""
    return UNKNOWN if _UNKNOWN.fullmatch(text) else None if _ABSENT.fullmatch(text) else text


def states_in(given: Paragraph, document: Any) -> dict[int, dict[int, Place]]:
    """Gives each step's places. Steps go by the answer's numbers if those are sound, and else by position."""
    written = items(member(document, "states"))
    numbers = [member(state, "step") for state in written]
    is_numbered = all(type(number) is int for number in numbers) and numbers == sorted(set(numbers))
    if not (is_numbered and set(numbers) <= set(range(len(given.sentences) + 1))):
        numbers = list(range(len(written)))
    return {number: _state(given, state) for number, state in zip(numbers, written, strict=True)}


def _names(given: Paragraph) -> list[str]:
    return [name.lower() for name in given.participants]


def _pairs(state: Any) -> list[list[Any]]:
    """Reads a step's places from pairs, from objects, or from one object of names and places."""
    places = member(state, "places", "locations") or state
    if isinstance(places, dict):
        return [[name, place] for name, place in places.items() if name not in ("step", "places")]
    return list(map(_pair, items(places)))


def _state(given: Paragraph, written: Any) -> dict[int, Place]:
    """Gives each participant's place in one step. A number in place of a name is the participant's position."""
    names = [name.strip() for name in _names(given)]
    state: dict[int, Place] = {}
    for name, place in (pair for pair in _pairs(written) if len(pair) == 2):
        # Two participants may share a lower-cased name: a pair goes to the first that has none yet.
        free = [index for index, known in enumerate(names) if known == str(name).lower().strip() and index not in state]
        free = [name] if type(name) is int and name < len(names) else free
        if free and (place is None or isinstance(place, str)):
            state[free[0]] = place and place_of(place)
    return state


def _pair(item: Any) -> list[Any]:
    if isinstance(item, dict):
        return [member(item, "participant", "name"), member(item, "place", "location")]
    return items(item)
