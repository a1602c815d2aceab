import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import Explanation, Goal, Script, StateTable
from cocogen_tasks.benchmarks import BENCHMARKS
from tests.support.command import read_lines
from tests.support.harness import Replay, evaluate, gold, scores, signature
from tests.support.tasks import SAMPLE_EDGES

merge = BENCHMARKS["proscript_script"].merge
STEPS = ("a", "b", "c")
_names, _positions = st.sampled_from(["a", "A", "b", "c", ""]), st.integers(0, 2)
VOTES = {
    "proscript_script": st.builds(
        Script, st.tuples(_names, _names, _names), st.lists(st.tuples(_positions, _positions)).map(tuple)
    ),
    "explagraphs": st.builds(Explanation, st.lists(st.tuples(_names, _names, _names)).map(tuple)),
    "propara": st.builds(StateTable, st.just(("ice",)), st.tuples(st.tuples(*[st.none() | _names] * 3))),
}


@pytest.mark.parametrize("kind", VOTES)
@given(data=st.data())
def test_order_does_not_matter_and_no_cycle_is_left(kind, data):
    votes = data.draw(st.lists(VOTES[kind], min_size=2, max_size=5))
    merge = BENCHMARKS[kind].merge
    merged = merge(Goal("goal", 3), votes, 0.4)
    assert merge(Goal("goal", 3), data.draw(st.permutations(votes)), 0.4) == merged
    assert nx.is_directed_acyclic_graph(merged.to_networkx())


def test_a_cycle_loses_its_least_supported_edge():
    edges = [((0, 1), (1, 2), (2, 0)), ((0, 1), (1, 2), (2, 0)), ((0, 1), (1, 2)), ((0, 2),)]
    assert merge(Goal("c", 3, STEPS), [Script(STEPS, own) for own in edges], 0.5).edges == ((0, 1), (1, 2))


def test_steps_match_by_lower_cased_text_wherever_they_stand():
    votes = [Script(("Boil", "pour"), ((0, 1),)), Script(("pour", "boil", "wait"), ((1, 0), (0, 2))), Script(("boil",))]
    assert merge(Goal("tea", 2), votes, 0.5) == Script(("boil", "pour"), ((0, 1),))


def test_votes_that_agree_on_no_edge_give_the_most_typical_and_not_their_union():
    votes = [Script(steps, ((0, 1),)) for steps in (("a", "x"), ("a", "b"), ("y", "b"), ("p", "q"))]
    assert merge(Goal("tea", 2), votes, 0.5) == votes[1]


def test_a_table_is_voted_cell_by_cell():
    rows = [("?", "Cup", None), ("?", "cup", "sink"), (None, "pot", None)]
    merged = BENCHMARKS["propara"].merge(None, [StateTable(("ice",), (row,)) for row in rows], 0.5)
    assert merged.places == (("?", "Cup", None),)


def test_votes_through_the_harness_are_sampled_merged_and_all_logged(cocogen, tmp_path):
    model = Replay(lambda request: gold(request) if request.idx else '"step0 -> step0",')
    results = evaluate(SAMPLE_EDGES, model, {"votes": 3}, output=tmp_path, model_args={"model": "m"})
    assert {(r.args[1]["do_sample"], r.args[1]["temperature"]) for r in model.requests} == {(True, 0.7)}
    assert scores(results, SAMPLE_EDGES)["edge_f1"] == 1
    assert signature(results, SAMPLE_EDGES)["options"]["vote_share"] == 0.2
    (log,) = tmp_path.rglob("samples_*")
    assert [len(sample["filtered_resps"]) for sample in read_lines(log)] == [3] * 4
    assert cocogen("score", SAMPLE_EDGES, log, "--json").json["metrics"]["edge_f1"] == 1
    assert cocogen("score", SAMPLE_EDGES, log, "--votes", 1, "--json").json["metrics"]["edge_f1"] == 0
