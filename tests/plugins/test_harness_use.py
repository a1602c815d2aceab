"""What still reaches into the harness leaves nothing behind, and fails loudly."""

from types import FunctionType, SimpleNamespace

import pytest
from lm_eval.api.registry import get_model

from cocogen_tasks import CocogenError
from lm_eval_plugins.hook import TASKS, add_tasks
from lm_eval_plugins.internals import calling_model
from tests.support.harness import Replay, evaluate
from tests.support.server import Raw
from tests.support.tasks import SAMPLE_EDGES


def test_a_model_is_left_as_it_was_even_after_an_error(server):
    client = get_model("local-completions")(**server.arguments())
    server.answer = lambda body: Raw(404, {"error": "no such model"})
    for model, error in ((client, CocogenError), (Replay(lambda request: 1 / 0), ZeroDivisionError)):
        kind, members = type(model), set(vars(model))
        with pytest.raises(error):
            evaluate(SAMPLE_EDGES, model)
        assert (type(model), set(vars(model)) - {"header"}) == (kind, members)


def test_a_harness_that_hides_its_model_is_an_error():
    def in_the_evaluator(function):
        return FunctionType(function.__code__, {"__name__": "lm_eval.evaluator", "calling_model": calling_model})

    assert in_the_evaluator(lambda lm: calling_model())("the model") == "the model"
    with pytest.raises(CocogenError, match="could overflow the context"):
        in_the_evaluator(lambda renamed: calling_model())("the model")


@pytest.mark.parametrize("loads_plugins", [False, True])
def test_the_hook_adds_each_task_once(loads_plugins):
    from lm_eval.tasks import TaskManager

    plain, folders = getattr(TaskManager.__init__, "__wrapped__", TaskManager.__init__), []

    class Manager(TaskManager):
        def __init__(self, include_path=None, include_defaults=False):
            own = include_path or [TASKS] * loads_plugins
            folders.extend(own)
            plain(self, include_path=own, include_defaults=False)

    add_tasks(SimpleNamespace(TaskManager=Manager))
    assert (Manager().all_tasks.count(SAMPLE_EDGES), folders) == (1, [TASKS])
