"""Ordinary change to a user's data breaks nothing."""

import json
from pathlib import Path

import pytest

from lm_eval_plugins import compare, load, verdict
from tests.support import shop
from tests.support.harness import Replay, evaluate
from tests.support.shop import exact, row

TEXT = {"type": "string"}


def boards(cocogen, *more):
    return cocogen("leaderboard", *more or ["runs"], "--json").json["boards"]


def store_log(cocogen, rows, *more, data="rows.jsonl"):
    shop.write_rows(rows, "today.jsonl")
    cocogen("score", "cocogen_schema", "today.jsonl", "--schema", "schema.json", "--data", data, "-o", "runs", *more)


def test_corrected_labels_under_another_name_are_the_same_test_set(cocogen, run, server):
    run("good,fair", "mine.yaml")
    shop.write_rows([row(1) | {"output": {"number": 7}}, *map(row, range(23, 1, -1)), row(0)], "fixed.jsonl")
    run("good", "mine.yaml", data="fixed.jsonl")
    assert (server.bodies, len(boards(cocogen))) == ([], 1)
    assert exact(load("runs")) == {"good/mine": 23 / 24, "fair/mine": 17 / 24}
    cocogen("export", "runs", "--to", "prompt")
    cocogen("review", "runs")


def test_a_plain_lm_evals_runs_follow_the_labels_that_were_last_given(run):
    def ask(name, **more):
        model = Replay(lambda request: json.dumps({"number": int(request.doc["input"].split()[1])}))
        options = {"schema": "schema.json", "data": "rows.jsonl"}
        evaluate("cocogen_schema_json", model, options, "runs", {"pretrained": name}, **more)

    ask("first")
    shop.write_rows([row(0) | {"output": {"number": 7}}, *map(row, range(1, 24))])
    ask("second")
    assert exact(load("runs")) == {"first/json": 23 / 24, "second/json": 23 / 24}
    shop.write_rows([row(number) | ({"output": {"number": 7}} if number < 2 else {}) for number in range(24)])
    ask("trial", limit=4)
    assert exact(load("runs")) == {"first/json": 22 / 24, "second/json": 22 / 24, "trial/json": 2 / 4}
    shop.write_rows(map(row, range(24)))
    run()
    assert set(exact(load("runs")).values()) == {1}


def test_two_data_sets_stay_apart_and_can_be_named(cocogen, run):
    shop.write_rows(map(row, range(24)), "en/d.jsonl")
    shop.write_rows([row(1), *(row(number, "Auftrag") for number in range(2, 13))], "de/d.jsonl")
    for language in ("en", "de"):
        run("fair", data=f"{language}/d.jsonl")
    assert exact(load("runs")) == {
        "fair (de/d.jsonl, chat, 12 examples)/json": 9 / 12,
        "fair (en/d.jsonl, chat, 24 examples)/json": 18 / 24,
    }
    assert [len(one["rows"]) > 0 for one in boards(cocogen)] == [True, True]
    for named in (["runs/de"], ["runs/de/d.jsonl"], ["runs/de/fair/json"], ["runs", "--data", "de/d.jsonl"]):
        assert [one["n"] for one in boards(cocogen, *named)] == [12]
    for command in (("review", "runs"), ("export", "runs", "--to", "prompt")):
        assert "en/d.jsonl" in cocogen(*command, status=2).err
    cocogen("export", "runs", "de", "--to", "prompt")
    cocogen("gate", "runs", "--save-baseline", "both.json")
    assert {check["n"] for check in cocogen("gate", "runs", "--baseline", "both.json", "--json").json["checks"]} == {
        12,
        24,
    }
    assert "missing from the run" in cocogen("gate", "runs", "de", "--baseline", "both.json", status=2).err
    cocogen("gate", "runs", "en", "--save-baseline", "en.json")
    assert "not comparable" in cocogen("gate", "runs", "de", "--baseline", "en.json", status=2).err


def test_another_question_about_the_same_inputs_is_another_test_set(cocogen, run):
    run()
    Path("schema.json").write_text(json.dumps({"type": "object", "properties": {"mood": TEXT}}))
    shop.write_rows([row(number) | {"output": {"mood": "calm"}} for number in range(24)])
    run()
    assert sorted(exact(load("runs")).values()) == [0, 1]


def test_one_that_was_not_run_on_new_rows_competes_on_those_that_it_has(cocogen, run):
    run("good,fair", "mine.yaml")
    shop.write_rows(map(row, range(30)))
    run("good", "mine.yaml")
    found = verdict("runs")
    assert list(found.n) == [24, 24]
    assert "This is on 24 of the 30 rows, since fair/mine has no answer" in " ".join(found.attrs["summary"])
    assert "of the 30 rows" not in run("fair", "mine.yaml").out
    assert list(verdict("runs").n) == [30, 30]


