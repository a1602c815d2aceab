"""Runs on a schema, a fresh set and a server, with a baseline and a prompt, as commit 54161d6 wrote them.

Beside each folder is what `cocogen leaderboard --json` then made of it, and beside the prompt a request of it.
"""

import shutil
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from tests.support import orders
from tests.support.stored import cells, read


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/54161d6", tmp_path / "stored"))


@pytest.mark.parametrize("name", ["schema", "fresh", "hosted"])
def test_a_run_keeps_its_scores_and_costs(cocogen, name):
    assert cells(cocogen("leaderboard", name, "--json").json) == cells(read(f"{name}.json"))
    cocogen("report", name)
    cocogen("export", name, "--to", "prompt")
    assert Prompt.load("prompt.json").model == read(f"{name}.json")["boards"][0]["rows"][0]["model"]


def test_the_baseline_gates_its_runs(cocogen):
    checks = cocogen("gate", "hosted", "--baseline", "baseline.json", "--json").json["checks"]
    assert {check["a"]["task"] for check in checks} == {"cocogen_schema_json", "cocogen_schema_tool"}
    assert [check["difference"] for check in checks] == pytest.approx([0] * len(checks), abs=1e-5)


def test_the_prompt_makes_the_same_request_and_reads_an_answer():
    prompt = Prompt.load("prompt.json")
    assert prompt.request("Two teas for Ann Lee.") == read("request.json")
    assert prompt.parse('{"customer": "Ann Lee"}') == {"customer": "Ann Lee", "items": []}


def test_its_command_asks_with_the_new_prompt_and_keeps_the_old_answers(cocogen, server):
    options = orders.flags({"schema": "orders.py:Order", "data": "orders.jsonl", "seeds": 1, "shots": 2})
    logs = {log: log.read_bytes() for log in Path("hosted").rglob("samples_*")}
    cocogen("run", *server.flags("local-chat-completions"), *options, "--formats", "json", "-o", "hosted")
    assert len(server.bodies) == 5
    assert [log.read_bytes() for log in logs] == list(logs.values()) != []
