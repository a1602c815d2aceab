"""What a benchmark gives a page to draw, and how an answer's parts are marked against the gold ones."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import networkx as nx

from cocogen_tasks.core.structures import Graph

Mark = Literal["", "right", "wrong", "missing", "extra", "unscored"]
FAULTY = ("wrong", "missing", "extra")


@dataclass(frozen=True)
class Part:
    """A node or a cell. It is right if the other figure has its key. What the query gives has no key, and no mark."""

    text: str
    key: Hashable = None
    mark: Mark = ""


@dataclass(frozen=True)
class Link:
    """An edge between two positions."""

    source: int
    target: int
    text: str
    key: Hashable
    mark: Mark = ""


@dataclass(frozen=True)
class GraphFigure:
    nodes: tuple[Part, ...]
    edges: tuple[Link, ...]
    #: What is in the answer and can't be drawn.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, graph: Graph) -> "GraphFigure":
        places = {node: index for index, node in enumerate(graph.nodes)}
        edges = tuple(Link(places[a], places[b], label, (a, label, b)) for a, label, b in graph.edges)
        return cls(tuple(Part(node, node) for node in graph.nodes), edges)

    def marked(self, other: "GraphFigure", wrong: Mark) -> "GraphFigure":
        node_keys, edge_keys = {node.key for node in other.nodes}, {edge.key for edge in other.edges}
        nodes = [
            node if node.key is None else Part(node.text, node.key, "right" if node.key in node_keys else wrong)
            for node in self.nodes
        ]
        edges = [
            Link(edge.source, edge.target, edge.text, edge.key, "right" if edge.key in edge_keys else wrong)
            for edge in self.edges
        ]
        return GraphFigure(tuple(nodes), tuple(edges), self.notes)


@dataclass(frozen=True)
class TableFigure:
    columns: tuple[str, ...]
    #: Each row's heading, and its cells.
    rows: tuple[tuple[str, tuple[Part, ...]], ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ListFigure:
    """A document, with a row for each value: its path, the value, and the gold value where that is another."""

    rows: tuple[tuple[str, Part, str], ...]
    notes: tuple[str, ...] = ()


Figure = GraphFigure | TableFigure | ListFigure
Edge = tuple[Hashable, str, Hashable]

EDGE_MISTAKES = {
    "reversed": "An edge between the right two nodes, in the wrong direction.",
    "relabelled": "An edge between the right two nodes, with another label.",
    "implied": "An edge that only one graph has, though it follows from the other graph's edges.",
    "missing": "A gold edge that the answer neither has nor implies.",
    "invented": "An edge that the gold graph neither has nor implies.",
}


def marks_of(figure: Figure) -> list[Mark]:
    """Lists the mark of each node and then of each edge, or of each cell."""
    if isinstance(figure, GraphFigure):
        return [node.mark for node in figure.nodes] + [edge.mark for edge in figure.edges]
    if isinstance(figure, ListFigure):
        return [part.mark for _, part, _ in figure.rows]
    return [cell.mark for _, cells in figure.rows for cell in cells]


def has_faults(figure: Figure) -> bool:
    return any(mark in FAULTY for mark in marks_of(figure))


def without_faults(figure: Figure) -> Figure:
    def plain(part: Any) -> Any:
        return replace(part, mark="unscored") if part.mark in FAULTY else part

    if isinstance(figure, GraphFigure):
        return replace(figure, nodes=tuple(map(plain, figure.nodes)), edges=tuple(map(plain, figure.edges)))
    if isinstance(figure, ListFigure):
        return replace(figure, rows=tuple((path, plain(part), gold) for path, part, gold in figure.rows))
    return replace(figure, rows=tuple((heading, tuple(map(plain, cells))) for heading, cells in figure.rows))


def edge_mistakes(predicted: Collection[Edge], gold: Collection[Edge]) -> dict[str, int]:
    """Counts each edge that only one side has, by its kind of mistake."""
    counts: Counter[str] = Counter()
    for ours, theirs, otherwise in ((predicted, gold, "invented"), (gold, predicted, "missing")):
        if not (wrong := set(ours) - set(theirs)):
            continue
        other = nx.DiGraph((a, b) for a, _, b in theirs)
        for a, _, b in wrong:
            if other.has_edge(a, b):
                counts["relabelled"] += 1
            elif other.has_edge(b, a):
                counts["reversed"] += 1
            elif a != b and a in other and b in other and nx.has_path(other, a, b):
                counts["implied"] += 1
            else:
                counts[otherwise] += 1
    return dict(sorted(counts.items()))


def set_mistakes(noun: str, predicted: Iterable[Hashable], gold: Iterable[Hashable]) -> dict[str, int]:
    ours, theirs = set(predicted), set(gold)
    counts = {f"missing_{noun}": len(theirs - ours), f"invented_{noun}": len(ours - theirs)}
    return {kind: count for kind, count in counts.items() if count}
