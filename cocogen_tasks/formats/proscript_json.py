"""proScript as JSON. Script generation, then edge prediction:

Input: {"goal": "make tea", "num_steps": 2}
Output:
{"steps": [{"id": 0, "text": "boil water"}, {"id": 1, "text": "make tea"}], "edges": [[0, 1]]}

Input: {"goal": "make tea", "steps": [{"id": 0, "text": "boil water"}, {"id": 1, "text": "make tea"}]}
Output:
{"edges": [[0, 1]]}
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.formats.documents import is_word, items, member
from cocogen_tasks.formats.json_format import NUMBER, TEXT, JsonFormat, Schema, list_of, object_of
from cocogen_tasks.formats.proscript import Edge, arrows, label_of, numbered, script_reading
from cocogen_tasks.structures.scripts import Goal, Script


class ScriptJson(JsonFormat[Goal, Script]):
    key = "edges"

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

    def structure(self, given: Goal, document: dict[Any, Any]) -> Script | None:
        steps = dict(zip(numbered(given.steps), given.steps, strict=True)) or _steps(member(document, "steps"))
        labels = {text: label for label, text in reversed(steps.items())}
        edges = [edge for item in items(member(document, "edges", "relations")) for edge in _edges(item, labels)]
        return script_reading(given, steps, edges, complete=True).structure


def _written(steps: Sequence[str]) -> list[dict[str, Any]]:
    return [{"id": index, "text": text} for index, text in enumerate(steps)]


def _steps(written: Any) -> dict[str, str]:
    """A list of objects or of texts, or an object from label to text."""
    steps: dict[str, str] = {}
    for name, step in written.items() if isinstance(written, dict) else enumerate(items(written)):
        text = step if isinstance(step, str) else member(step, "text", "step", "description")
        if isinstance(text, str):
            steps.setdefault(label_of(str(own if is_word(own := member(step, "id")) else name)), text)
    return steps


def _edges(item: Any, labels: Mapping[str, str]) -> list[Edge]:
    """A pair, an object or a string with an arrow. An end is a step's id or its text."""
    if isinstance(item, str):
        return arrows(item)
    ends = item if isinstance(item, list) else [member(item, "from", "source"), member(item, "to", "target")]
    if len(ends) != 2 or not all(map(is_word, ends)):
        return []
    a, b = (labels.get(end) or label_of(str(end)) for end in ends)
    return [(a, b)]
