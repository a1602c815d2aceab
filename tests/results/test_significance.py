import numpy as np
import pytest
from scipy import stats

from cocogen_tasks.statistics.multiple_tests import holm
from cocogen_tasks.statistics.significance import Estimate, gaps_among, mean_of


def paired_test(value, a, b, same_seeds, clusters=(), span=1.0):
    sides = (
        Estimate.of(value, a, seeds="a", clusters=clusters, span=span),
        Estimate.of(0, b, seeds="a" if same_seeds else "b", clusters=clusters, span=span),
    )
    return gaps_among(sides).difference(0, 1)


def test_false_alarms_when_the_two_sides_have_other_seeds():
    draw, found = np.random.default_rng(0), 0
    for _ in range(1000):
        a, b = (draw.normal(0, 0.02, (3, 1)) + draw.normal(0, 0.15, (3, 400)) for _ in "ab")
        found += paired_test(a.mean() - b.mean(), a, b, False).p_value < 0.05
    assert found < 60


def test_with_one_seed_and_no_room_for_unseen_losses_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).random((2, 1, 30))
    ours, theirs = paired_test(a.mean() - b.mean(), a, b, True, span=0), stats.ttest_rel(a[0], b[0])
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_equal_runs_do_not_differ():
    a = np.random.default_rng(0).random((3, 30))
    assert paired_test(0, a, a, True).p_value == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def dealt_out(size, prompts, prompt_effect, gap, trials=1500):
    """The share of comparisons with p < 0.05, where each example is answered once, under one of the prompts."""
    draw, clusters, found = np.random.default_rng(0), np.arange(size) % prompts, 0
    for _ in range(trials):
        a, b = (
            draw.normal(0, np.hypot(0.15, 0.2), (1, size)) + draw.normal(0, prompt_effect, prompts)[clusters]
            for _ in "ab"
        )
        found += paired_test(a.mean() + gap - b.mean(), a, b, True, tuple(clusters.tolist())).p_value < 0.05
    return found / trials


def three_seeds(size, prompt_effect, gap, trials=1500):
    draw, found = np.random.default_rng(0), 0
    for _ in range(trials):
        a, b = (
            draw.normal(0, 0.15, size) + draw.normal(0, prompt_effect, (3, 1)) + draw.normal(0, 0.2, (3, size))
            for _ in "ab"
        )
        found += paired_test(a.mean() + gap - b.mean(), a, b, True).p_value < 0.05
    return found / trials


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "effect", "least_power"),
    [(1085, 0, 0.9), (1085, 0.02, 0.85), (1085, 0.04, 0.7), (396, 0.02, 0.5), (54, 0.02, 0.08)],
)
def test_many_prompts_find_a_gap_of_four_points_with_few_false_alarms(size, effect, least_power):
    power, alarms = (dealt_out(size, 32, effect, gap) for gap in (0.04, 0))
    before = [three_seeds(size, effect, gap) for gap in (0.04, 0)]
    print(
        f"{size} rows, effect {effect}: 32 prompts {power:.0%}, {alarms:.1%}; 3 seeds {before[0]:.0%}, {before[1]:.1%}"
    )
    assert power >= least_power
    assert before[1] < (0.08 if effect > 0.02 else 0.062)
    assert alarms < 0.062  # 5%, and two standard errors of this simulation


def test_with_equal_clusters_it_is_the_t_test_over_their_means():
    a, b = np.random.default_rng(0).random((2, 1, 40))
    ours = paired_test(a.mean() - b.mean(), a, b, True, tuple(range(8)) * 5, span=0)
    assert ours.p_value == pytest.approx(stats.ttest_rel(a.reshape(5, 8).mean(0), b.reshape(5, 8).mean(0)).pvalue)


def test_tasks_on_the_same_examples_are_not_pooled_as_independent():
    rows = np.random.default_rng(0).random((1, 50))
    one = Estimate.of(0.1, rows)
    assert mean_of([one, one]).with_interval().error == pytest.approx(one.with_interval().error)
    assert mean_of([one, Estimate.of(0.1, rows, test_set=1)]).with_interval().error == pytest.approx(
        one.with_interval().error / 2**0.5
    )


@pytest.mark.slow
def test_the_pooled_verdict_over_four_tasks():
    draw, shares = np.random.default_rng(0), []
    for gap in (0.04, 0):
        found = 0
        for _ in range(1000):
            parts = []
            for number, size in enumerate((1085, 1085, 54, 396)):
                clusters = np.arange(size) % 32
                rows = draw.normal(gap, 0.25 * 2**0.5, (1, size)) + draw.normal(0, 0.02 * 2**0.5, 32)[clusters]
                parts.append(Estimate.of(rows.mean(), rows, number, clusters=tuple(clusters.tolist())))
            found += mean_of(parts).with_interval().p_value < 0.05
        shares.append(found / 1000)
    print(f"pooled: found {shares[0]:.0%}, false alarms {shares[1]:.1%}")
    assert shares[0] > 0.7
    assert shares[1] < 0.065


def test_prompts_that_happen_to_agree_are_no_certainty():
    """Under each of two prompts, a wins two rows and loses one."""
    a, b = np.array([[[1, 1, 1, 1, 0, 0]], [[0, 0, 0, 0, 1, 1]]], dtype=float)
    assert paired_test(1 / 3, a, b, True, (0, 1) * 3).p_value > 0.005


@pytest.mark.parametrize("size", [24, 100, 1000])
def test_where_two_always_agree_the_interval_is_wilsons_for_no_loss_seen(size):
    ones = np.ones((1, size))
    wilson = stats.binomtest(0, size).proportion_ci(method="wilson").high
    low, high = paired_test(0, ones, ones, True).interval
    assert -low == high
    assert wilson <= high <= 1.25 * wilson


@pytest.mark.parametrize("wins", range(1, 9))
@pytest.mark.parametrize("size", [8, 1000])
def test_wins_to_none_prove_no_more_than_in_the_sign_test(wins, size):
    behind = (np.arange(size) >= wins)[None].astype(float)
    found, exact = paired_test(wins / size, np.ones((1, size)), behind, True), stats.binomtest(wins, wins).pvalue
    assert found.p_value >= exact - 1e-12
    assert (found.p_value < 0.05) == (exact < 0.05)


def test_a_row_that_is_there_three_times_counts_once():
    a, b = np.random.default_rng(0).random((2, 1, 30))
    once = gaps_among([Estimate.of(one.mean(), one) for one in (a, b)]).difference(0, 1)
    thrice = [Estimate.of(one.mean(), np.tile(one, 3), copies=tuple(range(30)) * 3) for one in (a, b)]
    assert gaps_among(thrice).difference(0, 1).interval == pytest.approx(once.interval)
