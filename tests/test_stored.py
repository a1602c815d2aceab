"""What users stored keeps opening. A folder under `stored` is never edited: a new format version gets its own.

The runs are SmolLM2-135M-Instruct's on the bundled sample, less the harness's description of the machine.
"""

import codecs
import json
import shutil
from pathlib import Path

import pytest

from tests.support.command import read_lines

pytestmark = pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").glob("v*")), ids=lambda p: p.name
)


@pytest.fixture
def reported(stored):
    """The scores as the harness wrote them, by task and metric."""
    return {
        (task, key.removesuffix(",none")): value
        for path in stored.rglob("results_*.json")
        for task, scores in json.loads(path.read_text(encoding="utf-8"))["results"].items()
        for key, value in scores.items()
    }


def test_every_run_is_on_the_leaderboard_with_its_score(cocogen, stored, reported):
    listed = {
        (cell["task"], board["metric"]): cell["value"]
        for board in cocogen("leaderboard", stored / "run", "--format", "json").json["boards"]
        for row in board["rows"]
        if row["kind"] == "run"
        for cell in row["formats"].values()
    }
    assert {task for task, _ in listed} == {folder.name for folder in (stored / "run").iterdir()}
    assert listed == pytest.approx({key: reported[key] for key in listed})


def test_logs_are_scored_again_and_reported(cocogen, stored, reported, tmp_path):
    cocogen("report", stored / "run", "-o", page := tmp_path / "report.html")
    for folder in (stored / "run").iterdir():
        (log,) = folder.rglob("samples_*")
        result = cocogen("score", folder.name, log, "--json").json
        assert result["n"] == len(read_lines(log))
        before = {name: reported[folder.name, name] for name in result["metrics"] if (folder.name, name) in reported}
        assert len(before) >= len(result["metrics"]) - 2  # skill and well_formed came later
        before.pop("skill", None)  # it moves with the best floor that is known
        before.pop("cut_off")  # an echo of the query that leaves nothing open is no longer called cut
        assert {name: result["metrics"][name] for name in before} == pytest.approx(before)
        assert folder.name in page.read_text(encoding="utf-8")


def test_the_baseline_holds_the_runs_scores(cocogen, stored):
    checks = cocogen("gate", stored / "run", "--baseline", stored / "baseline.json", "--json").json["checks"]
    assert [check["difference"] for check in checks] == pytest.approx([0] * 6, abs=1e-5)


def test_the_ratings_are_tallied_for_the_same_sides(cocogen, stored):
    code = stored / "run/cocogen_sample_proscript_script"
    tally = cocogen("judge", code, f"{code}_text", stored / "ratings.jsonl", "--json").json["criteria"]
    assert (tally["relevance"]["ratings"], tally["relevance"]["a"], tally["correctness"]["tie"]) == (2, 1, 1)


def test_a_log_that_an_editor_saved_opens_and_a_broken_one_names_its_line(cocogen, stored, tmp_path):
    run = shutil.copytree(stored / "run/cocogen_sample_propara", tmp_path / "run")
    (log,) = run.rglob("samples_*")
    clean, written = cocogen("leaderboard", run).out, log.read_bytes()
    log.write_bytes(codecs.BOM_UTF8 + written.replace(b"\n", b"\r\n\r\n"))
    assert cocogen("leaderboard", run).out == clean
    log.write_bytes(written[:-20])
    assert "line 2: not valid JSON" in cocogen("leaderboard", run, status=2).err
