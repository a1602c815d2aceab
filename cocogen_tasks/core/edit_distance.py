"""Graph edit distance, by a branch and bound that is limited in steps, so that no score depends on the machine.

Inserting or deleting a node or an edge costs 1, and so does changing a label. Matching two nodes, or two edges, saves
2 against deleting one and inserting the other, or 1 if their labels differ. No match costs anything, so the best edit
maps every node of the smaller graph to one of the larger: the search is for the mapping that saves most.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

SMALL_NODES = 12
SMALL_STEPS = 100_000_000
LARGE_STEPS = 2_000_000
LOOP_STEPS = 60_000


@dataclass(frozen=True)
class EditDistance:
    """The distance between two graphs. If the search gave up, `exact` is False and `distance` is an upper bound."""

    distance: int
    exact: bool


def steps_for_answer(answer: nx.DiGraph, gold: nx.DiGraph) -> int | None:
    """Limits the search for an answer with over twice the gold graph's edges, which is a model in a loop."""
    return LOOP_STEPS if answer.number_of_edges() > 2 * max(gold.number_of_edges(), 8) else None


def graph_edit_distance(a: nx.DiGraph, b: nx.DiGraph, labels: bool = False, steps: int | None = None) -> EditDistance:
    """Finds the least number of edits that turn one directed graph into the other.

    With `labels`, a node's label is its `label` attribute or else the node itself, and an edge's its `label` attribute.
    """
    if not (a.is_directed() and b.is_directed()) or a.is_multigraph() or b.is_multigraph():
        raise TypeError("graph_edit_distance takes two networkx.DiGraph objects")
    small, large = sorted((_Graph(a, labels), _Graph(b, labels)), key=lambda graph: (graph.size, len(graph.edges)))
    search = _Search(small, large, steps or (SMALL_STEPS if large.size <= SMALL_NODES else LARGE_STEPS))
    search.run()
    return EditDistance(len(a) + len(b) + a.number_of_edges() + b.number_of_edges() - search.best, search.exact)


def _bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class _Graph:
    """A graph laid out for the search.

    Each node is numbered so that it joins as many earlier nodes as possible. Its neighbours are a bit mask.
    """

    def __init__(self, graph: nx.DiGraph, labels: bool) -> None:
        ranks = {node: [0, degree] for node, degree in graph.degree}
        index: dict[Hashable, int] = {}
        while ranks:
            node = max(ranks, key=ranks.__getitem__)
            index[node] = len(index)
            del ranks[node]
            for neighbour in (*graph.succ[node], *graph.pred[node]):
                if neighbour in ranks:
                    ranks[neighbour][0] += 1
        self.size = len(index)
        self.labels = [graph.nodes[node].get("label", node) if labels else None for node in index]
        self.edges = {(index[u], index[v]): label if labels else None for u, v, label in graph.edges(data="label")}
        # A self-loop goes with its node.
        self.loops = {u: self.edges.pop((u, u)) for u in range(self.size) if (u, u) in self.edges}
        self.out, self.into = [0] * self.size, [0] * self.size
        for u, v in self.edges:
            self.out[u] |= 1 << v
            self.into[v] |= 1 << u

    def degrees(self, among: int) -> tuple[list[int], list[int]]:
        """Lists the out- and in-degrees within a set of nodes, each from the highest down."""
        nodes = list(_bits(among))
        return (
            sorted([(self.out[node] & among).bit_count() for node in nodes], reverse=True),
            sorted([(self.into[node] & among).bit_count() for node in nodes], reverse=True),
        )

    def earlier_twins(self) -> list[int]:
        """Finds, for each node, the earlier nodes that it can be swapped with, such as the leaves of one star."""
        seen: dict[Hashable, int] = {}
        twins = []
        for node in range(self.size):
            outward = tuple((other, self.edges[node, other]) for other in _bits(self.out[node]))
            inward = tuple((other, self.edges[other, node]) for other in _bits(self.into[node]))
            kind = (self.labels[node], node in self.loops, self.loops.get(node), outward, inward)
            twins.append(seen.get(kind, 0))
            seen[kind] = twins[-1] | 1 << node
        return twins

    def earlier_copies(self) -> list[int]:
        """Marks the connected parts that repeat an earlier part. A model in a loop writes many.

        Each node gets a mask of its own part and the last equal part, or 0 if there is none.
        """
        seen: dict[Hashable, int] = {}
        copies: list[int] = []
        start = reach = 0
        for node in range(self.size):
            reach |= self.out[node] | self.into[node]
            if reach >> node + 1:
                continue
            members = range(start, node + 1)  # a part's nodes are numbered in a row
            edges = tuple((u - start, v - start, self.edges[u, v]) for u in members for v in _bits(self.out[u]))
            kind = (edges, tuple((self.labels[u], u in self.loops, self.loops.get(u)) for u in members))
            part = (1 << node + 1) - (1 << start)
            copies += [seen[kind] | part if kind in seen else 0] * len(members)
            seen[kind], start = part, node + 1
        return copies


