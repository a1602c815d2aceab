import json
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cocogen_tasks.benchmarks.base import family_of
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.running.experiment import SHIPPED, experiment_of
from lm_eval_plugins.running.grid import make_jobs
from tests.support import tiny
from tests.support.tasks import CATALOG, FOUR, SAMPLE_EDGES, sample_folder, setup

BOTH = (SAMPLE_EDGES, f"{SAMPLE_EDGES}_text")


@pytest.fixture
def command(server, tmp_path):
    server.knows(*map(setup, BOTH))
    flags = server.flags(api_key="sk-very-secret", max_retries=1)
    return "run", *flags, "--tasks", SAMPLE_EDGES, "--formats", "code,text", "-o", tmp_path / "out", "--json"


def runs(tmp_path):
    return [run for series in StoredRuns(CATALOG).series(tmp_path / "out") for run in series.runs]


def statuses(outcome):
    return [job["status"] for job in outcome.json["jobs"]]


def test_a_grid_is_run_once_with_one_model_and_no_key_on_disk(cocogen, command, server, tmp_path, monkeypatch):
    loads, load = [], ModelSpec.load
    monkeypatch.setattr(ModelSpec, "load", lambda spec: loads.append(spec) or load(spec))
    command = (*command, "--seeds", "1,2,3")
    first = cocogen(*command, "--shots", "1,2")
    assert statuses(first) == ["done"] * 12
    assert "[12/12, about 0:00:0" in first.err
    found = {(run.signature.task, run.signature.shots, run.signature.seed) for run in runs(tmp_path)}
    assert found == {(task, shots, seed) for task in BOTH for shots in (1, 2) for seed in (1, 2, 3)}
    assert statuses(cocogen(*command, "--shots", "1,2")) == ["already done"] * 12
    assert len(loads) == 1
    cocogen("report", tmp_path / "out", "-o", tmp_path / "report.html")
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"sk-very-secret" in path.read_bytes()]


def test_other_settings_are_kept_apart(cocogen, command, tmp_path):
    for budget in (100, 200):
        assert statuses(cocogen(*command, "--seeds", 1, "--gen-kwargs", f"max_gen_toks={budget}")) == ["done"] * 2
    (board,) = cocogen("leaderboard", tmp_path / "out", "--json").json["boards"]
    settings = [row["setting"] for row in board["rows"] if row["kind"] == "run"]
    assert sorted(settings) == ["5 shots, max_gen_toks=100", "5 shots, max_gen_toks=200"]


@pytest.mark.slow
def test_killed_within_a_task_it_asks_only_for_what_it_lacks(cocogen, command, server, tmp_path):
    answer, reached, killed = server.answer, threading.Event(), threading.Event()

    def hang_at_the_seventh(body):
        if len(server.bodies) == 7:
            reached.set()
            killed.wait(200)
        return answer(body)

    server.answer, flags = hang_at_the_seventh, ("--seeds", "1", "--concurrency", "1")
    with subprocess.Popen([sys.executable, "-m", "lm_eval_plugins.cli", *map(str, command), *flags]) as process:
        assert reached.wait(200)
        # The first job is scored while the second is being asked.
        while not list(tmp_path.glob("out/*/cocogen*/*/cocogen_run.jsonl")) and process.poll() is None:
            time.sleep(0.1)
        process.kill()
    killed.set()
    assert statuses(cocogen(*command, "--seeds", 1)) == ["already done", "done"]
    assert len(server.bodies) == 8 + 1
    assert [run.values["edge_f1"] for run in runs(tmp_path)] == [1, 1]


def test_a_full_disk_is_reported_and_loses_no_answer(cocogen, command, server, tmp_path, monkeypatch):
    def half_written(tracker, task_name, samples):
        next((tmp_path / "out").rglob(".partial-*")).joinpath(
            f"samples_{task_name}_{tracker.date_id}.jsonl"
        ).write_text('{"d')

    with monkeypatch.context() as patch:
        patch.setattr("lm_eval.loggers.EvaluationTracker.save_results_samples", half_written)
        assert "Is the disk full?" in cocogen(*command, "--seeds", 1, status=1).err
    assert not list(tmp_path.glob("out/mock/*/*"))
    assert statuses(cocogen(*command, "--seeds", 1)) == ["done"] * 2
    assert len(server.bodies) == 8


@pytest.mark.slow
def test_two_runs_in_one_folder_share_the_work(command, server, tmp_path):
    arguments = [sys.executable, "-m", "lm_eval_plugins.cli", *map(str, command), "--seeds", "1"]
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(subprocess.check_output, [arguments] * 2))
    assert (
        sorted(job["status"] for text in outputs for job in json.loads(text)["jobs"])
        == ["already done"] * 2 + ["done"] * 2
    )
    assert (len(server.bodies), len(runs(tmp_path))) == (8, 2)


