"""Every formula, on cases that are small enough to work out by hand."""

import math

import numpy as np
import pytest
from scipy import stats

from cocogen_tasks.benchmarks.entailmentbank import metrics as proofs
from cocogen_tasks.benchmarks.entailmentbank.data import read_steps
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof, ProofQuery
from cocogen_tasks.benchmarks.explagraphs.metrics import concept_f1, measure_explanation
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.benchmarks.graphs import GraphBenchmark
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.propara.metrics import STATE_METRICS, count_mistakes, measure_states, place_word
from cocogen_tasks.benchmarks.propara.structures import StateTable
from cocogen_tasks.benchmarks.proscript.metrics import measure_edges, measure_script
from cocogen_tasks.benchmarks.proscript.structures import Script
from cocogen_tasks.benchmarks.text2kg import metrics as triples
from cocogen_tasks.benchmarks.text2kg.structures import Ontology, Sentence, graph_of
from cocogen_tasks.core.metric import (
    Metric,
    field_f1,
    harmonic_mean,
    in_group,
    jackknife_deviations,
    mean_over_groups,
    overlap,
)
from cocogen_tasks.core.structures import Example, Graph
from cocogen_tasks.statistics.multiple_tests import holm
from cocogen_tasks.statistics.significance import Difference, Estimate, gaps_among, mean_of


class Graphs(GraphBenchmark):
    input_fields, answer_fields = ("text",), ("edges",)


def test_sets_and_counts():
    assert overlap({1, 2}, {2, 3, 4}) == pytest.approx((1 / 2, 1 / 3, 0.4))
    assert (overlap(set(), set()), overlap({1}, set()), overlap(set(), {1})) == ((1, 1, 1), (0, 0, 0), (0, 0, 0))
    assert (harmonic_mean(0, 0), harmonic_mean(0.5, 0.5)) == (0, 0.5)
    assert (field_f1([3, 1, 2, 4]), field_f1([0, 0, 0, 0])) == (6 / 14, 1)
    assert (in_group(0.5, "b", "abc"), in_group(0.5, "b", ())) == ([0, 0.5, 0, 0, 1, 0], [0.5, 1])
    assert mean_over_groups(np.array([0.5, 0, 1, 1, 0, 4]), 5) == (0.5 + 1 / 4) / 2


def test_labelled_graphs():
    gold = Graph.of([("a", "x", "b"), ("b", "x", "c"), ("c", "x", "d"), ("a", "x", "d")])
    answer, example = Graph.of([("A", "X", "b"), ("b", "y", "c")]), Example("0", "", gold)
    measured = Graphs().measure(example, answer, Rules())
    assert (measured.statistics, measured.flags) == (pytest.approx({"node_f1": 6 / 7, "edge_f1": 1 / 3, "ged": 4}), [])
    assert Graphs().mistakes(example, answer) == {"missing": 2, "relabelled": 2}
    empty = Example("0", "", Graph())
    assert Graphs().measure(empty, Graph(), Rules()).statistics == {"node_f1": 1, "edge_f1": 1, "ged": 0}
    assert Graphs().measure_unreadable(empty, Rules()).statistics == {"node_f1": 0, "edge_f1": 0, "ged": 0}


def test_a_scripts_edges():
    measured = measure_edges(Script((), ((0, 1), (2, 1))), Script((), ((0, 1), (1, 2), (2, 3))))
    assert measured.statistics == pytest.approx({"edge_precision": 1 / 2, "edge_recall": 1 / 3, "edge_f1": 0.4})


def test_state_tables():
    gold = StateTable(("ice", "water"), (("tray", "sink", None), (None, None, "sink")))
    answer = StateTable(("ice", "water"), (("the trays", "pot", None), (None, None, None)))
    statistics = measure_states(answer, gold).statistics
    # Inputs are right, outputs and conversions are left out, and the move has two of its three parts.
    precision, recall = (1 + 1 + 1 + 0.667) / 4, (1 + 0 + 0 + 0.667) / 4
    values = [metric.value([statistics[metric.name]]) for metric in STATE_METRICS]
    assert values == pytest.approx([precision, recall, harmonic_mean(precision, recall)], abs=6e-4)
    assert count_mistakes(gold, gold) == {}


