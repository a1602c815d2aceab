"""`call_accuracy` against BFCL's own checker, and against the verdicts on its published answers."""

import copy
import json
import os
import random
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cocogen_tasks.benchmarks.bfcl.structures import Call, Calls
from lm_eval_plugins import score
from tests.support.command import read_lines
from tests.support.tasks import setup

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "scripts/study_bfcl.py"))
#: One of each layout of answers. With COCOGEN_ALL_MODELS it is all 34, which takes two minutes.
SOME = ("claude-3-haiku-20240307", "command-r-plus-FC", "gpt-4o-2024-08-06", "mistral-small-2402-FC-Auto")


@pytest.fixture
def official(monkeypatch):
    """Its table of models would import every provider's SDK, and only says that dots become underscores."""
    if not (packages := os.environ.get("COCOGEN_BFCL_PACKAGES")):
        pytest.skip("COCOGEN_BFCL_PACKAGES is not set")
    monkeypatch.syspath_prepend(packages)
    models = {name: SimpleNamespace(underscore_to_dot=name == "tools") for name in ("code", "tools")}
    monkeypatch.setitem(sys.modules, "bfcl_eval.constants.model_config", SimpleNamespace(MODEL_CONFIG_MAPPING=models))
    from bfcl_eval.eval_checker.ast_eval.ast_checker import Language, ast_checker

    def accepts(example, calls, model="code"):
        gold = [{call.name: call.arguments} for call in example.gold.allowed]
        try:
            functions = json.loads(example.input.declared)
            return ast_checker(functions, calls, gold, Language.PYTHON, example.tags["category"], model)["valid"]
        except (AttributeError, TypeError):  # it fails on some wrong values
            return False

    return accepts


def respelled(value, chance):
    if isinstance(value, list | dict) and value and chance.random() < 0.8:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = respelled(value[key], chance)
        return value
    alike = {
        str: [str(value).upper(), f"{value}.", f"{value}s", ""],
        int: [1.0 * value if type(value) is int else 0, True],
    }
    alike[float] = [int(value) if type(value) is float else 0, 0.25]
    return chance.choice([*alike.get(type(value), []) * 2, str(value), None, [value], [], {}])


def spoilt(example, chance):
    calls = [[call.name, copy.deepcopy(call.arguments)] for call in example.gold.calls]
    at, kind = chance.randrange(len(calls)), chance.randrange(9)
    arguments, allowed = calls[at][1], example.gold.allowed[at].arguments
    if kind == 0:
        calls[at][0] = chance.choice(list(example.input.functions))
    elif kind == 1:
        calls = chance.choice([calls[::-1], calls[1:], calls + calls[:1]])
    elif kind == 2 and arguments:
        del arguments[chance.choice(list(arguments))]
    elif kind in (3, 4) and (name := chance.choice([*allowed, "other"])):
        arguments[name] = copy.deepcopy(chance.choice(allowed.get(name) or [1]))
    elif arguments:
        name = chance.choice(list(arguments))
        arguments[name] = respelled(arguments[name], chance)
    return calls


@pytest.mark.unpublished
@pytest.mark.parametrize("task", ["cocogen_bfcl", "cocogen_bfcl_live"])
def test_the_same_calls_get_the_official_verdict(data, official, task):
    own, chance, verdicts = setup(task), random.Random(0), []
    for example in own.split.examples:
        right = [[call.name, call.arguments] for call in example.gold.calls]
        for calls in (right, *(spoilt(example, chance) for _ in range(10))):
            ours = own.benchmark.measure(example, Calls(tuple(Call(*call) for call in calls)), own.split.rules)
            verdicts.append(official(example, [dict([call]) for call in calls]))
            assert ours.statistics["call_accuracy"] == verdicts[-1], (example.id, calls)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.6


def test_the_published_answers_that_bfcl_accepts_are_accepted(reference):
    published, rows = reference / "bfcl_2024", []
    errors, folders = STUDY["official_errors"](published), sorted((published / "result").iterdir())
    for folder in (one for one in folders if one.name in SOME or os.environ.get("COCOGEN_ALL_MODELS")):
        rows += STUDY["beside_the_official"](STUDY["scored"](published, folder), folder.name, errors)
    accepted = [row["score"] for row in rows if row["official"]]
    assert (len(rows) >= 4000, sum(accepted) >= 0.998 * len(accepted)) == (True, True)
    # What only we accept is what its decoder could not read, but for a few.
    others = [row for row in rows if row["score"] > row["official"] and "decoder" not in row["error"]]
    assert len(others) < 0.001 * len(rows)


@pytest.mark.unpublished
def test_a_published_file_is_scored_as_it_is_and_an_export_is_what_bfcl_takes(cocogen, reference, official, tmp_path):
    published = reference / "bfcl_2024"
    (file,) = (published / "result/command-r-plus-FC").glob("*_test_parallel_function_*")
    results = {row["id"]: row["result"] for row in read_lines(file)}
    (expected,) = (
        row
        for row in read_lines(published / "expected.jsonl")
        if (row["model"], row["category"][:10]) in [("command-r-plus-FC", name) for name in ("parallel", "parallel_f")]
    )
    scores = score("cocogen_bfcl_tool", results, data=published / "data").examples().call_accuracy
    assert scores.sum() == expected["right"]
    cocogen(
        "score", "cocogen_bfcl", file, "--data", published / "data", "--partial", "--name", "r", "-o", tmp_path / "runs"
    )
    cocogen("export", tmp_path / "runs", "-o", tmp_path / "out")
    (written,) = (tmp_path / "out").glob("*/BFCL_v4_parallel_result.json")
    by_id = setup("cocogen_bfcl", data=str(published / "data")).split.by_id
    decoded = {
        row["id"]: [{name: json.loads(text)} for one in row["result"] for name, text in one.items()]
        for row in read_lines(written)
    }
    assert sum(official(by_id[name], calls, "tools") for name, calls in decoded.items()) == expected["right"]
