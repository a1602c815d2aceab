"""proScript as calls to networkx.

class Plan:
    goal = "make tea"
    num_steps = 2

    def __init__(self):
        graph = nx.DiGraph()
        step0 = "boil water"
        step1 = "make tea"
        graph.add_nodes_from([step0, step1])
        graph.add_edge(step0, step1)
"""

from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.proscript.codec import numbered
from cocogen_tasks.benchmarks.proscript.formats import PAIR, ScriptFormat, with_steps
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.reading.literals import PYTHON_STRING
from cocogen_tasks.formats.spelling import lines, literal

_STEP = rf"\b(?:self\.)?(?i:step)_?(?P<key>[0-9]{{1,9}}) ?= ?(?P<literal>{PYTHON_STRING})"
_FRAME = r"\b[\w.]*add_nodes_from\([^()]*\)|\b[\w.]*add_edges_from\(\[|\]\)"
_EDGE = rf"""\b[\w.]*add_edge\(\s*["']?(?P<key>\w+)["']?\s*,\s*["']?(?P<key>\w+)["']?\s*\)|{PAIR}"""


class ScriptNetworkx(ScriptFormat):
    name = "networkx"

    def head(self, goal: Goal) -> str:
        return (
            f"class Plan:\n    goal = {literal(goal.text)}\n    num_steps = {goal.size}\n\n"
            "    def __init__(self):\n        graph = nx.DiGraph()"
        )

    def steps(self, steps: Sequence[str]) -> str:
        named = [f"step{index} = {literal(step)}" for index, step in enumerate(steps)]
        return lines([*named, f"graph.add_nodes_from([{', '.join(numbered(steps))}])"], 8)

    def edges(self, script: Script) -> str:
        return lines((f"graph.add_edge(step{a}, step{b})" for a, b in script.edges), 8)

    def patterns(self, given: Goal) -> Mapping[str, str]:
        return with_steps(given, _STEP, _FRAME, edge=_EDGE)
