"""The docs' example of a user's own benchmark, in the harness and in every command."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError, Graph
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.base import Benchmark
from lm_eval_plugins import generate, load
from lm_eval_plugins.harness.catalog import Catalog
from tests.support import tiny
from tests.support.harness import Replay, evaluate, scores

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/examples/triples"
SETUPS = [Catalog(FOLDER).setup(task) for task in ("triples", "triples_text")]


def test_it_works_in_the_harness_and_in_every_command(cocogen, server, tmp_path):
    assert len((FOLDER / "triples.py").read_text().splitlines()) < 60
    server.knows(*SETUPS)
    results = evaluate("triples", "local-completions", None, None, server.arguments(), [str(FOLDER)])
    assert [scores(results, "triples")[name] for name in ("node_f1", "edge_f1", "ged", "skill")] == [1, 1, 0, 1]

    def command(*arguments, status=0):
        return cocogen(*arguments, "--include-path", FOLDER, status=status)

    good, bad = tmp_path / "good", tmp_path / "bad"
    command(
        "run", *server.flags(), "--tasks", "triples", "--formats", "code,text", "--votes", 3, "--seeds", 1, "-o", good
    )
    server.answer = lambda body: '\nfacts.add("cows", "eat", "Grass")\nfacts.add("milk", "give", "cows")\n'
    command("run", *server.flags(), "--tasks", "triples", "--shots", 0, "-o", bad)
    assert "List each fact" in server.bodies[-1]["prompt"]
    assert load(bad).examples().iloc[0][["node_f1", "edge_f1", "ged"]].tolist() == [1, 0.5, 2]
    assert "1.0000" in command("score", "triples", *good.rglob("samples_triples_2*")).out
    assert "within noise" in command("compare", good, "--formats", "code", "text").out
    assert "| floor | a chain of the input's first words |" in command("leaderboard", good).out
    command("gate", good, "--task", "triples", "--save-baseline", tmp_path / "baseline.json")
    assert "REGRESSION" in command("gate", bad, "--baseline", tmp_path / "baseline.json", status=1).out
    command("report", bad, "-o", tmp_path / "report.html")
    assert "show=reversed" in (tmp_path / "report.html").read_text(encoding="utf-8")
    command("judge", good, bad, "--task", "triples", "-o", tmp_path / "judge.html")
    assert "-->|" in command("generate", *server.flags(), "--field", "sentence=Cows eat.", "--to", "mermaid").out
    assert "no leaderboard" in command("export", good, status=2).err


def test_votes_are_merged():
    texts = iter(['facts.add("A", "is", "b")', 'facts.add("a", "is", "b")\nfacts.add("x", "y", "z")', "No."])
    model = Replay(lambda _: next(texts))
    (result,) = generate("A is b.", model, task="triples", include_path=FOLDER, votes=3, vote_share=0.6)
    assert result.structure == Graph.of([("a", "is", "b")])


@pytest.mark.slow
def test_examples_are_retrieved():
    own = Catalog(FOLDER).setup("triples", {"cocogen_examples": "retrieved", "cocogen_retriever": tiny.ENCODER})
    assert own.shots(own.split.by_id["4"], 1, 0)[0].input.startswith("The Nile")


def test_a_stored_run_opens_without_its_code_and_never_loads_it(cocogen, server, tmp_path, monkeypatch):
    shutil.copytree(FOLDER, copy := tmp_path / "copy")
    server.knows(*SETUPS)
    cocogen("run", *server.flags(), "--tasks", "triples", "--seeds", 1, "-o", tmp_path / "out", "--include-path", copy)
    (copy / "triples.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.chdir(copy)
    monkeypatch.setattr(sys, "path", [str(copy), *sys.path])
    examples = load(tmp_path / "out").examples()
    assert (examples.prediction == examples.gold).all()
    assert "| 1 | mock |" in cocogen("leaderboard", tmp_path / "out").out
    cocogen("gate", tmp_path / "out", "--baseline", tmp_path / "out")
    assert "--include-path" in cocogen("report", tmp_path / "out", status=2).err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('name = "triples"', 'name = "propara"', "as a built-in one is"), ('name = "triples"', "", "lacks name")],
)
def test_a_mistake_in_it_is_named(tmp_path, old, new, message):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / "triples.py").write_text((FOLDER / "triples.py").read_text().replace(old, new))
    with pytest.raises(CocogenError, match=message):
        Catalog(tmp_path).spec("triples")


def test_nothing_outside_its_folder_and_its_formats_names_a_benchmark():
    folders = {type(one).__module__.split(".")[2] for one in BENCHMARKS.values()}
    published = [one for one in BENCHMARKS.values() if one.origin.sources]
    types = {kind.__name__ for one in published for kind in (one.input_type, one.structure_type)}
    naming = re.compile(
        rf"""["']({"|".join(one.name for one in published)})["']|(isinstance\(.*|case )\b({"|".join(types)})\b"""
    )
    files = [file for package in ("cocogen_tasks", "lm_eval_plugins") for file in (ROOT / package).rglob("*.[pj][ys]")]
    found = {file for file in files if naming.search(file.read_text(encoding="utf-8"))}
    assert {file.parent.name for file in found} - {"formats"} <= folders
    shared = [file for file in files if "explagraphs" not in str(file) and file.name != "explanations.py"]
    assert not [file for file in shared if re.search(r"\bstances?\b", file.read_text(encoding="utf-8"))]


