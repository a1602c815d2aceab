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

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.proscript.formats import ScriptFormat, with_steps
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import NAME, Item, of_kind
from cocogen_tasks.formats.spelling import distinct_identifiers, lines, literal, words_of

_NODE = rf"(?<![\w.])(?:self\.)?(?P<key>{NAME}) ?= ?Node\([^()\n]*\)"
_CHILDREN = rf"(?<![\w.])(?:self\.)?(?P<key>{NAME})\.children ?= ?\[(?P<below>[^\[\]=]*)\]"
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

    def patterns(self, given: Goal) -> Mapping[str, str]:
        first = r"\.children" if given.steps else r" ?= ?Node"
        head = rf"(?:(?=(?:self\.)?begin{first})(?P<head>))?"
        return with_steps(given, head + _NODE, "(?!)", edge=head + _CHILDREN)

    def document(self, given: Goal, items: Sequence[Item]) -> Any:
        names = _names(given.steps) or [
            item["key"] for item in of_kind(items, "step") if item["key"] not in _SCAFFOLDING
        ]
        positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
        pairs = [(item["key"], child) for item in of_kind(items, "edge") for child in _children(item)]
        edges = [
            [positions.get(end, positions.get(end.lower(), f"no {end}")) for end in pair]
            for pair in pairs
            if not set(pair) & set(_SCAFFOLDING)
        ]
        return {"steps": list(map(words_of, positions)), "edges": edges}

    def is_complete(self, given: Goal, items: Sequence[Item]) -> bool:
        return any("end" in _children(item) for item in of_kind(items, "edge"))


def _children(item: Item) -> list[str]:
    return re.findall(r"[^\s,]+", item["below"].replace("self.", ""))


def _names(steps: Sequence[str]) -> list[str]:
    return distinct_identifiers(steps, reserved=(*_SCAFFOLDING, "self"))
