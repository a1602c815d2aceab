import pytest
import transformers

from cocogen_tasks import CocogenError
from cocogen_tasks.prompting.context import fit
from tests.support import tiny
from tests.support.tasks import TASKS, setup


def fitted(limit, lengths, budget=100, chosen=False, shared=True, holds_answer=True):
    """Each of up to ten shots has 100 tokens."""
    names = list(lengths)
    return fit(
        limit,
        lambda name, shots: lengths[name] + 100 * shots,
        split=names,
        asked=names,
        shots=10,
        budget=budget,
        budget_was_chosen=chosen,
        shared=shared,
        holds_answer=holds_answer,
    )


def test_queries_share_the_number_that_fits_the_longest():
    assert fitted(1000, {"a": 50, "b": 150}) == (100, {"a": 7, "b": 7})
    assert fitted(1000, {"a": 50, "b": 150}, shared=False) == (100, {"a": 8, "b": 7})


def test_one_very_long_query_does_not_cost_the_others_their_shots():
    assert fitted(1000, {"a": 50, "b": 60, "c": 750})[1] == {"a": 8, "b": 8, "c": 1}


def test_the_budget_is_capped_at_half_of_the_context_first():
    assert fitted(1000, {"a": 50}, budget=4096) == (500, {"a": 4})
    assert fitted(4000, {"a": 50}, budget=2500, chosen=True) == (2500, {"a": 10})
    assert fitted(1000, {"a": 50}, budget=4096, holds_answer=False) == (4096, {"a": 9})


def test_a_query_that_does_not_fit_is_reported_with_the_numbers():
    with pytest.raises(CocogenError, match=r"example a has 950 tokens .* context has 1000, .* may take 100"):
        fitted(1000, {"a": 950})


@pytest.mark.parametrize("task", TASKS)
def test_the_default_budget_holds_every_gold_answer(data, task):
    own = setup(task)
    targets = [own.format.target(example.input, example.gold) + "# END" for example in own.split.examples]
    assert (
        max(map(len, transformers.AutoTokenizer.from_pretrained(tiny.SMOL)(targets).input_ids))
        < own.benchmark.budget * own.format.budget_factor
    )