def test_proofs():
    claim = ProofQuery("h", tuple("abcde"))

    def proof(text):
        return Proof.of(claim, read_steps(text))

    gold = proof("sent1 & sent2 -> int1; sent3 & sent4 -> int2; int1 & int2 -> hypothesis")
    assert set(proofs.statistics(gold, gold).values()) == {1}
    assert proofs.statistics(proof("sent4 & sent3 -> int1; int1 & sent5 -> hypothesis"), gold) == pytest.approx(
        {"leaves_f1": 4 / 7, "leaves_correct": 0, "steps_f1": 0.4, "steps_correct": 0}
    )
    assert proofs.gold_names(proof("sent1 & sent3 -> int1; sent5 -> int2; int9 -> int3"), gold) == {
        "int1": "hypothesis",
        "int2": "(no match)",
        "int3": "(no match)",
    }
    assert proofs.steps_f1(Proof(), gold) == proofs.steps_f1(proof("sent1 -> hypothesis"), gold) == 0
    assert proofs.steps_f1(proof("sent3 & sent4 -> int1; sent1 & sent2 -> int7; int1 & int7 -> hypothesis"), gold) == 1
    assert proofs.gold_names(proof("sent1 & sent2 & sent3 -> int1"), gold) == {"int1": "hypothesis"}
    assert proofs.gold_names(proof("sent3 -> int1"), gold) == {"int1": "int2"}
    faulty = {
        "sent9 -> hypothesis": ["unknown_fact"],
        "int1 -> hypothesis": ["unknown_premise"],
        "sent1 -> int1; sent2 -> int1; int1 -> hypothesis": ["concluded_twice"],
        "sent1 -> int1; sent2 -> hypothesis": ["unused_conclusion"],
        "sent1 -> int1": ["no_hypothesis"],
        "sent1 -> int1; int1 -> hypothesis": [],
    }
    assert {text: proofs.faults(claim, proof(text)) for text in faulty} == faulty


def test_explanations():
    given, relations = Argument("Cats help people", "pets calm nerves", "support"), ["causes", "is a"]
    chain = (("cats", "is a", "pets"), ("pets", "causes", "calm"), ("calm", "causes", "help"))
    gold = Explanation(chain, "support")

    def measured(*edges, stance="support", gated=False):
        return measure_explanation(given, Explanation(edges, stance), gold, relations, gated)

    longer = measured(*chain, ("help", "causes", "joy"))
    assert longer.statistics == pytest.approx({"stca": 1, "stca_strict": 1, "concept_f1": 8 / 9, "ged": 2 / 24})
    assert (measured(*chain, chain[0]).statistics["stca_strict"], longer.flags) == (0, [])
    worst = measured(*chain, stance="counter", gated=True)
    assert (worst.statistics, worst.flags) == (
        {"stca": 0, "stca_strict": 0, "concept_f1": 0, "ged": 1},
        ["wrong_stance"],
    )
    assert measured(*chain, stance="counter").statistics == measured(*chain, gated=True).statistics
    assert (measured(*chain).statistics["ged"], measured().flags, concept_f1(Explanation(chain, ""), gold, True)) == (
        0,
        [],
        0,
    )
    assert measured(*chain[:2], ("calm", "is a", "help")).statistics["ged"] == 1 / 24
    more = [("help", "causes", f"joy {number}") for number in range(13)]
    assert [measured(*chain, *more[:count]).statistics["stca_strict"] for count in (5, 6)] == [1, 0]
    assert [measured(*chain, *more[:count]).statistics["ged"] for count in (11, 13)] == [22 / 24, 1]
    assert measured(("cats", "is a", "help"), *more[:2]).flags == ["stca_argument_concepts"]
    broken = {
        "unknown_relation": ("help", "likes", "joy"),
        "concept_length": ("help", "causes", "a very long name"),
        "disconnected": ("joy", "causes", "long three words"),
        "cycle": ("help", "causes", "cats"),
        "malformed_edge": ("help", "joy"),
    }
    assert [measured(*chain, edge).flags for edge in broken.values()] == [[f"stca_{name}"] for name in broken]
    assert measured(*chain[:2]).flags == ["stca_too_few_edges", "stca_belief_concepts"]


def test_triples():
    given = Sentence("Ada wrote poems in 1990.", Ontology("o", ("book",), (("wrote", "", ""), ("born", "", ""))))
    gold = graph_of([("Ada", "wrote", "Poems"), ("Ada", "wrote", "Tales")])
    answer = [
        ("ada", "wrote", "poem_s"),
        ("Zed", "born", "01 January 1990"),
        ("Zed", "x", "books"),
        ("Ada", "x", "Rome"),
    ]
    expected = dict(zip([metric.name for metric in triples.METRICS], [1 / 3, 2 / 3, 0.5, 0.5, 0.25], strict=True))
    assert triples.scores(given, graph_of(answer), gold) == pytest.approx(expected)
    assert triples.scores(given, graph_of(answer[:3]), gold)["conformance"] == 2 / 3
    assert triples.triple_f1(graph_of([("a", "bc", "d")]), graph_of([("ab", "c", "d")])) == 1  # an official oddity
    assert list(triples.scores(given, Graph(), Graph()).values()) == [1, 0, 1, 0, 0]


