import math

import torch
from hypothesis import given
from hypothesis import strategies as st

from lm_eval_plugins.models.passes import padded_groups, padding_worth_a_call


@given(st.lists(st.tuples(st.integers(1, 11), st.integers(1, 300)), max_size=40), st.integers(0, 5000))
def test_runs_hold_every_row_once_and_little_padding(sizes, most):
    cut = [sizes[run] for run in padded_groups(sizes, most)]
    assert [size for run in cut for size in run] == sizes
    for run in cut:
        tokens, keys = zip(*run, strict=True)
        assert len(run) * max(tokens) * max(keys) - sum(map(math.prod, run)) <= most


def test_like_rows_share_a_call_and_a_long_one_has_its_own():
    sizes = [(1, 50)] * 20 + [(11, 400)] + [(2, 50)] * 20
    assert list(padded_groups(sizes, 1000)) == [slice(0, 20), slice(20, 21), slice(21, 41)]


def test_only_a_cpu_makes_several_calls():
    sizes, shape = [(1, 50), (11, 4000)] * 8, (96, 4, 8, 128)
    assert len(list(padded_groups(sizes, padding_worth_a_call(torch.empty(shape, device="meta"))))) == 1
    assert len(list(padded_groups(sizes, padding_worth_a_call(torch.empty(shape))))) > 1
