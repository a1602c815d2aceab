"""Results in Python, and the names that are promised."""

import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from lm_eval_plugins import compare, load, score
from tests.support.command import read_lines, write_lines
from tests.support.harness import Replay, evaluate, gold, save_run, scores
from tests.support.tasks import CATALOG, SAMPLE_EDGES, gold_completion, setup

ROOT = Path(__file__).parents[2]
PUBLIC = {
    "cocogen_tasks": "Argument CocogenError EditDistance Example Explanation Goal Graph Paragraph Prompt Script "
    "StateTable Triage graph_edit_distance",
    "cocogen_tasks.benchmarks": "BENCHMARKS Benchmark GraphBenchmark Measurement Metric Option Split",
    "cocogen_tasks.formats": "Codec DocumentFormat Format Notation Reading",
    "lm_eval_plugins": "Generated Results UnreadableAnswer changes compare generate improve load run score triage "
    "verdict",
}
STATEMENTS = "assigned_texts assignment call closes_list ends_midway name_of statements text_of texts_of unquote"


@pytest.mark.parametrize("module", PUBLIC)
def test_the_public_names_are_there_and_on_their_page(module):
    loaded, page = importlib.import_module(module), (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert sorted(loaded.__all__) == PUBLIC[module].split()
    assert all(getattr(loaded, name) and f"`{name}" in page for name in loaded.__all__)


def test_the_reader_of_python_keeps_its_names():
    assert set(STATEMENTS.split()) <= vars(importlib.import_module("cocogen_tasks.formats.statements")).keys()


def test_importing_them_loads_nothing_heavy():
    program = "import sys; from lm_eval_plugins import load; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "lm_eval", "transformers"} & set(imported)


@pytest.mark.parametrize("task", CATALOG.expand(["cocogen_sample"]))
def test_the_log_and_the_frames_hold_what_was_scored(task, tmp_path):
    model = Replay(lambda request: gold(request) if request.doc_id else "")
    reported = scores(evaluate(task, model, output=tmp_path, model_args={"model": "m"}), task)
    table, examples = load(tmp_path).scores(), load(tmp_path).examples()
    assert " ".join(table.columns) == "model task benchmark format shots seed metric value stderr n contestant"
    assert " ".join(examples.columns[:11]) == (
        "model task format seed id completion prediction gold flags prompt_tokens answer_tokens"
    )
    assert table.value.tolist() == pytest.approx([reported[name] for name in table.metric])
    assert table.stderr.tolist() == pytest.approx([reported[f"{name}_stderr"] for name in table.metric])
    assert list(examples.columns[11:]) == [*table.metric, "cost", "seconds", "contestant", "prompt", "input"]
    assert (examples.prediction == examples.gold).tolist() == [False, True, True, True]
    for line, (_, row) in zip(read_lines(next(tmp_path.rglob("samples_*"))), examples.iterrows(), strict=True):
        assert [line[name] for name in table.metric] == pytest.approx(row[table.metric].tolist())
        assert line["doc"]["prediction"] == row.prediction


def test_score_and_partial_take_the_given_ids_alone(cocogen, tmp_path):
    answers = {1: gold_completion(SAMPLE_EDGES, setup(SAMPLE_EDGES).split.examples[1]), "3": "No idea."}
    row = score(SAMPLE_EDGES, answers).scores().set_index("metric").loc["edge_f1"]
    assert (row.value, row.n) == (0.5, 2)
    file = write_lines(tmp_path / "a.jsonl", [{"id": name, "completion": text} for name, text in answers.items()])
    partial = cocogen("score", SAMPLE_EDGES, file, "--partial", "--json").json
    assert (partial["n"], partial["metrics"]["edge_f1"], partial["missing"]) == (2, 0.5, 0)
    with pytest.raises(CocogenError, match="key 9: unknown id '9'"):
        score(SAMPLE_EDGES, {9: ""})


def test_compare_has_the_commands_fields(cocogen, tmp_path):
    a, b = save_run(tmp_path / "a", SAMPLE_EDGES, "a"), save_run(tmp_path / "b", SAMPLE_EDGES, "b", lambda _: "")
    printed, frame = cocogen("compare", a, b, "--json").json["comparisons"], compare(load(a), b)
    assert list(frame.columns) == list(printed[0])
    assert frame.p_adjusted.tolist() == [row["p_adjusted"] for row in printed]


def test_the_docs_analysis_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = [SAMPLE_EDGES, f"{SAMPLE_EDGES}_text"]
    save_run(Path("runs"), tasks, "m", lambda r: "" if r.task_name == tasks[1] and r.doc_id == 2 else gold(r))
    (script := Path("analysis.py")).write_text(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[0]
    )
    names = runpy.run_path(str(script))
    assert names["answers"].query("edge_f1 == 0")[["id", "format"]].to_numpy().tolist() == [["2", "text"]]
