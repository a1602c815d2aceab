"""A user's own prompt, function and log are ordinary runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from lm_eval_plugins import load
from tests.support import orders
from tests.support.command import write_lines
from tests.support.orders import ROWS
from tests.support.providers import anthropic_reply, openai_reply
from tests.support.tasks import SAMPLE_EDGES

GOLD = {row["input"]: row["output"] for row in ROWS}


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders.copied(tmp_path)
    return "--schema", "orders.py:Order", "--data", "orders.jsonl"


@pytest.fixture
def run(cocogen, server, own):
    def answer(body):
        last = body["messages"][-1]["content"]
        return json.dumps(GOLD[max((text for text in GOLD if text in last), key=last.rfind, default=ROWS[0]["input"])])

    def call(formats, *more, status=0):
        server.bodies = []
        return cocogen("run", *own, *server.flags("local-chat-completions"), "--formats", formats, *more, status=status)

    server.answer = answer
    return call


def written(name, content, form="json"):
    Path(name).write_text(json.dumps({"format": form, "messages": [{"role": "user", "content": content}]}))


def test_an_own_prompt_is_sent_as_written_once_and_an_edit_is_a_new_version(cocogen, run, server):
    write_lines(Path("orders.jsonl"), [*ROWS, ROWS[0] | {"input": "{{ 7 * 7 }} {% x"}])
    written("short.yaml", 'As {"a": {"b": 1}} {# please #}\n{{ input }}\n')
    assert "as short" in run("short.yaml").out
    sent = [body["messages"] for body in server.bodies]
    assert len(sent) == 25
    assert [{"role": "user", "content": 'As {"a": {"b": 1}} {# please #}\n{{ 7 * 7 }} {% x\n'}] in sent
    assert "already done" in run("short.yaml").out
    written("short.yaml", "{{ shots }}\n{{ schema }}\n{{ input }}")
    run("json,short.yaml", "--seeds", 1)
    assert any(
        body["messages"][0]["content"].count("Output: {") == 3 and "$defs" in str(body) for body in server.bodies
    )
    Path("short.yaml").unlink()
    assert sorted(load("runs").scores().query("metric == 'exact'").format) == ["json", "short"]
    cocogen("report", "runs")
    assert "| short |" in cocogen("leaderboard", "runs", "--data", "orders.jsonl").out


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.yaml", "Hello", "{{ input }}"),
        ("a.yaml", "{{ inptu }}", "inptu"),
        ("a.yaml", "{{ input", "raw"),
        ("json.yaml", "{{ input }}", "Rename"),
    ],
)
def test_a_bad_prompt_is_named_before_any_request(run, server, name, content, said):
    written(name, content)
    assert (said in run(name, status=2).err, server.bodies) == (True, [])


def test_a_template_runs_no_code(run, server):
    written("a.yaml", "{{ input.__class__.__mro__ }}")
    assert ("unsafe" in run("a.yaml", status=1).err, server.bodies) == (True, [])


def test_an_own_prompt_on_a_built_in_benchmark(cocogen, server, tmp_path):
    written(file := tmp_path / "mine.yaml", "Order these: {{ input.steps }}", "yaml")
    cocogen("run", *server.flags(), "--tasks", SAMPLE_EDGES, "--formats", file, "-o", tmp_path / "runs")
    assert [body["prompt"][:14] for body in server.bodies] == ["Order these: ["] * 4


@pytest.mark.parametrize("form", ["code", "text", "json", "yaml", "xml", "tool", "mine.yaml"])
def test_the_exported_file_is_tested_as_it_is_shipped(cocogen, run, server, form):
    run(form, "--seeds", 1, "--limit", 6)
    measured = sorted(map(json.dumps, server.bodies))
    cocogen("export", "runs", form.removesuffix(".yaml"), "--to", "prompt", "-o", "shipped.json")
    run("shipped.json", "--limit", 6, "-o", "ci")
    assert sorted(map(json.dumps, server.bodies)) == measured
    # With no installed package at all, so with neither torch nor the harness.
    text = 'Two "big" pots & a lid,\nfor Zoë'
    filled = subprocess.check_output([sys.executable, "-I", "-S", "fill.py", "shipped.json", text])
    assert json.loads(filled) == Prompt.load("shipped.json").request(text)


PROGRAM = """
import asyncio, json, pathlib
from orders import Order
GOLD = {row["input"]: row["output"] for row in map(json.loads, pathlib.Path("orders.jsonl").read_text().splitlines())}
def text(given): return json.dumps(GOLD[given])
def plain(given): return GOLD[given]
def instance(given): return Order(**GOLD[given])
def picky(given): return GOLD[given] if "Globex" not in given else {}["no firms"]
def broken(given): raise OSError("the line is down")
flying = []
async def slow(given):
    flying.append(given)
    assert len(flying) <= 8
    await asyncio.sleep(0.05)
    pathlib.Path(f"flew-{len(flying)}").touch()
    flying.remove(given)
    return GOLD[given]