def test_a_log_competes_on_the_rows_that_it_covers(cocogen, run):
    shop.write_rows(map(row, range(150)))
    store_log(cocogen, map(row, range(20, 150)), "--partial")
    said = "This is on 130 of the 150 rows, since today/json has no answer to the others."
    assert said in run("fair").out
    found = verdict("runs")
    assert (list(found.model), list(found.n), said in found.attrs["summary"]) == (["today", "fair"], [130, 130], True)
    assert said in cocogen("leaderboard", "runs").out
    cocogen("report", "runs")
    assert said in Path("report.html").read_text(encoding="utf-8")
    pair = compare("runs/today", "runs/fair").iloc[0]
    assert (pair.n, pair.difference) == (130, pytest.approx(33 / 130))
    assert "on the 130 rows that both have answered" in " ".join(pair.notes)


def test_a_short_log_takes_no_rows_from_the_others(cocogen, run):
    run("good,fair")
    store_log(cocogen, map(row, range(5)), "--partial")
    found = [(one["n"], sum(row["kind"] == "run" for row in one["rows"])) for one in boards(cocogen)]
    assert found == [(24, 2), (5, 3)]


def test_a_logs_answer_outlives_its_row(cocogen, run):
    store_log(cocogen, map(row, range(24)))
    for size in (20, 24):
        shop.write_rows(map(row, range(size)))
        run()
        assert list(verdict("runs").n) == [size, size]


@pytest.mark.parametrize("covered", [64, 48])
def test_a_log_takes_part_in_a_race(cocogen, run, server, covered):
    shop.write_rows(map(row, range(64)))
    store_log(cocogen, map(row, range(covered)), "--partial")
    assert "Choose today as json" in run("bad", "json", "--race").out
    assert (len(server.bodies), list(verdict("runs").standing)) == (16, ["best", "beaten"])


@pytest.mark.parametrize("kept", [slice(None), slice(3, None)])
def test_a_race_stays_one_on_other_labels(cocogen, run, kept):
    shop.write_rows(map(row, range(64)))
    run("good,better,bad", "mine.yaml", "--race")
    shop.write_rows(
        [row(number) | ({"output": {}} if number == 9 else {}) for number in range(64)][kept], "fixed.jsonl"
    )
    (board,) = boards(cocogen, "runs", "--data", "fixed.jsonl")
    standings = {one["model"]: one["standing"] for one in board["verdict"]["contestants"]}
    assert standings == {"good": "contender", "better": "contender", "bad": "beaten"}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("model", "status"), [("good", 0), ("bad", 1)])
def test_a_baseline_survives_a_new_field(cocogen, run, version, model, status):
    run("prod=good")
    cocogen("gate", "runs", "--save-baseline", file := Path("baseline.json"))
    if version == 2:
        (old,) = (content := json.loads(file.read_text()))["runs"]
        old["contents"] = [one[:2] for one in old["contents"]]
        file.write_text(json.dumps(content | {"format_version": 2}))
    shop.write_schema(address={"type": "object", "properties": {"city": TEXT}})
    shop.write_rows([row(0) | {"output": {"number": 7}}, *(row(n, address={"city": "Rome"}) for n in range(1, 24))])
    run(f"prod={model}")
    found = cocogen("gate", "runs", "--baseline", file, "--json", status=status).json
    assert (found["checks"][0]["difference"], found["rows"][0]["compared"], found["rows"][0]["changed"]) == (
        -status,
        23,
        1,
    )
    assert "and not address.city" in " ".join(found["checks"][0]["notes"])
    assert compare("runs/prod", "runs/prod@1").difference[0] == -status


def test_a_baseline_survives_a_field_that_is_gone(cocogen, run):
    shop.write_schema(city=TEXT)
    shop.write_rows([row(number, city="Rome") for number in range(24)])
    run()
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    assert "Rome" not in Path("baseline.json").read_text()
    shop.write_schema()
    shop.write_rows([row(0) | {"output": {"number": 7}}, *map(row, range(1, 24))])
    run()
    (check, *_) = cocogen("gate", "runs", "--baseline", "baseline.json", "--json").json["checks"]
    assert (check["n"], check["a"]["value"], check["b"]["value"]) == (23, 1, 1)


def test_a_model_that_was_shown_other_fields_is_left_out_and_a_log_is_not(cocogen, run, caplog):
    run("good,fair")
    store_log(cocogen, [row(number, city="Rome") for number in range(24)])
    shop.write_schema(city=TEXT)
    shop.write_rows([row(number, city="Rome") for number in range(24)])
    run("good")
    assert exact(load("runs")) == {"good/json": 0, "today/json": 1}
    assert "fair/json was shown an earlier schema" in caplog.text


def test_a_new_rule_scores_everyone_again_and_makes_no_version(cocogen, run, server):
    run("good,bad")
    shop.write_schema(number={"type": "integer", "x-cocogen": {"tolerance": 100}})
    assert "scored again" in run("good").out
    assert (server.bodies, exact(load("runs"))) == ([], {"good/json": 1, "bad/json": 1})
    assert "Earlier versions" not in cocogen("leaderboard", "runs").err
