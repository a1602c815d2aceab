import csv
import json
import shutil
from operator import attrgetter

import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.benchmarks.base import family_of
from tests.support.command import read_lines, write_lines
from tests.support.harness import Replay, evaluate, scores, signature
from tests.support.tasks import CATALOG, EDGES, EVERYWHERE, FOUR, sample_folder, setup


def save_table(path, records, delimiter):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows([["Our private set"], [f" {name.upper()}" for name in records[0]] + ["Notes"], []])
        writer.writerows([v if isinstance(v, str) else json.dumps(v) for v in [*one.values(), "é"]] for one in records)


SAVERS = {
    "array.json": lambda path, records: path.write_text(json.dumps(records, indent=1)),
    "commas.csv": lambda path, records: save_table(path, records, ","),
    "semicolons.csv": lambda path, records: save_table(path, records, ";"),
    "tabs.tsv": lambda path, records: save_table(path, records, "\t"),
}


@pytest.mark.parametrize("task", FOUR)
@pytest.mark.parametrize("kind", SAVERS)
def test_every_kind_of_file_gives_the_same_examples(task, kind, tmp_path):
    clean = setup(task, data=str(sample_folder(task)))
    SAVERS[kind](tmp_path / f"test.{kind.partition('.')[2]}", read_lines(sample_folder(task) / "test.jsonl"))
    assert setup(task, data=str(tmp_path)).data_checksum == clean.data_checksum


@pytest.mark.parametrize("task", FOUR)
def test_text_that_looks_the_same_is_the_same(task, tmp_path):
    text = (sample_folder(task) / "test.jsonl").read_text(encoding="utf-8")
    checksums = set()
    for name, spelling in (("typed", "eau fraîche"), ("pasted", "eau\xa0frai\u0302che")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "test.jsonl").write_text(text.replace("water", spelling), encoding="utf-8")
        checksums.add(setup(task, data=str(tmp_path / name)).data_checksum)
    assert len(checksums) == 1


def test_a_problem_in_the_data_is_not_blamed_on_the_completions(cocogen, tmp_path):
    (tmp_path / "test.csv").write_text("goal,steps\ntea,a|b\n")
    answers = write_lines(tmp_path / "answers.jsonl", [{"id": 0, "completion": ""}])
    error = cocogen("score", EDGES, answers, "--data", tmp_path, status=2).err
    assert "missing column: edges" in error
    assert "answers.jsonl" not in error


@pytest.mark.parametrize("task", EVERYWHERE)
def test_every_task_runs_on_own_data(task, tmp_path):
    shutil.copytree(sample_folder(task), tmp_path / family_of(CATALOG.spec(task).benchmark))
    own = setup(task, data=str(tmp_path))
    model = Replay(lambda r: own.format.target(*attrgetter("input", "gold")(own.split.by_id[r.doc["id"]])))
    results = evaluate(task, model, {"data": str(tmp_path)})
    assert scores(results, task)[own.benchmark.headline[0]] > 0.95
    assert signature(results, task)["published_data"] is False


@pytest.mark.parametrize("task", FOUR)
def test_the_benchmarks_own_layout(task, data, tmp_path):
    shutil.copytree(data / family_of(setup(task).benchmark), tmp_path / "own")
    assert (
        setup(task, data=str(tmp_path / "own"), split=setup(task).split_name).data_checksum == setup(task).data_checksum
    )


def test_the_order_of_own_steps_does_not_give_the_answer_away(tmp_path):
    (tmp_path / "test.csv").write_text("goal,steps,edges\ntea,a|b|c|d|e,a -> b|b -> c|2.0 -> 3|step3 -> step4\n")
    (example,) = setup(EDGES, data=str(tmp_path)).split.examples
    assert example.input.steps != tuple("abcde")
    assert [example.gold.steps[a] + example.gold.steps[b] for a, b in example.gold.edges] == ["ab", "bc", "cd", "de"]


def test_all_problems_are_listed_at_once_before_a_model_is_loaded(cocogen, tmp_path):
    good = {"goal": "tea", "steps": ["a", "b"], "edges": [[0, 1]]}
    write_lines(tmp_path / "test.jsonl", [good, good | {"edges": [[0, 1], [1, 0]]}, good | {"edges": [[0, 5]]}])
    (tmp_path / "train.csv").write_text("goal,steps\ntea,a|b\n")
    error = cocogen("run", "--models", tmp_path / "absent", "--tasks", EDGES, "--data", tmp_path, status=2).err
    assert "test.jsonl, line 2: the edges form a cycle" in error
    assert "test.jsonl, line 3: the edge [0, 5] names no step" in error
    assert "train.csv, line 1: missing column: edges" in error


def test_own_relations(tmp_path):
    graph = "(cats; adore; fish)(fish; adore; water)(water; adore; boats)"
    record = {"belief": "Cats eat fish.", "argument": "Water has boats.", "stance": " Support", "graph": graph}
    write_lines(tmp_path / "test.jsonl", [record])
    model, task = Replay(lambda _: f'self.graph = "{graph}"'), "cocogen_explagraphs"
    with pytest.raises(CocogenError, match="line 1: the relation 'adore' is unknown"):
        evaluate(task, model, {"data": str(tmp_path)}, num_fewshot=0)
    (tmp_path / "relations.txt").write_bytes("\ufeffAdore\r\n".encode())
    assert scores(evaluate(task, model, {"data": str(tmp_path)}, num_fewshot=0), task)["stca"] == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tsv", 'goal\tsteps\tedges\tnote\ntea\ta|b\t0 -> 1\t"see 3\ntree\tc|d\t0 -> 1\t\n', "line 2: a quote opens"),
        ("csv", 'goal,steps,edges,note\ntea,a|b,0 -> 1,"see\ntree,c|d,0 -> 1,5" nails\n', "line 2: a quote opens"),
        ("csv", 'goal,steps,edges,note\ntea,a|b,0 -> 1,"see\ntree,c|d,0 -> 1,5"\n', "line 2: a quote opens"),
        ("csv", 'goal,steps,edges\ncount,"open\nrun ls | wc\nread",0 -> 1\n', "line 2: steps is ambiguous"),
        ("csv", 'goal,steps,edges\ntea,"boil the\nwater|steep|pour",0 -> 1\n', "line 2: steps is ambiguous"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(cocogen, tmp_path, name, text, message):
    (tmp_path / f"test.{name}").write_text(text)
    assert message in cocogen("prompt", EDGES, "--data", tmp_path, "--shots", 0, status=2).err


@pytest.mark.parametrize("cell", ["a\nb\nc", "a|\nb|\nc", "a\n|b\n|c", '[""a"",\n""b"", ""c""]'])
def test_a_cell_of_several_lines_that_is_clear_is_read(tmp_path, cell):
    (tmp_path / "test.csv").write_text(f'goal,steps,edges\ntea,"{cell}","0 -> 1\n1 -> 2"\n')
    assert setup("cocogen_proscript_script", data=str(tmp_path)).split.examples[0].gold.steps == ("a", "b", "c")
