"""Every right answer passes, and an answer with one thing changed fails."""

import random
from dataclasses import replace
from itertools import permutations

import networkx as nx
import pytest

from cocogen_tasks.benchmarks.entailmentbank.data import read_steps
from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofQuery, Step
from tests.support.tasks import setup

PLANS, STATES, PROOFS = (
    setup(f"cocogen_fresh_{name}", size=160, data_seed="test") for name in ("plans", "states", "proofs")
)


def passes(own, example, **changes):
    answer = replace(example.gold, **changes)
    solved = own.benchmark.measure(example, answer, own.split.rules).statistics["solved"]
    assert bool(solved) != bool(own.benchmark.mistakes(example, answer))
    return solved


@pytest.mark.parametrize("task", ["plans", "states", "proofs"])
def test_every_gold_answer_passes(task):
    own = setup(f"cocogen_fresh_{task}", size=2400, data_seed="gold")
    assert all(own.benchmark.is_solved(one.input, one.gold) for one in own.examples)


def test_a_plan_may_have_implied_edges_and_no_others():
    chance = random.Random(1)
    for one in PLANS.examples:
        edges, order = one.gold.edges, set(nx.transitive_closure(nx.DiGraph(one.gold.edges)).edges)
        assert passes(PLANS, one, edges=tuple(order))
        assert passes(PLANS, one, edges=(*edges[::-1], *chance.sample(sorted(order), 1)))
        at = chance.randrange(len(edges))
        rest, stray = edges[:at] + edges[at + 1 :], sorted(set(permutations(range(one.input.size), 2)) - order)
        wrong = [rest, (*rest, edges[at][::-1]), (*edges, chance.choice(stray)), (*edges, (0, 0)), (*edges, (0, 99))]
        assert not any(passes(PLANS, one, edges=own) for own in wrong)


def test_a_table_may_word_its_places_otherwise_and_not_change_one():
    chance = random.Random(1)
    for one in STATES.examples:
        rows = one.gold.places
        for wording in ("the {}", "In the {}.", " {} "):
            worded = tuple(tuple(place and wording.format(place.title()) for place in row) for row in rows)
            assert passes(STATES, one, places=worded)
        who, step = chance.randrange(len(rows)), chance.randrange(len(rows[0]))
        for other in {None, "?", "box", "the", f"not the {rows[who][step]}", *rows[0]} - {rows[who][step]}:
            row = (*rows[who][:step], other, *rows[who][step + 1 :])
            assert not passes(STATES, one, places=(*rows[:who], row, *rows[who + 1 :]))


def test_a_proof_may_be_grouped_named_and_worded_otherwise():
    for one in PROOFS.examples:
        steps = one.gold.steps
        renamed = {step.conclusion: f"int{50 - at}" for at, step in enumerate(steps[:-1])}
        others = [
            [Step(tuple(sorted(one.gold.leaves)), HYPOTHESIS)],
            [replace(step, premises=step.premises[::-1], text="") for step in steps],
            [replace(step, text=f"So {step.text.upper().replace(' IS ', ' must be ')}.") for step in steps],
            [
                Step(tuple(renamed.get(n, n) for n in s.premises), renamed.get(s.conclusion, HYPOTHESIS), s.text)
                for s in steps
            ],
        ]
        assert all(passes(PROOFS, one, steps=tuple(own)) for own in others)


def test_a_proof_with_one_thing_changed_fails():
    chance = random.Random(1)
    for one in PROOFS.examples:
        steps = one.gold.steps
        step = steps[at := chance.randrange(len(steps))]
        other = chance.choice(sorted(one.input.named_facts.keys() - one.gold.leaves))
        changed = [
            [],
            [replace(step, premises=step.premises[1:])],
            [replace(step, premises=(*step.premises[:-1], other))],
            [replace(step, premises=(*step.premises, other))],
            [replace(step, premises=(*step.premises, "sent999"))],
            [replace(step, premises=(step.conclusion,))],
        ]
        if step.text:
            texts = (one.input.hypothesis, step.text.replace(" is ", " is not "), "Zed is" + step.text.split(" is")[1])
            changed += [[replace(step, text=text)] for text in texts]
        assert not any(passes(PROOFS, one, steps=(*steps[:at], *own, *steps[at + 1 :])) for own in changed)


@pytest.mark.parametrize(
    ("proof", "is_right"),
    [
        ("sent2 & sent3 -> int1: all bakers are cooks; int1 & sent1 -> hypothesis", True),
        ("sent2 & sent3 -> int1: one is a cook if one is a baker; int1 & sent1 -> hypothesis", True),
        ("sent2 & sent3 -> int1; int1 & sent1 -> hypothesis", True),
        ("sent1 & sent2 -> int1: she is a poet; int1 & sent3 -> int2: Ada is a cook", True),
        ("sent1 & sent2 -> int1: Ada is a baker and a poet; int1 & sent3 -> hypothesis", True),
        ("sent1 & sent5 -> int1: if Ada is a poet, she is a cook; sent1 & sent2 & int1 -> hypothesis", True),
        ("sent2 & sent3 -> int1: all cooks are bakers; int1 & sent1 -> hypothesis", False),
        ("sent4 & sent3 -> hypothesis", False),
        ("sent1 & sent5 -> hypothesis", False),
        ("sent1 & sent2 -> int1: Ada is a poet", False),
        ("int1 & sent3 -> hypothesis; sent1 & sent2 -> int1: Ada is a poet", False),
        ("sent1 & sent2 & sent3 & sent4 & sent5 -> hypothesis", False),
        ("hypothesis -> hypothesis", False),
    ],
)
def test_proofs_that_were_written_out(proof, is_right):
    rules = ("every baker is a poet", "the cooks include every poet")
    facts = ("Ada is a baker", *rules, "Ben is a poet", "all poets who are bakers are cooks")
    claim = ProofQuery("Ada is a cook", facts)
    assert PROOFS.benchmark.is_solved(claim, Proof.of(claim, read_steps(proof))) == is_right
