"""`cocogen run` and a plain `lm_eval` go through the same steps, and write the same files."""

import ast
import json
import sys
from pathlib import Path

import lm_eval
import pytest

import lm_eval_plugins
from cocogen_tasks.prompting.planning import Prompter
from tests.support.command import read_lines
from tests.support.harness import Replay, evaluate
from tests.support.tasks import CATALOG, SAMPLE_EDGES, setup
from tests.support.tiny import save_causal

TASKS = CATALOG.expand(["cocogen_sample"])
OF_RESULTS = ("results", "versions", "n-shot", "n-samples", "higher_is_better", "group_subtasks")


def written(folder, task):
    """Without what differs from run to run: the times, and a checksum that holds one."""
    (log,) = folder.rglob(f"samples_{task}_2*")
    (results,) = (json.loads(path.read_text(encoding="utf-8")) for path in log.parent.glob("results_*"))
    lines = read_lines(log)
    for reply in (reply for line in lines for reply in line["doc"]["replies"]):
        del reply["seconds"]
    metadata = results["configs"][task]["metadata"]
    return lines, metadata, {name: results[name] for name in OF_RESULTS}


@pytest.mark.parametrize("client", ["local-completions", "local-chat-completions"])
def test_both_ways_write_the_same_for_a_server(cocogen, server, tmp_path, client):
    server.knows(*map(setup, TASKS), wrap=lambda text: text[: len(text) * 4 // 5])
    cocogen(
        "run", *server.flags(client), "--tasks", "cocogen_sample", "--seeds", 5, "--prompts", 2, "-o", tmp_path / "ours"
    )
    chat = dict.fromkeys(("apply_chat_template", "fewshot_as_multiturn"), "chat" in client)
    for task in TASKS:
        evaluate(task, client, {"prompts": 2}, tmp_path / task, server.arguments(client), fewshot_random_seed=5, **chat)
        assert written(tmp_path / "ours", task) == written(tmp_path / task, task)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["hf", "hf-shared-prefix"])
def test_both_ways_write_the_same_for_a_local_model(cocogen, tmp_path, backend):
    model, settings = (
        str(save_causal(tmp_path / "model")),
        {"num_fewshot": 1, "gen_kwargs": {"max_gen_toks": 8}, "limit": 3},
    )
    flags = ("--shots", 1, "--gen-kwargs", "max_gen_toks=8", "--limit", 3, "--seeds", 5)
    cocogen("run", "--model", backend, "--models", model, "--tasks", SAMPLE_EDGES, *flags, "-o", tmp_path / "ours")
    arguments = {"pretrained": model, "device": "cpu"}
    evaluate(SAMPLE_EDGES, backend, None, tmp_path / "theirs", arguments, fewshot_random_seed=5, **settings)
    assert written(tmp_path / "ours", SAMPLE_EDGES) == written(tmp_path / "theirs", SAMPLE_EDGES)


def test_a_hosted_run_builds_each_prompt_once(cocogen, server, tmp_path, monkeypatch):
    built, build = [], Prompter.prompt
    monkeypatch.setattr(
        Prompter, "prompt", lambda self, query, shots: built.append(query.id) or build(self, query, shots)
    )
    cocogen("run", *server.flags(), "--tasks", SAMPLE_EDGES, "--seeds", 1, "-o", tmp_path)
    assert sorted(built) == ["0", "1", "2", "3"]


def private_names(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    used = {getattr(node, "attr", None) or getattr(node, "name", None) for node in ast.walk(tree)}
    return {name for name in used if isinstance(name, str) and name.startswith("_") and not name.endswith("__")}


def test_one_module_has_every_use_of_the_harnesss_private_parts():
    harness, ours = Path(lm_eval.__file__).parent, Path(lm_eval_plugins.__file__).parent
    files = ["api/task.py", "api/model.py", "evaluator_utils.py", "models/api_models.py", "models/litellm_llms.py"]
    theirs = {name for file in files for name in private_names(harness / file)}
    using = {path.name: names for path in ours.rglob("*.py") if (names := private_names(path) & theirs)}
    assert list(using) == ["internals.py"], using


def test_a_folder_of_tasks_is_on_the_path_only_while_they_load(tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("from cocogen_tasks.formats.notations.json import Json\n")
    (tmp_path / "mine.py").write_text("from neighbour_of_mine import Json\n")
    (tmp_path / "mine.yaml").write_text(
        "task: mine\nclass: !function lm_eval_plugins.task.CocogenTask\noutput_type: generate_until\n"
        "benchmark: propara\nsample: true\nformat: !function mine.Json\n"
    )
    before = list(sys.path)
    assert evaluate("mine", Replay(lambda _: ""), include=[str(tmp_path)])["n-samples"]["mine"]["effective"] == 4
    assert sys.path == before
