"""What holds for every registered task, so that a new format needs no new test."""

import ast
import json
import runpy
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cocogen_tasks import Script
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.stored import structure_from_json
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.scoring.floors import metrics_of
from cocogen_tasks.scoring.scorer import Answer, Scorer
from tests.support import strategies
from tests.support.tasks import CATALOG, TASKS, sample_examples, setup

every_task = pytest.mark.parametrize("task", TASKS)


def same(structure):
    """The order of a script's edges means nothing."""
    return replace(structure, edges=tuple(sorted(structure.edges))) if isinstance(structure, Script) else structure


def scorer(task):
    """On the bundled sample, in this task's format."""
    own = CATALOG.setup(CATALOG.task_of(setup(task).benchmark.name, "code", sample=True))
    own.format = setup(task).format
    return Scorer(own)


def test_the_group_of_formats_has_every_task():
    left_out = ("cocogen_sample", "cocogen_schema")
    every = [task for task in CATALOG.generation_tasks if not (task.endswith("_tool") or task.startswith(left_out))]
    assert sorted(CATALOG.expand(["cocogen_formats"])) == sorted(every)


def test_every_benchmark_has_all_six_formats_and_the_files_are_fresh():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/write_tasks.py"))
    held = {path.name: path.read_text(encoding="utf-8") for path in script["FOLDER"].glob("*.yaml")}
    assert {name: text for name, text in held.items() if text.startswith(script["MARK"])} == script["files"]()
    for name, suffix in product(BENCHMARKS, ("", "_text", "_json", "_yaml", "_xml", "_tool")):
        assert CATALOG.spec(f"cocogen_{name}{suffix}").format.name == (suffix[1:] or "code")


@every_task
def test_an_example_looks_as_it_did(task, snapshot):
    example = sample_examples(task)[0]
    assert setup(task).format.example(example.input, example.gold) == snapshot


@every_task
def test_queries_targets_and_stops_suit_the_back_ends(task):
    form = setup(task).format
    assert 1 <= len(form.stops) <= 3
    assert all(stop.strip() for stop in form.stops)
    for example in sample_examples(task):
        query, target = form.query(example.input), form.target(example.input, example.gold)
        assert query == query.rstrip()
        assert target[0].isspace()
        assert not any(stop in target for stop in form.stops)


@every_task
@settings(max_examples=40)
@given(data=st.data())
def test_what_is_written_is_read_back(task, data):
    form, benchmark = setup(task).format, setup(task).benchmark.name
    is_lossy = form.name.startswith("text") or (benchmark, form.name) == ("proscript_script", "tree")
    text = strategies.WORDS if is_lossy else strategies.ANY_TEXT
    in_one_string = (benchmark, form.name) == ("explagraphs", "code")
    part = text.filter(lambda text: "; " not in text and ")(" not in text) if in_one_string else None
    query, structure = data.draw(strategies.examples(benchmark, text, part))
    for completion in (form.target(query, structure), form.example(query, structure)):
        reading = form.read(query, completion)
        assert (same(reading.structure), reading.complete) == (structure, True)
    if form.name not in ("text", "text_goal", "dot", "json", "yaml", "xml", "tool") and "\x00" not in form.query(query):
        ast.parse(form.example(query, structure))


@every_task
def test_every_cut_of_an_answer_is_scored(task):
    example = sample_examples(task)[0]
    answer = setup(task).format.target(example.input, example.gold)
    samples = scorer(task).score(Answer(example, (answer[:end],)) for end in range(len(answer) + 1))
    assert samples[0].flags == ["unreadable", "empty"]
    assert samples[-1].flags == []
    assert not [sample for sample in samples if "reader_error" in sample.flags]
    assert sum("cut_off" in sample.flags for sample in samples) > len(samples) / 3


@every_task
def test_what_came_before_a_cut_is_kept(task):
    """Or a model that loops would score in one format and not in another."""
    answers = {setup(task).format.target(one.input, one.gold).rstrip(): one for one in sample_examples(task)}
    longest = max(answers, key=len)
    (sample,) = scorer(task).score([Answer(answers[longest], (longest[:-8],))])
    assert sample.statistics["parsed"] == 1
    assert sample.statistics[main_metric(setup(task).benchmark).name]


