import json
from pathlib import Path

import pytest

from cocogen_tasks import Prompt
from lm_eval_plugins import improve as improve_in_python
from lm_eval_plugins import load
from tests.support import improving
from tests.support.command import write_lines
from tests.support.improving import (
    OWN,
    answering,
    as_sent,
    by_luck,
    has_shots_of_its_town,
    improve,
    notation_of,
    numbers_in,
    row,
    text_in,
)
from tests.support.server import Raw
from tests.support.tasks import setup

SMALL = ("--max-requests", 450)


def untouched_in(outcome):
    return {int(name[1:]) for name in outcome["tested_on"]}


def assert_untouched(outcome, server):
    """No untouched row is a shot, and each is asked twice, after all else."""
    untouched, seen = untouched_in(outcome), list(map(numbers_in, server.bodies))
    assert not any(untouched.intersection(numbers[:-1]) for numbers in seen)
    assert sorted(numbers[-1] for numbers in seen[-2 * len(untouched) :]) == sorted(2 * list(untouched))
    assert not any(numbers[-1] in untouched for numbers in seen[: -2 * len(untouched)])


def assert_ships_what_was_measured(outcome, server):
    prompt, sent = Prompt.load(outcome["prompt"]), list(map(as_sent, server.bodies))
    assert all(prompt.request(row(number)["input"]) in sent for number in untouched_in(outcome))


@pytest.mark.parametrize(
    ("is_right", "winner"),
    [
        (has_shots_of_its_town, "retrieved by bm25"),
        (lambda body: len(numbers_in(body)) > 10, "json with 10 shots"),
        (lambda body: notation_of(body) == "xml", "xml with 3 shots"),
        (lambda body: notation_of(body) == "tool", "tool with 3 shots"),
        (lambda body: len(numbers_in(body)) == 1, "json with no shots"),
    ],
    ids=["retrieval", "number", "notation", "call", "none"],
)
def test_each_lever_is_found_tested_on_untouched_rows_and_shipped(cocogen, server, is_right, winner):
    answering(server, is_right)
    outcome = improve(cocogen, server, *SMALL, "--json").json
    assert outcome["improved"] and winner in outcome["winner"]["name"]
    assert 0.7 < outcome["interval"][0] < outcome["gain"] <= outcome["interval"][1]
    assert len(server.bodies) <= outcome["requests"] <= 450
    assert_untouched(outcome, server)
    assert_ships_what_was_measured(outcome, server)


def test_the_best_shots_and_the_best_format_are_put_together(cocogen, server):
    def is_right(body):
        return has_shots_of_its_town(body) and (notation_of(body) == "xml" or numbers_in(body)[-1] % 2)

    answering(server, is_right)
    outcome = improve(cocogen, server, "--json").json
    assert outcome["winner"]["name"] == "xml with 10 shots retrieved by bm25" and outcome["winner"]["score"] == 1


def test_a_winner_that_was_only_good_on_the_rows_that_chose_it_is_no_gain(cocogen, server):
    answering(server, lambda body: True)
    untouched = untouched_in(improve(cocogen, server, *SMALL, "--json", "-o", "first").json)
    answering(server, lambda body: notation_of(body) == "xml" and numbers_in(body)[-1] not in untouched)
    outcome = improve(cocogen, server, *SMALL, "--json").json
    assert "xml" in outcome["winner"]["name"] and not outcome["improved"] and outcome["gain"] == 0
    assert outcome["summary"][0].startswith("Keep yours")
    assert json.loads(Path(outcome["prompt"]).read_text())["format"] == "json"
    assert any("does no better than that" in sentence for sentence in outcome["summary"])


def test_when_yours_wins_the_search_no_untouched_row_is_asked(cocogen, server):
    answering(server, lambda body: True)
    outcome = improve(cocogen, server, *SMALL, "--json").json
    assert (outcome["improved"], outcome["gain"], outcome["uses"], outcome["runs"]) == (False, 0, 0, None)
    assert not any(untouched_in(outcome).intersection(numbers_in(body)) for body in server.bodies)


def test_the_untouched_rows_stay_as_the_data_grows_and_their_uses_are_counted(cocogen, server):
    answering(server, has_shots_of_its_town)
    first = improve(cocogen, server, *SMALL, "--json").json
    again = improve(cocogen, server, *SMALL, "--json").json
    assert again == first and first["uses"] == 1 and not server.bodies
    write_lines(Path("rows.jsonl"), map(row, reversed(range(150))))
    grown = improve(cocogen, server, *SMALL, "--json").json
    assert {number for number in untouched_in(grown) if number < 120} == untouched_in(first)
    assert grown["uses"] == 2 and "used for 2 tests" in " ".join(grown["summary"])
    assert Path(first["prompt"]).read_text() != Path(grown["prompt"]).read_text()


