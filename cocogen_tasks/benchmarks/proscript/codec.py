"""proScript as JSON. Script generation, then edge prediction:

Input: {"goal": "make tea", "num_steps": 2}
Output:
{"steps": [{"id": 0, "text": "boil water"}, {"id": 1, "text": "make tea"}], "edges": [[0, 1]]}

Input: {"goal": "make tea", "steps": [{"id": 0, "text": "boil water"}, {"id": 1, "text": "make tea"}]}
Output:
{"edges": [[0, 1]]}
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.shapes import NUMBER, TEXT, Schema, list_of, object_of
from cocogen_tasks.formats.codec import Codec
from cocogen_tasks.formats.items import ARROW
from cocogen_tasks.formats.reading.documents import is_word, items, member
from cocogen_tasks.formats.spelling import identifier, words_of

_NUMBERED = re.compile(r"(?:step[ _]?)?([0-9]{1,9})", re.IGNORECASE)
#: A step's number, or a name that is none.
Id = int | str


class ScriptCodec(Codec[Goal, Script]):
    keeps_markup = False

    def input_document(self, given: Goal) -> dict[str, Any]:
        if given.steps:
            return {"goal": given.text, "steps": _written(given.steps)}
        return {"goal": given.text, "num_steps": given.size}

    def answer_document(self, given: Goal, structure: Script) -> dict[str, Any]:
        if given.steps:
            return {"edges": structure.edges}
        return {"steps": _written(structure.steps), "edges": structure.edges}

    def schema(self, given: Goal) -> Schema:
        edges = list_of(list_of(NUMBER, 2))
        if given.steps:
            return object_of(edges=edges)
        return object_of(steps=list_of(object_of(id=NUMBER, text=TEXT)), edges=edges)

    def structure(self, given: Goal, document: Any) -> Script | None:
        """Reads a script. An edge's end that is no step adds a step with no text, so that the edge is wrong."""
        steps: dict[Id, str] = {**dict(enumerate(given.steps))} or _steps(member(document, "steps"))
        spellings = (_bare_words, _loosely, str)
        ids = {spelt(text): name for spelt in spellings for name, text in reversed(steps.items()) if spelt(text)}
        edges = [edge for item in items(member(document, "edges", "relations")) for edge in _edges(item, ids)]
        if not (edges if given.steps else steps):
            return None
        positions = {
            name: at for at, name in enumerate(dict.fromkeys([*steps, *(end for edge in edges for end in edge)]))
        }
        texts = tuple(steps.get(name, "") for name in positions)
        return Script(texts, tuple(dict.fromkeys((positions[a], positions[b]) for a, b in edges)))


def numbered(steps: Sequence[str]) -> list[str]:
    return [f"step{index}" for index in range(len(steps))]


def step_id(name: Id) -> Id:
    """Reads a step's number, such as 0 from `step0`, `Step 0` or `0`. Any other name stays as it is."""
    return int(number[1]) if (number := _NUMBERED.fullmatch(str(name).strip())) else name


def _loosely(step: str) -> str:
    return " ".join(step.casefold().split()).removesuffix(".")


def _bare_words(step: str) -> str:
    return words_of(identifier(step))


def _written(steps: Sequence[str]) -> list[dict[str, Any]]:
    return [{"id": index, "text": text} for index, text in enumerate(steps)]


def _steps(written: Any) -> dict[Id, str]:
    """Reads steps from a list of objects or of texts, or from an object of labels and texts."""
    steps: dict[Id, str] = {}
    for name, step in written.items() if isinstance(written, dict) else enumerate(items(written)):
        text = step if isinstance(step, str) else member(step, "text", "step", "description")
        if isinstance(text, str):
            steps.setdefault(step_id(written_id if is_word(written_id := member(step, "id")) else name), text)
    return steps


def _edges(item: Any, ids: Mapping[str, Id]) -> list[tuple[Id, Id]]:
    """Reads edges from a pair, an object, or a text with arrows. An end is a step's id or its words."""
    if isinstance(item, str):
        chains = [re.split(ARROW, chain.strip()) for chain in item.split(",")]
    else:
        ends = item if isinstance(item, list) else [member(item, "from", "source"), member(item, "to", "target")]
        chains = [ends] if len(ends) == 2 and all(map(is_word, ends)) else []

    def named(end: Id) -> Id:
        if isinstance(end, str):
            for spelling in (end, _loosely(end)):
                if spelling in ids:
                    return ids[spelling]
            if isinstance(number := step_id(end.partition(":")[0]), int):  # as in `step0: boil water`
                return number
            return ids.get(_bare_words(end), end)
        return end

    return [edge for chain in chains for edge in pairwise(map(named, chain))]
