"""No request is paid for twice, and the scores follow from the answers and the labels in the folder."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from lm_eval_plugins import load
from tests.support import shop
from tests.support.shop import exact, row

CAPPED = ("--price", "1000,0", "--max-cost")


def test_a_cap_a_trial_and_a_race_lose_no_answer(run, server):
    shop.write_rows(map(row, range(64)))
    sent = Counter()
    for flags, status in [((*CAPPED, 50), 1), (("--limit", 5), 0), (("--race",), 0), (("--subset", 9), 0), ((), 0)]:
        run("good,bad", "json", *flags, status=status)
        sent.update(map(json.dumps, server.bodies))
    assert (len(sent), set(sent.values())) == (2 * 64, {1})
    assert load("runs").scores().n.unique().tolist() == [64]


def test_equal_requests_of_one_command_are_sent_once(run, server):
    shop.write_rows([row(number % 8) for number in range(24)])
    shop.write_prompt("Read", "twin.yaml")
    flags = ("good", "mine.yaml,twin.yaml", "--concurrency", 8)
    assert run(*flags, "--dry-run", "--json").json["total"]["requests"] == 8
    assert not Path("runs").exists()
    run(*flags)
    assert (len(server.bodies), exact(load("runs"))) == (8, {"good/mine": 1, "good/twin": 1})


def test_votes_and_seeds_are_samples_of_their_own_and_survive_a_deleted_row(run, server):
    flags = ("good", "mine.yaml", "--votes", 2, "--seeds", 2)
    run(*flags)
    assert len({json.dumps(body) for body in server.bodies}) == len(server.bodies) == 24 * 2 * 2
    shop.write_rows(map(row, range(1, 24)))
    run(*flags)
    assert server.bodies == []


def test_the_order_of_a_schemas_fields_is_a_part_of_a_request(run, server):
    for names in (("a", "b"), ("b", "a")):
        shop.write_schema(**dict.fromkeys(names, shop.SCHEMA["properties"]["number"]))
        run("good", "mine.yaml", "--constrained")
        assert len(server.bodies) == 24


def test_rows_that_are_asked_again_are_counted_and_explained_before(run, server, caplog):
    reasons = set()
    for size in range(6, 20):
        shop.write_rows(map(row, range(size)))
        caplog.clear()
        run("good", "json", "--dry-run")
        forecast = caplog.text
        run()
        again = len(server.bodies) - (size if size == 6 else 1)
        said = f"is asked again for {again} row{'s' * (again > 1)}, since the row with the id {size - 1} is new"
        assert (said in forecast, "asked again" in forecast, caplog.text.count(said)) == (
            again > 0,
            again > 0,
            2 * (again > 0),
        )
        reasons.add(again > 0)
    assert reasons == {True, False}
    shot = shop.number_in({"messages": server.bodies[-1]["messages"][:1]})
    shop.write_rows([row(number) | ({"output": {"number": 99}} if number == shot else {}) for number in range(19)])
    run()
    assert f"the row with the id {shot} is a shot, and its label has changed" in caplog.text


def test_a_folder_is_read_alike_from_anywhere_and_without_the_users_files(cocogen, run, tmp_path_factory):
    run("good,fair", "mine.yaml")
    shop.write_rows([row(number) | ({"output": {"number": -1}} if number % 4 == 0 else {}) for number in range(24)])
    run("good", "mine.yaml")
    here = cocogen("leaderboard", "runs", "--json").json
    assert (len(here["boards"]), exact(load("runs"))) == (1, {"good/mine": 0.75, "fair/mine": 1})
    elsewhere, work = tmp_path_factory.mktemp("elsewhere"), Path.cwd()
    shutil.move("runs", elsewhere / "moved")
    os.chdir(elsewhere)
    shutil.rmtree(work)
    shop.write_rows(map(row, range(24)))
    for file in [*elsewhere.rglob("results_*"), *elsewhere.rglob("samples_*")]:
        file.unlink()
    assert cocogen("leaderboard", "moved", "--json").json == here


def test_scores_that_a_kill_left_on_earlier_labels_are_derived_when_read(cocogen, run):
    run("good,fair", "mine.yaml")
    (file,) = Path("runs/fair").rglob("cocogen_run.jsonl")
    before = file.read_bytes()
    shop.write_rows([row(number) | {"team": number % 2} for number in range(1, 24)])
    run("good", "mine.yaml")
    kept = cocogen("leaderboard", "runs", "--by", "team", "--json").json
    file.write_bytes(before)
    assert cocogen("leaderboard", "runs", "--by", "team", "--json").json == kept


@pytest.mark.parametrize("pattern", ["answers/*.jsonl", "labels/*", "models.json", "cocogen_run.jsonl"])
def test_a_file_of_a_later_release_is_refused_and_left_as_it_is(run, pattern):
    run()
    (file,) = Path("runs").rglob(pattern)
    file.write_text(written := file.read_text().replace('"format_version": 1', '"format_version": 99', 1))
    assert "upgrade" in run("good", "json,mine.yaml", status=1 if "answers" in pattern else 2).err
    assert file.read_text() == written


def test_a_run_file_that_was_cut_short_is_named_and_made_again(cocogen, run, server):
    run()
    (file,) = Path("runs").rglob("cocogen_run.jsonl")
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert "23 of its 24 rows" in cocogen("leaderboard", "runs", status=2).err
    file.unlink()
    run()
    assert (server.bodies, exact(load("runs"))) == ([], {"good/json": 1})


def test_a_folder_that_cannot_be_written_ends_before_any_request(run, server):
    Path("runs").write_text("a file")
    assert ("Cannot write to" in run(status=2).err, server.bodies) == (True, [])
