"""A class's meaning in full: two answers that it turns into equal instances get one score."""

import dataclasses
import datetime
import json
import uuid
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    computed_field,
    field_validator,
)

from cocogen_tasks import Example
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.formats import DocumentFormat, notations
from lm_eval_plugins import load, run, score
from tests.support.command import write_lines


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    lives: int = 1


class Visit(BaseModel):
    owner: str = Field(validation_alias=AliasChoices("owner", "keeper", AliasPath("people", 0)))
    town: str = Field(validation_alias=AliasPath("address", "town"))
    pet: Cat | Dog
    care: list[str] = Field(default_factory=lambda: ["weigh"])
    fee: Annotated[float, Field(multiple_of=0.01)] = 19.99
    owed: Decimal = Decimal(0)
    shots: set[int] = Field(default_factory=set)
    paid: bool = False
    chip: str = "none"
    note: str = Field(default_factory=lambda data: f"for {data.get('owner')}")

    @field_validator("chip")
    @classmethod
    def _without_hyphens(cls, chip):
        return chip.replace("-", "")

    @computed_field
    @property
    def initial(self) -> str:
        return self.owner[:1]


#: For each field, its values, each with the ways in which an answer may write it.
WAYS = [
    [[{"owner": name}, {"keeper": name}, {"people": [name]}] for name in ("Ann", "Bo")],
    [[{"address": {"town": town}}, {"address": {"town": town}, "remark": "Hi"}] for town in ("Ely", "Rye")],
    [
        [{"pet": {"kind": "cat"}}, {"pet": {"kind": "cat", "lives": 9}}, {"pet": {"lives": "9"}}],
        [{"pet": {"kind": "dog"}}, {"pet": {"kind": "dog", "lives": 1}}],
        [{"pet": {"kind": "dog", "lives": 9}}, {"pet": {"kind": "dog", "lives": 9.0}}],
    ],
    [[{}, {"care": ["weigh"]}], [{"care": []}], [{"care": ["wash"]}]],
    [[{}, {"fee": 19.99}, {"fee": "19.99"}], [{"fee": 0.07}]],
    [[{}, {"owed": 0}, {"owed": "0.00"}], [{"owed": 4.5}, {"owed": "4.50"}]],
    [[{}, {"shots": []}], [{"shots": [1, 2]}, {"shots": [2, 1, 2]}]],
    [[{}, {"paid": False}, {"paid": "off"}, {"paid": 0}], [{"paid": True}, {"paid": "y"}, {"paid": 1}]],
    [[{"chip": "A12"}, {"chip": "A-1-2"}], [{"chip": "B7"}]],
    [[{}, {"initial": "Z"}]],
]
BENCHMARK = SchemaBenchmark(schema_of(Visit)[0], kind=Visit)
VALUES = st.tuples(*map(st.sampled_from, WAYS))


def answers(values):
    return st.tuples(*map(st.sampled_from, values)).map(lambda parts: {k: v for one in parts for k, v in one.items()})


def statistics(gold, answer, benchmark=BENCHMARK):
    reading = DocumentFormat(benchmark.codec, notations.built_in()["json"]).read("?", json.dumps(answer))
    return benchmark.measure_reading(Example("0", "?", gold), reading, Rules())[1].statistics


@settings(max_examples=200)
@given(st.data(), VALUES, VALUES, st.booleans())
def test_two_answers_that_give_equal_instances_get_one_score(data, of_gold, of_answers, are_alike):
    wanted = Visit.model_validate(data.draw(answers(of_gold)))
    gold = wanted.model_dump(mode="json", exclude={"initial"}, exclude_unset=data.draw(st.booleans()))
    first, second = (data.draw(answers(of_gold if are_alike else of_answers)) for _ in range(2))
    assert Visit.model_validate(first) == Visit.model_validate(second)
    assert statistics(gold, first) == statistics(gold, second)
    assert statistics(gold, first)["valid"] == 1
    assert statistics(gold, first)["exact"] == (Visit.model_validate(first) == wanted)


LEAST = {"owner": "Ann", "address": {"town": "Ely"}, "pet": {"kind": "dog"}}


def scored(tmp_path, schema, gold, answer):
    data = write_lines(tmp_path / "a.jsonl", [{"input": "?", "output": gold}])
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return score("cocogen_schema_json", {"0": text}, schema=schema, data=data).examples().iloc[0]


@pytest.mark.parametrize("schema", [Visit, schema_of(Visit)[0]], ids=["the class", "its stored schema"])
@pytest.mark.parametrize(
    ("answer", "exact"),
    [
        (LEAST, 1),
        ({"keeper": "Ann", "town": "Ely", "pet": {"kind": "dog", "lives": 1}, "care": ["weigh"], "fee": 19.99}, 1),
        ({"people": ["Ann"], "address": {"town": "Ely"}, "pet": {"kind": "dog"}, "owed": "$0.00"}, 1),
        (LEAST | {"pet": {"kind": "dog", "lives": 9}}, 0),
        (LEAST | {"pet": {}}, 0),
        (LEAST | {"pet": {"kind": "cat", "lives": 1}}, 0),
        (LEAST | {"care": []}, 0),
    ],
)
def test_gold_that_the_class_dumped(tmp_path, schema, answer, exact):
    gold = Visit.model_validate(LEAST).model_dump(mode="json", exclude={"note"})
    assert scored(tmp_path, schema, gold, answer)[["exact"]].tolist() == [exact]


