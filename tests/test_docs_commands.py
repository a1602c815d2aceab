"""Runs each `cocogen` command of the manual, page by page. A server on loopback stands in for every model.

Training, and runs that need an encoder or log-probabilities, have tests of their own, so here they are only planned.
"""

import csv
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml
from lm_eval._cli.harness import HarnessCLI

from cocogen_tasks.runs.ratings import Sheet
from lm_eval_plugins import load
from lm_eval_plugins.cli import app
from tests.support.command import write_lines
from tests.support.harness import right_unless, save_run
from tests.support.providers import openai_reply
from tests.support.tasks import CATALOG, EDGES, SAMPLE_EDGES, gold_completion, sample_folder, setup

ROOT = Path(__file__).parents[1]
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if "```sh" in page.read_text("utf-8")
]
#: These install, or start other programs.
NOT_OURS = ("python", "source", "pip", "scripts/demo", "scripts/test", "scripts/check_agreement", "every_eval_ever")


def commands(page):
    text = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    return [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]


@pytest.fixture(scope="module")
def workspace(data, tmp_path_factory):
    """What the pages take for granted."""
    folder = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    shutil.copytree(sample_folder(EDGES), folder / "private")
    save_run(folder / "runs-old", SAMPLE_EDGES, "old")
    save_run(folder / "runs-new", SAMPLE_EDGES, "new", right_unless(lambda number: number == 0))
    save_run(folder / "earlier", ["cocogen_sample_propara", "cocogen_sample_propara_text"], "m")
    rows = [
        {"id": one.id, "completion": gold_completion("cocogen_propara", one)}
        for one in setup("cocogen_propara").examples
    ]
    for name in ("a", "b", "answers"):
        write_lines(folder / f"{name}.jsonl", rows)
    sheet = Sheet(
        {side: load(folder / f"runs-{age}")._series[0].first for side, age in zip("ab", ("old", "new"), strict=True)}, 0
    )
    rating = {"format_version": 1, "sheet": f"{sheet.name}-4", "seed": 0, "rater": "Ada", "id": "0"}
    write_lines(folder / "ratings-ada.jsonl", [rating | {"relevance": "tie", "correctness": "left"}])
    return folder


def first_shot(body):
    shots = [message for message in body["messages"] if message["role"] == "assistant"]
    return openai_reply(shots[0]["content"], tool_calls=shots[0].get("tool_calls")) if shots else openai_reply("None.")


def a_ticket(body):
    return '{"category": "billing", "summary": "Charged twice for a soundbar"}'


def the_right_ticket(body):
    rows = csv.DictReader(Path("tickets.csv").read_text().splitlines())
    row = next(row for row in rows if row["text"] in body["messages"][-1]["content"])
    return json.dumps({"category": row["category"], "refund": row["refund"].lower() in ("true", "yes")})


def a_booking(body):
    """Has the right name and day, whatever the format."""
    rows = csv.DictReader(Path("bookings.csv").read_text().splitlines())
    row = next(row for row in rows if row["text"] in body["messages"][-1]["content"])
    return openai_reply(json.dumps({"name": row["name"], "guests": 2, "day": row["day"]}))


