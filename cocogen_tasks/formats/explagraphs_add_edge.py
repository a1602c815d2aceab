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

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.explagraphs_code import fields
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import arguments, call, ends_midway, statements, texts_of
from cocogen_tasks.structures.explanations import Argument, Explanation


class ExplanationAddEdge(Format[Argument, Explanation]):
    name = "add_edge"

    def query(self, given: Argument) -> str:
        return f"class ExplanationDAG:\n\n    def __init__(self):{lines(fields(given), 8)}\n\n        # Edges"

    def target(self, given: Argument, structure: Explanation) -> str:
        reached = {b for _, _, b in structure.triples}
        roots = ", ".join(literal(concept) for concept in structure.concepts if concept not in reached)
        calls = [f"add_edge({', '.join(map(literal, edge))})" for edge in structure.edges]
        return lines([f"begin = [{roots}]", *calls], 8) + "\n"

    def parse(self, given: Argument, answer: str) -> Reading[Explanation]:
        calls = filter(None, (call(statement, "add_edge") for statement in statements(answer)))
        edges = tuple(tuple(parts) for added in calls if (parts := texts_of(arguments(added))))
        return Reading(Explanation(edges, given.stance) if edges else None, bool(edges) and not ends_midway(answer))
