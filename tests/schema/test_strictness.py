"""A schema that is sent, against what the providers' own SDKs make of the same Pydantic model."""

import datetime
import enum
import json
import re
from pathlib import Path
from typing import Annotated, Literal

import jsonschema
import pytest
from anthropic import transform_schema
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher
from openai.lib._pydantic import to_strict_json_schema
from pydantic import UUID4, BaseModel, Field, HttpUrl, create_model

from cocogen_tasks.core.shapes import TEXT, Shape, object_of
from cocogen_tasks.core.strictness import ANTHROPIC, LOCAL, OPENAI, for_servers
from lm_eval_plugins import load
from tests.support import orders
from tests.support.command import write_lines


class Tide(enum.Enum):
    LOW = "low"


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


#: A type, and a value of it as JSON.
PLAIN = st.sampled_from(
    [
        *((str, "a"), (Annotated[int, Field(ge=1)], 2), (Tide, "low"), (set[str], ["a"]), (Path, "a/b")),
        *((HttpUrl, "https://example.org"), (UUID4, "7c9e6679-7425-40de-944b-e07fc1f90ae7")),
        *(
            (datetime.datetime, "2027-01-02T03:04:05"),
            (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "dog"}),
        ),
    ]
)


@st.composite
def models(draw, inner):
    members = draw(st.lists(inner, min_size=1, max_size=3))
    notes = [draw(st.sampled_from([{}, {"description": "Said."}])) for _ in members]
    fields = {f"f{at}": (kind, Field(**notes[at])) for at, (kind, _) in enumerate(members)}
    return create_model(f"M{draw(st.uuids()).hex}", **fields), {f"f{at}": one for at, (_, one) in enumerate(members)}


def _around(inner):
    return (
        models(inner) | inner.map(lambda one: (list[one[0]], [one[1]])) | inner.map(lambda one: (one[0] | None, None))
    )


MODELS = models(st.recursive(PLAIN, _around, max_leaves=5))


def places(schema):
    yield schema
    below = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for part in below + [schema["items"]] * ("items" in schema) if "items" in schema else below:
        yield from places(part)


def outline(schema):
    """By path, the members that are required, and whether there may be others."""
    return {
        (path, tuple(one.get("required", ())), one.get("additionalProperties"))
        for path, place in Shape.of(schema).walk(once=False)
        for one in place.options
        if one.get("type") == "object"
    }


@given(MODELS)
def test_it_is_as_strict_as_the_sdks_and_allows_the_gold(drawn):
    model, gold = drawn
    for dialect, theirs in ((OPENAI, to_strict_json_schema(model)), (ANTHROPIC, transform_schema(model))):
        ours = for_servers(model.model_json_schema(), dialect)
        assert outline(ours) == outline(theirs)
        jsonschema.validate(gold, ours, format_checker=jsonschema.FormatChecker())
        for place in places(ours):
            assert "$ref" not in place or len(place) == 1
            assert not place.keys() & {"uniqueItems", "oneOf", "allOf", "default", "discriminator"}
            assert place.get("format") not in ("uri", "uuid4", "path")
    # Anthropic's SDK moves all that is refused into descriptions. It moves patterns too, though the API takes them.
    moved = [place.get("description", "").partition("{")[2] for place in places(transform_schema(ours))]
    assert all(re.fullmatch(r"(pattern: \S+)?", one) for one in moved)
    assert not LLMatcher.validate_grammar(
        LLMatcher.grammar_from_json_schema(for_servers(model.model_json_schema(), LOCAL))
    )


A, B = ({"type": "object", "properties": {name: TEXT}, "required": [name]} for name in "ab")
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node", "description": "On."}}}


@pytest.mark.parametrize("dialect", [OPENAI, ANTHROPIC])
@pytest.mark.parametrize(
    ("schema", "allowed", "refused"),
    [
        ({"allOf": [A, B]}, {"a": "", "b": ""}, {"a": ""}),
        ({"anyOf": [A, B]}, {"items": {"b": ""}}, {"b": ""}),
        ({"type": "array", "items": {"$ref": "#"}}, {"items": [[[]]]}, {"items": [{"items": []}]}),
        (object_of(a={"prefixItems": [TEXT, {"type": "integer"}], "type": "array"}), {"a": ["", 1]}, {"a": [None]}),
        (object_of(a={"$ref": "#/properties/b"}, b=A), {"a": {"a": ""}, "b": {"a": ""}}, {"a": {}, "b": {"a": ""}}),
        (object_of(a={"anyOf": [{"$ref": "#/$defs/Node"}, TEXT]}) | {"$defs": {"Node": NODE}}, {"a": ""}, {"a": 1}),
    ],
)
def test_schemas_that_no_model_gives(dialect, schema, allowed, refused):
    sent = for_servers(schema, dialect)
    assert (sent["type"], "anyOf" in sent) == ("object", False)
    assert [jsonschema.Draft202012Validator(sent).is_valid(one) for one in (allowed, refused)] == [True, False]
    assert all(place["additionalProperties"] is False for place in places(sent) if "properties" in place)


def constrained(cocogen, server, tmp_path, schema, gold, client="local-chat-completions", status=0):
    data = write_lines(tmp_path / "a.jsonl", [{"input": "?", "output": gold}])
    own = orders.flags({"schema": json.dumps(schema), "data": data})
    flags = ("--constrained", "--shots", 0, "-o", tmp_path / "runs")
    return cocogen("run", *own, *server.flags(client), *flags, status=status)


@pytest.mark.parametrize(
    ("schema", "gold", "written"),
    [
        ({"type": "array", "items": A}, [{"a": "x"}], {"items": [{"a": "x"}]}),
        ({"anyOf": [A, B]}, {"b": "x"}, {"items": {"b": "x"}}),
        (
            {"properties": {"a": TEXT, "b": TEXT, "c": {"type": "integer", "default": 1}}},
            {"a": "x"},
            {"a": "x", "b": None, "c": 1},
        ),
    ],
)
def test_a_right_model_scores_one_under_the_strict_form(cocogen, server, tmp_path, schema, gold, written):
    def answer(body):
        sent = body["tools"][0]["function"] if "tools" in body else body["response_format"]["json_schema"]
        jsonschema.validate(written, sent.get("schema") or sent["parameters"])
        return json.dumps(written) if sent["strict"] else ""

    server.answer = answer
    constrained(cocogen, server, tmp_path, schema, gold)
    assert load(tmp_path / "runs").examples()[["exact", "valid"]].to_numpy().tolist() == [[1, 1]] * 2


@pytest.mark.parametrize("client", ["openai-chat-completions", "anthropic-chat"])
def test_a_map_is_never_called_constrained(cocogen, server, tmp_path, monkeypatch, client):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "made-up")
    schema = object_of(sizes={"type": "object", "additionalProperties": TEXT})
    assert "any names at sizes" in "".join(constrained(cocogen, server, tmp_path, schema, {"sizes": {}}, client, 1))
    assert not server.bodies