def test_the_jackknife_of_clusters_is_the_error_of_their_means():
    values, clusters = np.array([1.0, 3, 4, 8, 0, 2]), [5, 5, 7, 7, 9, 9]
    assert np.linalg.norm(jackknife_deviations(values, clusters)) == pytest.approx(stats.sem([2, 6, 1]))
    assert np.linalg.norm(jackknife_deviations(values, [1] * 6)) == pytest.approx(stats.sem(values))
    tested = Estimate.of(3, values[None], clusters=tuple(clusters)).with_interval()
    assert (tested.freedom, tested.p_value) == pytest.approx((2, stats.ttest_1samp([2, 6, 1], 0).pvalue))


def test_seeds_add_their_noise_and_lower_the_freedom():
    rows = np.array([[1.0, 2, 3, 6], [2, 5, 4, 9], [0, 2, 2, 3]])
    by_example, by_seed = stats.sem(rows.mean(axis=0)) ** 2, stats.sem(rows.mean(axis=1)) ** 2
    upper, estimate = by_seed * 2 / stats.chi2.ppf(0.2, 2), Estimate.of(3.25, rows)
    freedom, error = (by_example + upper) ** 2 / (by_example**2 / 3 + upper**2 / 2), math.sqrt(by_example + by_seed)
    tested = estimate.with_interval()
    assert (tested.value, tested.error, tested.freedom) == pytest.approx((3.25, error, freedom))
    assert tested.interval == pytest.approx(stats.t.interval(0.95, freedom, 3.25, error))
    assert estimate.on_these_prompts().with_interval().error == pytest.approx(math.sqrt(by_example))
    both = mean_of([estimate, Estimate.of(1.25, rows, "other examples", "other seeds")]).with_interval()
    assert (both.value, both.error) == pytest.approx((2.25, error / math.sqrt(2)))
    assert (estimate + estimate * -0.5).with_interval().error == pytest.approx(error / 2)


def test_with_no_noise_or_one_example():
    same = Estimate.of(0.5, np.full((1, 4), 0.5))
    assert same.with_interval() == Difference(0.5, (0.5, 0.5), 0.125, 0, 3)
    assert (same * 0).with_interval().p_value == 1
    assert Estimate.of(0.5, np.full((1, 1), 0.5)).with_interval() == Difference(0.5, None, 1)


@pytest.mark.parametrize("right", [0, 3, 20])
def test_a_shares_interval_is_wilsons(right):
    found = Difference(right / 20, (-9, 9), 1, math.sqrt(right * (20 - right) / 20**3)).as_share(20)
    assert found.interval == pytest.approx(tuple(stats.binomtest(right, 20).proportion_ci(method="wilson")), abs=1e-9)


