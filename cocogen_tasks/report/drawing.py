"""Structures as data for a page to draw. Graphviz places the nodes, once for each distinct shape."""

import re
from collections.abc import Sequence
from typing import Any

from cocogen_tasks.errors import require_extra
from cocogen_tasks.structures import Explanation, Script, StateTable

#: A larger graph is shown as a list of edges, since no drawing of it could be read.
MOST_NODES, MOST_EDGES = 30, 60
_NODE = {"shape": "box", "fixedsize": "true", "width": "2.5", "height": "0.58", "label": ""}
Edge = tuple[int, int, str]


def graph_of(structure: Script | Explanation) -> tuple[list[str], list[Edge]]:
    """The nodes' texts, and the edges between their positions with their labels."""
    if isinstance(structure, Script):
        return list(structure.steps), [(a, b, "") for a, b in sorted(structure.edges)]
    lowered = structure.lowered()
    places = {concept: index for index, concept in enumerate(lowered.concepts)}
    return list(places), [(places[a], places[b], relation) for a, relation, b in dict.fromkeys(lowered.triples)]


def _edge_keys(structure: Script | Explanation, by_position: bool) -> list[Any]:
    nodes, edges = graph_of(structure)
    names = [text.lower().removesuffix(".") for text in nodes]
    return [*edges] if by_position else [(names[a], names[b], label) for a, b, label in edges]


def shared_edges(ours: Any, theirs: Any, by_position: bool) -> list[int]:
    """For each of our edges, 1 if theirs has it too. Generated steps and concepts match by their text."""
    if ours is None or isinstance(ours, StateTable):
        return []
    known = set() if theirs is None else set(_edge_keys(theirs, by_position))
    return [int(key in known) for key in _edge_keys(ours, by_position)]


class Drawings:
    """A page refers to its figures and their layouts by position, so that each stands in it once."""

    def __init__(self) -> None:
        require_extra("pygraphviz", "report", "Drawing graphs")
        self._figures: dict[Any, int] = {}
        self._shapes: dict[Any, int] = {}
        self.figures: list[dict[str, Any]] = []
        self.layouts: list[dict[str, Any]] = []

    def add(self, structure: Any) -> int | None:
        if structure is not None and structure not in self._figures:
            self._figures[structure] = len(self.figures)
            self.figures.append(self._figure(structure))
        return self._figures.get(structure)

    def _figure(self, structure: Any) -> dict[str, Any]:
        if isinstance(structure, StateTable):
            return {"participants": structure.participants, "places": structure.tidied().places}
        nodes, edges = graph_of(structure)
        figure: dict[str, Any] = {"nodes": nodes, "edges": edges}
        if isinstance(structure, Explanation):
            figure["malformed"] = list(dict.fromkeys("; ".join(edge) for edge in structure.edges if len(edge) != 3))
        if 0 < len(nodes) <= MOST_NODES and len(edges) <= MOST_EDGES:
            shape = len(nodes), tuple((a, b, bool(label)) for a, b, label in edges)
            if shape not in self._shapes:
                self._shapes[shape] = len(self.layouts)
                self.layouts.append(_lay_out(*shape))
            figure["layout"] = self._shapes[shape]
        return figure


def _lay_out(size: int, edges: Sequence[tuple[int, int, bool]]) -> dict[str, Any]:
    """No text of a model's goes to Graphviz: nodes have one size, and a label is a stand-in."""
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, strict=False, ranksep="0.36", nodesep="0.2")
    graph.add_nodes_from(range(size), **_NODE)
    for key, (a, b, labelled) in enumerate(edges):
        graph.add_edge(a, b, key=str(key), **({"label": "x" * 14} if labelled else {}))
    graph.layout("dot")
    _, _, width, height = map(float, graph.graph_attr["bb"].split(","))

    def points(text: str | None) -> list[list[int]]:
        pairs = re.findall(r"(-?[\d.]+(?:e-?\d+)?),(-?[\d.]+(?:e-?\d+)?)", text or "")
        return [[round(float(x)), round(height - float(y))] for x, y in pairs]

    drawn = [graph.get_edge(a, b, key=str(key)).attr for key, (a, b, _) in enumerate(edges)]
    return {
        "size": [round(width), round(height)],
        "nodes": [points(graph.get_node(node).attr["pos"])[0] for node in range(size)],
        # The arrow's tip, and then the curve.
        "edges": [points(edge["pos"]) for edge in drawn],
        "labels": [points(edge.get("lp")) for edge in drawn],
    }
