"""Merges several sampled structures into one, after MIDGARD (Nair and Wang 2024).

Every tie is broken by the candidates themselves, and never by the sample that came first.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

import networkx as nx

from cocogen_tasks.structures import Explanation, Goal, Place, Script, StateTable

Item = TypeVar("Item", bound=Hashable)
Step = tuple[str, int]  # the lower-cased text, and which occurrence of it in its script


def merge(given: Any, structures: Sequence[Any], share: float) -> Any:
    """Keeps what at least `share` of the structures hold. If that is no edge, the most typical of them stands."""
    match structures:
        case [only]:
            return only
        case [StateTable(), *_]:
            return _merge_tables(structures)
    merged = _merge_graphs(given, structures, share)
    return merged if merged.edges else _merge_graphs(given, [_most_typical(structures)], share)


def _merge_graphs(given: Any, graphs: Sequence[Any], share: float) -> Script | Explanation:
    return _merge_scripts(given, graphs, share) if isinstance(graphs[0], Script) else _merge_explanations(graphs, share)


def _most_typical(structures: Sequence[Any]) -> Any:
    """The one that overlaps most with the others, in its nodes and edges."""
    parts = []
    for structure in structures:
        graph = structure.to_networkx()
        names = {node: label.lower() for node, label in graph.nodes(data="label")}
        parts.append({*names.values(), *((names[a], names[b]) for a, b in graph.edges)})
    overlaps = [sum(Fraction(len(own & other), len(own | other) or 1) for other in parts) for own in parts]
    return max(zip(overlaps, structures, strict=True), key=lambda pair: (pair[0], repr(pair[1])))[1]


def _elected(ballots: Sequence[Iterable[Item]], share: float) -> dict[Item, int]:
    """The support of each item that has enough, by mean position."""
    positions: dict[Any, list[int]] = defaultdict(list)
    for ballot in ballots:
        for position, item in enumerate(dict.fromkeys(ballot)):
            positions[item].append(position)
    enough = share * len(ballots) - 1e-9
    order = sorted(positions, key=lambda item: (Fraction(sum(positions[item]), len(positions[item])), item))
    return {item: len(positions[item]) for item in order if len(positions[item]) >= enough}


def _acyclic(edges: dict[Any, int]) -> list[Any]:
    """Without the least supported edge of each cycle. An edge's first and last parts are its ends."""
    graph, kept = nx.DiGraph(), set()
    for edge in sorted(edges, key=lambda edge: -edges[edge]):
        a, b = edge[0], edge[-1]
        graph.add_nodes_from((a, b))
        if not graph.has_edge(a, b) and not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
            kept.add(edge)
    return [edge for edge in edges if edge in kept]


def _commonest(spellings: Iterable[str]) -> str:
    counts = Counter(spellings)
    return min(counts, key=lambda text: (-counts[text], text))


def _labelled(steps: Sequence[str]) -> dict[int, Step]:
    """By position. A step with no text, which only an edge names, matches nothing."""
    seen: Counter[str] = Counter()
    labels = {}
    for position, text in enumerate(step.lower() for step in steps):
        if text:
            labels[position] = (text, seen[text])
            seen[text] += 1
    return labels


def _merge_scripts(given: Goal, scripts: Sequence[Script], share: float) -> Script:
    labels = [_labelled(script.steps) for script in scripts]
    steps = {step: index for index, step in enumerate(_elected([own.values() for own in labels], share))}
    ballots = [
        [(steps[own[a]], steps[own[b]]) for a, b in script.edges if own.get(a) in steps and own.get(b) in steps]
        for script, own in zip(scripts, labels, strict=True)
    ]
    spellings = defaultdict(list)
    for script, own in zip(scripts, labels, strict=True):
        for position, step in own.items():
            spellings[step].append(script.steps[position])
    texts = given.steps or tuple(_commonest(spellings[step]) for step in steps)
    return Script(texts, tuple(_acyclic(_elected(ballots, share))))


def _merge_explanations(explanations: Sequence[Explanation], share: float) -> Explanation:
    edges = _elected([explanation.lowered().triples for explanation in explanations], share)
    return Explanation(tuple(_acyclic(edges)), explanations[0].stance)


def _merge_tables(tables: Sequence[StateTable]) -> StateTable:
    """Each cell takes its commonest place. In a tie nothing happens, if that is one of the answers."""
    rows = []
    for versions in zip(*(table.tidied().places for table in tables), strict=True):
        row: list[Place] = []
        for cells in zip(*versions, strict=True):
            counts = Counter((cell or "").lower() for cell in cells)
            before = (row[-1] or "").lower() if row else None
            winner = min(counts, key=lambda place: (-counts[place], place != before, place))
            if winner == before:
                row.append(row[-1])  # another spelling would count as a move
            else:
                row.append(_commonest(cell or "" for cell in cells if (cell or "").lower() == winner) or None)
        rows.append(tuple(row))
    return StateTable(tables[0].participants, tuple(rows))
