"""`lm_eval_plugins.run` from a script or a notebook."""

import asyncio
import functools
import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, field_validator

import lm_eval_plugins
from cocogen_tasks import CocogenError
from lm_eval_plugins import Results, load
from tests.support import shop
from tests.support.server import Raw
from tests.support.shop import exact, row

ROWS = list(map(row, range(12)))


class Order(BaseModel):
    number: int


@pytest.fixture
def ask(run, server):
    def call(models, **flags):
        server.bodies, client = [], "local-chat-completions"
        usual = {"schema": Order, "data": ROWS, "model": client, "model_args": server.arguments(client, max_retries=1)}
        return lm_eval_plugins.run(models=models, **usual | {"formats": "json", "seeds": 1} | flags)

    return call


def cell(code, namespace=None):
    """Runs code as a notebook does: with no file, in a namespace that lasts."""
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    exec(code, namespace)  # noqa: S102
    return namespace


def test_it_gives_what_the_command_stores_and_shares_its_answers(ask, run, server):
    results = ask({"small": "fair"}, schema="schema.json", data=Path("rows.jsonl"), formats=["json", Path("mine.yaml")])
    assert isinstance(results, Results)
    pd.testing.assert_frame_equal(results.examples(), load("runs").examples())
    assert ("2 already done" in run("small=fair", "json,mine.yaml").out, server.bodies) == (True, [])


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(ROWS),
        pd.DataFrame({"text": [one["input"] for one in ROWS], "number": np.arange(12)}),
        pd.DataFrame({"text": [f"Order {n}" for n in range(13)], "number": pd.array([*range(12), None])}),
        pd.DataFrame({"text": [f"Order {n}" for n in range(13)], "number": [*range(12), np.nan]}),
        [{"input": one["input"], "output": Order(**one["output"])} for one in ROWS],
    ],
)
def test_rows_in_memory_are_the_same_rows_however_they_are_held(ask, server, data):
    ask("fair")
    results = ask("fair", data=data)
    assert (exact(results), exact(load("runs"))) == ({"fair/json": 0.75}, {"fair/json": 0.75})
    assert len(server.bodies) == len(data) - 12


def test_a_frames_index_may_be_its_ids(ask):
    frame = pd.DataFrame(ROWS, index=pd.Index([f"r{n}" for n in range(12)], name="id"))
    assert set(ask("good", data=frame).examples().id) == set(frame.index)


def test_it_runs_inside_a_running_loop(ask):
    async def extract(text):
        await asyncio.sleep(0)
        return Order(number=int(text.split()[1]))

    async def notebook():
        return ask({"slow": extract, "plain": lambda text: {"number": 0}, "model": "good"})

    assert exact(asyncio.run(notebook())) == {"slow/function": 1, "plain/function": 1 / 12, "model/json": 1}


@pytest.mark.parametrize(
    "edit",
    [
        "OFFSET = 1",
        "SETTINGS['offset'] = 1",
        "def helper(): return 1",
        "reader.offset = 1",
        "Reader.more = lambda self: 1",
        "extract = functools.partial(extract, by=1)",
        "def extract(text): calls.append(text); return {'number': -1}",
    ],
)
def test_a_callable_is_new_when_what_it_rests_on_is(ask, edit):
    first = """if True:
        import functools
        OFFSET, SETTINGS, calls = 0, {'offset': 0}, []
        def helper(): return 0
        class Reader:
            def more(self): return 0
        reader = Reader()
        reader.offset = 0
        def extract(text, by=0):
            calls.append(text)
            more = by + OFFSET + SETTINGS['offset'] + helper() + reader.offset + reader.more()
            return {'number': int(text.split()[1]) + more}
    """
    notebook = cell(first)
    for code, score, calls in (("", 1, 12), ("unrelated = 3", 1, 12), (edit, 0, 24), ("", 0, 24), (first, 1, 0)):
        cell(code, notebook)
        assert (exact(ask({"mine": notebook["extract"]})), len(notebook["calls"])) == ({"mine/function": score}, calls)


def test_closures_of_one_function_are_told_apart(ask):
    def extract(offset, text):
        return {"number": int(text.split()[1]) + offset}

    def made(offset):
        return lambda text: extract(offset, text)

    found = exact(ask({"a": made(0), "b": made(1), "c": functools.partial(extract, 1)}))
    assert (found, exact(ask({"a": made(1)}))) == (
        {"a/function": 1, "b/function": 0, "c/function": 0},
        {"a/function": 0},
    )


def test_a_module_that_the_notebook_has_not_reloaded_is_never_taken_for_the_new_one(ask, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("offsets.py").write_text("OFFSET = 0")
    Path("adding.py").write_text(
        "import offsets\ndef f(text): return {'number': int(text.split()[1]) + offsets.OFFSET}"
    )
    adding = importlib.import_module("adding")
    Path("offsets.py").write_text("OFFSET = 100")
    assert exact(ask({"live": adding.f, "file": "adding.py:f"})) == {"live/function": 1, "file/function": 0}
    assert exact(ask({"live": importlib.import_module("adding").f})) == {"live/function": 0}


def test_a_validator_that_was_edited_in_a_notebook_judges_everyone_again(ask, server):
    code = """if True:
        class Order(BaseModel):
            number: int
            @field_validator('number')
            def small(cls, number):
                assert number < %d
                return number
    """
    for most, models in ((100, "good,better"), (6, "good")):
        notebook = cell(
            code % most, {"__name__": "in_no_file", "BaseModel": BaseModel, "field_validator": field_validator}
        )
        ask(models, schema=notebook["Order"])
    assert (server.bodies, load("runs").scores().query("metric == 'valid'").value.tolist()) == ([], [0.5, 0.5])


def test_a_failure_is_raised_after_the_others_are_stored_and_a_cap_is_not(ask, server, caplog):
    server.answer = lambda body: Raw(401, {"error": "no key"}) if body["model"] == "bad" else shop.answer(body)
    with pytest.raises(CocogenError, match="bad failed"):
        ask("bad,good")
    assert exact(load("runs")) == {"good/json": 1}
    assert exact(ask("fair,good", price=(1000, 0), max_cost=5)) == {"good/json": 1}
    assert "It stopped at --max-cost 5" in caplog.text
    assert 0 < ask("fair,good", dry_run=True).requests.sum() < 12


@pytest.mark.parametrize(
    ("flags", "said"),
    [({"seads": 1}, "'seads'"), ({"limit": 0}, "limit"), ({"data": {"a": 1}}, "DataFrame"), ({"data": [1]}, "line 1")],
)
def test_bad_input_is_named(ask, flags, said):
    with pytest.raises(CocogenError, match=said):
        ask("good", **flags)