def test_noise_from_prompts_widens_a_shares_interval():
    found = Difference(0.5, (-9, 9), 1, math.sqrt(0.25 / 10)).as_share(1000)
    assert found.interval == pytest.approx(tuple(stats.binomtest(5, 10).proportion_ci(method="wilson")))
    assert Difference(0.9, (-0.2, 1.3), 1).within(0, 1).interval == (0, 1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


@pytest.mark.parametrize("deal", [(0, 0, 1, 1), ()])
def test_a_difference_is_paired_and_keeps_its_clusters(deal):
    a, b = np.array([[1.0, 3, 4, 8]]), np.array([[0.0, 1, 1, 2]])
    expected = tuple(stats.ttest_1samp([1.5, 4.5] if deal else [1, 2, 3, 6], 0).confidence_interval())
    for ours, theirs in ((deal, deal), (deal, ()), ((), deal)):
        sides = Estimate.of(4, a, clusters=ours, span=0), Estimate.of(1, b, clusters=theirs, span=0)
        assert gaps_among(sides).difference(0, 1).interval == pytest.approx(expected)


def test_two_seeds_and_two_examples_are_enough():
    rows = np.array([[0.0, 2], [4, 6]])
    assert (
        Estimate.of(3, rows).with_interval().error
        == Estimate.of(3, rows, clusters=(0, 0)).with_interval().error
        == pytest.approx(5**0.5)
    )


def test_a_mean_and_a_corpus_metric():
    mean, ratio = Metric("mean", "lower"), Metric("ratio", corpus=lambda totals, _: totals[0] / totals[1])
    assert (mean.value([1, 2, 6]), mean.merit(2), ratio.merit(2), mean.own_value(3)) == (3, -2, 2, 3)
    assert (mean.stderr([1]), mean.stderr([1, 3]), mean.stderr([1, 5, 3, 7], [0, 1, 0, 1])) == pytest.approx(
        (None, 1, 2)
    )
    counts = [[1, 2], [1, 4], [4, 4]]
    assert (ratio.value(counts), ratio.own_value(counts[1]), *ratio.pseudovalues(counts[:1])) == (0.6, 0.25, 0.5)
    assert ratio.pseudovalues(counts) == pytest.approx([1.8 - 2 * 5 / 8, 1.8 - 2 * 5 / 6, 1.8 - 2 * 2 / 6])


def test_a_generated_script():
    gold = Script(("Boil water.", "make tea", "drink it"), ((0, 1), (1, 2)))
    answer = Script(("making tea", "boil water", "go", "rest"), ((1, 0), (0, 2), (0, 3)))
    found = measure_script(answer, gold).statistics
    assert found.pop("bleu")[:3] == [10, 9, 6]  # the two lengths, and the matching words
    assert found == pytest.approx({"rouge_l": 2 / 3, "ged": 2, "iso": 0, "nodes": 4, "edges": 3, "degree": 1.5})
    assert measure_script(Script(tuple("abc"), ((2, 0), (0, 1))), gold).statistics["iso"] == 1


def table(*rows):
    places = tuple(tuple(None if place == "-" else place for place in row.split()) for row in rows)
    return StateTable(("ice; frost", "water", "steam")[: len(rows)], places)


@pytest.mark.parametrize(
    ("rows", "events"),
    [
        (["a a - -"], {"input": 1}),
        (["- - a a"], {"output": 1}),
        (["- a - -"], {}),
        (["a - b b"], {}),
        (["a b b c"], {"move": 2}),
        (["a b - -"], {"input": 1, "move": 1}),
        (["- a b b"], {"output": 1, "move": 1}),
        (["a - - -", "- a a a"], {"input": 1, "output": 1, "conversion": 1}),
        (["a - - -", "- - a a"], {"input": 1, "output": 1, "conversion": 1}),
        (["a a - -", "- a a a"], {"input": 1, "output": 1, "conversion": 1}),
        (["a - - -", "- - - a"], {"input": 1, "output": 1}),
        (["a a - -", "- - - a"], {"input": 1, "output": 1}),  # an official oddity: the last step is not looked ahead to
        (["a - - -", "a a - -", "- - a a"], {"input": 2, "output": 1, "conversion": 1}),
    ],
)
def test_the_events_of_a_table(rows, events):
    gold, nothing = table(*rows), table(*["- - - -"] * len(rows))
    assert count_mistakes(nothing, gold) == {f"missing_{name}": count for name, count in events.items()}
    assert count_mistakes(gold, nothing) == {f"invented_{name}": count for name, count in events.items()}


def test_partly_right_events():
    def moves(answer, gold):
        return measure_states(table(answer), table(gold)).statistics["state_f1"][6:]

    assert moves("a b b b", "a b c c") == [1, 0.5]
    assert moves("a b c d", "a b x x") == pytest.approx([(1 + 2 / 3) / 3, (1 + 2 / 3) / 2], abs=6e-4)
    assert moves("a a b b", "a b b b") == [0, 0]
    assert count_mistakes(table("a c c c"), table("a b b b")) == {"partly_right": 2}
    answer, gold = table("a - - -", "- a a a", "- - - -"), table("a - - -", "- b b b", "- b b b")
    assert measure_states(answer, gold).statistics["state_f1"][4:6] == pytest.approx([2 / 3] * 2, abs=6e-4)
    words = [None, "?", "The big rocks", "big rocks", "a"]
    assert list(map(place_word, words)) == ["null", "unk", "big rock", "big rock", "a"]
    two = table("a a", "a -", "- a")
    values = [
        metric.value([measure_states(one, two).statistics[metric.name] for one in (two, table(*["a a"] * 3))])
        for metric in STATE_METRICS
    ]
    assert values == pytest.approx([1, 0.625, 0.769], abs=6e-4)
