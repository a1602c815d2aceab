"""The verdict on plain tables of scores, and by simulation. `scripts/simulate_verdicts.py` has the whole grid."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cocogen_tasks import CocogenError
from cocogen_tasks.statistics.rounds import level_of_a_round, rounds
from cocogen_tasks.statistics.verdict import _counts_of_equal_pairs
from lm_eval_plugins import verdict

SCRIPTS = Path(__file__).parents[2] / "scripts"
simulation = SimpleNamespace(**runpy.run_path(str(SCRIPTS / "simulate_verdicts.py")))
Case = simulation.Case


def table(means, size=200, noise=0.1, seed=0, **columns):
    """`means` is by model and format, as in `{"a json": 0.8}`."""
    draw = np.random.default_rng(seed)
    hardness, parts = draw.normal(0, 0.05, size), []
    for name, mean in means.items():
        model, form = name.split()
        own = {key: value[name] if isinstance(value, dict) else value for key, value in columns.items()}
        scores = (mean + hardness + draw.normal(0, noise, size)).clip(0, 1)
        parts.append(pd.DataFrame({"model": model, "format": form, "id": range(size), "score": scores, **own}))
    return pd.concat(parts)


def standings(frame, column="model"):
    return dict(zip(frame[column], frame.standing, strict=True))


def test_the_three_standings():
    assert standings(verdict(table({"a j": 0.7, "b j": 0.6}))) == {"a": "best", "b": "beaten"}
    found = verdict(table({"a j": 0.7, "b j": 0.7, "c j": 0.6}))
    assert standings(found) == {"a": "contender", "b": "contender", "c": "beaten"}
    assert list(found.columns[:6]) == ["model", "format", "score", "standing", "loss_at_most", "good_enough"]
    assert list(found["rank"]) == [1, 1, 3]


@pytest.mark.parametrize("seed", range(30))
def test_two_contestants_get_the_paired_t_test(seed):
    rows = table({"a j": 0.65, "b j": 0.6}, size=30, seed=seed)
    theirs = stats.ttest_rel(*(rows[rows.model == name].score for name in "ab"))
    assert ("beaten" in set(verdict(rows).standing)) == (theirs.pvalue < 0.05)


def test_the_order_of_the_rows_changes_nothing():
    rows = table({"a j": 0.7, "a y": 0.69, "b j": 0.6}, prompt=np.arange(200) % 8)
    pd.testing.assert_frame_equal(verdict(rows), verdict(rows.sample(frac=1, random_state=1)))


def test_the_counts_of_equal_pairs_are_those_of_shaffers_table():
    possible = [count for count in range(16) if _counts_of_equal_pairs(6) >> count & 1]
    assert possible == [0, 1, 2, 3, 4, 6, 7, 10, 15]


def test_the_level_of_a_round_is_near_to_pococks_and_never_above():
    for looks, published in {2: 0.0294, 3: 0.0221, 5: 0.0158, 10: 0.0106}.items():
        assert 0.8 * published < level_of_a_round(0.05, tuple(range(1, looks + 1))) <= published
    assert (rounds(24), rounds(50), len(rounds(5000)), rounds(5000)[-1]) == ((24,), (16, 33, 50), 16, 5000)


def test_a_far_worse_model_is_not_offered_because_few_rows_hide_the_gap():
    rows = table({"dear j": 0.91, "cheap j": 0.68}, 24, noise=0.5, seed=4, cost={"dear j": 0.002, "cheap j": 0.0001})
    found = verdict(rows)
    assert standings(found) == {"dear": "contender", "cheap": "contender"}
    assert not found.good_enough.any()
    assert "Choose" not in " ".join(found.attrs["summary"])
    assert "not known yet" in found.attrs["summary"][1]


def test_the_cheapest_that_is_good_enough_is_named():
    costs = {"dear j": 0.003, "fair j": 0.002, "poor j": 0.001}
    found = verdict(table({"dear j": 0.7, "fair j": 0.69, "poor j": 0.6}, 3000, cost=costs))
    assert list(found.standing) == ["best", "beaten", "beaten"]
    assert list(found.good_enough) == [True, True, False]
    assert found.attrs["summary"][1].startswith("Choose fair as j, which is the cheapest that is good enough, at $2.00")
    assert list(verdict(table({"a j": 0.7, "b j": 0.69}, 3000), margin=0.005).good_enough) == [True, False]


@pytest.mark.parametrize(("size", "is_shown"), [(1, False), (24, False), (100, False), (400, True)])
def test_to_agree_on_a_few_rows_is_no_evidence(size, is_shown):
    found = verdict(table({"a j": 2, "b j": 2}, size))
    assert list(found.good_enough) == [is_shown] * 2
    # With no loss seen, the exact binomial bound is about 3 in `size`.
    assert (found.loss_at_most >= 1 - 0.05 ** (1 / size)).all()


@pytest.mark.parametrize(("size", "standing"), [(4, "contender"), (6, "beaten")])
def test_to_win_every_row_counts_as_in_the_sign_test(size, standing):
    assert standings(verdict(table({"a j": 2, "b j": -2}, size)))["b"] == standing


def test_prompts_are_clusters_and_seeds_are_repetitions():
    rows = table({"a j": 0.6, "b j": 0.6}, 400, prompt=np.arange(400) % 4)
    rows.loc[(rows.model == "a") & (rows.prompt == 0), "score"] += 0.3
    assert standings(verdict(rows.drop(columns="prompt")))["b"] == "beaten"
    assert standings(verdict(rows))["b"] == "contender"
    lucky = pd.concat(
        table({"a j": 0.6 + 0.3 * (seed == 0), "b j": 0.6}, seed=seed).assign(seed=seed) for seed in range(3)
    )
    assert standings(verdict(lucky))["b"] == "contender"
    assert verdict(lucky.rename(columns={"seed": "prompt"})).equals(verdict(lucky))


def test_the_narrower_questions():
    means = {f"{model} {form}": 0.6 + 0.012 * (form == "json") for model in "abcdefgh" for form in ("json", "xml")}
    rows = table(means, 200)
    assert set(verdict(rows).standing) == {"contender"}
    assert "--by format" in verdict(rows).attrs["summary"][-1]
    assert standings(verdict(rows, by="format"), "format") == {"json": "best", "xml": "beaten"}
    assert set(verdict(rows, by="model").standing) == {"contender"}


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        ((0.7, 0.5, 0.5, 0.7), "The best format depends on the model"),
        ((0.7, 0.5, 0.6, 0.5), "The format need not depend on the model: j is good enough"),
        ((0.7, 0.5, 0.6, 0.61), "Whether the best format depends on the model is not known"),
    ],
)
def test_whether_the_best_format_depends_on_the_model(scores, said):
    rows = table(dict(zip(("a j", "a x", "b j", "b x"), scores, strict=True)), 60)
    assert verdict(rows).attrs["summary"][-1].startswith(said)


def test_a_mean_over_models_takes_no_format_that_only_a_strong_model_has():
    found = verdict(table({"a j": 0.8, "a x": 0.8, "a tool": 0.8, "b j": 0.4, "b x": 0.4}), by="format")
    assert set(found.format) == {"j", "x"}
    assert "leave out a as tool" in found.attrs["summary"][-1]


def test_by_a_tag():
    rows = table({"a j": 0.6, "b j": 0.6}, language=["en", "de"] * 100)
    rows.loc[(rows.model == "b") & (rows.language == "de"), "score"] -= 0.2
    found = verdict(rows, by="language")
    assert [(row.model, row.language) for row in found.itertuples() if row.standing == "beaten"] == [("b", "de")]


def test_scores_in_percent_have_a_margin_in_percent():
    rows = table({"a j": 0.7, "b j": 0.7}, 3000)
    assert verdict(rows.assign(score=100 * rows.score)).good_enough.all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="id"), "no column id"),
        (lambda rows: rows.iloc[:0], "no rows"),
        (lambda rows: rows.iloc[1:], "a as j has no score on id 0"),
        (lambda rows: pd.concat([rows, rows.iloc[:1]]), "a as j has several scores on id 0"),
        (lambda rows: rows.assign(score=rows.score.where(rows.id != 3)), "a as j has nan as its score on id 3"),
        (lambda rows: rows.assign(score="0,5"), "has 0,5 as its score"),
        (lambda rows: rows.assign(model=None), "has no model"),
        (lambda rows: rows.to_dict("records"), "not a list"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(spoil, message):
    with pytest.raises(CocogenError, match=message):
        verdict(spoil(table({"a j": 0.7, "b j": 0.6}, 10)))


@pytest.mark.slow
@pytest.mark.parametrize("metric", simulation.METRICS)
def test_among_equals_at_most_one_verdict_in_twenty_claims_a_difference(metric):
    cases = [Case(count, 24, design, metric) for count, design in itertools.product((2, 12), simulation.DESIGNS)]
    # 5%, and two standard errors of this simulation.
    assert np.mean([simulation.false_alarms(case, 60) for case in cases]) < 0.07


@pytest.mark.slow
def test_among_equals_a_race_claims_no_more():
    cases = [Case(4, 96, design, "right or wrong") for design in simulation.DESIGNS]
    assert np.mean([simulation.false_alarms(case, 80, is_race=True) for case in cases]) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize("case", [Case(6, 24), Case(18, 320, "32 prompts"), Case(6, 320, "3 seeds", "right or wrong")])
def test_real_gaps_are_found_as_often_as_by_holm(case):
    shares = simulation.with_real_gaps(case, 40)
    assert shares["found"] >= shares["found by Holm"]
    assert shares["found"] > 0.05


@pytest.mark.slow
def test_the_advised_number_of_examples_mostly_tells():
    assert 0.55 < simulation.told_by_more_examples(Case(2, 100), 0, 0.05, 150) < 0.9


@pytest.mark.slow
def test_a_race_on_published_verdicts_takes_half_of_the_requests(reference):
    script = runpy.run_path(str(SCRIPTS / "benchmark_race.py"))
    scores, draw = script["read_scores"](reference / "bfcl_2024/expected.jsonl"), np.random.default_rng(0)
    shares, left = zip(*(script["race"](scores[:, draw.permutation(1000)]) for _ in range(12)), strict=True)
    assert np.mean(shares) <= 0.5
    assert all(scores.mean(axis=1).argmax() in own for own in left)


@pytest.mark.slow
def test_three_seeds_that_agree_by_luck_make_no_claim():
    """With each pair's own variance over seeds, more than a third of these contests would have one."""
    assert simulation.false_alarms(Case(30, 1000, "3 seeds", prompt_effects=(0.04,)), 60) < 0.1
