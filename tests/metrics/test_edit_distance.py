from itertools import permutations, product

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import EditDistance, graph_edit_distance
from tests.support.command import read_lines


def graph(nodes, edges):
    made = nx.empty_graph(nodes, create_using=nx.DiGraph)
    made.add_edges_from(map(tuple, edges))
    return made


@st.composite
def labelled_graphs(draw):
    made, label = nx.DiGraph(), st.sampled_from("ab")
    made.add_nodes_from((node, {"label": draw(label)}) for node in range(draw(st.integers(0, 5))))
    made.add_edges_from((a, b, {"label": draw(label)}) for a in list(made) for b in list(made) if draw(st.booleans()))
    return made


def exhaustive(a, b, labels):
    def parts(one, names):
        nodes = {names[node]: text for node, text in one.nodes(data="label")}
        return nodes | {(names[u], names[v]): text for u, v, text in one.edges(data="label")}

    size = max(len(a), len(b))
    theirs = parts(b, range(size))
    costs = []
    for order in permutations(range(size)):
        ours = parts(a, order)
        changed = sum(ours[part] != theirs[part] for part in ours.keys() & theirs) if labels else 0
        costs.append(len(ours.keys() ^ theirs.keys()) + changed)
    return min(costs)


@given(labelled_graphs(), labelled_graphs(), st.booleans())
def test_equals_an_exhaustive_search(a, b, labels):
    assert graph_edit_distance(a, b, labels) == EditDistance(exhaustive(a, b, labels), True)


def test_the_reference_pairs(reference):
    for row in read_lines(reference / "ged_pairs.jsonl"):
        assert graph_edit_distance(graph(**row["a"]), graph(**row["b"])) == EditDistance(row["ged"], True)


def test_a_search_that_runs_out_of_steps_gives_a_flagged_upper_bound():
    a, b = (nx.gnm_random_graph(10, 22, seed=seed, directed=True) for seed in (1, 2))
    short, whole = graph_edit_distance(a, b, steps=50), graph_edit_distance(a, b)
    assert (short.exact, whole.exact) == (False, True)
    assert short.distance >= whole.distance


def test_an_undirected_graph_is_refused():
    with pytest.raises(TypeError, match="DiGraph"):
        graph_edit_distance(nx.path_graph(2), nx.DiGraph())


@given(labelled_graphs(), st.integers(2, 3), st.sampled_from([[(0, 1)], [(0, 1), (1, 0)], [(0, 1), (2, 1)]]))
def test_equals_an_exhaustive_search_on_repeated_parts(a, copies, part):
    size = 1 + max(map(max, part))
    copies = min(copies, 6 // size)
    b = graph(size * copies, [(u + size * copy, v + size * copy) for copy in range(copies) for u, v in part])
    assert graph_edit_distance(a, b) == EditDistance(exhaustive(a, b, False), True)


@pytest.mark.parametrize(
    ("edges", "distance"), [([(2 * n, 2 * n + 1) for n in range(40)], 113), (list(product(range(6), range(6, 12))), 41)]
)
def test_a_loop_is_solved_exactly_in_few_steps(edges, distance):
    assert graph_edit_distance(nx.DiGraph(edges), nx.path_graph(7, nx.DiGraph), steps=5000) == EditDistance(
        distance, True
    )
