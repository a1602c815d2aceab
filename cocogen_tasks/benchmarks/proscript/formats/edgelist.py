"""proScript as a list of pairs of steps, from Figure 1 of the paper.

goal = "make tea"
num_steps = 2
steps = [
    "boil water",
    "make tea",
]
edges = [
    ("boil water", "make tea"),
]
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.proscript.formats import ScriptFormat, with_steps
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import Item, of_kind
from cocogen_tasks.formats.reading.literals import STRING, string_of
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.spelling import lines, literal

_STEP = rf"(?<=[\[,]\s*|^[ \t]*)(?P<literal>{STRING})(?=[ \t]*[,\]\n])"
_PAIR = rf"\(\s*(?P<key>{STRING})\s*,\s*(?P<key>{STRING})\s*\)|(?<!= ?)\[(?P<key>{STRING}), *(?P<key>{STRING})\]"
_CLOSING = r"(?<=[)\]][\s,]*)(?P<end>\])"


class ScriptEdgeList(ScriptFormat):
    name = "edgelist"
    loses = "Which is meant, of two steps with the very same text."
    opening = r"goal ?="
    answer_like = r"""\(\s*["'].*["']\s*,\s*["']"""
    stops = (STOP, "\ngoal =")

    def head(self, goal: Goal) -> str:
        return f"goal = {literal(goal.text)}\nnum_steps = {goal.size}"

    def steps(self, steps: Sequence[str]) -> str:
        return "\nsteps = [" + lines((f"{literal(step)}," for step in steps), 4) + "\n]"

    def edges(self, script: Script) -> str:
        pairs = (f"({literal(script.steps[a])}, {literal(script.steps[b])})," for a, b in script.edges)
        return "\nedges = [" + lines(pairs, 4) + "\n]"

    def patterns(self, given: Goal) -> Mapping[str, str]:
        step_patterns = with_steps(given, _STEP, r"(?P<head>\bedges ?= ?\[)", closing=_CLOSING)
        return {"opening": r"(?P<head>\bsteps ?= ?\[)", "edge": _PAIR, **step_patterns}

    def document(self, given: Goal, items: Sequence[Item]) -> Any:
        steps = [string_of(item["literal"]) for item in of_kind(items, "step")]
        return {"steps": steps, "edges": [list(map(string_of, item.groups["key"])) for item in of_kind(items, "edge")]}

    def is_complete(self, given: Goal, items: Sequence[Item]) -> bool:
        return bool(of_kind(items, "closing"))
