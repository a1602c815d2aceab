import numpy as np
import pytest
from scipy import stats

from cocogen_tasks.results.significance import holm, paired_test


def rejections(seed_effect, size, shared_noise=0.15, difference=0.0, same_seeds=True, trials=3000):
    """The share of simulated comparisons with three seeds in which p < 0.05."""
    draw, rejected = np.random.default_rng(0), 0
    for _ in range(trials):
        a, b = (
            draw.normal(0, shared_noise, (1, size))
            + draw.normal(0, seed_effect, (3, 1))
            + draw.normal(0, 0.15, (3, size))
            for _ in range(2)
        )
        rejected += paired_test(a.mean() + difference - b.mean(), a + difference, b, same_seeds).p_value < 0.05
    return rejected / trials


@pytest.mark.parametrize("seed_effect", [0, 0.01, 0.02])
@pytest.mark.parametrize(("size", "shared_noise"), [(54, 0.15), (396, 0.15), (1085, 0.15), (1085, 0)])
def test_at_most_about_five_percent_false_rejections(seed_effect, size, shared_noise):
    share = rejections(seed_effect, size, shared_noise)
    print(f"seed effect {seed_effect}, {size} examples, example effect {shared_noise}: {share:.1%}")
    assert share < 0.06


def test_false_rejections_when_the_seeds_differ():
    assert rejections(0.02, 1085, same_seeds=False) < 0.06


def test_a_real_difference_is_found():
    assert rejections(0.01, 1085, difference=0.06, trials=500) > 0.75


def test_with_one_seed_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).random((2, 1, 30))
    ours, theirs = paired_test(a.mean() - b.mean(), a, b, True), stats.ttest_rel(a[0], b[0])
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_equal_runs_do_not_differ():
    a = np.random.default_rng(0).random((3, 30))
    assert paired_test(0, a, a, True).p_value == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
