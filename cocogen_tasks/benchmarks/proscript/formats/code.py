"""proScript in the format that CoCoGen released.

class MakeTea:

    title = "make tea"
    steps = 2

    def step0(self):
        return "boil water"

    def step1(self):
        return "make tea"

    def get_relations(self):
        return [
            "step0 -> step1",
        ]
"""

import keyword
import re
from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.proscript.formats import CHAIN, PAIR, ScriptFormat, with_steps
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import Item, of_kind
from cocogen_tasks.formats.reading.literals import PYTHON_STRING
from cocogen_tasks.formats.spelling import lines, literal

_BODY = rf"[^:\n]{{0,80}}:\s*(?:(?:#.*|{PYTHON_STRING})\s+)*?"
#: A step that has lost its `def` line is the one after the step before it.
_STEP = (
    rf"(?:def (?i:step)_?(?P<key>[0-9]{{1,9}})\b{_BODY}return|(?<=^[ \t]*)(?P<stray>return)(?![^\n]*->))"
    rf"\s+(?P<literal>{PYTHON_STRING})"
)
_RELATIONS = rf"(?P<head>(?:def get_relations\b{_BODY}(?:return|\w+ ?=)|\breturn)\s*\[)"


class ScriptCode(ScriptFormat):
    name = "code"

    def head(self, goal: Goal) -> str:
        name = "".join(word.capitalize() for word in re.sub("[^A-Za-z0-9 ]", "", goal.text).split())
        if not name.isidentifier() or keyword.iskeyword(name):
            name = f"Script{name}"
        return f"class {name}:\n\n    title = {literal(goal.text)}\n    steps = {goal.size}"

    def cue(self, given: Goal) -> str:
        return "\n\n    def get_relations(self):" if given.steps else ""

    def steps(self, steps: Sequence[str]) -> str:
        return "".join(f"\n\n    def step{i}(self):\n        return {literal(step)}" for i, step in enumerate(steps))

    def edges(self, script: Script) -> str:
        edges = lines((f'"step{a} -> step{b}",' for a, b in script.edges), 12)
        return f"\n\n    def get_relations(self):\n        return [{edges}\n        ]"

    def patterns(self, given: Goal) -> Mapping[str, str]:
        return with_steps(given, _STEP, _RELATIONS, edge=rf"{PAIR}|{CHAIN}(?!\Z)", closing=r"(?P<end>\])")

    def is_complete(self, given: Goal, items: Sequence[Item]) -> bool:
        return bool(of_kind(items, "closing"))
