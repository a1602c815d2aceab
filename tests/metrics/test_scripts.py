import numpy as np
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from cocogen_tasks import Script
from cocogen_tasks.benchmarks.proscript.metrics import SCRIPT_METRICS, measure_edges, measure_script, script_text
from tests.support.tasks import setup

BLEU, ROUGE = SCRIPT_METRICS[:2]


@pytest.fixture(scope="module")
def pairs():
    golds = [example.gold for example in setup("cocogen_sample_proscript_script").pool]
    return [(Script(a.steps[:3] + b.steps[3:], b.edges), b) for a in golds for b in golds]


def test_text_is_in_topological_order_unless_there_is_a_cycle():
    assert script_text(Script(("Serve.", "Boil"), ((1, 0),))) == "boil. serve."
    assert script_text(Script(("Serve.", "Boil"), ((1, 0), (0, 1)))) == "serve. boil."


def test_edge_scores():
    steps = ("a", "b", "c")
    found = measure_edges(Script(steps, ((0, 1),)), Script(steps, ((0, 1), (1, 2)))).statistics
    assert found == pytest.approx({"edge_precision": 1, "edge_recall": 0.5, "edge_f1": 2 / 3})


def test_bleu_and_rouge_equal_their_libraries(pairs):
    statistics = [measure_script(*pair).statistics for pair in pairs]
    ours, golds = ([script_text(script) for script in side] for side in zip(*pairs, strict=True))
    assert BLEU.value([one["bleu"] for one in statistics]) == pytest.approx(sacrebleu.corpus_bleu(ours, [golds]).score)
    scorer = RougeScorer(["rougeL"], use_stemmer=True)
    expected = [scorer.score(gold, text)["rougeL"].fmeasure for text, gold in zip(ours, golds, strict=True)]
    assert [one["rouge_l"] for one in statistics] == pytest.approx(expected)


def test_the_standard_error_of_bleu_agrees_with_a_bootstrap(pairs):
    rows = np.array([measure_script(*pair).statistics["bleu"] for pair in pairs])
    draws = np.random.default_rng(0).integers(len(rows), size=(1000, len(rows)))
    resampled = np.std([BLEU.value(rows[draw].tolist()) for draw in draws])
    assert BLEU.stderr(rows.tolist()) == pytest.approx(resampled, rel=0.1)
