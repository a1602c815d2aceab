"""ProPara as JSON, step by step as in the other formats. `null` is a participant that does not exist.

Input: {"sentences": ["The ice melts in a glass."], "participants": ["ice"]}
Output:
{"states": [{"step": 0, "places": [["ice", "unknown"]]}, {"step": 1, "places": [["ice", null]]}]}
"""

from typing import Any

from cocogen_tasks.formats.documents import items, member
from cocogen_tasks.formats.json_format import NUMBER, JsonFormat, Schema, list_of, object_of
from cocogen_tasks.formats.propara import place_of, table_reading
from cocogen_tasks.structures.tables import UNKNOWN, Paragraph, Place, StateTable


class TableJson(JsonFormat[Paragraph, StateTable]):
    """Pairs, because an object with the participants as its keys would need a schema for each paragraph."""

    key = "states"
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

    def structure(self, given: Paragraph, document: dict[Any, Any]) -> StateTable | None:
        # States map to steps by position, as in the other formats.
        states = [_state(given, state) for state in items(member(document, "states"))]
        return table_reading(given, states).structure


def _names(given: Paragraph) -> list[str]:
    return [name.lower() for name in given.participants]


def _state(given: Paragraph, written: Any) -> dict[int, Place]:
    """The places are pairs, or objects, or one object from name to place."""
    places = member(written, "places", "locations") or written
    pairs = [list(pair) for pair in places.items()] if isinstance(places, dict) else list(map(_pair, items(places)))
    names = [name.strip() for name in _names(given)]
    state: dict[int, Place] = {}
    for name, place in (pair for pair in pairs if len(pair) == 2):
        # Two participants may share a lower-cased name: a pair goes to the first that has none yet.
        free = [index for index, own in enumerate(names) if own == str(name).lower().strip() and index not in state]
        if free and (place is None or isinstance(place, str)):
            state[free[0]] = place and place_of(place)
    return state


def _pair(item: Any) -> list[Any]:
    if isinstance(item, dict):
        return [member(item, "participant", "name"), member(item, "place", "location")]
    return items(item)