def test_one_refused_value_costs_no_other(tmp_path):
    row = scored(
        tmp_path, Visit, LEAST, {"keeper": "Ann", "address": {"town": "Ely"}, "pet": LEAST["pet"], "fee": 0.005}
    )
    assert row[["field_recall", "field_precision", "valid"]].tolist() == [1, 0.75, 0]


@dataclasses.dataclass
class Ticket:
    day: datetime.date
    seats: int = 1
    code: uuid.UUID = dataclasses.field(default_factory=uuid.uuid4)


class Login(BaseModel):
    model_config = ConfigDict(extra="forbid")
    word: SecretStr
    since: datetime.date = Field(default_factory=datetime.date.today)


def test_what_a_class_makes_anew_or_hides_is_not_scored_by_that(tmp_path):
    day = {"day": "2027-01-05"}
    assert [scored(tmp_path, Ticket, day, answer).field_f1 for answer in (day, day | {"seats": 2})] == [1, 2 / 3]
    assert [scored(tmp_path, Login, {"word": "a"}, {"word": word}).exact for word in "ab"] == [1, 0]
    assert "default" not in json.dumps([schema_of(Login)[0], schema_of(Ticket)[0]["properties"]["code"]])


@pytest.mark.parametrize(
    ("text", "with_class", "with_schema"),
    [
        ('{"day": "2027-01-05"}', 1, 1),
        ('Sure!\n```json\n{"day": "2027-01-05"}\n```', 1, 1),
        ('{"day": "2027-01-05", "seats": "1"}', 1, 0),
        ('{"day": "Jan 5, 2027"}', 0, 0),
        ('{"Day": "2027-01-05"}', 0, 0),
        ('{"day": "2027-01-05", "seats": null}', 0, 0),
        ('{"ticket": {"day": "2027-01-05"}}', 0, 0),
        ("{'day': '2027-01-05',}", 0, 0),
    ],
)
def test_valid_is_of_what_the_model_wrote(tmp_path, text, with_class, with_schema):
    for schema, valid in ((Ticket, with_class), (schema_of(Ticket)[0], with_schema)):
        row = scored(tmp_path, schema, {"day": "2027-01-05"}, text)
        assert (row.field_f1, row.valid, "repaired" in row["flags"]) == (1, valid, not with_schema)
        assert with_schema or not row.well_formed


def test_a_null_that_a_strict_schema_forces_is_no_fault(tmp_path):
    schema = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["a"]}
    data = write_lines(tmp_path / "a.jsonl", [{"input": "?", "output": {"a": "x"}}])
    answers = {"0": '{"a": "x", "b": null}'}
    valid = [
        score("cocogen_schema_json", answers, schema=schema, data=data, constrained=own).examples().valid[0]
        for own in (True, False)
    ]
    assert valid == [1, 0]


def test_what_the_class_made_of_an_answer_outlasts_a_corrected_label(tmp_path):
    rows = [{"input": f"Row {at}", "output": LEAST | {"chip": "A12", "note": "x"}} for at in range(3)]
    answer = LEAST | {"chip": "A-1-2", "note": "x", "owner": "Bo"}
    run(schema=Visit, data=rows, models={"first": lambda text: answer}, output=tmp_path)
    rows[0]["output"] |= {"owner": "Bo"}
    run(schema=Visit, data=rows, models={"second": lambda text: dict(answer)}, output=tmp_path)
    assert load(tmp_path).examples().groupby("model").exact.sum().tolist() == [1, 1]


def test_an_instance_that_a_function_returns_is_valid(tmp_path):
    rows = [{"input": "?", "output": LEAST}]
    ran = run(schema=Visit, data=rows, models={"mine": lambda text: Visit(**LEAST)}, output=tmp_path)
    assert ran.examples()[["exact", "valid"]].to_numpy().tolist() == [[1, 1]]


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    first_name: str = Field(alias="firstName")


def test_a_class_that_allows_more_members_keeps_its_aliases_and_those_members(tmp_path):
    answers = [{"firstName": "Al", "age": age} for age in (3, 4)]
    assert [scored(tmp_path, Open, {"first_name": "Al", "age": 3}, one).field_f1 for one in answers] == [1, 0.5]


def test_patterns_of_names_and_references_to_an_id(tmp_path):
    count = {"$id": "count.json", "$ref": "#/$defs/whole", "$defs": {"whole": {"type": "integer"}}}
    stock = {"patternProperties": {r"^\p{L}+$": {"$ref": "count.json"}}, "additionalProperties": False}
    schema = {
        "$id": "https://example.com/shop.json",
        "properties": {"stock": stock, "$id": {"$ref": "https://example.com/count.json#/$defs/whole"}},
        "$defs": {"count": count},
    }
    gold = {"stock": {"Äpfel": 3}, "$id": 1}
    answers = (gold, gold | {"stock": {"Äpfel": "x"}}, gold | {"stock": {"3": 3}})
    assert [scored(tmp_path, schema, gold, answer).valid for answer in answers] == [1, 0, 0]