BY_HAND = """
import json
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from cocogen_tasks.benchmarks import Benchmark, Measurement, Metric
from cocogen_tasks.formats import Format, Reading
from meeting_names import NAME


class Meeting(BaseModel):
    day: date | None = None


class Meetings(Benchmark):
    name, data, structure_type = NAME, Path(__file__).parent, Meeting
    input_fields, answer_fields = ("text",), ("meeting",)
    metrics, headline = (Metric("right"),), "right"

    def from_record(self, record):
        return record["text"], Meeting(**record["meeting"])

    def to_record(self, given, structure):
        return {"text": given, "meeting": structure.model_dump(mode="json")}

    def nothing(self, given):
        return Meeting()

    def measure(self, example, predicted, rules):
        return Measurement({"right": float(predicted == example.gold)})


class Strict(Format):
    name = "strict"

    def query(self, given):
        return f"Text: {given}"

    def target(self, given, structure):
        return f"\\n{structure.model_dump_json()}\\n"

    def parse(self, given, answer):
        return Reading(Meeting(**json.loads(answer)), complete=True)
"""


@pytest.mark.parametrize(
    "wrapping",
    ["Here it is:\n{}\nHope that helps!", "The meeting: {}", "<result>{}</result>", 'Not\n{{"day": null}}\nbut\n{}'],
)
def test_a_benchmark_by_hand_with_a_neighbour_a_pydantic_model_and_a_strict_parser(cocogen, server, tmp_path, wrapping):
    (tmp_path / "meetings.py").write_text(BY_HAND)
    (tmp_path / "meeting_names.py").write_text('NAME = "meetings"')
    (tmp_path / "meetings.yaml").write_text(
        "task: meetings\nclass: !function lm_eval_plugins.task.CocogenTask\noutput_type: generate_until\n"
        "benchmark: !function meetings.Meetings\nformat: !function meetings.Strict\n"
    )
    for split in ("train", "test"):
        (tmp_path / f"{split}.jsonl").write_text(f'{{"text": "{split}", "meeting": {{"day": "2027-01-05"}}}}')
    server.answer = lambda body: wrapping.format('{"day": "2027-01-05"}')
    results = evaluate("meetings", "local-completions", None, None, server.arguments(), [str(tmp_path)])
    assert scores(results, "meetings")["right"] == 1
    arguments = "--field", "text=Soon.", "--task", "meetings", "--include-path", tmp_path
    assert cocogen("generate", *server.flags(), *arguments).json["results"][0]["structure"] == {"day": "2027-01-05"}


def test_a_benchmark_has_few_members_to_learn():
    assert len({name for name in (*dir(Benchmark), *Benchmark.__annotations__) if name[0] != "_"}) <= 45
