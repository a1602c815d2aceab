"""What a model is given (`Goal`, `Paragraph`, `Argument`) and what it must produce."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import networkx as nx

Input = TypeVar("Input")
Structure = TypeVar("Structure")

UNKNOWN = "?"
Place = str | None  # None: the participant does not exist. UNKNOWN: it exists, and the text does not say where.


def _digraph(nodes: Iterable[tuple[object, str]], edges: Iterable[tuple[object, object, str]]) -> nx.DiGraph:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"label": label}) for node, label in nodes)
    graph.add_edges_from((a, b, {"label": label}) for a, b, label in edges)
    return graph


@dataclass(frozen=True)
class Example(Generic[Input, Structure]):
    id: str
    input: Input
    gold: Structure


@dataclass(frozen=True)
class Goal:
    """A proScript query. `steps` is empty for script generation, and lists them for edge prediction."""

    text: str
    size: int
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Script:
    """Steps, and edges between their positions. A step that only an edge names has no text."""

    steps: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()

    def to_networkx(self) -> nx.DiGraph:
        return _digraph(enumerate(self.steps), ((a, b, "") for a, b in self.edges))


@dataclass(frozen=True)
class Paragraph:
    """A ProPara query. A participant's alternative names are separated by `;`."""

    sentences: tuple[str, ...]
    participants: tuple[str, ...]


@dataclass(frozen=True)
class StateTable:
    """`places[p][s]` is where participant p is after step s, and step 0 is the initial state.

    A leaderboard file states its actions, which need not agree with its places: `stated_actions` keeps them.
    """

    participants: tuple[str, ...]
    places: tuple[tuple[Place, ...], ...]
    stated_actions: tuple[tuple[str, ...], ...] | None = None

    def actions(self) -> tuple[tuple[str, ...], ...]:
        """`NONE`, `CREATE`, `MOVE` or `DESTROY`, per participant and step from 1."""
        return self.stated_actions or tuple(tuple(action(*pair) for pair in pairwise(row)) for row in self.places)

    def tidied(self) -> StateTable:
        """The table as a leaderboard file can hold it: there `-` means absent, and a cell is one trimmed line."""
        places = tuple(tuple(_tidy(place) for place in row) for row in self.places)
        return StateTable(self.participants, places, self.stated_actions)

    def to_table(self) -> dict[str, list[Place]]:
        """One column per participant and one row per step, as `pandas.DataFrame` takes it."""
        return {name: list(row) for name, row in zip(self.participants, self.places, strict=True)}

    def to_networkx(self) -> nx.DiGraph:
        """One chain of (participant, step) nodes per participant, with actions on the edges."""
        nodes = [
            ((name, step), f"{name}: {'-' if place is None else place}")
            for name, row in zip(self.participants, self.places, strict=True)
            for step, place in enumerate(row)
        ]
        edges = [
            ((name, step), (name, step + 1), label)
            for name, row in zip(self.participants, self.actions(), strict=True)
            for step, label in enumerate(row)
        ]
        return _digraph(nodes, edges)


def _tidy(place: Place) -> Place:
    text = "-" if place is None else " ".join(place.split())
    return None if text == "-" else text or UNKNOWN


def action(before: Place, after: Place) -> str:
    if before == after:
        return "NONE"
    return "CREATE" if before is None else "DESTROY" if after is None else "MOVE"


@dataclass(frozen=True)
class Argument:
    """An ExplaGraphs query. `stance` is the one shown to the model, which may be a classifier's wrong guess."""

    belief: str
    argument: str
    stance: str


@dataclass(frozen=True)
class Explanation:
    """Edges as written, repeats included, and the stance they explain. A sound edge is (concept, relation, concept)."""

    edges: tuple[tuple[str, ...], ...] = ()
    stance: str = ""

    @classmethod
    def from_string(cls, graph: str, stance: str = "") -> Explanation:
        # As in the official scorer, the first and last characters go whatever they are.
        return cls(tuple(tuple(edge.split("; ")) for edge in graph[1:-1].split(")(")) if graph else (), stance)

    def to_string(self) -> str:
        return "".join(f"({'; '.join(edge)})" for edge in self.edges)

    def lowered(self) -> Explanation:
        return Explanation(tuple(tuple(part.lower() for part in edge) for edge in self.edges), self.stance)

    @property
    def triples(self) -> list[tuple[str, str, str]]:
        return [(edge[0], edge[1], edge[2]) for edge in self.edges if len(edge) == 3]

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(concept for a, _, b in self.triples for concept in (a, b)))

    def to_networkx(self) -> nx.DiGraph:
        """A later edge between the same two concepts replaces the earlier, as in the official scorer."""
        return _digraph(((name, name) for name in self.concepts), ((a, b, rel) for a, rel, b in self.triples))
