"""ExplaGraphs in the format that CoCoGen released.

class ExplaGraph:
    def __init__(self):
        self.belief = "Cities need more trees."
        self.argument = "Shade cools streets."
        self.stance = "support"
        self.graph = "(trees; causes; shade)(shade; capable of; cools streets)(cools streets; part of; cities)"
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.explagraphs.formats import ExplanationItems, fields
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.formats.items import Item, of_kind
from cocogen_tasks.formats.reading.literals import STRING, string_of
from cocogen_tasks.formats.spelling import lines, literal

_GRAPH = r"(?P<head>\b(?:self\.)?graph(?:: ?str)?[ \t]*=[ \t]*)"
_UNNAMED = r"""(?P<head>)(?<=(?:^|>)[ \t]*)(?=["'](?:\(|["']\s*$))"""
_WHOLE = rf"""(?:{_GRAPH}|{_UNNAMED})(?!\"\"\")(?P<end>{STRING})(?!\s*(?:\\\s*|\+\s*)?["']\()"""


def read_graph_string(graph: str, stance: str) -> Explanation:
    """Reads a graph as the official scorer does. If that finds a malformed edge, it forgives other spacing too."""
    strict = Explanation.from_string(graph, stance)
    is_padded = all(edge[0].startswith(" ") and edge[-1].endswith(" ") for edge in strict.edges)
    if len(strict.triples) == len(strict.edges) and not is_padded:
        return strict
    respaced = re.sub(r"\)[\s,;]*\(", ")(", graph.strip().rstrip(".,;"))
    loose = Explanation.from_string(re.sub(r"\s*;\s*", "; ", respaced), stance)
    if not respaced.endswith(")"):
        return strict
    return Explanation(tuple(tuple(part.strip() for part in edge) for edge in loose.edges), stance)


class ExplanationCode(ExplanationItems):
    name = "code"
    loses = "`; ` and `)(` inside a concept or a relation."

    def query(self, given: Argument) -> str:
        return (
            "class ExplaGraph:\n    def __init__(self):"
            + lines((f"self.{field}" for field in fields(given)), 8)
            + self.cue(given)
        )

    def cue(self, given: Argument) -> str:
        return "\n        self.graph ="

    def target(self, given: Argument, structure: Explanation) -> str:
        return f" {literal(structure.to_string())}\n\n"

    def patterns(self, given: Argument) -> Mapping[str, str]:
        """Matches one whole string, or else the edges of one that is cut short or spread over lines."""
        closing = r"""(?<=\)\s*)["']++(?!\s*(?:\\\s*|\+\s*)?["']?\()(?:\s*\))?"""
        return {"graph": _WHOLE, "frame": _GRAPH, "closing": f"(?P<end>{closing})", **super().patterns(given)}

    def document(self, given: Argument, items: Sequence[Item]) -> Any:
        if whole := of_kind(items, "graph"):
            graph = string_of(whole[0]["end"])
            return {"edges": list(map(list, read_graph_string(graph, given.stance).edges)) if graph else []}
        return super().document(given, items)

    def is_complete(self, given: Argument, items: Sequence[Item]) -> bool:
        return items[0].kind == "edge" or items[-1].has("end")
