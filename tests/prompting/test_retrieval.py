from dataclasses import replace

import numpy as np
import pytest

from cocogen_tasks import Script
from cocogen_tasks.files import sources
from cocogen_tasks.prompting.retrieval import count_same_inputs, load_encoder
from tests.support import tiny
from tests.support.command import write_lines
from tests.support.harness import Replay, evaluate, signature
from tests.support.tasks import CATALOG, setup

pytestmark = pytest.mark.slow

TASK = "cocogen_proscript_script"
GOALS = ["repair a bicycle", "brew a pot of green tea", "Brew a pot of green tea.", "make tea", "bake some bread"]


def write_goals(folder, split, goals, step):
    write_lines(folder / f"{split}.jsonl", [{"goal": g, "steps": [step, g], "edges": [[0, 1]]} for g in goals])


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_goals(folder, "test", ["Make tea."], "start")
    write_goals(folder, "train", GOALS, "begin")
    return {"data": str(folder), "examples": "retrieved", "retriever": tiny.ENCODER}


def retrieved(count, **options):
    own = setup(TASK, **options)
    return [shot.input.text.lower().rstrip(".") for shot in own.shots(own.split.examples[0], count, seed=0)]


def test_the_nearest_stands_last_and_the_farthest_goes_first(options):
    assert retrieved(4, **options) == [GOALS[0], GOALS[4], GOALS[1], GOALS[3]]
    assert retrieved(2, **options) == [GOALS[1], GOALS[3]]


def test_near_duplicates_and_the_same_input_are_options(options):
    assert retrieved(3, **options, near_duplicates="keep") == [GOALS[1], GOALS[1], GOALS[3]]
    assert retrieved(2, **options, same_input="drop") == [GOALS[4], GOALS[1]]


def test_a_copy_with_the_same_answer_is_never_retrieved(options, tmp_path):
    write_goals(tmp_path, "test", ["Make tea."], "begin")
    write_goals(tmp_path, "train", GOALS, "begin")
    assert retrieved(2, **options | {"data": str(tmp_path)}) == [GOALS[4], GOALS[1]]


def test_the_gold_structure_plays_no_part(options):
    own = setup(TASK, **options)
    query = own.split.examples[0]
    assert own.shots(replace(query, gold=Script(("repair a bicycle",))), 4, 0) == own.shots(query, 4, 0)


def test_the_results_name_the_encoder_and_count_recurring_inputs(options):
    results = evaluate(TASK, Replay(lambda _: ""), options, num_fewshot=2)
    assert signature(results, TASK)["options"]["retriever"] == tiny.ENCODER
    assert results["configs"][TASK]["metadata"]["same_input"] == {"queries": 1, "inputs": 1}


def test_every_benchmark_retrieves_the_same_examples_in_both_formats():
    for task in CATALOG.expand(["cocogen_sample"])[::2]:
        code, text = (setup(name, examples="retrieved", retriever=tiny.ENCODER) for name in (task, f"{task}_text"))
        chosen = [code.shots(query, 2, 0) for query in code.split.examples]
        assert chosen == [text.shots(query, 2, 0) for query in text.split.examples]
        assert len({tuple(shots) for shots in chosen}) > 1


def test_39_dev_goals_recur_in_training(data):
    assert count_same_inputs(setup(TASK).benchmark, setup(TASK).pool, setup(TASK).split.examples)["inputs"] == 39


def test_embeddings_are_cached_and_a_corrupt_cache_is_mended(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "cache_folder", lambda: tmp_path)
    encoder, texts = load_encoder(tiny.ENCODER), [f"step {number}" for number in range(40)]
    first = encoder.embed(texts)
    (file,) = tmp_path.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:500])
    assert np.array_equal(encoder.embed(texts), first)
    monkeypatch.setattr(encoder, "model", None)
    assert np.array_equal(encoder.embed(texts), first)