"""


def test_functions(cocogen, own):
    Path("program.py").write_text(PROGRAM)
    names = ",".join(f"{name}=program.py:{name}" for name in ("text", "plain", "instance", "slow", "picky"))
    cocogen("run", *own, "--model", "python", "--models", names, "--concurrency", 8)
    exact = load("runs").scores().query("metric == 'exact'").set_index("model").value.to_dict()
    assert exact == {"text": 1, "plain": 1, "instance": 1, "slow": 1, "picky": 23 / 24}
    assert Path("flew-8").exists()
    assert "exception" in load("runs/picky").examples()["flags"].sum()
    assert "4 already done, 1 done" in cocogen("run", *own, "--model", "python", "--models", names).out
    said = cocogen("run", *own, "--model", "python", "--models", "program.py:broken", status=1).err
    assert "first 5 rows. OSError: the line is down" in said


def call(text):
    return {"id": "a", "type": "function", "function": {"name": "order", "arguments": text}}


@pytest.mark.parametrize(
    "line",
    [
        lambda at, row: {"id": at, "output": row["output"]},
        lambda at, row: {"id": f"req-{at}", "input": row["input"], "completion": json.dumps(row["output"])},
        lambda at, row: {"id": at + 1, "input": row["input"], "completion": row["output"]},
        lambda at, row: {
            "input": row["input"],
            "output": {"role": "assistant", "tool_calls": [call(json.dumps(row["output"]))]},
        },
        lambda at, row: {
            "messages": [{"role": "user", "content": row["input"]}],
            "output": openai_reply(json.dumps(row["output"])).body,
        },
        lambda at, row: {
            "id": at,
            "output": anthropic_reply([{"type": "tool_use", "id": "a", "name": "b", "input": row["output"]}]).body,
        },
    ],
)
def test_a_log_is_scored_as_it_is(cocogen, own, caplog, line):
    lines = [line(at, row) | {"cost": 0.002, "latency_ms": 500, "prompt_tokens": 1000} for at, row in enumerate(ROWS)]
    write_lines(Path("log.jsonl"), [{"id": "other", "input": "Never labelled", "output": {}}, *lines[::-1]])
    cocogen("score", "cocogen_schema", "log.jsonl", *own, "--name", "production", "-o", "runs")
    assert "1 rows have no gold, and are not scored: id other" in caplog.text
    rows = load("runs").examples()
    assert set(map(tuple, rows[["model", "exact", "well_formed", "cost", "seconds", "prompt_tokens"]].to_numpy())) == {
        ("production", 1, 1, 0.002, 0.5, 1000)
    }


def test_from_a_contest_to_a_release(cocogen, run, own):
    write_lines(
        Path("log.jsonl"), [{"id": at, "output": row["output"] | {"customer": "?"}} for at, row in enumerate(ROWS)]
    )
    cocogen("score", "cocogen_schema", "log.jsonl", *own, "--name", "today", "-o", "runs")
    run("json,mine.yaml", "--models", "small=a,large=b", "--seeds", 1, "--metric", "exact")
    assert "| small |" in cocogen("leaderboard", "runs").out
    for sides in (["runs", "small/mine", "today"], ["runs/small/mine", "runs/today"], ["small as mine", "today"]):
        assert cocogen("compare", *sides, "--metric", "exact", "--json").json["comparisons"][0]["difference"] == 1
    cocogen("judge", "runs", "large/json", "today")
    assert "small/json" in cocogen("compare", "runs", "tiny", "today", status=2).err
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    run("mine.yaml", "--models", "a", "-o", "next")
    assert "was not run" in cocogen("gate", "next", "--baseline", "baseline.json", "--min", 0.9).out
    cocogen("gate", "runs", "small/mine", "--min", 1, "--metric", "exact")
    assert "FAILED (--min 0.1)" in cocogen("gate", "runs", "today", "--min", 0.1, "--metric", "exact", status=1).out
