"""A flag acts, or is refused."""

import pytest

from tests.support.command import write_lines
from tests.support.harness import save_run
from tests.support.tasks import SAMPLE_EDGES

MINE = """
task: mine
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_edges
sample: true
format: {form}
description: Mind the order.
num_fewshot: 1
"""


@pytest.mark.parametrize("own", ["json", "yaml"])
def test_a_users_task_keeps_its_description_and_shots_in_every_format(cocogen, server, tmp_path, own):
    (tmp_path / "mine.yaml").write_text(MINE.format(form=own))
    flags = (*server.flags(), "--include-path", tmp_path, "--seeds", 1, "-o", tmp_path / "runs", "--json")
    jobs = cocogen("run", *flags, "--tasks", f"mine,{SAMPLE_EDGES}", "--formats", "json,code").json["jobs"]
    as_json = "mine" if own == "json" else "mine_json"
    shots = {job["task"]: job["shots"] for job in jobs}
    assert shots == {as_json: 1, "mine_code": 1, SAMPLE_EDGES: 5, f"{SAMPLE_EDGES}_json": 5}
    prompts = [body["prompt"] for body in server.bodies if body["prompt"].startswith("Mind the order.")]
    assert [prompt.count("# END") for prompt in prompts] == [1] * 8
    assert sum("def get_relations" in prompt for prompt in prompts) == 4


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return save_run(tmp_path_factory.mktemp("runs"), SAMPLE_EDGES, "m")


@pytest.mark.parametrize("command", ["leaderboard", "report", "plot", "export", "compare", "judge", "gate"])
def test_options_of_scoring_are_for_a_file_of_completions(cocogen, runs, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    more = {"compare": [runs], "judge": [runs], "gate": ["--baseline", runs]}.get(command, [])
    assert "--subset is for scoring a file" in cocogen(command, runs, *more, "--subset", 2, "--votes", 9, status=2).err
    assert "No such option" in cocogen(command, runs, *more, "--instructions", "full", status=2).err


def test_they_act_on_one(cocogen, runs, tmp_path):
    file = write_lines(tmp_path / "answers.jsonl", [{"id": name, "completion": ""} for name in range(4)])
    boards = cocogen("leaderboard", runs, file, "--task", SAMPLE_EDGES, "--subset", 2, "--json").json["boards"]
    assert sorted(board["n"] for board in boards) == [2, 4]


@pytest.mark.parametrize(
    ("words", "refused"),
    [
        (f"run --models m --tasks {SAMPLE_EDGES} --dry-run --level 2", "--level would change nothing"),
        (f"run --models m --tasks {SAMPLE_EDGES} --dry-run --vote-share 0.5", "--vote-share would change nothing"),
        (f"run --models m --tasks {SAMPLE_EDGES} --dry-run --split dev", "--split would change nothing"),
        (f"run --models m --tasks {SAMPLE_EDGES} --dry-run --max-cost 1", "for models behind a server"),
        (f"run --models m --tasks {SAMPLE_EDGES} --dry-run --one-message", "--one-message is for a chat"),
        (f"prompt {SAMPLE_EDGES} --same-input drop", "--same-input would change nothing"),
        (f"prompt {SAMPLE_EDGES} --tokenizer gpt2", "so give that too"),
        (f"prompt {SAMPLE_EDGES} --learned all", "No such option"),
        ("gate RUNS --save-baseline b.json --max-drop 0.1", "needs --baseline"),
        ("judge RUNS RUNS --json", "--json is for the tally"),
        ("leaderboard RUNS --json --format csv", "not both"),
    ],
)
def test_a_flag_that_would_change_nothing_is_refused(cocogen, runs, words, refused):
    assert refused in cocogen(*(runs if word == "RUNS" else word for word in words.split()), status=2).err


def test_an_option_that_one_of_the_tasks_takes_is_not(cocogen, server):
    flags = (
        "--tasks",
        f"{SAMPLE_EDGES},cocogen_fresh_plans",
        "--level",
        1,
        "--size",
        2,
        "--votes",
        2,
        "--vote-share",
        1,
    )
    assert cocogen("run", *server.flags(), *flags, "--seeds", 1, "--dry-run", "--json").json["total"]["requests"] == 12
