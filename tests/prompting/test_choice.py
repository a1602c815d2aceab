import pytest

from cocogen_tasks import CocogenError
from tests.support.tasks import EDGES, SAMPLE_EDGES, TASKS, setup


def ids(task, count, seed, query=0, **options):
    own = setup(task, **options)
    return [shot.id for shot in own.shots(own.split.examples[query], count, seed)]


@pytest.mark.parametrize("task", TASKS)
def test_the_draw_depends_on_the_benchmark_and_the_seed_alone(data, task):
    assert ids(task, 3, seed=1) == ids(f"cocogen_{setup(task).benchmark.name}", 10, seed=1, query=7)[:3]
    assert ids(task, 3, seed=1) != ids(task, 3, seed=2)


def test_a_query_is_never_its_own_example(data):
    first = ids(EDGES, 15, seed=1)[0]
    own = ids(EDGES, 15, seed=1, query=int(first), split="train")
    assert first not in own
    assert len(own) == 15


def test_flawed_paragraphs_are_never_drawn(data):
    pool = {shot.id for shot in setup("cocogen_propara").pool}
    assert len(pool) == 391 - 4
    assert not pool & {"263", "893", "901", "1151"}


def test_more_shots_than_examples_is_an_error():
    with pytest.raises(CocogenError, match="99 shots were asked for"):
        ids(SAMPLE_EDGES, 99, seed=1)
