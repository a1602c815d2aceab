"""An example, what every structure can do, and the labelled graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from cocogen_tasks.core.errors import CocogenError

if TYPE_CHECKING:
    import networkx as nx


#: What a model is given, and what it must produce.
Input = TypeVar("Input")
Structure = TypeVar("Structure")
#: The marks of a label: that a person has checked it, and that it was copied from a model's draft.
CHECKED, DRAFTED = "checked", "drafted"


@dataclass(frozen=True)
class Example(Generic[Input, Structure]):
    id: str
    input: Input
    gold: Structure
    #: What scores can be broken down by, such as its level.
    tags: Mapping[str, Any] = field(default_factory=dict, hash=False)
    #: For each mark that a review has given, the paths of the gold's values that have it. "" is all of them.
    marks: Mapping[str, Sequence[str]] = field(default_factory=dict, hash=False)


class Drawable:
    """A base class for structures that can be drawn as graphs. A subclass defines only `to_networkx`."""

    def to_networkx(self) -> nx.DiGraph:
        """Gives the graph, whose nodes and edges have their text as `label`."""
        raise NotImplementedError

    def to_drawing(self) -> nx.DiGraph:
        return self.to_networkx()

    def to_table(self) -> dict[str, list[Any]]:
        """Gives the edges as columns, which `pandas.DataFrame` takes."""
        graph = self.to_networkx()
        table: dict[str, list[Any]] = {"source": [], "relation": [], "target": []}
        for a, b, label in graph.edges(data="label"):
            table["source"].append(graph.nodes[a]["label"])
            table["relation"].append(label)
            table["target"].append(graph.nodes[b]["label"])
        return table


def digraph(nodes: Iterable[tuple[object, str]], edges: Iterable[tuple[object, object, str]]) -> nx.DiGraph:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"label": label}) for node, label in nodes)
    graph.add_edges_from((a, b, {"label": label}) for a, b, label in edges)
    return graph


Triple = tuple[str, str, str]


@dataclass(frozen=True)
class Graph(Drawable):
    """A graph whose nodes are texts. An edge is (source, label, target), and its label may be empty."""

    nodes: tuple[str, ...] = ()
    edges: tuple[Triple, ...] = ()

    @classmethod
    def of(cls, edges: Iterable[Sequence[str]], nodes: Iterable[str] = ()) -> Graph:
        """Makes a graph of triples or pairs, and of any nodes that no edge has. A repeat counts once."""
        triples = []
        for edge in edges:
            is_text = isinstance(edge, list | tuple) and all(isinstance(part, str) for part in edge)
            if not is_text or len(edge) not in (2, 3):
                raise CocogenError(f"an edge is [source, label, target] or [source, target], and one is {edge!r}.")
            triples.append((edge[0], edge[1] if len(edge) == 3 else "", edge[-1]))
        ends = [end for a, _, b in triples for end in (a, b)]
        return cls(tuple(dict.fromkeys([*nodes, *ends])), tuple(dict.fromkeys(triples)))

    def folded(self) -> Graph:
        """Gives the graph as it is compared, in lower case and with single spaces."""
        return Graph.of(([fold(part) for part in edge] for edge in self.edges), map(fold, self.nodes))

    def to_networkx(self) -> nx.DiGraph:
        """Gives the graph, in which edges between the same two nodes are one, with their labels joined."""
        labels: dict[tuple[str, str], list[str]] = {}
        for a, label, b in self.edges:
            labels.setdefault((a, b), []).append(label)
        edges = ((a, b, ", ".join(sorted(edge_labels))) for (a, b), edge_labels in labels.items())
        return digraph(((node, node) for node in self.nodes), edges)


def fold(text: str) -> str:
    return " ".join(text.casefold().split())
