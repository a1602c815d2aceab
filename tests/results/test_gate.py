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
from cocogen_tasks.statistics.gate import check_against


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


def gate(new, old, max_drop=None, tolerance=0.01):
    return check_against(new, old, ["headline"], tolerance, max_drop)


def first_check(new, old, **rule):
    return gate([new], [old], **rule).to_json()["checks"][0]


def noisy(means, size=40, seed=0):
    return np.array(means)[:, None] + np.random.default_rng(seed).normal(0, 0.1, (len(means), size))


def test_no_answers_against_seeds_that_differ_much():
    found = first_check(series(0, np.zeros((3, 40))), series(0, noisy([0.5, 0.4, 0.27])))
    assert (found["reasons"], found["fixed_prompts"]) == (["significant"], True)


def test_one_dead_seed_of_three():
    old = noisy([0.5, 0.5, 0.5])
    found = gate([series(0, old * [[1], [0], [1]], parsed=[1, 0, 1])], [series(0, old)]).to_json()
    assert (found["checks"][0]["regression"], [one["seed"] for one in found["collapses"]]) == (True, [2])


def test_seven_checks_that_each_fall_within_noise():
    old = [series(task, np.full((1, 30), 0.5)) for task in range(7)]
    found = gate([series(task, 0.45 + 0.1 * np.resize([1, -1], (1, 30))) for task in range(7)], old).to_json()
    assert not any(one["regression"] for one in found["checks"])
    assert (found["together"]["regression"], found["passed"]) == (True, False)


def test_max_drop_ignores_noise():
    new, old = [series(0, np.array([[0.0, 1, 1, 0]]))], [series(0, np.ones((1, 4)))]
    assert [gate(new, old, drop).passed for drop in (None, 0.6, 0.4)] == [True, True, False]


def test_two_rows_prove_nothing():
    found = first_check(series(0, np.array([[0.2, 0.3]])), series(0, np.array([[0.9, 1.0]])))
    assert (found["p_value"] >= 0.5, found["regression"], found["could_miss"]) == (True, False, None)


def test_other_prompts_are_a_random_draw_and_fewer_seeds_are_held_to_their_own():
    old = noisy([0.6, 0.4, 0.2])
    assert not first_check(series(0, old, first_seed=7), series(0, old))["fixed_prompts"]
    found = first_check(series(0, old[2:], first_seed=3), series(0, old))
    assert (found["fixed_prompts"], found["difference"]) == (True, 0)


#: From a generator, the scores and a true fall to the scores after it.
FALLS = {
    "answers fail outright": lambda draw, rows, fall: rows * (draw.random(rows.shape) > fall / rows.mean()),
    "all answers lose a little": lambda draw, rows, fall: rows * (1 - fall / rows.mean()),
    "answers lose half": lambda draw, rows, fall: rows * (1 - (draw.random(rows.shape) < 2 * fall / rows.mean()) / 2),
}


@pytest.mark.slow
@pytest.mark.parametrize("rule", [{}, {"max_drop": 0.05}, {"tolerance": 0.1}], ids=str)
@pytest.mark.parametrize(("size", "noise"), [(24, 0), (150, 0), (150, 0.1), (600, 0.1)])
def test_a_fall_as_large_as_could_miss_is_caught_four_times_in_five(size, noise, rule):
    """A run is checked, and then runs like it with the fall that this check said it would catch."""
    draw = np.random.default_rng(size)

    def scores():
        return (draw.random((1, size)) >= noise).astype(float)

    could_miss = first_check(series(0, scores()), series(0, scores()), **rule)["could_miss"]

    def caught(fall, how):
        runs = ((series(0, how(draw, scores(), fall)), series(0, scores())) for _ in range(100))
        return np.mean([not gate([new], [old], **rule).passed for new, old in runs])

    shares = {name: caught(could_miss, how) for name, how in FALLS.items()}
    print(f"{size} rows, {rule}: could miss {could_miss:.3f}, caught {shares}")
    assert min(shares.values()) >= 0.75  # four in five, less the noise of this simulation
    assert caught(could_miss / 3, FALLS["answers fail outright"]) < 0.75


@pytest.mark.slow
def test_power_and_false_alarms():
    """Eight tasks of the real sizes, three seeds, a prompt effect of 0.02, and noise of 0.2 in each answer."""
    draw, sizes = np.random.default_rng(0), (1085, 1085, 1085, 1085, 396, 396, 54, 54)
    template = [
        (series(task, np.zeros((3, size))), series(task, np.zeros((3, size)))) for task, size in enumerate(sizes)
    ]

    def failures(fallen, trials):
        count = 0
        for _ in range(trials):
            for task, sides in enumerate(template):
                shared = draw.normal(0.5, 0.15, sizes[task]) + draw.normal(0, 0.02, (3, 1))
                # The scores go straight into the series, since to build their samples again would take minutes.
                for side, fall in zip(sides, (0.05 * (task == fallen), 0), strict=True):
                    rows = side._pseudovalues["edge_f1"] = shared - fall + draw.normal(0, 0.2, shared.shape)
                    for run, row in zip(side.runs, rows, strict=True):
                        run.values["edge_f1"] = row.mean()
            count += not gate(*zip(*template, strict=True)).passed
        return count / trials

    alarms, caught = failures(None, 600), {sizes[task]: failures(task, 100) for task in (0, 4, 6)}
    print(f"false alarms {alarms:.1%}; a fall of 0.05 is caught, by the task's size: {caught}")
    assert alarms <= 0.05
    assert min(caught[1085], caught[396]) >= 0.95
