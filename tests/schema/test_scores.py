import json
import random
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import CocogenError, Example
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.core.shapes import TEXT, object_of
from lm_eval_plugins import score
from tests.support.command import write_lines

NUMBER, DATE = {"type": "number"}, {"type": "string", "format": "date"}


def measured(schema, gold, answer):
    return SchemaBenchmark(schema_of(schema)[0]).measure(Example("0", "", gold), answer, Rules())


def counts(schema, gold, answer):
    fields = measured(object_of(a=schema), {"a": gold}, {"a": answer}).fields
    return [sum(own[at] for own in fields.values()) for at in range(4)]


def test_a_worked_score(tmp_path):
    item = object_of(sku=TEXT, quantity={"type": "integer"}, price={"type": ["number", "null"]})
    schema = object_of(
        buyer=TEXT, day=DATE, remark={"type": ["string", "null"]}, items={"type": "array", "items": item}
    )

    def order(buyer, remark, *items):
        rows = [dict(zip(item["properties"], one, strict=True)) for one in items]
        return {"buyer": buyer, "day": "2027-01-05", "remark": remark, "items": rows}

    data = write_lines(
        tmp_path / "a.jsonl", [{"input": "?", "output": order("Acme", None, ("a", 1, 2.5), ("b", 4, 70.0))}]
    )
    answer = order("ACME ", "soon", ("c", 3, 1.0), ("b", 4, "70"), ("a", 2, None))
    results = score("cocogen_schema_json", {"0": json.dumps(answer)}, schema=schema, data=data)
    row = results.examples().iloc[0]
    assert row[["field_precision", "field_recall", "field_f1", "exact"]].tolist() == pytest.approx(
        [6 / 11, 6 / 8, 12 / 19, 0]
    )
    fields = results.fields().set_index("field")[["right", "wrong", "missing", "extra"]]
    assert (fields.loc["items.price"].tolist(), fields.sum().tolist()) == ([1, 0, 1, 1], [6, 1, 1, 4])


@pytest.mark.parametrize(("completion", "value"), [("{}", 1), ('{"a": ""}', 1), ("I can't.", 0), ('{"a": "b"}', 0)])
def test_an_empty_answer_is_right_for_empty_gold_and_an_unreadable_one_is_not(tmp_path, completion, value):
    data = write_lines(tmp_path / "a.jsonl", [{"input": "?", "output": {}}])
    row = (
        score("cocogen_schema_json", {"0": completion}, schema={"properties": {"a": TEXT}}, data=data)
        .examples()
        .iloc[0]
    )
    assert row[["field_f1", "field_precision", "field_recall", "exact"]].tolist() == [value] * 4


@pytest.mark.parametrize(
    ("schema", "gold", "same", "other"),
    [
        (TEXT, "New  York", " new york", "Newark"),
        (TEXT, "010", "010", 10),
        (TEXT, "12", 12, "12.0"),
        (NUMBER, 120, 120.0, 120.01),
        ({}, 1, 1.0, True),
        ({"type": ["number", "string"]}, "9.50", 9.5, "9.05"),
        (DATE, "2026-03-28", "March 28, 2026", "2026-03-29"),
        (DATE, "2026-01-02", "2 Jan 2026", "01/02/2026"),
        (
            {"type": "string", "format": "date-time"},
            "2026-03-28T10:00:00Z",
            "2026-03-28 11:00+01:00",
            "2026-03-28T11:00Z",
        ),
        (TEXT | {"x-cocogen": "exact"}, "Ab", "Ab", "ab"),
        (TEXT | {"x-cocogen": "fuzzy"}, "Globex Corporation", "Globex Corporatio.", "Initech Corporation"),
        (TEXT | {"x-cocogen": {"fuzzy": 0.5}}, "Globex Corp", "Globex", "Acme"),
        (NUMBER | {"x-cocogen": {"tolerance": 0.1}}, 1.1, 1.2, 1.21),
        ({"items": TEXT}, ["a", "b"], ["b", "A"], ["a", "a"]),
        ({"items": TEXT, "x-cocogen": "ordered"}, ["a", "b"], ["A", "b"], ["b", "a"]),
        ({"prefixItems": [NUMBER, NUMBER]}, [1, 2], [1, 2.0], [2, 1]),
        ({"items": NUMBER, "x-cocogen": {"tolerance": 1}}, [1, 3], [4, 2], [4, 4]),
    ],
)
def test_what_counts_as_the_same(schema, gold, same, other):
    assert counts(schema, gold, same)[1:] == [0, 0, 0]
    assert counts(schema, gold, other)[1] > 0


def test_an_ignored_field_and_absent_values_have_no_leaves():
    assert counts(TEXT | {"x-cocogen": "ignored"}, "a", "b") == [0, 0, 0, 0]
    assert counts({}, [[], " ", {"b": None}], None) == [0, 0, 0, 0]
    assert counts({}, 0, False) == [0, 1, 0, 0]


@pytest.mark.parametrize("rule", ["fuzy", {"tolerance": -1}, "tolerance", {"fuzzy": 2}])
def test_a_bad_rule_is_named_with_its_field(rule):
    with pytest.raises(CocogenError, match="at a: "):
        schema_of(object_of(a=TEXT | {"x-cocogen": rule}))


_LEAF = st.integers(1, 3)
_ITEM = st.fixed_dictionaries(
    {"n": _LEAF, "parts": st.lists(st.fixed_dictionaries({"x": _LEAF, "y": _LEAF}), max_size=2)}
)


def most_right(gold, answer):
    """By trying every matching."""
    if isinstance(gold, dict):
        return sum(most_right(gold[key], answer[key]) for key in gold)
    if isinstance(gold, list):
        short, long = sorted([gold, answer], key=len)
        return max(sum(map(most_right, short, order)) for order in permutations(long, len(short)))
    return gold == answer


@given(st.lists(_ITEM, max_size=4), st.lists(_ITEM, max_size=4))
def test_lists_are_matched_so_that_the_most_leaves_are_right(gold, answer):
    assert counts({}, gold, answer)[0] == most_right(gold, answer)


def test_two_lists_of_a_thousand_items_are_matched():
    chance = random.Random(0)
    gold = [
        {"n": n, "kind": n % 3, "parts": [{"x": chance.randrange(9), "y": n % 7} for _ in range(3)]}
        for n in range(1000)
    ]
    answer = [item | {"kind": 9} if item["n"] < 100 else item for item in chance.sample(gold, 1000)]
    assert counts({}, gold, answer) == [7900, 100, 0, 0]


def test_the_floors_are_the_empty_document_and_the_commonest_values(tmp_path):
    golds = [{"a": "x", "b": None}, {"a": "X", "b": None}, {"a": "y", "b": "z"}]
    data = write_lines(tmp_path / "a.jsonl", [{"input": str(at), "output": gold} for at, gold in enumerate(golds)])
    schema = {"properties": {"a": TEXT, "b": TEXT}}
    assert list(SchemaBenchmark(schema, data).floors("").values()) == [{}, {"a": "x"}, {}]
    scores = score("cocogen_schema_yaml", dict.fromkeys("012", "a: x"), schema=schema, data=data).scores()
    assert scores.set_index("metric").value["skill"] == pytest.approx(0)