@pytest.mark.slow
def test_formats_get_the_same_shots_and_a_failing_model_stops_no_other(cocogen, tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    flags = ("--tasks", SAMPLE_EDGES, "--seeds", 1, "--context", 1400, "--gen-kwargs", "max_gen_toks=4", "--limit", 2)
    flags += ("--models", f"{tmp_path / 'absent'},{model}", "-o", tmp_path / "out", "--json")
    assert statuses(cocogen("run", *flags, "--formats", "text", status=1)) == ["failed", "done"]
    assert runs(tmp_path)[0].signature.shots_used == {"5": 2}
    estimate = cocogen("run", *flags, "--formats", "code,text", "--dry-run").json["tasks"][2]
    assert statuses(cocogen("run", *flags, "--formats", "code,text", status=1)) == ["failed"] * 2 + ["done"] * 2
    (row, *_) = cocogen("compare", tmp_path / "out", "--formats", "code", "text", "--json").json["comparisons"]
    assert row["a"]["shots"] == row["b"]["shots"] == [1]
    (log,) = (tmp_path / "out").rglob(f"samples_{SAMPLE_EDGES}_2*")
    sent = [json.loads(line)["arguments"]["gen_args_0"]["arg_0"] for line in log.read_text().splitlines()]
    assert (estimate["requests"], estimate["prompt_tokens"]) == (2, len("".join(sent).encode()))


def test_a_yaml_file_as_users_save_it_and_flags_over_it(cocogen, server, tmp_path):
    lines = ["\ufeff# 实验", "", "Model: local-completions", "Models:", "  - a", "  - name: b", "Seeds: [1, 2]"]
    text = "\r\n".join([*lines, f"Tasks: {SAMPLE_EDGES}"])
    (path := tmp_path / "study.yaml").write_bytes(text.encode())
    assert cocogen("run", path, "--dry-run", "--json").json["total"]["requests"] == 2 * 2 * 4
    assert (
        cocogen("run", path, "--limit", 1, "--votes", 3, "--dry-run", "--json").json["total"]["requests"] == 2 * 2 * 3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: [a]\nseads: 1", "'seads'"),
        ("models: [a]\nModels: [b]", "models is given twice"),
        ("models: [a]\nseeds: [one]", "whole numbers"),
        ("models: [a]\nformat_version: 2", "upgrade"),
        ("model: gpt2\nmodel_args: a=1\ntasks: cocogen_sample", "no back end 'gpt2'"),
        ("model_args: {api_key: sk-very-secret", "not valid YAML"),
        ("tasks: cocogen", "Name the models"),
    ],
)
def test_a_bad_experiment_gives_its_cause(cocogen, tmp_path, text, message):
    (path := tmp_path / "study.yaml").write_text(text)
    error = cocogen("run", path, "--dry-run", status=2).err
    assert message in error
    assert "sk-very-secret" not in error


def test_the_shipped_experiments_expand_to_their_grids(tmp_path):
    for task in FOUR[1:]:
        shutil.copytree(sample_folder(task), tmp_path / family_of(CATALOG.spec(task).benchmark))
    sizes = {
        path.stem: len(make_jobs(experiment_of({"models": "m", "data": str(tmp_path)}, path), CATALOG))
        for path in SHIPPED.iterdir()
    }
    assert sizes == {
        "main": 24,
        "model_by_format": 26,
        "model_size": 24,
        "python_formats": 27,
        "shots": 108,
        "modern": 24,
    }


@pytest.mark.parametrize("backend", ["hf", "hf-shared-prefix"])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_bar_of_loading_weights_shows_on_a_terminal_only(backend, is_terminal, tmp_path, capsys, monkeypatch):
    from transformers.utils.logging import is_progress_bar_enabled

    pytest.importorskip("transformers", "5", reason="earlier versions have no such bar")
    model = tiny.save_causal(tmp_path / "model")
    capsys.readouterr()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    ModelSpec(backend, {"pretrained": str(model)}).load()
    assert ("Loading weights" in capsys.readouterr().err) == is_terminal
    assert is_progress_bar_enabled()


def test_the_main_experiment_gives_text_the_goal_and_ranks_it_as_text(cocogen, server, data, tmp_path):
    fair = "cocogen_proscript_edges_text_goal"
    tasks = [*FOUR, *(f"{task}_text" for task in FOUR if "edges" not in task), fair]
    server.knows(*map(CATALOG.setup, tasks))
    said = cocogen("run", "main", *server.flags(), "--limit", 2, "--seeds", 1, "--shots", 1, "--json", "-o", tmp_path)
    assert sorted(job["task"] for job in said.json["jobs"]) == sorted(tasks)
    assert "lacks the goal" not in said.out
    board = cocogen("leaderboard", tmp_path, "--json").json
    assert [one["rows"][0]["gain"] for one in board["boards"] if one["benchmark"] == "proscript_edges"] == [0]
    assert sorted(row["format"] for row in board["overall"][0]["rows"]) == ["code", "text"]
    latex = ("leaderboard", tmp_path, "--format", "latex")
    assert "The column text is of the format text\\_goal" in cocogen(*latex).out
    assert fair in cocogen("compare", tmp_path, "--formats", "code", "text", "--json").out

    # Once the paper's own text has been run, that is `text`.
    flags = "--tasks", "cocogen_proscript_edges_text", "--limit", 2, "--seeds", 1, "--shots", 1
    server.knows(CATALOG.setup("cocogen_proscript_edges_text"))
    cocogen("run", *server.flags(), *flags, "-o", tmp_path)
    assert fair not in cocogen("compare", tmp_path, "--formats", "code", "text", "--json").out


def test_the_main_experiment_takes_a_task_that_has_no_goal_to_add():
    jobs = make_jobs(experiment_of({"models": "m", "tasks": "cocogen_sample_propara"}, "main"), CATALOG)
    assert {job.task for job in jobs} == {"cocogen_sample_propara", "cocogen_sample_propara_text"}
