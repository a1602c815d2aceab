import json
import re

import pytest

from tests.support.harness import right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    wrong = {"old": 0, "slightly": 2, "much": 25}
    return {
        name: save_run(
            tmp_path_factory.mktemp(name), EDGES, name, right_unless(lambda n, k=count: n < k, "("), limit=60
        )
        for name, count in wrong.items()
    }


@pytest.mark.parametrize(
    ("run", "baseline", "flags", "status", "verdict"),
    [
        ("old", "old", (), 0, "| ok |"),
        ("old", "much", (), 0, "| ok |"),
        ("slightly", "old", (), 0, "ok (within noise)"),
        ("much", "old", ("--tolerance", 0.5), 0, "| ok |"),
        ("much", "old", (), 1, "REGRESSION"),
        ("much", "old", ("--metric", "cut_off"), 1, "REGRESSION"),
    ],
)
def test_a_regression_is_more_than_the_tolerance_and_than_noise(cocogen, runs, run, baseline, flags, status, verdict):
    assert verdict in cocogen("gate", runs[run], "--baseline", runs[baseline], *flags, status=status).out


def test_a_baseline_file_is_small_and_gives_the_same_summary(cocogen, runs, tmp_path):
    file, summary = tmp_path / "baseline.json", tmp_path / "summary.md"
    cocogen("gate", runs["old"], "--save-baseline", file)
    assert file.stat().st_size < 2500
    expected = cocogen("gate", runs["much"], "--baseline", runs["old"], status=1).out
    assert "25 of 60 examples got worse" in expected
    file.write_bytes(("\ufeff" + json.dumps(json.loads(file.read_text()), indent=2).replace("\n", "\r\n")).encode())
    before = file.read_bytes()
    cocogen("gate", runs["much"], "--baseline", file, "--summary", summary, "--save-baseline", file, status=1)
    assert summary.read_text(encoding="utf-8") == expected
    assert file.read_bytes() == before
    check, _ = cocogen("gate", runs["much"], "--baseline", file, "--json", status=1).json["checks"]
    assert [one["id"] for one in check["worse"]] == [str(number) for number in range(25)]


def test_a_missing_task_or_other_examples_give_2(cocogen, runs, tmp_path):
    text = save_run(tmp_path / "text", f"{EDGES}_text", "m", limit=60)
    assert "missing from the run" in cocogen("gate", text, "--baseline", runs["old"], status=2).err
    fewer = save_run(tmp_path / "fewer", EDGES, "m", limit=5)
    assert "not comparable" in cocogen("gate", fewer, "--baseline", runs["old"], status=2).err


def test_a_metric_that_the_baseline_lacks_is_not_passed_over(cocogen, tmp_path):
    run, file = save_run(tmp_path / "run", SAMPLE_EDGES, "m"), tmp_path / "baseline.json"
    cocogen("gate", run, "--save-baseline", file)
    assert "edge_recall" in cocogen("gate", run, "--baseline", file, "--metric", "edge_recall", status=2).err


@pytest.mark.parametrize("keeps_parsed", [True, False])
def test_propara_that_stops_parsing_fails_though_it_keeps_its_floor(cocogen, tmp_path, keeps_parsed):
    task, file = "cocogen_sample_propara", tmp_path / "baseline.json"
    cocogen("gate", save_run(tmp_path / "old", task, "m"), "--save-baseline", file)
    content = json.loads(file.read_text())
    if not keeps_parsed:  # as in format version 1
        del content["runs"][0]["statistics"]["parsed"]
    file.write_text(json.dumps(content, sort_keys=True, indent=1))
    assert not cocogen("gate", tmp_path / "old", "--baseline", file, "--json").json["collapses"]
    dead = save_run(tmp_path / "new", task, "m", lambda _: "No idea.")
    (collapse,) = cocogen("gate", dead, "--baseline", file, "--json", status=1).json["collapses"]
    assert (collapse["before"], collapse["after"]) == (1, 0)


def test_max_drop(cocogen, runs):
    out = cocogen("gate", runs["slightly"], "--baseline", runs["old"], "--max-drop", 0.02, status=1).out
    assert "REGRESSION (beyond --max-drop)" in out
    assert "| could miss |" in out


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null"])
def test_a_baseline_with_no_number_is_refused_and_one_with_its_keys_reordered_is_read(cocogen, runs, tmp_path, value):
    cocogen("gate", runs["old"], "--save-baseline", file := tmp_path / "baseline.json")
    text = json.dumps(dict(reversed(json.loads(file.read_text()).items())), indent=1)
    file.write_text(text)
    cocogen("gate", runs["much"], "--baseline", file, status=1)
    file.write_text(re.sub(r'("edge_f1": \[\s*)1.0', rf"\g<1>{value}", text))
    assert "damaged baseline" in cocogen("gate", runs["much"], "--baseline", file, status=2).err
