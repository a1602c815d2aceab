"""No verdict is wrong without a word."""

import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.scoring.floors import best_floor
from cocogen_tasks.statistics.estimates import score_of
from lm_eval_plugins import load, score
from lm_eval_plugins.harness.catalog import Catalog
from tests.support.command import read_lines, write_lines
from tests.support.harness import Replay, evaluate, right_unless, save_run
from tests.support.tasks import CATALOG, SAMPLE_EDGES, gold_completion, sample_folder, score_file, setup

SAMPLES = [
    task for task in CATALOG.generation_tasks if CATALOG.spec(task).sample and CATALOG.spec(task).format.name == "code"
]


def completions(path, task, count=None):
    rows = [{"id": one.id, "completion": gold_completion(task, one)} for one in setup(task).examples[:count]]
    return write_lines(path, rows)


@pytest.mark.parametrize("task", SAMPLES)
def test_every_command_says_how_many_answers_a_file_lacks(cocogen, tmp_path, caplog, task):
    whole, part = completions(tmp_path / "whole.jsonl", task), completions(tmp_path / "part.jsonl", task, 1)
    size = len(setup(task).examples)
    commands = [("compare", whole, part), ("leaderboard", part), ("gate", part, "--baseline", whole, "--tolerance", 1)]
    for command in commands:
        caplog.clear()
        cocogen(*command, "--task", task)
        assert f"{size - 1} of {size} examples have no completion" in caplog.text
    assert "are missing from its file" in cocogen("leaderboard", part, "--task", task).out
    for command in ((whole, "--baseline", part), (part, "--save-baseline", tmp_path / "baseline.json")):
        assert (
            f"{size - 1} of its {size} answers are missing" in cocogen("gate", *command, "--task", task, status=2).err
        )
    assert not (tmp_path / "baseline.json").exists()
    caplog.clear()
    assert "missing" not in cocogen("leaderboard", whole, "--task", task).out + caplog.text


@pytest.mark.parametrize("answer", ["", "I can't say."])
def test_a_run_with_no_answer_is_no_baseline(cocogen, tmp_path, answer):
    silent = save_run(tmp_path / "silent", SAMPLE_EDGES, "m", lambda _: answer)
    assert "can't be a baseline" in cocogen("gate", silent, "--save-baseline", tmp_path / "b.json", status=2).err
    assert "can't be a baseline" in cocogen("gate", silent, "--baseline", silent, status=2).err
    mostly = save_run(tmp_path / "mostly", SAMPLE_EDGES, "m", right_unless(bool, answer))
    cocogen("gate", mostly, "--save-baseline", tmp_path / "b.json")


def test_a_gate_that_checks_nothing_does_not_pass(cocogen, tmp_path):
    run, file = save_run(tmp_path / "run", SAMPLE_EDGES, "m"), tmp_path / "baseline.json"
    cocogen("gate", run, "--save-baseline", file)
    content = json.loads(file.read_text())
    del content["runs"][0]["statistics"]["edge_f1"]
    file.write_text(json.dumps(content))
    assert "made no check" in cocogen("gate", run, "--baseline", file, status=2).err


@pytest.mark.parametrize("edited", ["arrows.py", "patterns.py"])
def test_a_mended_reader_scores_the_stored_answers_again(cocogen, server, tmp_path, caplog, edited):
    shutil.copytree(Path(__file__).parents[2] / "docs/examples/arrows", own := tmp_path / "own")
    source = (own / "arrows.py").read_text().replace("(int(a), int(b))", "turned(int(a), int(b))")
    (own / "arrows.py").write_text(source.replace("import re\n", "import re\nfrom patterns import turned\n"))
    (own / "patterns.py").write_text("def turned(a, b):\n    return b, a\n")
    flags = ("--include-path", own, "--data", sample_folder(SAMPLE_EDGES))
    server.knows(Catalog([own]).setup("edges_arrows", {"cocogen_data": str(flags[-1])}))
    command = ("run", *server.flags(), "--tasks", "edges_arrows", "--seeds", 1, "-o", tmp_path / "runs", *flags)
    assert "0.000 in edge_f1" in cocogen(*command).out
    (own / "notes.py").write_text("unused = 1\n")
    assert "scored again" not in cocogen(*command).out
    (own / edited).write_text((own / edited).read_text().replace("b, a", "a, b").replace("turned(int", "(int"))
    cocogen("leaderboard", tmp_path / "runs", "--include-path", own)
    assert "code of yours that has changed" in caplog.text
    caplog.clear()
    assert "1.000 in edge_f1" in cocogen(*command).out
    assert (len(server.bodies), load(tmp_path / "runs").examples().edge_f1.tolist()) == (4, [1] * 4)
    assert "has changed" not in caplog.text


