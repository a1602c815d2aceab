"""A goal, and the script that reaches it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cocogen_tasks.core.structures import Drawable, digraph

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Goal:
    """A proScript query. `steps` is empty for script generation, and lists them for edge prediction."""

    text: str
    size: int
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Script(Drawable):
    """Steps, and edges between their positions. A step that only an edge names has no text."""

    steps: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()

    def reordered(self, order: list[int]) -> Script:
        edges = tuple((order.index(a), order.index(b)) for a, b in self.edges)
        return Script(tuple(self.steps[old] for old in order), edges)

    def to_networkx(self) -> nx.DiGraph:
        return digraph(enumerate(self.steps), ((a, b, "") for a, b in self.edges))