def test_copies_of_an_untouched_row_are_kept_from_the_search_in_any_file(cocogen, server):
    copies = [row(n) | {"id": f"c{n}", "input": f"{row(n)['input']}!"} for n in range(120)]
    write_lines(Path("data/test.jsonl"), [*map(row, range(120)), *copies[:20]])
    write_lines(Path("data/train.jsonl"), [*copies, *map(row, range(200, 260))])
    answering(server, has_shots_of_its_town)
    outcome = improve(cocogen, server, "--data", "data", "--json").json
    untouched, seen = untouched_in(outcome), list(map(numbers_in, server.bodies))
    assert outcome["improved"] and not any(untouched.intersection(numbers[:-1]) for numbers in seen)
    assert not any(numbers[-1] in untouched for numbers in seen[: -2 * len(outcome["tested_on"])])


def test_it_goes_on_after_a_failure_and_pays_for_nothing_twice(cocogen, server):
    answering(server, has_shots_of_its_town)
    whole, sent = improve(cocogen, server, *SMALL, "--json", "-o", "whole").json, len(server.bodies)
    answer = server.answer
    server.answer = lambda body: Raw(401, {"error": "no key"}) if len(server.bodies) > 150 else answer(body)
    assert "goes on from here" in improve(cocogen, server, *SMALL, "--concurrency", 1, status=2).err
    server.answer = answer
    resumed = improve(cocogen, server, *SMALL, "--json").json
    assert len(server.bodies) == sent - 150
    assert [resumed[name] for name in ("gain", "candidates")] == [whole[name] for name in ("gain", "candidates")]


def test_a_candidate_that_the_server_refuses_is_left_out(cocogen, server, caplog):
    answering(server, has_shots_of_its_town)
    answer = server.answer
    server.answer = lambda body: Raw(400, {"error": "too long"}) if len(numbers_in(body)) > 5 else answer(body)
    outcome = improve(cocogen, server, *SMALL, "--json").json
    assert outcome["improved"] and outcome["winner"]["name"].endswith("3 shots retrieved by bm25")
    assert "json with 10 shots of draw 1 is left out" in caplog.text


@pytest.mark.parametrize("most", [83, 300, 600])
def test_the_requests_stay_within_their_limit(cocogen, server, most, caplog):
    server.lists_models = True
    answering(server, by_luck(0.6))
    improve(cocogen, server, "--max-requests", most)
    assert len(server.bodies) <= most and ("no room to try" in caplog.text) == (most < 600)


def test_the_money_is_shared_so_that_the_test_is_paid_for(cocogen, server):
    answering(server, has_shots_of_its_town)
    priced = ("--price", "10,10", "--gen-kwargs", "max_gen_toks=50")
    outcome = improve(cocogen, server, *priced, "--max-cost", 0.4, "--json").json
    assert outcome["improved"] and 0.2 < len(server.bodies) * 110 * 10e-6 <= 0.4
    assert "The winner costs $1.10 for 1,000 examples, and yours $1.10" in " ".join(outcome["summary"])
    assert "need a --max-cost of at least $0.1" in improve(cocogen, server, *priced, "--max-cost", 0.02, status=2).err
    assert not server.bodies


def test_a_dry_run_asks_and_writes_nothing(cocogen, server):
    plan = improve(cocogen, server, "--dry-run", "--price", "1,1", "--json").json
    assert plan["most_requests"] == 1203 + 2 * plan["untouched_rows"] and plan["cost"] > 0
    assert not server.bodies and not Path("runs").exists()


def test_the_folders_contestants_stay_as_they_are_and_the_test_can_be_read(cocogen, server):
    answering(server, has_shots_of_its_town)
    first = improve(cocogen, server, *SMALL, "--json").json
    assert set(load("runs").scores().model) == {"yours", "winner"}
    cocogen("run", *server.flags("local-chat-completions"), *OWN, "--formats", "json")
    before = cocogen("leaderboard", "runs").out
    printed = improve(cocogen, server, *SMALL, "--shots", 2).out
    assert cocogen("leaderboard", "runs").out == before and "winner" not in before
    assert "cocogen compare runs/cocogen-improved/2 yours winner" in printed
    compared = cocogen("compare", first["runs"], "winner", "yours", "--metric", "field_f1", "--json").json
    assert compared["comparisons"][0]["interval"] == pytest.approx(first["interval"])
    cocogen("report", first["runs"], "-o", "report.html")
    cocogen("export", first["runs"], "winner", "--to", "prompt", "-o", "again.json")
    assert Prompt.load("again.json").request("Parcel to Oslo") == Prompt.load(first["prompt"]).request("Parcel to Oslo")


