"""A drawing never disagrees with the score, on spoilt gold answers of every benchmark in every format."""

import random

import pytest

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.figures import has_faults
from cocogen_tasks.report.failures import loss_of, view_of
from cocogen_tasks.runs.completions import Completions
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Answer
from tests.support import orders
from tests.support.tasks import CATALOG, sample_folder, setup

OPTIONS = {
    "schema": {"schema": f"{orders.FOLDER}/orders.py:Order", "data": str(orders.FOLDER / "orders.jsonl")},
    **{f"text2kg_{name}": {"data": str(orders.FOLDER.with_name("ontology"))} for name in ("webnlg", "tekgen")},
    **{f"fresh_{name}": {"size": 8} for name in ("plans", "states", "proofs")},
}


def spoilt(text, chance):
    sign = chance.choice(" \n")
    parts = text.split(sign)
    a, b = chance.randrange(len(parts)), chance.randrange(len(parts))
    parts[a], parts[b] = chance.choice([(parts[b], parts[a]), ("", parts[b]), (parts[b], parts[b])])
    return sign.join(parts)


def viewed(own, answers):
    run = Completions(own, Signature.of(own), answers).scored("m")
    return [(sample, *view_of(run, sample)) for sample in run.samples]


@pytest.mark.parametrize("task", [name for name in CATALOG.generation_tasks if "_sample_" not in name])
def test_a_loss_shows_or_is_explained_and_no_loss_shows_no_fault(data, task):
    benchmark, chance = CATALOG.spec(task).benchmark, random.Random(task)
    sample = {"data": str(sample_folder(task))} if benchmark.origin.sample else {}
    own = setup(task, **OPTIONS.get(benchmark.name, sample))
    texts = [(one, own.format.target(one.input, one.gold)) for one in own.examples[:4]]
    answers = [Answer(one, (spoilt(text, chance) if turn else text,)) for one, text in texts for turn in range(5)]
    scored = [metric for metric in own.benchmark.metrics if metric.better != "nearer"]
    for sample, gold, answer in viewed(own, answers):
        is_marked = has_faults(gold) or has_faults(answer)
        if loss_of(main_metric(own.benchmark), sample) > 1e-9:
            assert is_marked or "lost" in answer.notes[0] or "official scorer" in answer.notes[0]
        elif is_marked:
            assert any(loss_of(metric, sample) > 0 for metric in scored)
            assert "is perfect" in answer.notes[0]


def test_gold_that_the_official_scorer_faults_is_not_drawn_as_wrong(data):
    own = setup("cocogen_entailment")
    one = own.split.by_id["146"]
    ((_, gold, answer),) = viewed(own, [Answer(one, (own.format.target(one.input, one.gold),))])
    assert (has_faults(gold), has_faults(answer), "official scorer" in answer.notes[0]) == (False, False, True)
