import json
from pathlib import Path

import pytest

from cocogen_tasks.benchmarks.schema.wording import descriptions_of, with_descriptions
from cocogen_tasks.core.shapes import Shape
from tests.improve.test_search import assert_ships_what_was_measured, untouched_in
from tests.support.improving import answering, improve, numbers_in, text_in
from tests.support.server import Raw

HINT = 'Read the {{ label }} "twice".'
FLAGS = ("--proposer", "wise", "--max-requests", 900, "--json")


def proposing(server, where, is_right):
    """The proposer has the hint only for the instructions, or only for a field."""
    answering(server, is_right)
    answer = server.answer

    def propose(body):
        is_meant = ("description of town" in text_in(body)) == (where == "field") and "of number" not in text_in(body)
        return f"<think>Hm.</think>```\n{HINT if is_meant else 'Do well.'}\n```"

    server.answer = lambda body: propose(body) if body["model"] == "wise" else answer(body)


@pytest.mark.parametrize(("where", "formats"), [("instructions", "json"), ("field", "json"), ("instructions", "a.txt")])
def test_a_proposal_is_a_candidate_like_any_other(cocogen, server, where, formats):
    Path("a.txt").write_text("Read: {input}")
    proposing(server, where, lambda body: HINT in text_in(body))
    outcome = improve(cocogen, server, *FLAGS, formats=formats).json
    assert outcome["improved"] and "reworded" in outcome["winner"]["name"] and len(server.bodies) <= 900
    assert HINT in outcome["winner"]["wording"].values() and "may have quoted your rows" in " ".join(outcome["summary"])
    asked = [body for body in server.bodies if body["model"] == "wise"]
    assert 'should be "' not in text_in(asked[0]) and "town should be" in text_in(asked[0])
    assert not any(untouched_in(outcome).intersection(numbers_in(body)) for body in asked)
    assert_ships_what_was_measured(outcome, server)
    assert (f"town (text, optional): {HINT}" in text_in(server.bodies[-1])) == (where == "field")
    assert improve(cocogen, server, *FLAGS, formats=formats).json == outcome and not server.bodies
    cocogen("compare", outcome["runs"], "yours", "winner")


def test_proposals_that_do_not_help_leave_yours(cocogen, server):
    proposing(server, "field", lambda body: numbers_in(body)[-1] % 2)
    outcome = improve(cocogen, server, *FLAGS).json
    assert not outcome["improved"] and any(body["model"] == "wise" for body in server.bodies)


def test_a_function_can_propose(cocogen, server):
    Path("wise.py").write_text(f"def propose(text):\n    return {HINT!r} if 'Parcel' in text else ''")
    answering(server, lambda body: HINT in text_in(body))
    assert improve(cocogen, server, *FLAGS, "--proposer", "wise.py:propose").json["improved"]


def test_a_proposer_that_fails_is_an_error(cocogen, server):
    answering(server, lambda body: False)
    answer = server.answer
    server.answer = lambda body: Raw(404, {"error": "no such model"}) if body["model"] == "wise" else answer(body)
    said = improve(cocogen, server, *FLAGS, status=2).err
    assert "The proposer wise failed" in said and "no such model" in said


def test_without_the_extra_nothing_is_asked(cocogen, server, monkeypatch):
    monkeypatch.setattr("cocogen_tasks.core.errors.find_spec", lambda name: None)
    assert '".[gepa]"' in improve(cocogen, server, *FLAGS, status=2).err and not server.bodies


def test_a_description_reaches_a_field_behind_a_list_and_a_reference():
    item = {"type": "object", "properties": {"price": {"type": "number", "description": "Old"}}}
    schema = {"properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/Item"}}}, "$defs": {"Item": item}}
    written = json.dumps(schema)
    assert descriptions_of(Shape.of(with_descriptions(schema, {"items.price": "New"})))["items.price"] == "New"
    assert json.dumps(schema) == written