def test_a_prompt_of_ones_own_gets_shots_and_its_examples_are_never_untouched(cocogen, server):
    answering(server, lambda body: True)
    shown = min(untouched_in(improve(cocogen, server, *SMALL, "--json", "-o", "first").json))
    Path("mine.txt").write_text(f"Be careful, as with {row(shown)['input'].lower()}.\n{{input}}")
    answering(server, lambda body: "Be careful" in text_in(body) and has_shots_of_its_town(body))
    outcome = improve(cocogen, server, *SMALL, "--json", formats="mine.txt").json
    assert outcome["improved"] and outcome["yours"]["name"] == "mine" and shown not in untouched_in(outcome)
    assert_untouched(outcome, server)
    assert_ships_what_was_measured(outcome, server)


def test_an_exported_prompt_can_be_the_one_to_beat(cocogen, server):
    answering(server, lambda body: notation_of(body) == "xml")
    cocogen("run", *server.flags("local-chat-completions"), *OWN, "--formats", "json")
    cocogen("export", "runs", "--to", "prompt", "-o", "shipped.json")
    outcome = improve(cocogen, server, *SMALL, "--json", "-o", "other", formats="shipped.json").json
    assert outcome["improved"] and outcome["yours"]["name"] == "shipped"
    assert outcome["winner"]["name"] == "xml with 3 shots of draw 1"
    assert_untouched(outcome, server)


def test_named_formats_and_shots_are_the_only_ones_tried(cocogen, server):
    answering(server, by_luck(0.5))
    outcome = improve(cocogen, server, *SMALL, "--shots", "2,4", "--json", formats="xml,code").json
    assert outcome["yours"]["name"] == "xml with 2 shots of draw 1"
    assert {notation_of(body) for body in server.bodies} == {"xml", "code"}
    assert {len(numbers_in(body)) - 1 for body in server.bodies} == {2, 4}


def test_python_takes_rows_and_a_base_model_and_a_field_as_the_metric(server):
    answering(server, has_shots_of_its_town)
    flags = {"model": "local-completions", "model_args": server.arguments(), "metric": "town", "max_requests": 450}
    outcome = improve_in_python(schema=improving.SCHEMA, data=list(map(row, range(120))), **flags)
    assert outcome.improved and outcome.metric == "town" and outcome.floor == 1
    assert "labelled rows" in str(outcome)
    assert_ships_what_was_measured(vars(outcome), server)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--limit", 30), "takes about 50 different labelled rows, and there are 30"),
        (("--models", "a,b"), "for one model"),
        (("--prompts", 4), "Leave out --prompts"),
        (("--max-requests", 40), "--max-requests of at least 83"),
        (("--max-requests", 0), "--max-requests of at least 83"),
        (("--shots", 100), "rows to draw on"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_asked(cocogen, server, flags, message):
    assert message in improve(cocogen, server, *flags, status=2).err
    assert not server.bodies


def test_a_function_has_no_prompt_and_several_tasks_have_no_one(cocogen, server):
    Path("mine.py").write_text("def answer(text): return {}")
    assert "no prompt to improve" in cocogen("improve", *OWN, "--models", "mine.py:answer", status=2).err
    assert "for one task" in cocogen("improve", *server.flags(), "--tasks", "cocogen_sample", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    [
        *("cocogen_proscript_script", "cocogen_proscript_edges", "cocogen_propara", "cocogen_explagraphs"),
        *("cocogen_entailment", "cocogen_fresh_plans", "cocogen_text2kg_tekgen", "cocogen_bfcl"),
    ],
)
def test_a_benchmark_chooses_among_its_formats(cocogen, server, data, task, monkeypatch):
    monkeypatch.setattr("lm_eval_plugins.improving.candidates.find_spec", lambda name: None)
    server.knows(setup(f"{task}_text"))
    known = server.answer

    def answer(body):
        try:
            return known(body)
        except StopIteration:
            return ""

    server.answer = answer
    flags = ("--tasks", task, "--formats", "code,text", "--shots", 1, "--subset", 64, "--max-requests", 250, "--json")
    outcome = cocogen("improve", *server.flags(), *flags).json
    assert outcome["improved"] and outcome["winner"]["name"].startswith("text")