class _Folding:
    """Bounds the edges that can be kept by letting nodes share an image, which for a forest is solved exactly.

    It sees what degrees do not, such as that a chain does not fit into a graph with no two edges in a row.
    """

    def __init__(self, a: _Graph, b: _Graph) -> None:
        parents = [max(_bits((a.out[i] | a.into[i]) & (1 << i) - 1), default=None) for i in range(a.size)]
        #: For each node, the most edges under it, and by its parent's image whether the edge up to it can be kept too.
        self._most, self._gains = [0] * a.size, [[False] * b.size for _ in range(a.size)]
        #: For each node and image, the edges to its children that can be kept at no loss further down.
        self.promise: list[list[int]] = [[] for _ in range(a.size)]
        outs, intos = ([mask.bit_count() for mask in side] for side in (b.out, b.into))
        for i in reversed(range(a.size)):
            children = [child for child in range(i + 1, a.size) if parents[child] == i]
            down = [child for child in children if a.out[i] >> child & 1]
            up = [child for child in children if child not in down]
            below = [[sum(self._gains[child][j] for child in side) for side in (down, up)] for j in range(b.size)]
            self.promise[i] = [min(outs[j], below[j][0]) + min(intos[j], below[j][1]) for j in range(b.size)]
            top = max(self.promise[i])
            self._most[i] = top + sum(self._most[child] for child in children)
            if (parent := parents[i]) is not None:
                # The edge to its parent takes up one of its image's.
                enters = a.out[parent] >> i & 1
                best = sum(
                    1 << j
                    for j, (leaving, entering) in enumerate(below)
                    if min(outs[j] - (1 - enters), leaving) + min(intos[j] - enters, entering) == top
                )
                self._gains[i] = [bool(side & best) for side in (b.out if enters else b.into)]
        self._open, self._fixed = [], []
        for depth in range(a.size + 1):
            tops = [i for i in range(depth, a.size) if (parents[i] or 0) < depth or parents[i] is None]
            in_forest = sum(parents[i] is not None for i in range(depth, a.size))
            others = sum(max(edge) >= depth for edge in a.edges) - in_forest
            self._fixed.append(others + sum(self._most[i] for i in tops))
            self._open.append([(self._gains[i], parent) for i in tops if (parent := parents[i]) is not None])

    def bound(self, image: Sequence[int]) -> int:
        return self._fixed[len(image)] + sum(gains[image[parent]] for gains, parent in self._open[len(image)])


def _shared(ours: Sequence[Hashable], theirs: Counter[Hashable]) -> int:
    return sum((Counter(ours) & theirs).values())