def on_the_server(words, server):
    """A later flag overrides an earlier one."""
    if words[0] == "generate":
        return [*words, *server.flags("local-chat-completions")]
    if words[0] == "improve":
        return [*words, *server.flags("local-chat-completions"), "--max-requests", 150]
    if words[0] != "run":
        return [found for word in words for found in (map(str, Path().glob(word)) if "*" in word else [word])]
    if {"retrieved", "cocogen_loss_code,cocogen_loss_text"} & set(words):
        return [*words, *server.flags(), "--examples", "random", "--limit", 2, "--dry-run"]
    few = (*("--limit", 2) * (not {"--schema", "contest.yaml"} & set(words)), "--seeds", 1, "--price", "1,1")
    return [*words, *server.flags("local-chat-completions"), *few]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_run(cocogen, server, workspace, tmp_path, monkeypatch, page):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "here"))
    answers = {"tickets": a_ticket, "triage": the_right_ticket, "tutorial": a_booking, "README": a_booking}
    server.answer = answers.get(page.stem, first_shot)
    if not any(words[:2] == ["cocogen", "run"] for words in commands(page)) or page.stem == "commands":
        Path("earlier").rename("runs")
        cocogen("gate", "runs", "--save-baseline", "baseline.json")
    if page.stem == "verdicts":
        Path("earlier").rename("runs")
    for program, *words in commands(page):
        if program == "cd":
            monkeypatch.chdir(*words)
        elif program in ("lm_eval", "accelerate"):
            monkeypatch.setattr("sys.argv", ["lm_eval", *words[words.index("--tasks") :]])
            assert CATALOG.expand(HarnessCLI().parse_args().tasks)
        elif program in ("cp", "sed"):
            subprocess.run([program, *words], check=True)
        elif program in NOT_OURS:
            assert "/" not in program or (ROOT / program).is_file()
        elif words[0] == "train":
            typer.main.get_command(app).commands["train"].commands[words[1]].make_context("train", words[2:])
        elif words[0] == "triage" and page.stem == "commands":  # its runs have too few rows
            typer.main.get_command(app).commands["triage"].make_context("triage", words[1:])
        else:
            assert program == "cocogen"
            cocogen(*on_the_server(words, server))


def test_the_readme_has_the_tutorials_steps_in_their_order():
    tutorial = iter(commands(ROOT / "docs/tutorial.md"))
    steps = [words for words in commands(ROOT / "README.md") if words[0] in ("cocogen", "cd", "cp")]
    assert len(steps) > 6
    assert all(words in tutorial for words in steps)


def test_the_tutorials_files_never_overwrite_an_edit(cocogen, tmp_path):
    assert len(cocogen("data", "tutorial", "-o", tmp_path, "--json").json["files"]) == 3
    cocogen("data", "tutorial", "-o", tmp_path)
    (tmp_path / "contest.yaml").write_text("mine")
    assert "Give another folder" in cocogen("data", "tutorial", "-o", tmp_path, status=2).err
    assert (tmp_path / "contest.yaml").read_text() == "mine"


@pytest.mark.slow
def test_the_workflow_for_tickets_passes_and_then_fails_on_a_worse_prompt(cocogen, server, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/examples/tickets", tmp_path / "here"))
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    steps = yaml.safe_load(Path("gate.yml").read_text())["jobs"]["gate"]["steps"]
    ask, gate = (shlex.split(step["run"].partition(">>")[0])[1:] for step in steps[-2:])
    ask += [*server.flags("openai-chat-completions"), "--price", "1,1"]  # only the provider's own address has a price
    rows = list(csv.DictReader(Path("tickets.csv").read_text().splitlines()))

    def answer(body):
        row = next(row for row in rows if row["text"] in body["messages"][-1]["content"])
        is_missed = row["category"] in ("fraud", "legal") and "Choose" not in body["messages"][-1]["content"]
        return json.dumps({"category": "account" if is_missed else row["category"], "summary": row["summary"].lower()})

    server.answer = answer
    cocogen(*ask)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    assert load("runs").fields().query("field == 'summary'").right.item() == len(rows)
    cocogen(*gate)
    Path("sort.txt").write_text(re.sub(r"Choose .*", "", Path("sort.txt").read_text()))
    cocogen(*ask)
    assert "6 rows went from fraud to account" in cocogen(*gate, status=1).out


def test_the_comparer_in_the_manual_is_the_examples():
    shown = re.findall(r"```python\n(.*?)```", (ROOT / "docs/values.md").read_text(encoding="utf-8"), re.DOTALL)[-1]
    assert (ROOT / "docs/examples/tickets/meaning.py").read_text().endswith(shown)