@every_task
@settings(max_examples=25)
@given(data=st.data())
def test_a_garbled_answer_is_scored(task, data):
    example = sample_examples(task)[0]
    text = setup(task).format.example(example.input, example.gold)
    for _ in range(data.draw(st.integers(1, 5))):
        start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(-30, 30))
        text = text[:start] + data.draw(strategies.ANY_TEXT | st.just("")) + text[max(start + length, 0) :]
    (sample,) = scorer(task).score([Answer(example, (text,))])
    own = setup(task)
    assert "reader_error" not in sample.flags
    assert all(np.isfinite(statistic).all() for statistic in sample.statistics.values())
    assert 0 <= main_metric(own.benchmark).own_value(sample.statistics[main_metric(own.benchmark).name]) <= 1
    if sample.prediction is not None:  # the log's JSON gives back what was read, and it can be drawn
        structure = structure_from_json(own.benchmark, json.loads(json.dumps(sample.prediction)))
        assert structure == own.format.read(example.input, text).structure
        own.benchmark.view(example, structure)


@every_task
def test_an_answer_is_never_executed(task, tmp_path):
    form, example = setup(task).format, sample_examples(task)[0]
    call = f"open({str(tmp_path / 'ran')!r}, 'w')"
    answer = form.target(example.input, example.gold)
    for text in (f"{call}{answer}", f"return {call}\nself.graph = {call}\nstate_0 = {call}\nadd_edge({call}, {call})"):
        form.read(example.input, text)
    assert not list(tmp_path.iterdir())


@every_task
@pytest.mark.parametrize("kind", ["ten megabytes", "nested brackets", "a repeated line"])
def test_an_answer_past_a_limit_is_unreadable_and_counted(task, kind):
    example = sample_examples(task)[0]
    line = setup(task).format.target(example.input, example.gold).strip().split("\n")[0]
    text = {
        "ten megabytes": "x" * 10_000_000,
        "nested brackets": "[" * 100_000,
        "a repeated line": f"{line}\n" * 50_000,
    }
    (sample,) = scorer(task).score([Answer(example, (text[kind],))])
    assert sample.flags == ["unreadable", "over_limit"]


@every_task
def test_gold_answers_score_perfectly_on_every_row(task, data):
    own = setup(task)
    answers = [Answer(one, (own.format.target(one.input, one.gold),)) for one in own.split.examples]
    samples = Scorer(own).score(answers)
    values = {
        metric.name: metric.value([one.statistics[metric.name] for one in samples])
        for metric in metrics_of(own.benchmark, ())
    }
    assert not [one for one in samples if {"repetition", "several_answers", "unknown_mark"} & set(one.flags)]
    perfect = {"bleu": 100, "ged": 0, "cut_off": 0, "nodes": 7.412, "edges": 6.8065, "degree": 1.834}
    perfect |= {"steps_f1": 0.9924, "steps_correct": 0.9735}  # two conclusions may have the same facts under them
    exempt = ("bleu", "rouge_l", "skill") if task == "cocogen_proscript_script_tree" else ("stca_strict",)
    for name in values.keys() - exempt:
        assert values[name] == pytest.approx(perfect.get(name, 1), abs=5e-4), name


@every_task
def test_a_query_shows_all_of_its_input_or_says_what_it_leaves_out(task):
    form, given = setup(task).format, sample_examples(task)[0].input
    unseen = []
    for name, value in vars(given).items():
        if isinstance(value, str | tuple) and value:
            for changed in ["zebra"] if isinstance(value, str) else [("zebra", *value[1:]), (*value[:-1], "zebra")]:
                if "zebra" not in form.query(replace(given, **{name: changed})):
                    unseen.append(name)
    assert len(unseen) == len(form.omits(given)) == (task == "cocogen_proscript_edges_text")


@every_task
def test_full_instructions_have_the_benchmarks_words_and_the_formats_shape(task, data):
    own = setup(task)
    query, statement = own.split.examples[0], own.benchmark.statement
    prompt = Prompter(own, 0).prompt(query, 0)
    if own.format.is_call:
        assert prompt.startswith(statement) and own.format.target(*own.benchmark.shape()) in prompt
        return
    assert len(statement) > 200
    assert prompt.startswith(statement)
    assert prompt.endswith(own.format.example(*own.benchmark.shape()) + "\n\n" + own.format.query(query.input))
    assert own.format.read(query.input, prompt).structure is None  # the shape is never taken for an answer
    assert Prompter(own, 0, layout=ChatLayout(chat=True), template=list).prompt(query, 0)[0]["content"] == prompt
    assert Prompter(setup(task, instructions="brief"), 0).prompt(query, 0) == own.format.query(query.input)
