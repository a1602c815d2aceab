import runpy
from pathlib import Path

import numpy as np
import pytest

from cocogen_tasks.statistics.searching import best_of

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/simulate_improving.py"))


def test_equal_candidates_seldom_give_a_gain_though_the_best_score_nearly_always_does():
    found = SCRIPT["simulate"](rows=80, values=4, gain=0, times=200)
    assert found["improve claims a gain"] <= 0.05 and found["the best score claims one"] > 0.8


def test_a_true_gain_is_found():
    assert SCRIPT["simulate"](rows=200, values=4, gain=0.2, times=20)["improve claims a gain"] >= 0.9


@pytest.mark.parametrize("limit", [0, 20, 40, 100, 333, 700, 5000])
def test_a_race_never_passes_its_limit_and_a_tie_goes_to_the_first(limit):
    random = np.random.default_rng(limit)
    track = SCRIPT["Table"](random.random((9, 200)))
    best_of(range(9), track, limit)
    assert track.spent <= limit and (track.spent >= 32) == (limit >= 32)
    assert best_of(range(9), SCRIPT["Table"](np.tile(random.random(200), (9, 1))), limit) == 0
