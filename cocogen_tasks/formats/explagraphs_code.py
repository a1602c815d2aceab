"""ExplaGraphs in the format that CoCoGen released.

class ExplaGraph:
    def __init__(self):
        self.belief = "Cities need more trees."
        self.argument = "Shade cools streets."
        self.stance = "support"
        self.graph = "(trees; causes; shade)(shade; capable of; cools streets)(cools streets; part of; cities)"
"""

import re

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import assigned_texts, unquote
from cocogen_tasks.structures.explanations import Argument, Explanation

_UNCLOSED = re.compile(r"""^[ \t]*(?:self\.)?graph\s*=\s*(["'])(\(.*\))""", re.MULTILINE)


def fields(given: Argument) -> list[str]:
    return [f"{name} = {literal(getattr(given, name))}" for name in ("belief", "argument", "stance")]


def read_graph_string(graph: str, stance: str) -> Explanation:
    """As the official scorer reads it. If that finds a malformed edge, other spacing is forgiven too."""
    strict = Explanation.from_string(graph, stance)
    is_padded = all(edge[0].startswith(" ") and edge[-1].endswith(" ") for edge in strict.edges)
    if len(strict.triples) == len(strict.edges) and not is_padded:
        return strict
    respaced = re.sub(r"\)[\s,;]*\(", ")(", graph.strip().rstrip(".,;"))
    loose = Explanation.from_string(re.sub(r"\s*;\s*", "; ", respaced), stance)
    if not respaced.endswith(")"):
        return strict
    return Explanation(tuple(tuple(part.strip() for part in edge) for edge in loose.edges), stance)


class ExplanationCode(Format[Argument, Explanation]):
    name = "code"
    loses = "`; ` and `)(` inside a concept or a relation."

    def query(self, given: Argument) -> str:
        return "class ExplaGraph:\n    def __init__(self):" + lines((f"self.{field}" for field in fields(given)), 8)

    def target(self, given: Argument, structure: Explanation) -> str:
        return f"\n        self.graph = {literal(structure.to_string())}\n\n"

    def parse(self, given: Argument, answer: str) -> Reading[Explanation]:
        graph = assigned_texts(answer).get("graph")
        complete = graph is not None
        if graph is None and (cut := _UNCLOSED.search(answer)):
            quote, whole_edges = cut.groups()
            graph = unquote(quote + whole_edges + quote)
        return Reading(read_graph_string(graph, given.stance) if graph else None, complete)
