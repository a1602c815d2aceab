import json

import pytest

from tests.support.harness import right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    wrong = {"old": 0, "slightly": 2, "much": 25}
    return {
        name: save_run(tmp_path_factory.mktemp(name), EDGES, name, right_unless(lambda n, k=count: n < k), limit=60)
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
    assert file.stat().st_size < 2000
    expected = cocogen("gate", runs["much"], "--baseline", runs["old"], status=1).out
    assert "25 of 60 examples got worse" in expected
    file.write_bytes(("\ufeff" + json.dumps(json.loads(file.read_text()), indent=2).replace("\n", "\r\n")).encode())
    before = file.read_bytes()
    cocogen("gate", runs["much"], "--baseline", file, "--summary", summary, "--save-baseline", file, status=1)
    assert summary.read_text(encoding="utf-8") == expected
    assert file.read_bytes() == before
    (check,) = cocogen("gate", runs["much"], "--baseline", file, "--json", status=1).json["checks"]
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