class _Search:
    def __init__(self, a: _Graph, b: _Graph, steps: int) -> None:
        self.a, self.b, self.steps = a, b, steps
        self.best, self.exact = -1, True
        self.image: list[int] = []
        self.twins, self.copies, self.folding = b.earlier_twins(), b.earlier_copies(), _Folding(a, b)
        self.free_degrees: dict[int, tuple[list[int], list[int]]] = {}
        self.node_savings = [
            [
                1 + (label == other) + (1 + (a.loops[i] == b.loops[j]) if i in a.loops and j in b.loops else 0)
                for j, other in enumerate(b.labels)
            ]
            for i, label in enumerate(a.labels)
        ]
        # By depth: what is known of the nodes of `a` that are still to be mapped.
        rests = [(1 << a.size) - (1 << depth) for depth in range(a.size + 1)]
        self.rest_degrees = [a.degrees(rest) for rest in rests]
        self.open_out, self.open_into = (
            [
                [(u, count) for u in range(depth) if (count := (side[u] & rest).bit_count())]
                for depth, rest in enumerate(rests)
            ]
            for side in (a.out, a.into)
        )
        node_labels, edge_labels = Counter(b.labels), Counter(b.edges.values())
        self.node_bound, self.label_bound, self.loose_bound = [], [], []
        for depth in range(a.size + 1):
            loops = min(sum(node >= depth for node in a.loops), len(b.loops))
            self.node_bound.append(a.size - depth + _shared(a.labels[depth:], node_labels) + 2 * loops)
            remaining = [label for (u, v), label in a.edges.items() if u >= depth or v >= depth]
            self.label_bound.append(_shared(remaining, edge_labels))
            self.loose_bound.append(self.node_bound[-1] + len(remaining) + self.label_bound[-1])

    def bound(self, free: int) -> int:
        """Gives an upper bound on the edits that mapping the remaining nodes can still save."""
        depth, image, b = len(self.image), self.image, self.b
        edges = 0
        for u, count in self.open_out[depth]:
            edges += min(count, (b.out[image[u]] & free).bit_count())
        for u, count in self.open_into[depth]:
            edges += min(count, (b.into[image[u]] & free).bit_count())
        if free not in self.free_degrees:
            self.free_degrees[free] = b.degrees(free)
            self.steps -= b.size
        (out_a, into_a), (out_b, into_b) = self.rest_degrees[depth], self.free_degrees[free]
        edges += min(sum(map(min, out_a, out_b)), sum(map(min, into_a, into_b)))
        edges = min(edges, self.folding.bound(image))
        self.steps -= self.a.size
        return self.node_bound[depth] + edges + min(edges, self.label_bound[depth])

    def choices(self, free: int) -> list[tuple[int, tuple[int, int], int]]:
        """Lists (saving, likeness, -node) for each node of `b` that the next node of `a` can map to, best last."""
        a, b, image, i = self.a, self.b, self.image, len(self.image)
        savings = self.node_savings[i].copy()
        mapped = (1 << i) - 1
        for u in _bits(a.into[i] & mapped):
            for j in _bits(b.out[image[u]] & free):
                savings[j] += 1 + (a.edges[u, i] == b.edges[image[u], j])
        for u in _bits(a.out[i] & mapped):
            for j in _bits(b.into[image[u]] & free):
                savings[j] += 1 + (a.edges[i, u] == b.edges[j, image[u]])
        out, into = (a.out[i] & ~mapped).bit_count(), (a.into[i] & ~mapped).bit_count()
        self.steps -= b.size
        promise, choices = self.folding.promise[i], []
        for j in _bits(free):
            if not self.twins[j] & free and (not self.copies[j] or self.copies[j] & ~free):
                outward, inward = (b.out[j] & free).bit_count(), (b.into[j] & free).bit_count()
                usable = min(promise[j], min(out, outward) + min(into, inward))
                choices.append((savings[j], (usable, -abs(out - outward) - abs(into - inward)), -j))
        return sorted(choices)

    def run(self) -> None:
        if not self.a.size:
            self.best = 0
            return
        everything = (1 << self.b.size) - 1
        # One frame per mapped node, and no recursion, since a graph may be deeper than Python's stack.
        stack = [(0, everything, self.bound(everything), self.choices(everything))]
        while stack:
            saved, free, ceiling, choices = stack[-1]
            depth = len(stack)
            if not choices or ceiling <= self.best:
                stack.pop()
                continue
            if self.steps < 0 <= self.best:
                self.exact = False
                return
            saving, _, negated = choices.pop()
            saved += saving
            if saved + self.loose_bound[depth] <= self.best:
                stack.pop()  # and the other choices save no more than this one
            elif depth == self.a.size:
                self.best = saved
            else:
                self.image[depth - 1 :] = [-negated]
                free ^= 1 << -negated
                if (ceiling := min(ceiling, saved + self.bound(free))) > self.best:
                    stack.append((saved, free, ceiling, self.choices(free)))
