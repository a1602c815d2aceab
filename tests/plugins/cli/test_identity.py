"""What counts as the same run, for resuming, pooling, pairing and labels."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from lm_eval_plugins import generate, load
from lm_eval_plugins.hook import TASKS
from tests.support import tiny
from tests.support.harness import Replay, evaluate, save_run
from tests.support.server import OpenAIServer
from tests.support.tasks import EDGES, SAMPLE_EDGES, setup

STORED = Path(__file__).parents[2] / "stored/v1"


@pytest.fixture
def run(cocogen, server, tmp_path):
    server.knows(setup(SAMPLE_EDGES))

    def call(*flags, task=SAMPLE_EDGES, on=server, **arguments):
        jobs = cocogen("run", *on.flags(**arguments), "--tasks", task, "-o", tmp_path / "out", "--json", *flags)
        return [job["status"] for job in jobs.json["jobs"]]

    return call


def rows(cocogen, *paths):
    return [row for row in cocogen("leaderboard", *paths, "--json").json["boards"][0]["rows"] if row["kind"] == "run"]


def own_task(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "own.yaml").write_text(f"include: {TASKS}/{SAMPLE_EDGES}.yaml\ntask: own\n{text}\n")
    return "--include-path", folder


def test_a_replaced_checkpoint_is_another_model_until_it_is_rolled_back(cocogen, run, server, tmp_path):
    (model := tmp_path / "model").mkdir()
    good, out, baseline = server.answer, tmp_path / "out", tmp_path / "baseline.json"
    (model / "weights.bin").write_text("good")
    assert run("--seeds", "1,2", model=model) == ["done"] * 2
    cocogen("gate", out, "--save-baseline", baseline)
    (model / "weights.bin").write_text("evil")
    server.answer = lambda body: "No."
    assert run("--seeds", 1, model=model) == ["done"]
    found = rows(cocogen, out, out / "code@1")
    assert [(row["formats"]["code"]["value"], row["formats"]["code"]["seeds"]) for row in found] == [(1, 2), (0, 1)]
    assert [row["model"] for row in found] == [f"{model}@1", str(model)]
    assert [row["model"] for row in rows(cocogen, out)] == [str(model)]
    cocogen("gate", out, "--baseline", baseline, status=1)
    (model / "weights.bin").write_text("good")
    server.answer = good
    assert run("--seeds", "1,2", model=model) == ["already done"] * 2
    cocogen("gate", out, "--baseline", baseline)


@pytest.mark.parametrize(
    ("key", "file"), [("subfolder", "base/part/w.bin"), ("peft", "part/w.bin"), ("peft", "base/w.bin")]
)
def test_changed_weights_anywhere_are_run_again(run, tmp_path, monkeypatch, key, file):
    monkeypatch.chdir(tmp_path)
    Path(file).parent.mkdir(parents=True)
    for content, status in (("a", "done"), ("a", "already done"), ("b", "done")):
        Path(file).write_text(content)
        Path(file).with_name("README.md").write_text(status)
        assert run("--seeds", 1, model="base", **{key: "part"}) == [status]


@pytest.mark.slow
def test_a_retrained_retriever_is_run_again_and_its_seeds_once(run, tmp_path):
    from sentence_transformers import SentenceTransformer

    encoder, flags = SentenceTransformer(tiny.ENCODER), ("--examples", "retrieved", "--retriever", tmp_path / "r")
    encoder.save(str(tmp_path / "r"))
    assert [run(*flags), run(*flags)] == [["done"], ["already done"]]
    with torch.no_grad():
        next(encoder.parameters()).normal_()
    encoder.save(str(tmp_path / "r"))
    assert run(*flags) == ["done"]


def test_a_tasks_own_settings_and_description_are_sent_and_count(run, server, tmp_path):
    for text in ("generation_kwargs: {max_gen_toks: 99}", "generation_kwargs: {top_p: 0.5}", "description: Be exact."):
        flags = own_task(tmp_path / "tasks", text)
        assert [run(*flags, "--seeds", 1, task="own") for _ in range(2)] == [["done"], ["already done"]]
    first, second, third = server.bodies[::4]
    assert (first["max_tokens"], second["top_p"], third["prompt"][:17]) == (99, 0.5, "Be exact.\n\nclass ")


@pytest.mark.parametrize("flags", [("--shots", 0), ("--examples", "released", "--limit", 2)])
def test_greedy_seeds_with_the_same_prompts_run_once(cocogen, run, server, data, tmp_path, flags):
    server.answer = lambda body: ""
    assert run(*flags, task=EDGES if "released" in flags else SAMPLE_EDGES) == ["done"]
    assert run(*flags, "--seeds", 9, task=EDGES if "released" in flags else SAMPLE_EDGES) == ["already done"]
    assert "that prompt only" in cocogen("compare", tmp_path / "out", tmp_path / "out").out


def test_such_seeds_of_a_plain_lm_eval_are_no_replicates_unless_sampled(cocogen, tmp_path):
    for name, settings, seeds in (("greedy", None, 1), ("sampled", "temperature=1", 3)):
        folder = save_run(tmp_path / name, SAMPLE_EDGES, "m", seeds=(1, 2, 3), num_fewshot=0, gen_kwargs=settings)
        (row, *_) = cocogen("compare", folder, folder, "--json").json["comparisons"]
        assert (row["seeds"], "that prompt only" in row["notes"][-1]) == (seeds, True)


def test_runs_that_differ_in_their_stops_are_two_rows(cocogen, tmp_path):
    for stop in ("A", "B"):
        save_run(tmp_path, SAMPLE_EDGES, "m", gen_kwargs={"until": [stop]})
    assert sorted(row["setting"] for row in rows(cocogen, tmp_path)) == [f"5 shots, until=['{x}']" for x in "AB"]
    assert load(tmp_path).examples().groupby("model").size().tolist() == [4, 4]


def test_of_two_versions_of_a_task_the_newer_is_compared_and_gated(cocogen, tmp_path):
    for version, answer in ((3, setup(SAMPLE_EDGES)), (2, None)):
        own_task(tmp_path / "tasks", f"metadata: {{version: {version}}}")

        def answers(request, own=answer):
            example = own and own.split.by_id[request.doc["id"]]
            return own.format.target(example.input, example.gold) if own else ""

        save_run(tmp_path / "both", "own", "m", answers, include=[str(tmp_path / "tasks")])
    both = tmp_path / "both"
    assert [row["formats"]["code"]["value"] for row in rows(cocogen, both)] == [1]
    assert [row["formats"]["code"]["value"] for row in rows(cocogen, both / "m@2")] == [0]
    assert cocogen("compare", both, both, "--json").json["comparisons"][0]["a"]["value"] == 1
    assert cocogen("gate", both, "--baseline", both, "--json").json["checks"][0]["a"]["value"] == 1


def test_the_same_model_on_another_port_is_the_same(cocogen, run, tmp_path):
    run("--seeds", 1)
    with OpenAIServer() as other:
        other.knows(setup(SAMPLE_EDGES))
        assert run("--seeds", "1,2", on=other) == ["already done", "done"]
    assert [(row["model"], row["formats"]["code"]["seeds"]) for row in rows(cocogen, tmp_path / "out")] == [("mock", 2)]


def test_a_new_task_version_is_scored_from_the_stored_answers(cocogen, run, server, tmp_path):
    for version, status in ((1, "done"), (2, "already done"), (3, "already done")):
        flags = own_task(tmp_path / "tasks", f"metadata: {{version: {version}}}")
        assert run(*flags, "--seeds", 1, "--votes", 2, task="own") == [status]
    assert len(server.bodies) == 8
    assert len(list((tmp_path / "out").rglob("results_*"))) == 3
    assert len(rows(cocogen, tmp_path / "out")) == 1


def test_a_longer_run_pays_only_for_its_new_examples_and_a_deleted_one_for_none(run, server, tmp_path):
    assert run("--seeds", 1, "--limit", 3) == run("--seeds", 1) == ["done"]
    assert len(server.bodies) == 4
    shutil.rmtree(tmp_path / "out/mock" / SAMPLE_EDGES)
    assert run("--seeds", 1) == ["done"]
    assert len(server.bodies) == 4


@pytest.mark.slow
def test_a_finished_job_of_version_1_is_run_again_only_if_its_prompt_has_changed(cocogen, tmp_path, monkeypatch):
    from lm_eval_plugins.models.shared_prefix import SharedPrefixLM

    asked, name = [], f"{tiny.SMOL}-Instruct"
    monkeypatch.setattr(SharedPrefixLM, "generate_until", lambda _, own: asked.extend(own) or [""] * len(own))
    shutil.copytree(STORED / "run", tmp_path / name.replace("/", "__"))
    tasks = ",".join(folder.name for folder in (STORED / "run").iterdir())
    flags = ("--model", "hf-shared-prefix", "--models", name, "--model-args", "dtype=float32", "--tasks", tasks)
    flags += ("--seeds", 1, "--limit", 2, "--gen-kwargs", "max_gen_toks=200", "--apply-chat-template", "-o", tmp_path)
    cocogen("gate", tmp_path, "--baseline", STORED / "baseline.json")
    assert cocogen("run", *flags, "--dry-run", "--json").json["total"]["requests"] == 8
    jobs = cocogen("run", *flags, "--json").json["jobs"]
    assert [job["scored_again"] for job in jobs if job["status"] == "already done"] == [True]
    assert (len(asked), len(list(tmp_path.rglob("results_*")))) == (8, 10)


def test_generate_takes_all_released_examples(data):
    generate({"sentences": ["It melts."], "participants": ["ice"]}, model := Replay(lambda _: ""), examples="released")
    assert model.prompts[0].count("# END") == 5


def test_a_file_is_told_by_what_it_holds(cocogen, tmp_path):
    (results,) = save_run(tmp_path, SAMPLE_EDGES, "m").rglob("results_*")
    assert rows(cocogen, results, "--task", SAMPLE_EDGES)[0]["formats"]["code"]["value"] == 1
    assert "is a results file" in cocogen("score", SAMPLE_EDGES, results, status=2).err
    (answers := tmp_path / "results.json").write_text(json.dumps([{"id": 0, "completion": ""}]))
    assert rows(cocogen, answers, "--task", SAMPLE_EDGES)[0]["formats"]["code"]["value"] == 0


def test_a_model_that_was_trained_on_bare_queries_gets_no_instructions(tmp_path):
    for expected in (True, False):
        evaluate(SAMPLE_EDGES, model := Replay(), model_args={"pretrained": str(tmp_path)}, num_fewshot=0)
        assert ("placeholders" in model.prompts[0]) == expected
        (tmp_path / "cocogen_training.json").write_text("{}")
