"""The labelled graph, for which a benchmark has working defaults."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Drawable, digraph

if TYPE_CHECKING:
    import networkx as nx

Triple = tuple[str, str, str]


@dataclass(frozen=True)
class Graph(Drawable):
    """A node is its text. An edge is (source, label, target), and its label may be empty."""

    nodes: tuple[str, ...] = ()
    edges: tuple[Triple, ...] = ()

    @classmethod
    def of(cls, edges: Iterable[Sequence[str]], nodes: Iterable[str] = ()) -> Graph:
        """From triples or pairs, and any nodes that no edge has. A repeat counts once."""
        triples = []
        for edge in edges:
            is_text = isinstance(edge, list | tuple) and all(isinstance(part, str) for part in edge)
            if not is_text or len(edge) not in (2, 3):
                raise CocogenError(f"an edge is [source, label, target] or [source, target], and one is {edge!r}.")
            triples.append((edge[0], edge[1] if len(edge) == 3 else "", edge[-1]))
        ends = [end for a, _, b in triples for end in (a, b)]
        return cls(tuple(dict.fromkeys([*nodes, *ends])), tuple(dict.fromkeys(triples)))

    def folded(self) -> Graph:
        """As it is compared: case and runs of spaces make no difference."""
        return Graph.of(([fold(part) for part in edge] for edge in self.edges), map(fold, self.nodes))

    def to_networkx(self) -> nx.DiGraph:
        """Edges between the same two nodes become one, with their labels joined."""
        labels: dict[tuple[str, str], list[str]] = {}
        for a, label, b in self.edges:
            labels.setdefault((a, b), []).append(label)
        edges = ((a, b, ", ".join(sorted(own))) for (a, b), own in labels.items())
        return digraph(((node, node) for node in self.nodes), edges)


def fold(text: str) -> str:
    return " ".join(text.casefold().split())
