"""The parts of merging several sampled structures into one, after MIDGARD (Nair and Wang 2024).

Every tie is broken by the candidates themselves, and never by the sample that came first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

import networkx as nx

from cocogen_tasks.core.structures import Structure

Item = TypeVar("Item", bound=Hashable)


def merge_graphs(votes: Sequence[Structure], elect: Callable[[Sequence[Structure]], Structure]) -> Structure:
    """Gives what `elect` keeps of the votes. If that has no edge, it gives the most typical vote."""
    merged: Any = elect(votes)
    return merged if merged.to_networkx().number_of_edges() else elect([most_typical(votes)])


def most_typical(structures: Sequence[Any]) -> Any:
    """Gives the structure that overlaps most with the others, in its nodes and edges."""
    parts = []
    for structure in structures:
        graph = structure.to_networkx()
        names = {node: label.lower() for node, label in graph.nodes(data="label")}
        parts.append({*names.values(), *((names[a], names[b]) for a, b in graph.edges)})
    overlaps = [sum(Fraction(len(vote & other), len(vote | other) or 1) for other in parts) for vote in parts]
    return max(zip(overlaps, structures, strict=True), key=lambda pair: (pair[0], repr(pair[1])))[1]


def elected(ballots: Sequence[Iterable[Item]], share: float) -> dict[Item, int]:
    """Counts the votes for each item that has enough, in the order of the items' mean positions."""
    positions: dict[Any, list[int]] = defaultdict(list)
    for ballot in ballots:
        for position, item in enumerate(dict.fromkeys(ballot)):
            positions[item].append(position)
    enough = share * len(ballots) - 1e-9
    order = sorted(positions, key=lambda item: (Fraction(sum(positions[item]), len(positions[item])), item))
    return {item: len(positions[item]) for item in order if len(positions[item]) >= enough}


def acyclic(edges: dict[Any, int]) -> list[Any]:
    """Drops the least supported edge of each cycle. An edge's first and last parts are its ends."""
    graph, kept = nx.DiGraph(), set()
    for edge in sorted(edges, key=lambda edge: -edges[edge]):
        a, b = edge[0], edge[-1]
        graph.add_nodes_from((a, b))
        if not graph.has_edge(a, b) and not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
            kept.add(edge)
    return [edge for edge in edges if edge in kept]


def commonest(spellings: Iterable[str]) -> str:
    counts = Counter(spellings)
    return min(counts, key=lambda text: (-counts[text], text))
