import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lm_eval_plugins.models.grouping import share

PARTS = [[letter] * length for letter, length in enumerate([1, 7, 20, 70, 200])]
PROMPTS = st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=4), max_size=30)


def tokens(*parts):
    return np.concatenate(parts).astype(np.int32)


@given(PROMPTS)
def test_every_prompt_begins_with_its_prefixes_and_keeps_a_token_of_its_own(made):
    prompts = [tokens(*parts) for parts in made]
    placed = share(prompts)
    assert sorted(index for index, _ in placed) == list(range(len(prompts)))
    for index, prefix in placed:
        shared = [token for link in (prefix.chain if prefix else ()) for token in link.tokens]
        assert shared == list(prompts[index][:-1][: len(shared)])
    for link in {link for _, prefix in placed if prefix for link in prefix.chain}:
        readers = [place for place, (_, prefix) in enumerate(placed) if prefix and link in prefix.chain]
        assert len(readers) == readers[-1] - readers[0] + 1 > 1


def test_a_few_words_that_two_queries_share_are_no_prefix():
    placed = share([tokens(PARTS[4], PARTS[2], [8]), tokens(PARTS[4], PARTS[2], [9]), tokens(PARTS[4], [9])])
    assert [prefix.end for _, prefix in placed] == [200] * 3


@pytest.mark.parametrize(("heading", "depth"), [(20, 1), (900, 2)])
def test_a_heading_above_several_prompts_is_a_prefix_only_if_it_repays_its_many_rows(heading, depth):
    placed = share([tokens([0] * heading, [1 + row % 8] * 200, [row, row]) for row in range(800)])
    assert {(len(prefix.chain), prefix.end) for _, prefix in placed} == {(depth, heading + 200)}


def test_a_conversation_of_many_turns_has_few_prefixes_and_none_twice():
    placed = share([tokens(*[PARTS[2]] * turns, [9]) for turns in range(1, 1200)])
    prefixes = {link for _, prefix in placed if prefix for link in prefix.chain}
    assert sum(len(link.tokens) for link in prefixes) <= 1200 * 20
    assert max(len(prefix.chain) for prefix in prefixes) < 50
