"""The gate on simulated scores."""

from functools import cache

import numpy as np
import pytest

from cocogen_tasks import Example
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.statistics.gate import check


@cache
def examples(size):
    return [Example(str(number), None, None) for number in range(size)]


def series(task, rows, parsed=None, first_seed=1):
    """`rows` has each seed's scores. Each task has examples of its own."""
    runs = []
    for seed, row in enumerate(rows):
        signature = Signature(
            f"t{task}", 1, "proscript_edges", "code", f"s{task}", "", True, [], shots=5, seed=seed + first_seed
        )
        read = parsed[seed] if parsed else 1.0
        samples = [
            Sample(one, (), {"edge_f1": x, "parsed": read})
            for one, x in zip(examples(len(row)), row.tolist(), strict=True)
        ]
        runs.append(Run(BENCHMARKS["proscript_edges"], signature, samples, Model("m")))
    return Series(tuple(runs))


def verdict(new, old, max_drop=None):
    return check(new, old, ["headline"], 0.01, max_drop)


def noisy(means, size=40, seed=0):
    return np.array(means)[:, None] + np.random.default_rng(seed).normal(0, 0.1, (len(means), size))


def test_no_answers_against_seeds_that_differ_much():
    found = verdict([series(0, np.zeros((3, 40)))], [series(0, noisy([0.5, 0.4, 0.27]))])
    assert (found.checks[0].reasons, found.checks[0].fixed_prompts) == (["significant"], True)


def test_one_dead_seed_of_three():
    old = noisy([0.5, 0.5, 0.5])
    found = verdict([series(0, old * [[1], [0], [1]], parsed=[1, 0, 1])], [series(0, old)])
    assert (found.checks[0].regression, [one.seed for one in found.collapses]) == (True, [2])


def test_seven_checks_that_each_fall_within_noise():
    old = [series(task, np.full((1, 10), 0.5)) for task in range(7)]
    found = verdict([series(task, 0.45 + 0.1 * np.resize([1, -1], (1, 10))) for task in range(7)], old)
    assert (any(one.regression for one in found.checks), found.fell_together, found.passed) == (False, True, False)


def test_max_drop_ignores_noise_and_the_summary_knows_what_it_could_miss():
    new, old = [series(0, np.array([[0.0, 1, 1, 0]]))], [series(0, np.ones((1, 4)))]
    assert [verdict(new, old, drop).passed for drop in (None, 0.6, 0.4)] == [True, True, False]
    assert verdict(new, old).checks[0].could_miss > 0.5
    assert verdict(new, old, 0.6).checks[0].could_miss == 0.6


def test_other_prompts_are_a_random_draw_and_fewer_seeds_are_held_to_their_own():
    old = noisy([0.6, 0.4, 0.2])
    assert not verdict([series(0, old, first_seed=7)], [series(0, old)]).checks[0].fixed_prompts
    (only,) = verdict([series(0, old[2:], first_seed=3)], [series(0, old)]).checks
    assert (only.fixed_prompts, only.comparison.difference.value) == (True, 0)


@pytest.mark.slow
def test_power_and_false_alarms(monkeypatch):
    """Eight tasks of the real sizes, three seeds, a prompt effect of 0.02, and noise of 0.2 in each answer."""
    draw, sizes = np.random.default_rng(0), (1085, 1085, 1085, 1085, 396, 396, 54, 54)
    template = [
        (series(task, np.zeros((3, size))), series(task, np.zeros((3, size)))) for task, size in enumerate(sizes)
    ]
    # The scores go straight into the series, since to build their samples again would take minutes.
    monkeypatch.setattr("cocogen_tasks.statistics.gate._worse", lambda comparison: [])

    def failures(fallen, trials):
        count = 0
        for _ in range(trials):
            for task, sides in enumerate(template):
                shared = draw.normal(0.5, 0.15, sizes[task]) + draw.normal(0, 0.02, (3, 1))
                for side, fall in zip(sides, (0.05 * (task == fallen), 0), strict=True):
                    rows = side._pseudovalues["edge_f1"] = shared - fall + draw.normal(0, 0.2, shared.shape)
                    for run, row in zip(side.runs, rows, strict=True):
                        run.values["edge_f1"] = row.mean()
            count += not verdict(*zip(*template, strict=True)).passed
        return count / trials

    alarms, caught = failures(None, 1000), {sizes[task]: failures(task, 200) for task in (0, 4, 6)}
    print(f"false alarms {alarms:.1%}; a fall of 0.05 is caught, by the task's size: {caught}")
    assert alarms <= 0.05
    assert min(caught[1085], caught[396]) >= 0.95
