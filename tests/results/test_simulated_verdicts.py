"""How often verdicts and races are right. The scripts that are used here play many more contests."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"
simulation, races = (
    SimpleNamespace(**runpy.run_path(str(SCRIPTS / name))) for name in ("simulate_verdicts.py", "benchmark_race.py")
)
Case = simulation.Case
pytestmark = pytest.mark.slow
#: 5%, and two standard errors of a simulation of about 500 contests.
SELDOM = 0.07


@pytest.mark.parametrize("metric", simulation.METRICS)
def test_among_equals_at_most_one_verdict_in_twenty_claims_a_difference(metric):
    cases = [Case(count, 64, design, metric) for count, design in itertools.product((2, 12), simulation.DESIGNS)]
    assert np.mean([simulation.false_alarms(case, 40) for case in cases]) < SELDOM


def test_among_equals_a_race_claims_no_more():
    cases = [Case(4, 96, design, "right or wrong") for design in simulation.DESIGNS]
    assert np.mean([simulation.false_alarms(case, 60, is_race=True) for case in cases]) < SELDOM


@pytest.mark.parametrize("case", simulation.AWKWARD)
def test_at_most_one_verdict_in_twenty_is_false_on_awkward_scores(case):
    for size in (24, 300):
        shares = simulation.AWKWARD[case].false_verdicts(size, 400)
        assert max(shares["claim"], shares["bound"]) < SELDOM


def test_the_simulation_sees_the_false_claims_of_a_plain_t_test(monkeypatch):
    monkeypatch.setattr(
        "cocogen_tasks.statistics.significance.allowance_for_unseen_losses", lambda noise, *_: 0 * noise
    )
    assert next(iter(simulation.AWKWARD.values())).false_verdicts(24, 200)["claim"] > 0.2


@pytest.mark.parametrize(
    ("case", "least"),
    [(Case(6, 24), 0.4), (Case(18, 320, "32 prompts"), 0.4), (Case(6, 320, "3 seeds", "right or wrong"), 0.4)],
)
def test_real_gaps_are_found(case, least):
    assert simulation.with_real_gaps(case, 40)["found"] >= least


def test_the_advised_number_of_examples_mostly_tells():
    assert 0.55 < simulation.told_by_more_examples(Case(2, 100), 0, 0.05, 150) < 0.95


def test_three_seeds_that_agree_by_luck_make_no_claim():
    """With each pair's own variance over seeds, more than a third of these contests would have one."""
    assert simulation.false_alarms(Case(30, 1000, "3 seeds", prompt_effects=(0.04,)), 60) < 0.1


def test_on_real_scores_the_bounds_are_tight_and_true(reference):
    scores = races.read_scores(reference / "sob/scores.csv")
    few, many = (simulation.on_real_scores(scores, 6, size, 600) for size in (150, 500))
    assert few["the leader's median bound"] <= 0.04
    assert many["one is good enough"] >= 0.6
    assert max(few["anything false"], many["anything false"]) <= 0.05


@pytest.mark.parametrize(("file", "most"), [("sob/scores.csv", 0.12), ("bfcl_2024/expected.jsonl", 0.3)])
def test_a_race_on_published_scores_sends_few_requests(reference, file, most):
    found = races.replayed(races.read_scores(reference / file), 25)
    assert found["requests"] <= most
    assert found["the choice is within the margin"] >= 0.95


def test_a_race_chooses_well_where_all_rivals_are_just_outside_the_margin(reference):
    scores = races.just_outside(races.read_scores(reference / "sob/scores.csv"))
    assert races.replayed(scores, 30)["the choice is within the margin"] >= 0.9  # 95%, less the noise of so few


def test_a_race_stops_the_dear_ones_first_and_chooses_the_cheap_one_that_is_as_good():
    draw, prices = np.random.default_rng(0), np.array([30, 30, 30, 1])
    scores = draw.normal(0.7, 0.05, 4000) + draw.normal([[0], [-0.005], [-0.01], [-0.005]], 0.05, (4, 4000))
    verdict = races.race(scores, prices)
    asked = [one.merits[-1].size for one in verdict.contest.contestants]
    assert (verdict.recommended.contestant.name, verdict.recommended.good_enough) == ("3", True)
    assert min(asked) < max(asked) == asked[3]
    assert np.average(asked, weights=prices) < 0.2 * 4000
