"""A score agrees with what the user's own validator makes of an answer."""

import ast
import datetime
import enum
import json
from typing import Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, model_validator

from cocogen_tasks import CocogenError, Example, Prompt
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.core.strictness import OPENAI, for_servers
from cocogen_tasks.formats import DocumentFormat, notations
from lm_eval_plugins import score
from tests.support import orders, schemas
from tests.support.command import write_lines


class Speed(str, enum.Enum):
    EXPRESS = "express"
    SLOW = "slow"


class Booking(BaseModel):
    seats: int = Field(1, ge=1, le=9)
    guest_name: str = Field(alias="guestName", pattern=r"^\p{L}+$")
    country: Literal["US", "NO"] = "US"
    starts: datetime.datetime
    day: datetime.date | None = None
    lasts: datetime.timedelta = datetime.timedelta(minutes=90)
    speed: Speed = Speed.SLOW
    place: tuple[int, str] = (1, "A")

    @model_validator(mode="after")
    def _express_is_for_few(self):
        if self.speed == Speed.EXPRESS and self.seats > 2:
            raise ValueError("express takes two at most")
        return self


LEAST = {"guestName": "Zoë", "starts": "2027-03-01T09:30:00"}
FULL = Booking(**LEAST).model_dump(mode="json", by_alias=True)


def scored(tmp_path, gold, answer, schema=Booking):
    data = write_lines(tmp_path / "a.jsonl", [{"input": "?", "output": gold}])
    return score("cocogen_schema_json", {"0": json.dumps(answer)}, schema=schema, data=data).examples().iloc[0]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        (LEAST, FULL),
        (FULL, LEAST),
        (Booking(**LEAST).model_dump(mode="json"), LEAST),
        (LEAST, LEAST | {"lasts": "PT90M"}),
        (LEAST | {"lasts": "PT2H"}, LEAST | {"lasts": "PT120M"}),
        (LEAST | {"starts": "2027-03-01T09:30:00Z"}, LEAST | {"starts": "2027-03-01T10:30:00+01:00"}),
    ],
)
def test_what_the_validator_takes_as_equal_is_exact_and_valid(tmp_path, gold, answer):
    assert scored(tmp_path, gold, answer)[["exact", "field_f1", "valid"]].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("gold", "answer", "valid"),
    [
        ({"seats": 2}, {}, 1),
        ({}, {"seats": 2}, 1),
        ({}, {"lasts": "PT9M"}, 1),
        ({}, {"seats": 10}, 0),
        ({}, {"seats": 3, "speed": "express"}, 0),
    ],
)
def test_what_it_takes_as_different_is_not(tmp_path, gold, answer, valid):
    assert scored(tmp_path, LEAST | gold, LEAST | answer)[["exact", "valid"]].tolist() == [0, valid]


def test_what_only_our_repairs_make_equal_is_exact_and_not_valid(tmp_path):
    gold, answer = {"speed": "express", "day": "2027-03-01"}, {"speed": "Express", "day": "March 1, 2027"}
    row = scored(tmp_path, LEAST | gold, LEAST | answer)
    assert row[["exact", "valid", "well_formed", "flags"]].tolist() == [1, 0, 0, ["repaired"]]


def test_a_strict_schema_allows_a_time_with_no_zone():
    strict = for_servers({"properties": {"at": {"type": "string", "format": "date-time"}}, "required": ["at"]}, OPENAI)
    checker = jsonschema.Draft202012Validator(strict, format_checker=jsonschema.FormatChecker())
    assert [checker.is_valid({"at": at}) for at in ("2027-03-01T09:30:00", "2027-03-01T09:30:00Z", "soon")] == [
        True,
        True,
        False,
    ]


def test_a_schema_in_yaml_with_openapis_words(tmp_path):
    (schema := tmp_path / "schema.yaml").write_text(
        "properties:\n  land: {enum: [SE, NO]}\n  note: {type: string, nullable: true}\n  other: {$ref: '#own'}\n"
        "$defs:\n  own: {$anchor: own, type: integer}\n"
    )
    document = {"land": "NO", "note": None, "other": 3}
    assert scored(tmp_path, document, document, str(schema))[["exact", "valid", "well_formed"]].tolist() == [1, 1, 1]


@pytest.mark.parametrize("notation", ["code", "json", "yaml", "xml", "text"])
def test_every_format_is_told_the_same_bounds_patterns_and_defaults(notation):
    preamble = DocumentFormat(SchemaBenchmark(schema_of(Booking)[0]).codec, notations.built_in()[notation]).preamble(
        "?"
    )
    for told in ("at least 1", "at most 9", r"^\p{L}+$", "US", "PT1H30M", "slow"):
        assert told in preamble
    if notation == "code":
        assert 'country: Literal["US", "NO"] = "US"' in preamble
        assert "kw_only=True" in preamble
        ast.parse(preamble)


@given(st.data())
def test_an_exact_answer_gives_an_object_that_the_schema_allows(data):
    schema = data.draw(schemas.SCHEMAS)
    gold = data.draw(schemas.documents(schema))
    changes = [
        str.upper,
        str.strip,
        lambda text: text.replace("null", '""'),
        lambda text: text.replace("[]", "null"),
        lambda text: text.replace("true", '"true"'),
    ]
    benchmark = SchemaBenchmark(schema_of(schema)[0])
    text = data.draw(st.sampled_from(changes))(json.dumps(gold, ensure_ascii=False))
    answer = DocumentFormat(benchmark.codec, notations.built_in()["json"]).read("?", text).structure
    if answer is not None and benchmark.measure(Example("0", "?", gold), answer, Rules()).statistics["exact"] == 1:
        jsonschema.validate(answer, schema)


@pytest.fixture
def prompt(cocogen, server, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [{"input": f"Row {at}", "output": LEAST} for at in range(6)])
    server.answer = lambda body: json.dumps(LEAST)
    own = orders.flags({"schema": f"{__file__}:Booking", "data": data})
    cocogen("run", *own, *server.flags(), "--formats", "json", "--shots", 1, "-o", tmp_path / "runs")
    cocogen("export", tmp_path / "runs", "--to", "prompt", "-o", tmp_path / "prompt.json")
    return Prompt.load(tmp_path / "prompt.json")


def test_parse_gives_what_was_scored_from_any_providers_message(prompt):
    from anthropic.types import Message
    from openai.types.chat import ChatCompletionMessage

    answer = LEAST | {"speed": "Express", "day": "March 1, 2027"}
    call = {"id": "a", "type": "function", "function": {"name": "answer", "arguments": json.dumps(answer)}}
    use = {"type": "tool_use", "id": "a", "name": "answer", "input": answer}
    messages = [
        json.dumps(answer),
        {"choices": [{"message": {"content": json.dumps(answer)}}]},
        ChatCompletionMessage(role="assistant", tool_calls=[call]),
        Message(
            id="a",
            type="message",
            role="assistant",
            model="m",
            content=[use],
            usage={"input_tokens": 1, "output_tokens": 1},
        ),
    ]
    for message in messages:
        assert prompt.parse(message) == LEAST | {"speed": "express", "day": "2027-03-01"}
        assert prompt.parse(message, into=Booking) == Booking(**LEAST, speed="express", day="2027-03-01")
    for text, said in [(json.dumps(LEAST | {"seats": 0}), "seats"), ("No.", "No answer could be read")]:
        with pytest.raises(CocogenError, match=said):
            prompt.parse(text, into=Booking)
