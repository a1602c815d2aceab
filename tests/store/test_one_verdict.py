"""From `cocogen run` on, every command gives the same verdict, under names that the commands take."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from lm_eval_plugins import load, verdict
from tests.support import shop


@pytest.fixture
def ask(run, cocogen, server):
    """`cocogen run` on 150 rows with no seeds given. The model `wrong-8` is wrong on the first eight rows."""
    shop.write_rows(map(shop.row, range(150)))

    def answer(body):
        number = shop.number_in(body)
        return json.dumps({"number": -1 if number < int(re.search(r"\d+", body["model"])[0]) else number})

    def call(models, *more, status=0):
        server.bodies, server.answer = [], answer
        own = ("--schema", "schema.json", "--data", "rows.jsonl", "--models", models, "--formats", "json")
        return cocogen("run", *server.flags("local-chat-completions", max_retries=1), *own, *more, status=status)

    return call


def prompts_in(bodies):
    return Counter(json.dumps(body["messages"][:-1]) for body in bodies)


def test_by_default_each_row_is_asked_once_under_one_of_many_prompts(ask, server):
    ask("wrong-0")
    assert sorted(map(shop.number_in, server.bodies)) == list(range(150))
    assert len(prompts_in(server.bodies)) >= 30
    shop.write_rows(map(shop.row, range(151)))
    ask("wrong-0")
    assert len(server.bodies) < 30  # the new row, and those whose shots it has joined


@pytest.mark.parametrize(
    ("flags", "seeds", "prompts"),
    [(("--seeds", 1), [1], 1), (("--seeds", "1,2,3"), [1, 2, 3], 3), (("--prompts", 2), [1, 2, 3], 6)],
)
def test_seeds_and_prompts_that_are_given_are_asked(ask, server, flags, seeds, prompts):
    assert [job["seed"] for job in ask("wrong-0", *flags, "--json").json["jobs"]] == seeds
    assert len(server.bodies) == 150 * len(seeds)
    # A row that is one of its prompt's shots gets another in its place.
    assert sum(count > 10 for count in prompts_in(server.bodies).values()) == prompts


@pytest.mark.parametrize(("model", "status"), [("wrong-8", 0), ("wrong-30", 1)])
def test_a_baseline_of_three_seeds_guards_a_run_that_asks_once(ask, cocogen, model, status):
    ask("prod=wrong-8", "--seeds", "1,2,3", "-o", "old")
    cocogen("gate", "old", "--save-baseline", "baseline.json")
    ask(f"prod={model}")
    out = cocogen("gate", "runs", "--baseline", "baseline.json", status=status).out
    assert "prompts: 32 against 1." in out
    assert "ask as it did with --seeds 1,2,3" in out


@pytest.mark.parametrize("flags", [(), ("--seeds", 1)], ids=["32 prompts", "one prompt"])
def test_compare_the_gate_and_the_leaderboard_agree(ask, cocogen, flags):
    standings = []
    for wrong in (4, 5, 6, 7, 12):
        ask(f"old=wrong-0,new=wrong-{wrong}", *flags, "-o", folder := f"runs-{wrong}")
        new = verdict(folder).set_index("model").loc["new"]
        standings.append(new.standing)
        compared = cocogen("compare", folder, "new", "old", "--json").json["comparisons"]
        pair = next(row for row in compared if row["metric"] == "field_f1")
        is_beaten = new.standing == "beaten"
        gated = cocogen("gate", folder, "new", "--baseline", f"{folder}/old", "--json", status=int(is_beaten)).json
        assert (pair["better"] == "b") == is_beaten
        for name in ("p_value", "p_adjusted", "interval"):
            assert gated["checks"][0][name] == pytest.approx(pair[name])
        assert -pair["interval"][0] == pytest.approx(new.loss_at_most)
    assert (standings[:2], standings[-1]) == (["contender"] * 2, "beaten")


def test_two_rows_with_the_same_gap_prove_nothing(run, cocogen):
    run("good,bad", "json", "--limit", 2)
    compared = cocogen("compare", "runs", "good", "bad", "--json").json
    assert {(row["p_value"] >= 0.5, row["better"]) for row in compared["comparisons"]} == {(True, None)}
    assert "| any fall |" in cocogen("gate", "runs", "bad", "--baseline", "runs/good").out


def test_repeated_rows_add_no_certainty(run, cocogen):
    run("good,fair", "json", "-o", "once")
    shop.write_rows([*map(shop.row, range(24))] * 3)
    assert "48 of the 72 examples repeat the input of another" in run("good,fair").out
    columns = ["model", "standing", "loss_at_most"]
    expected = verdict("once")[columns].round(9)
    assert verdict("runs")[columns].round(9).equals(expected)
    assert verdict(load("runs").examples(), "field_f1")[columns].round(9).equals(expected)
    cocogen("gate", "runs", "good", "--save-baseline", "baseline.json")
    found = cocogen("gate", "runs", "fair", "--baseline", "baseline.json", "--json", status=1).json
    assert found["checks"][0]["p_value"] == pytest.approx(2 / 2**6)


def side_by_side(run):
    return run("good,fair", "json", "--shots", "0,2", "--json").json, ["runs"]


def two_folders(run):
    run("prod=good", "json", "-o", "a")
    run("prod=fair", "json", "-o", "b")
    return None, ["a", "b"]


@pytest.mark.parametrize("make", [side_by_side, two_folders])
def test_every_view_tells_contestants_apart_by_names_that_the_commands_take(run, cocogen, make):
    printed, folders = make(run)
    found = verdict(load(*folders))
    names = list(found.contestant)
    assert len(set(names)) == len(names) > 1
    for name, score, setting in zip(names, found.score, found.setting, strict=True):
        (only,) = verdict(Path(name) if make is two_folders else Path("runs", name)).itertuples()
        assert (only.score, only.setting) == (score, setting)
    if printed:
        assert {row["contestant"] for row in printed["verdicts"][0]["contestants"]} == set(names)
        spoken = re.match(r"Choose (.*?)( \(.*\))?:", found.attrs["summary"][0])[1]
        assert list(verdict(Path("runs", spoken)).contestant) == list(found.contestant[found.recommended])
    assert not found.duplicated(["model", "format", "setting"]).any()  # by which a board's rows and plots go
    results = load(*folders)
    assert all(
        set(frame.contestant) == set(names) for frame in (results.scores(), results.examples(), results.fields())
    )
    cocogen("report", *folders, "-o", "report.html")
    cocogen("plot", *folders, "--kind", "verdict", "-o", "figure.svg")
    forms = (["markdown"], ["latex", "--all-tables"], ["csv"], ["json"])
    views = [cocogen("leaderboard", *folders, "--format", *form).out for form in forms]
    rows = re.findall(r"(?m)^(\w.*?) & ", cocogen("leaderboard", *folders, "--format", "latex").out)
    assert len(rows) == len(set(rows))
    for text in (*views, Path("report.html").read_text(), Path("figure.svg").read_text()):
        assert all(name in text.replace("\u2060", "") for name in names)


def test_the_gate_names_the_contestant_of_each_check(run, cocogen):
    run("good,fair")
    shutil.copytree("runs", "before")
    out = cocogen("gate", "runs", "--baseline", "before").out
    assert all(f"| {name}/json | cocogen_schema_json | field_f1 |" in out for name in ("good", "fair"))


@pytest.mark.parametrize("first", range(0, 20, 5))
def test_the_exported_prompt_is_one_that_was_sent(ask, cocogen, server, first):
    """Five rows leave most of the 32 prompts unused."""
    shop.write_rows(map(shop.row, range(first, first + 5)))
    ask("wrong-0")
    cocogen("export", "runs", "--to", "prompt", "-o", "prompt.json")
    prompt = Prompt.load("prompt.json")
    assert any(prompt.messages(f"Order {shop.number_in(body)}") == body["messages"] for body in server.bodies)
