"""A plain `lm_eval` writes and prints no key."""

import json
import subprocess
import sys

import lm_eval

from tests.support.tasks import SAMPLE_EDGES


def arguments(server):
    own = server.arguments("local-chat-completions", api_key="made-up-1", header={"X-Api-Key": "made-up-2"})
    return own | {"base_url": own["base_url"] + "?key=made-up-3"}


def test_the_command(server, gold, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"q": "a"}\n')
    other = {"task": "other", "dataset_path": "json", "dataset_kwargs": {"data_files": str(tmp_path / "rows.jsonl")}}
    other |= {
        "test_split": "train",
        "doc_to_text": "q",
        "doc_to_target": "q",
        "metric_list": [{"metric": "exact_match"}],
    }
    (tmp_path / "other.yaml").write_text(json.dumps(other | {"output_type": "generate_until"}))
    server.answer = lambda body: "a"
    command = [sys.executable, "-m", "lm_eval", "--model", "local-chat-completions", "--apply_chat_template"]
    command += ["--model_args", json.dumps(arguments(server)), "--tasks", f"{SAMPLE_EDGES},other", "--log_samples"]
    command += ["--include_path", tmp_path, "--output_path", tmp_path / "out", "--gen_kwargs", "user_key=made-up-4"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    files = [file.read_text() for file in (tmp_path / "out").rglob("*.json*")]
    assert (len(files), "edge_f1" in done.stdout) == (3, True)
    assert not any("made-up" in text for text in (*files, done.stdout))
    assert not any(f"made-up-{number}" in done.stderr for number in (1, 2, 3))


def test_the_function_leaves_the_callers_arguments_alone(server, gold):
    given = arguments(server)
    for own in (given, f"model=m,base_url={given['base_url']},api_key=made-up-1"):
        results = lm_eval.simple_evaluate("local-chat-completions", own, [SAMPLE_EDGES], apply_chat_template=True)
        assert "made-up" not in json.dumps(results, default=str)
    assert given == arguments(server)
