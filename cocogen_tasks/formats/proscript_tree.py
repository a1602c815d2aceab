"""proScript as a tree of nodes, from Figure 1 of the paper.

class Tree:
    goal = "make tea"
    steps = 2

    def __init__(self):
        # nodes
        begin = Node()
        boil_water = Node()
        make_tea = Node()
        end = Node()

        # edges
        begin.children = [boil_water]
        boil_water.children = [make_tea]
        make_tea.children = [end]
"""

import ast
from collections.abc import Sequence

from cocogen_tasks.formats.base import Reading
from cocogen_tasks.formats.proscript import Edge, ScriptFormat, script_reading
from cocogen_tasks.formats.spelling import distinct_identifiers, lines, literal, words_of
from cocogen_tasks.formats.statements import assignment, ends_midway, name_of, statements
from cocogen_tasks.structures.scripts import Goal, Script

_SCAFFOLDING = ("begin", "end")


class ScriptTree(ScriptFormat):
    name = "tree"
    loses = "The case and punctuation of generated steps, which are names, and the order of edges."

    def head(self, goal: Goal) -> str:
        return (
            f"class Tree:\n    goal = {literal(goal.text)}\n    steps = {goal.size}\n\n"
            "    def __init__(self):\n        # nodes"
        )

    def steps(self, steps: Sequence[str]) -> str:
        return lines((f"{name} = Node()" for name in ("begin", *_names(steps), "end")), 8) + "\n\n        # edges"

    def edges(self, script: Script) -> str:
        names = _names(script.steps)
        reached = {b for _, b in script.edges}
        children = {"begin": [name for index, name in enumerate(names) if index not in reached]}
        for a, b in script.edges:
            children.setdefault(names[a], []).append(names[b])
        for name in names:
            children.setdefault(name, ["end"])
        return lines((f"{name}.children = [{', '.join(below)}]" for name, below in children.items()), 8)

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        steps: dict[str, str] = {}
        edges: list[Edge] = []
        for statement in statements(answer):
            match statement, assignment(statement):
                case ast.Assign([ast.Attribute(parent, "children")], ast.List(below)), _ if a := name_of(parent):
                    edges += [(a, b) for b in map(name_of, below) if b]
                case _, (name, ast.Call(called)) if name_of(called) == "Node" and name not in _SCAFFOLDING:
                    steps[name] = words_of(name)
        complete = any(b == "end" for _, b in edges) and not ends_midway(answer)
        edges = [(a, b) for a, b in edges if a not in _SCAFFOLDING and b not in _SCAFFOLDING]
        return script_reading(given, steps, edges, complete, _names(given.steps))


def _names(steps: Sequence[str]) -> list[str]:
    return distinct_identifiers(steps, reserved=(*_SCAFFOLDING, "self"))
