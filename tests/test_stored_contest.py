"""A contest as version 0.2.0 stored it: prompts, a function, a log, votes, a race, and a job that its cap stopped.

A mock server gave the answers. Beside each folder is what `cocogen leaderboard --json` then made of it.
"""

import shutil
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from cocogen_tasks.prompting.prompt_files import read_prompt
from lm_eval_plugins import load, verdict
from tests.support.stored import cells, read

ROWS = ("--schema", "schema.json", "--data", "rows.jsonl")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/bdeadff", tmp_path / "stored"))


@pytest.fixture
def run(cocogen, server):
    return lambda *flags: cocogen("run", *server.flags("local-chat-completions"), "--seeds", 1, *flags)


@pytest.mark.parametrize("name", ["runs", "raced", "voted"])
def test_a_folder_keeps_its_scores_and_costs(cocogen, name):
    assert cells(cocogen("leaderboard", name, "--json").json) == cells(read(f"{name}.json"))
    cocogen("report", name)


def test_its_commands_ask_nothing(run, server):
    run(*ROWS, "--models", "small=good,today=program.py:extract", "--formats", "json,mine.yaml")
    run(*ROWS, "--models", "good", "--formats", "json", "--votes", 2, "-o", "voted")
    assert (server.bodies, Path("called").exists()) == ([], False)
    exact = load("runs").scores().query("metric == 'exact'")
    assert {("today", "function", 1), ("small", "json", 1), ("production", "json", 5 / 6)} <= set(
        zip(exact.model, exact.format, exact.value, strict=True)
    )


def test_its_race_is_resumed_and_then_completed(run, server):
    flags = (*ROWS[:3], "many.jsonl", "--models", "good,poor", "--formats", "json", "--shots", 1, "-o", "raced")
    run(*flags, "--race")
    assert (server.bodies, list(verdict("raced").standing)) == ([], ["best", "beaten"])
    run(*flags)
    assert len(server.bodies) == 2 * 16


def test_a_job_that_was_stopped_asks_only_for_the_rest(run, server):
    run(*ROWS, "--models", "good", "--formats", "json", "-o", "capped")
    assert len(server.bodies) == 7 - 4


def test_the_baseline_the_prompt_and_the_review_open(cocogen):
    checks = cocogen("gate", "runs", "small/json", "--baseline", "baseline.json", "--json").json["checks"]
    assert [check["difference"] for check in checks] == [0] * 3
    assert Prompt.load("prompt.json").request("Order 77") == read("request.json")
    on_the_review = cocogen("leaderboard", "runs", "--data", "review.csv", "--json").json
    assert cells(on_the_review) == cells(read("runs.json"))


def test_the_prompt_is_the_same_contestant_as_then():
    assert read_prompt(Path("prompt.json")).checksum == "fd0275f4ee"
