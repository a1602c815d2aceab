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

import re
from collections.abc import Sequence

from cocogen_tasks.formats.base import Reading
from cocogen_tasks.formats.proscript import Edge, ScriptFormat, label_of, numbered, script_reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import assigned_texts, call, ends_midway, name_of, statements, text_of
from cocogen_tasks.structures.scripts import Goal, Script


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

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        named = {label_of(name): text for name, text in assigned_texts(answer).items()}
        steps = {name: text for name, text in named.items() if re.fullmatch(r"step\d+", name)}
        edges: list[Edge] = []
        for statement in statements(answer):
            pairs = [added.args] if (added := call(statement, "add_edge")) else []
            if (added := call(statement, "add_edges_from")) and added.args:
                pairs = [getattr(pair, "elts", []) for pair in getattr(added.args[0], "elts", [])]
            for pair in pairs:
                ends = [label_of(name_of(end) or text_of(end) or "") for end in pair]
                if len(ends) == 2 and all(ends):
                    edges.append((ends[0], ends[1]))
        return script_reading(given, steps, edges, complete=bool(edges) and not ends_midway(answer))
