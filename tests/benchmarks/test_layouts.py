"""The files as their authors and others publish them."""

import json

import pytest

from cocogen_tasks import CocogenError
from tests.support.command import read_lines, write_lines
from tests.support.harness import Replay, evaluate, signature
from tests.support.tasks import CATALOG, EDGES, setup

SCRIPT, PROPARA, EXPLAGRAPHS = "cocogen_proscript_script", "cocogen_propara", "cocogen_explagraphs"


def test_proscripts_test_split_is_a_copy_and_says_so(data, caplog):
    assert len(setup(SCRIPT, split="test").split.examples) == 2077
    results = evaluate(EDGES, Replay(lambda request: ""), {"split": "test", "subset": 2}, num_fewshot=0)
    assert "third party's copy" in signature(results, EDGES)["caveats"][0]
    assert "third party's copy" in caplog.text


def test_a_users_file_from_the_authors_comes_first(data, tmp_path, monkeypatch):
    (tmp_path / "proscript").mkdir()
    write_lines(tmp_path / "proscript/test.jsonl", read_lines(data / "proscript/dev.jsonl")[:3])
    monkeypatch.setenv("COCOGEN_DATA_DIR", str(tmp_path))
    own = CATALOG.setup(EDGES, {"cocogen_split": "test"})
    assert (len(own.split.examples), own.caveats) == (3, [])


def named_edges(example):
    steps = [step.lower().rstrip(". ") for step in example.gold.steps]
    return sorted((steps[a], steps[b]) for a, b in example.gold.edges)


@pytest.mark.parametrize("task", [SCRIPT, EDGES])
def test_events_alone_give_the_scripts_of_the_flattened_fields(data, tmp_path, task):
    kept = ("scenario", "events", "gold_edges_for_prediction")
    write_lines(tmp_path / "dev.jsonl", [{n: row[n] for n in kept} for row in read_lines(data / "proscript/dev.jsonl")])
    ours, published = setup(task, data=str(tmp_path)).split.examples, setup(task).split.examples
    assert list(map(named_edges, ours)) == list(map(named_edges, published))
    is_in_order = all(a < b for example in ours for a, b in example.gold.edges)
    assert is_in_order == (task == SCRIPT)


def test_grids_under_their_published_names(tmp_path):
    grid = {"para_id": "7", "sentence_texts": ["Ice melts."], "participants": ["ice"], "states": [["?", "-"]]}
    twice = grid | {"para_id": "8", "participants": ["ice", "ice"], "states": [["?", "-"], ["-", "-"]]}
    write_lines(tmp_path / "grids.v1.test.json", [grid])
    write_lines(tmp_path / "grids.v1.train.json", [grid, twice])
    own = setup(PROPARA, data=str(tmp_path))
    assert [(one.id, one.gold.places) for one in own.split.examples] == [("7", (("?", None),))]
    assert [one.id for one in own.pool] == ["7"]


def test_the_leaderboards_template_scores_as_nothing_happens(cocogen, data, tmp_path):
    rows = [line.split("\t")[:3] for line in (data / "propara/test/answers.tsv").read_text().splitlines()]
    (file := tmp_path / "dummy.tsv").write_text("".join("\t".join([*row, "NONE", "", ""]) + "\n" for row in rows))
    assert cocogen("score", PROPARA, file, "--json").json["metrics"]["state_f1"] == pytest.approx(0.326, abs=5e-4)
    file.write_text(file.read_text().replace("NONE", "MOVE", 1))
    assert "line 1: a place is empty" in cocogen("score", PROPARA, file, status=2).err


def test_arguments_with_no_graphs_are_not_scored_and_can_be_generated_for(cocogen, server, tmp_path):
    (file := tmp_path / "test.tsv").write_text("Towns need parks.\tGreen calms, a lot.\nCars are loud.\tThey hum.\n")
    for options in ({"data": str(tmp_path)}, {"split": "test"}):
        with pytest.raises(CocogenError, match=r"beliefs and arguments only.*cocogen generate"):
            _ = setup(EXPLAGRAPHS, **options).split
    assert "stance is missing" in cocogen("generate", file, *server.flags(), status=2).err
    server.answer = lambda body: '\n        self.graph = "(parks; causes; calm)"\n'
    printed = json.dumps(cocogen("generate", file, "--stance", "counter", *server.flags()).json)
    assert printed.count('"parks"') >= 2
    assert ['"counter"' in body["prompt"][-40:] for body in server.bodies] == [True, True]
