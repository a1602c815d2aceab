import json

import pytest

from cocogen_tasks import Argument, Goal, Paragraph
from cocogen_tasks.benchmarks.proscript.structures import Script
from cocogen_tasks.formats.reading.literals import read_literal
from tests.support.tasks import SAMPLE_EDGES, setup

GOAL = Goal("tea", 3, ("pour", "boil", "drink"))
ICE = Paragraph(("It melts.",), ("Ice", "water"))


def read(benchmark, given, text):
    return setup(f"cocogen_sample_{benchmark}_json").format.read(given, text)


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "edges": [\n    [1, 0],  // first\n    [0, 2],\n  ],\n}',
        "{'edges': [(1, 0), (0, 2)]}",
        "The edges are: [[1, 0], [0, 2]]",
        '{"Edges": [{"from": 1, "to": 0}, {"source": "step0", "target": "2"}]}',
        '{"output": {edges: ["step1 -> step0", ["pour", "drink"]]}}',
        'With {braces} first.\n{"edges": [[1.0, 0], [0, 2], [0, 2], [true, 1], [5]]}',
    ],
)
def test_edges_respelled(text):
    reading = read("proscript_edges", GOAL, text)
    assert (reading.structure.edges, reading.complete) == (((1, 0), (0, 2)), True)


@pytest.mark.parametrize("steps", ['["a", "b"]', '{"step0": "a", "step1": "b"}', '[{"text": "a"}, {"step": "b"}]'])
def test_steps_respelled(steps):
    script = read("proscript_script", Goal("tea", 2), f'{{"steps": {steps}, "edges": [[0, 1]]}}').structure
    assert (script.steps, script.edges) == (("a", "b"), ((0, 1),))


@pytest.mark.parametrize(
    "states",
    [
        '{"ice": "?", "water": null}, {"ice": "does not exist", "water": "cup"}',
        '{"places": {"ICE": "UNK"}}, {"places": [{"name": "ice", "place": null}, ["water", "cup"]]}',
    ],
)
def test_states_respelled(states):
    assert read("propara", ICE, f'{{"states": [{states}]}}').structure.places == (("?", None), (None, "cup"))


@pytest.mark.parametrize("tail", ["", ", [", ', ["c", "is', ', ["c", "is a"', ', ["c", "is a", "d"', "\nSorry."])
def test_what_came_before_a_cut_is_kept_and_no_half_edge(tail):
    text = '{"edges": [{"source": "a", "relation": "is a", "target": "b"}' + tail
    reading = read("explagraphs", Argument("x", "y", "support"), text)
    assert (reading.structure.edges, reading.complete) == ((("a", "is a", "b"),), False)


def test_a_number_that_may_be_cut_is_no_number():
    assert read_literal('{"a": [1, 2, 3', 0).value == {"a": ["1", "2"]}


def test_deep_nesting_over_many_lines_is_only_unreadable():
    assert read("proscript_edges", GOAL, '{"edges":\n' + "[\n" * 20_000).structure is None


@pytest.mark.parametrize(
    "end", ["step0: Boil the water.", "0: boil", "boil the water", "boil_the_water", "Boil, the water"]
)
def test_an_edge_may_name_a_step_in_other_signs(end):
    goal, form = Goal("make tea", 2, ("Boil the water.", "make tea")), setup(f"{SAMPLE_EDGES}_json").format
    assert form.read(goal, json.dumps({"edges": [[end, 1]]})).structure == Script(goal.steps, ((0, 1),))
    assert form.read(goal, json.dumps({"edges": [["boil the milk", 1]]})).structure.edges == ((2, 1),)
