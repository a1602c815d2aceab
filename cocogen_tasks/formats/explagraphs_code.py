"""ExplaGraphs in the format that CoCoGen released.

class ExplaGraph:
    def __init__(self):
        self.belief = "Cities need more trees."
        self.argument = "Shade cools streets."
        self.stance = "support"
        self.graph = "(trees; causes; shade)(shade; capable of; cools streets)(cools streets; part of; cities)"
"""

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import assigned_texts
from cocogen_tasks.structures import Argument, Explanation


def fields(given: Argument) -> list[str]:
    return [f"{name} = {literal(getattr(given, name))}" for name in ("belief", "argument", "stance")]


class ExplanationCode(Format[Argument, Explanation]):
    name = "code"
    loses = "`; ` and `)(` inside a concept or a relation."

    def query(self, given: Argument) -> str:
        return "class ExplaGraph:\n    def __init__(self):" + lines((f"self.{field}" for field in fields(given)), 8)

    def target(self, given: Argument, structure: Explanation) -> str:
        return f"\n        self.graph = {literal(structure.to_string())}\n\n"

    def parse(self, given: Argument, answer: str) -> Reading[Explanation]:
        graph = assigned_texts(answer).get("graph")
        return Reading(Explanation.from_string(graph, given.stance) if graph else None, complete=graph is not None)
