"""Schemas and data, as people write and save them."""

import json

import pandas as pd
import pytest

from cocogen_tasks import CocogenError
from tests.support.command import write_lines
from tests.support.orders import ROWS, SUFFIXES, copied, flags, setup_of

TREE = """
from __future__ import annotations
from dataclasses import dataclass, field
from typing import Literal
from colours import Colour

@dataclass
class Leaf:
    kind: Literal["leaf"]
    colour: Colour

@dataclass
class Tree:
    "A tree of any depth."
    kind: Literal["tree"]
    children: list[Tree | Leaf] = field(default_factory=list)
    notes: dict[str, int | str] = field(default_factory=dict)
"""
LEAF = {"kind": "leaf", "colour": "NO"}
GROWN = {
    "kind": "tree",
    "children": [{"kind": "tree", "children": [LEAF]}, LEAF],
    "notes": {"R&D <lab>": "010", "n": 10},
}


@pytest.fixture
def options(tmp_path):
    return copied(tmp_path)


def examples(options, data, **more):
    return [(one.input, one.gold) for one in setup_of(options | {"data": str(data)} | more).split.examples]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_recursive_dataclass_that_imports_its_neighbour(tmp_path, suffix):
    (tmp_path / "trees.py").write_text(TREE)
    (tmp_path / "colours.py").write_text('import enum\nColour = enum.Enum("Colour", {"NONE": "NO", "RED": "red"})')
    data = write_lines(tmp_path / "a.jsonl", [{"input": "a tree", "output": GROWN}])
    own = setup_of({"schema": f"{tmp_path}/trees.py:Tree", "data": data}, suffix)
    reading = own.format.read("a tree", own.format.target("a tree", GROWN))
    assert (reading.structure, reading.well_formed) == (GROWN, True)
    assert "A tree of any depth." in own.format.preamble("")
    assert own.format.example(*own.benchmark.shape())


def test_a_schema_is_the_same_as_a_class_a_file_or_a_response_format(options, tmp_path):
    schema = setup_of(options).benchmark.schema
    (tmp_path / "plain.json").write_text(json.dumps(schema))
    (tmp_path / "sent.json").write_text(
        json.dumps({"type": "json_schema", "json_schema": {"name": "a", "schema": schema}})
    )
    for given in (tmp_path / "plain.json", str(tmp_path / "sent.json"), schema, json.dumps(schema)):
        assert setup_of(options | {"schema": given}).benchmark.schema == schema


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("{folder}/orders.py", "It has: Item, Order"),
        ("{folder}/orders.py:Ordre", "has no Ordre"),
        ("{folder}/none.py:Order", "does not exist"),
        ("{folder}/none.json", "does not exist"),
        ('{"type": "string"}', "must describe an object or a list"),
        ('{"type": "objekt"}', "not a valid JSON Schema"),
        ('{"properties": {"a": {"$ref": "other.json"}}}', "not a place inside it"),
    ],
)
def test_a_bad_schema_is_named(options, tmp_path, schema, message):
    with pytest.raises(CocogenError, match=message):
        setup_of(options | {"schema": schema.replace("{folder}", str(tmp_path))})


def test_every_way_to_save_the_rows_gives_the_same_examples(options, tmp_path):
    frame = pd.DataFrame({"Email": row["input"], "Expected order": row["output"], "score": 1} for row in ROWS)
    as_text = frame.drop(columns="score").assign(**{"Expected order": frame["Expected order"].map(json.dumps)})
    frame.to_json(tmp_path / "a.json", orient="records", indent=2)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.drop(columns="score").to_csv(tmp_path / "python.csv")
    as_text.to_parquet(tmp_path / "text.parquet")
    as_text.to_csv(tmp_path / "excel.csv", sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    spread = pd.DataFrame({"message": row["input"], **row["output"]} for row in ROWS)
    spread.assign(items=spread["items"].map(json.dumps)).to_csv(tmp_path / "spread.csv", index=False)
    (tmp_path / "within.json").write_text(json.dumps({"name": "orders", "examples": ROWS}))
    expected = [(row["input"], row["output"]) for row in ROWS]
    for name in ("a.json", "a.parquet", "python.csv", "text.parquet", "excel.csv", "spread.csv", "within.json"):
        assert examples(options, tmp_path / name) == expected, name


def test_ambiguous_fields_are_named_and_can_be_chosen(options, tmp_path):
    rows = [{"id": "a", "subject": "s", "body": "b", "gold": ROWS[0]["output"], "guess": ROWS[1]["output"]}]
    data = write_lines(tmp_path / "a.jsonl", rows)
    with pytest.raises(CocogenError, match=r"both gold and guess .* --answer-field"):
        examples(options, data)
    assert examples(options, data, answer_field="guess", input_field="subject,body") == [
        ({"subject": "s", "body": "b"}, ROWS[1]["output"])
    ]
    assert examples(options, data, answer_field="gold", input_field="body") == [("b", ROWS[0]["output"])]


def test_bad_gold_is_listed_by_line_and_path_before_any_model_is_asked(cocogen, server, options, tmp_path):
    good = ROWS[0]["output"]
    bad = [
        good | {"items": [{"product": "a", "quantity": "two"}]},
        {"items": []},
        good | {"deliver_by": "soon"},
        "{oops",
    ]
    write_lines(tmp_path / "orders.jsonl", [ROWS[1], *({"input": "a", "output": one} for one in bad)])
    lines = cocogen("run", *server.flags(), *flags(options), "-o", tmp_path / "out", status=2).err.splitlines()
    wanted = [
        "2: items[0].quantity: 'two'",
        "3: the answer: 'customer' is a required",
        "4: deliver_by: 'soon'",
        "5: the answer is not",
    ]
    assert [part in line for part, line in zip(wanted, lines, strict=True)] == [True] * 4
    assert not server.bodies


def test_a_row_is_never_among_its_own_shots(options, tmp_path):
    write_lines(tmp_path / "orders.jsonl", [*ROWS[:3], {"input": ROWS[0]["input"], "output": ROWS[3]["output"]}])
    own = setup_of(options)
    assert len(own.examples) == 4
    for query in own.examples:
        assert (shots := own.shots(query, own.default_shots, 1))
        assert query.input not in [shot.input for shot in shots]


def test_a_folder_has_its_shots_in_train(options, tmp_path):
    write_lines(tmp_path / "split/train.jsonl", ROWS[:5])
    write_lines(tmp_path / "split/test.jsonl", ROWS[5:])
    own = setup_of(options | {"data": tmp_path / "split"})
    assert ([one.input for one in own.pool], len(own.examples)) == ([row["input"] for row in ROWS[:5]], len(ROWS) - 5)
