"""A name means its latest version, in every command."""

import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from lm_eval_plugins import load
from tests.support import shop
from tests.support.server import OpenAIServer, Raw
from tests.support.shop import exact


def gate(cocogen, *more, status=0):
    return cocogen("gate", "runs", *more, "--baseline", "baseline.json", status=status)


def test_an_edited_prompt_takes_its_name_everywhere_and_can_be_undone(cocogen, run, server):
    run("small=good", "mine.yaml")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    shop.write_prompt("Guess")
    run("small=good", "mine.yaml")
    assert "compared with itself" not in gate(cocogen, status=1).out
    assert exact(load("runs")) == {"small/mine": 0}
    assert "small/mine@1" in cocogen("leaderboard", "runs").err
    cocogen("export", "runs", "--to", "prompt", "-o", "shipped.json")
    assert "Guess" in json.dumps(Prompt.load("shipped.json").request("Order 1"))
    cocogen("report", "runs")
    assert "small@1" not in Path("report.html").read_text(encoding="utf-8")
    for first, second in (("small/mine@1", "small/mine"), ("mine@1", "mine@2"), ("small@1", "small")):
        (found,) = cocogen("compare", "runs", first, second, "--metric", "exact", "--json").json["comparisons"]
        assert (found["a"]["model"], found["b"]["model"], found["difference"]) == ("small@1", "small", 1)
    assert "last version of mine is mine@2" in cocogen("compare", "runs", "mine@3", "mine", status=2).err

    shop.write_prompt("Read")
    run("small=good", "mine.yaml")
    gate(cocogen)
    assert (server.bodies, exact(load("runs")), exact(load("runs/mine@2"))) == (
        [],
        {"small/mine": 1},
        {"small@2/mine": 0},
    )


@pytest.mark.parametrize(
    "changed",
    [("prod=bad",), ("prod=good", "json", "--system-instruction", "Guess."), ("prod=bad", "json", "--shots", 1)],
)
@pytest.mark.parametrize("beside", ["", ",other=fair"])
def test_the_gate_checks_what_was_last_run_under_a_name(cocogen, run, changed, beside):
    run(f"prod=good{beside}")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    run(*changed)
    assert "REGRESSION" in gate(cocogen, status=1).out
    assert exact(load("runs/prod")) == {"prod/json": 0}


def test_other_settings_stand_side_by_side_and_the_gate_takes_the_latest(cocogen, run, server):
    run("prod=good")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    server.answer = lambda body: "" if body["max_tokens"] < 9 else shop.answer(body)
    run("prod=good", "json", "--gen-kwargs", "max_gen_toks=2")
    assert sorted(exact(load("runs")).values()) == [0, 1]
    gate(cocogen, status=1)
    run("prod=good")
    gate(cocogen)


def test_a_baseline_with_no_labels_follows_the_label_that_its_model_had(cocogen, run):
    run("prod=good,other=fair")
    cocogen("gate", "runs", "--save-baseline", file := Path("baseline.json"))
    content = json.loads(file.read_text())
    file.write_text(
        json.dumps(content | {"format_version": 2, "runs": [one | {"name": ""} for one in content["runs"]]})
    )
    run("prod=bad")
    gate(cocogen, status=1)


def test_the_gate_says_when_it_compares_a_run_with_itself(cocogen, run):
    run("prod=good")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    said = gate(cocogen)
    assert "prod/json was compared with itself" in said.out
    assert "prod/json was compared with itself" in said.err
    assert cocogen("gate", "runs", "--baseline", "runs", "--json").json["unchanged"] == ["prod/json"]
    run("prod=better")
    assert gate(cocogen, "--json").json["unchanged"] == []


@pytest.mark.parametrize("fault", ["cap", "key"])
def test_a_new_version_that_did_not_finish_lets_no_earlier_one_pass(cocogen, run, server, fault):
    run("good", "json,mine.yaml")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    shop.write_prompt("Guess")
    if fault == "key":
        server.answer = lambda body: Raw(401, {"error": "no key"})
    run("good", "mine.yaml", "--price", "1000,0", "--max-cost", 5, status=1)
    for flags in (("--baseline", "baseline.json"), ("--min", 0.5), ("--save-baseline", "other.json")):
        assert "good/mine has not finished" in cocogen("gate", "runs", *flags, status=2).err
    cocogen("export", "runs", "mine", "--to", "prompt", status=2)
    assert exact(load("runs")) == {"good/json": 1}


def test_a_model_that_never_answered_stands_in_nobodys_way(cocogen, run, server):
    run("good")
    server.answer = lambda body: Raw(404, {"error": "unknown model"})
    run("goood", status=1)
    cocogen("gate", "runs", "--min", 1)


