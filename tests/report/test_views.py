"""A drawing never disagrees with the score, on spoilt gold answers of every benchmark in every format."""

import random

import pytest

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof
from cocogen_tasks.core.figures import has_faults
from cocogen_tasks.core.structures import Graph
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


def answers_of_every_kind(own, example, chance):
    """The gold, the gold spoilt and cut short, no answer, and each answer that needs no model."""
    text = own.format.target(example.input, example.gold)
    texts = [text, *(spoilt(text, chance) for _ in range(3)), text[: chance.randrange(len(text))], "I can't say."]
    floors = own.benchmark.floors(example.input).values()
    return [*(Answer(example, (text,)) for text in texts), *(Answer(example, structure=floor) for floor in floors)]


@pytest.mark.parametrize("task", [name for name in CATALOG.generation_tasks if "_sample_" not in name])
def test_an_answer_that_loses_has_a_mark_or_a_reason_and_a_perfect_one_has_none(data, task):
    benchmark, chance = CATALOG.spec(task).benchmark, random.Random(task)
    sample = {"data": str(sample_folder(task))} if benchmark.origin.sample else {}
    own = setup(task, **OPTIONS.get(benchmark.name, sample))
    main, scored = main_metric(own.benchmark), [metric for metric in benchmark.metrics if metric.better != "nearer"]
    answers = [answer for example in own.examples[:3] for answer in answers_of_every_kind(own, example, chance)]
    seen = set()
    for sample, gold, answer in viewed(own, answers):
        is_marked, reason = has_faults(gold) or has_faults(answer), " ".join(answer.notes)
        if sample.prediction is None:
            seen.add("unreadable")
            assert "scored as no answer" in reason
            assert ("rewards saying nothing" in reason) == (loss_of(main, sample) < main.scale)
        elif loss_of(main, sample) > 1e-9:
            seen.add("lost")
            assert is_marked or "lost" in reason or "official scorer" in reason
        elif is_marked:
            assert any(loss_of(metric, sample) > 0 for metric in scored)
            assert "is perfect" in reason
        else:
            seen.add("perfect")
            assert "lost" not in reason
    assert seen == {"unreadable", "lost", "perfect"}


@pytest.mark.parametrize(("task", "options"), [("cocogen_fresh_proofs", {"size": 8}), ("cocogen_entailment", {})])
def test_a_proof_that_stops_short_shows_what_is_missing(data, task, options):
    own = setup(task, **options)
    example = max(own.examples[:8], key=lambda example: len(example.gold.steps))
    short = Proof.of(example.input, example.gold.steps[:-1])
    (_, _, whole), (_, _, answer) = viewed(own, [Answer(example, structure=proof) for proof in (example.gold, short)])
    assert not has_faults(whole)
    assert [node.text for node in answer.nodes if node.mark == "missing"] == [f"hypothesis: {example.input.hypothesis}"]


def test_only_a_wrong_triple_is_flagged_as_not_in_the_sentence(data):
    own = setup("cocogen_text2kg_webnlg")
    samples = [one for one, _, _ in viewed(own, [Answer(one, structure=one.gold) for one in own.examples[:60]])]
    hallucination = next(metric for metric in own.benchmark.metrics if metric.name == "object_hallucination")
    assert any(loss_of(hallucination, sample) for sample in samples)
    assert not any(sample.flags for sample in samples)
    example = own.examples[0]
    made_up = Graph.of([*example.gold.edges, ("Zanzibar", example.gold.edges[0][1], "Atlantis")])
    assert viewed(own, [Answer(example, structure=made_up)])[0][0].flags == ["not_in_sentence"]


def test_gold_that_the_official_scorer_faults_is_not_drawn_as_wrong(data):
    own = setup("cocogen_entailment")
    one = own.split.by_id["146"]
    ((_, gold, answer),) = viewed(own, [Answer(one, (own.format.target(one.input, one.gold),))])
    assert (has_faults(gold), has_faults(answer), "official scorer" in answer.notes[0]) == (False, False, True)