@pytest.mark.parametrize(
    ("benchmark", "floor"),
    [
        ("proscript_script", 0.400),
        ("proscript_edges", 0.331),
        ("propara", 0.609),
        ("explagraphs", 0.401),
        ("entailment", 0.451),
        ("entailment_distractors", 0.192),
        ("text2kg_webnlg", 0.073),
        ("text2kg_tekgen", 0.080),
    ],
)
def test_the_best_floors(data, benchmark, floor):
    own = setup(f"cocogen_{benchmark}")
    assert best_floor(own.benchmark, own.examples, own.split.rules) == pytest.approx(floor, abs=6e-4)


def test_skill_stays_within_one_where_the_gold_answers_are_not_perfect(data):
    own = setup("cocogen_entailment")
    table = score(own.name, {one.id: gold_completion(own.name, one) for one in own.examples}).examples()
    assert (table.steps_f1.min() < 1, table.skill.tolist()) == (True, pytest.approx([1] * 340))


@pytest.mark.parametrize("task", SAMPLES)
def test_no_interval_leaves_its_metrics_range(cocogen, tmp_path, task):
    good = save_run(tmp_path / "good", task, "good", right_unless(lambda number: number == 0))
    bad = save_run(tmp_path / "bad", task, "bad", right_unless(bool))
    for row in cocogen("compare", good, bad, "--metric", "headline", "--json").json["comparisons"]:
        assert -1 <= row["interval"][0] <= row["difference"] <= row["interval"][1] <= 1
    for series in load(tmp_path)._series:
        low, high = score_of(series, main_metric(series.benchmark)).interval
        assert 0 <= low < high <= 1
    assert all(row["interval"][1] <= 1 for row in cocogen("leaderboard", tmp_path, "--json").json["overall"][0]["rows"])


@pytest.mark.parametrize(("name", "leaves"), [("sent9%", 2 / 3), ("sent 3x", 2 / 3), ("???", 0.8), ("sent3", 1)])
def test_a_garbled_premise_in_a_submission_is_a_wrong_one(cocogen, tmp_path, name, leaves):
    proof = "sent1 & sent2 -> int1: more; int1 & {} -> hypothesis;"
    write_lines(tmp_path / "test.jsonl", [{"hypothesis": "h", "facts": list("abc"), "proof": proof.format("sent3")}])
    (file := tmp_path / "answers.tsv").write_text(f"$proof$ = {proof.format(name)}\n")
    values = score_file("cocogen_entailment", file, data=str(tmp_path)).values
    assert (values["leaves_f1"], values["steps_f1"]) == pytest.approx((leaves, 1 if leaves == 1 else 0.5))
    warned = cocogen("score", "cocogen_entailment", file, "--data", tmp_path).err
    assert ("cite facts that do not exist" in warned) == (leaves == 2 / 3)


def test_proparas_grids_as_a_tsv_are_the_published_examples(data, tmp_path):
    published, lines = setup("cocogen_propara"), []
    for one in published.examples:
        names = one.input.participants
        lines += [[one.id, "SID", "PARTICIPANTS", *names], [one.id, "", "PROMPT: How?", *["-====="] * len(names)]]
        for step, places in enumerate(zip(*one.gold.places, strict=True)):
            lines += [[one.id, f"event{step}", one.input.sentences[step - 1]]] * bool(step)
            lines.append([one.id, f"state{step + 1}", "", *(place or "-" for place in places), "", ""])
        lines.append([""])
    (tmp_path / "grids.v1.test.tsv").write_text("\r\n".join(map("\t".join, lines)), encoding="utf-8")
    assert setup("cocogen_propara", data=str(tmp_path)).data_checksum == published.data_checksum


@pytest.mark.parametrize("depth", [200, 700, 5000])
def test_deep_nesting_is_named_in_a_file_and_scored_in_an_answer(tmp_path, depth):
    (file := tmp_path / "deep.jsonl").write_text(f'{{"id": 0, "completion": {"[" * depth}{"]" * depth}}}')
    with pytest.raises(CocogenError, match=r"line 1.*nested too deeply"):
        score_file(SAMPLE_EDGES, file)
    nested = ["text"]
    for _ in range(depth):
        nested = [nested]
    if depth < 1000:
        assert score(SAMPLE_EDGES, {0: nested}).examples().parsed.tolist() == [0]
    else:
        with pytest.raises(CocogenError, match="nested too deeply"):
            score(SAMPLE_EDGES, {0: nested})


@pytest.mark.parametrize("task", [*SAMPLES, "cocogen_fresh_states"])
def test_the_headline_is_a_samples_first_metric(tmp_path, task):
    evaluate(task, Replay(), output=tmp_path, model_args={"model": "m"}, limit=1)
    (line,) = read_lines(next(tmp_path.rglob("samples_*")))
    assert line["metrics"][0] == main_metric(setup(task).benchmark).name