@pytest.mark.parametrize(
    ("change", "left_out", "said"),
    [
        (lambda run: run("a=bad", "json"), ["a/mine"], "when a was another model"),
        (lambda run: shop.write_prompt("Say") or run("a=good", "mine.yaml"), ["b/mine"], "an earlier wording of mine"),
    ],
)
def test_what_was_not_run_again_does_not_pass_for_the_new_one(cocogen, run, caplog, change, left_out, said):
    run("a=good,b=fair", "json,mine.yaml")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    change(run)
    assert sorted({"a/json", "a/mine", "b/json", "b/mine"} - exact(load("runs")).keys()) == left_out
    assert said in caplog.text
    assert f"{left_out[0]}@1" in gate(cocogen, status=2).err
    assert len(exact(load(f"runs/{left_out[0]}@1"))) == 1


def test_two_servers_under_two_labels_are_two_models_and_one_label_may_change_its_port(run, server, caplog):
    with OpenAIServer() as second, OpenAIServer() as third:
        second.answer = lambda body: shop.answer(body | {"model": "bad"})
        run("big=local")
        run("small=local", on=second)
        assert (len(second.bodies), exact(load("runs"))) == (24, {"big/json": 1, "small/json": 0})
        assert "--again" not in caplog.text
        run("big=local", on=third)
        assert (third.bodies, "big is taken to be the model that was on port" in caplog.text) == ([], True)
        run("big=local", on=second)
        assert exact(load("runs")) == {"big/json": 0, "small/json": 0}
        run("big=local")
        assert (server.bodies, exact(load("runs"))) == ([], {"big/json": 1, "small/json": 0})


def test_two_labels_of_one_model_share_its_answers(run, server, caplog):
    run("a=good,b=good")
    assert (len(server.bodies), exact(load("runs"))) == (24, {"a/json": 1, "b/json": 1})
    assert "b is taken to be the same model as a" in caplog.text


def test_two_labels_of_one_model_are_one_voice_in_a_review(run):
    run("a=fair,c=good")
    before = load("runs").review()
    run("b=fair")
    assert load("runs").review().equals(before)


def test_a_label_takes_over_the_earlier_runs_of_its_model(run, server):
    run("good", "json,mine.yaml")
    run("prod=good")
    assert (server.bodies, exact(load("runs"))) == ([], {"prod/json": 1, "prod/mine": 1})


def test_again_makes_a_new_version_that_the_next_command_resumes(cocogen, run, server):
    run("prod=good")
    server.answer = lambda body: shop.answer(body | {"model": "bad"})
    assert run("prod=good", "json", "--again", "--dry-run", "--json").json["total"]["requests"] == 24
    said = run("prod=good", "json", "--again", "--price", "1000,0", "--max-cost", 10, status=1).out
    assert "without --again" in said
    asked = len(server.bodies)
    run("prod=good")
    assert 0 < asked == 24 - len(server.bodies)
    assert (exact(load("runs")), exact(load("runs/prod@1"))) == ({"prod/json": 0}, {"prod@1/json": 1})


def test_a_new_log_under_one_name_is_a_new_version(cocogen, run):
    for offset in (0, 1):
        shop.write_rows(
            [shop.row(number) | {"output": {"number": number + offset}} for number in range(24)], "log.jsonl"
        )
        cocogen("score", "cocogen_schema", "log.jsonl", "--schema", "schema.json", "--data", "rows.jsonl", "-o", "runs")
    assert (exact(load("runs")), exact(load("runs/log@1"))) == ({"log/json": 0}, {"log@1/json": 1})


def test_a_part_of_a_folder_means_the_latest_too_and_a_jobs_folder_itself(run):
    run("good", "mine.yaml")
    (first,) = Path("runs/good/cocogen_schema_mine").iterdir()
    shop.write_prompt("Guess")
    run("good", "mine.yaml")
    assert [list(exact(load(path)).values()) for path in (first.parents[1], first.parent, first)] == [[0], [0], [1]]
    assert exact(load(shutil.copytree(first, "elsewhere"))) == {"good/mine": 1}


def test_a_system_instruction_that_an_own_prompt_would_not_send_is_not_taken_in_silence(run, server, caplog):
    said = run("good", "mine.yaml", "--system-instruction", "/no_think", status=2).err
    assert ("Give that prompt a system message" in said, server.bodies) == (True, [])
    run("good", "json", "--system-instruction", "/no_think")
    assert "is not added" not in caplog.text
    run("good", "json,mine.yaml", "--system-instruction", "/no_think")
    assert "is not added" in caplog.text
