"""ExplaGraphs as calls of `add_edge`, from Figure 4 of the paper.

class ExplanationDAG:

    def __init__(self):
        belief = "Cities need more trees."
        argument = "Shade cools streets."
        stance = "support"

        # Edges
        begin = ["trees"]
        add_edge("trees", "causes", "shade")
        add_edge("shade", "capable of", "cools streets")
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.explagraphs.formats import ExplanationItems, fields
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.formats.items import ARGUMENTS, Item, arguments_of, of_kind
from cocogen_tasks.formats.reading.literals import STRING
from cocogen_tasks.formats.spelling import lines, literal


class ExplanationAddEdge(ExplanationItems):
    name = "add_edge"

    def query(self, given: Argument) -> str:
        return f"class ExplanationDAG:\n\n    def __init__(self):{lines(fields(given), 8)}\n\n        # Edges"

    def target(self, given: Argument, structure: Explanation) -> str:
        reached = {b for _, _, b in structure.triples}
        roots = ", ".join(literal(concept) for concept in structure.concepts if concept not in reached)
        calls = [f"add_edge({', '.join(map(literal, edge))})" for edge in structure.edges]
        return lines([f"begin = [{roots}]", *calls], 8) + "\n"

    def patterns(self, given: Argument) -> Mapping[str, str]:
        begin = rf"(?P<head>\bbegin ?= ?\[(?:{STRING}|[\s,])*+\])"
        return {"frame": begin, "edge": rf"\b[\w.]*add_edge(?P<key>{ARGUMENTS})"}

    def document(self, given: Argument, items: Sequence[Item]) -> Any:
        return {"edges": list(map(arguments_of, of_kind(items, "edge")))}
