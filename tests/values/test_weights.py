from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cocogen_tasks import CocogenError, Example
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.core.shapes import TEXT, object_of
from lm_eval_plugins import load
from tests.support import orders, tickets

TEXTS = {"type": "array", "items": TEXT}


def weight(schema, number):
    return schema | {"x-cocogen": {"weight": number}}


def measured(schema, gold, answer):
    return SchemaBenchmark(schema_of(schema)[0]).measure(Example("0", "", gold), answer, Rules())


def scores(schema, gold, answer):
    found = measured(schema, gold, answer).statistics
    return pytest.approx([found[f"field_{name}"] for name in ("precision", "recall", "f1")])


@given(st.lists(st.sampled_from([None, "a", "b"]), min_size=4, max_size=4))
def test_a_field_of_weight_three_scores_as_three_copies_of_it(values):
    gold, answer = ({"x": x, "y": y} for x, y in (values[:2], values[2:]))
    copies = [side | {"x2": side["x"], "x3": side["x"]} for side in (gold, answer)]
    plain = scores(object_of(x=TEXT, x2=TEXT, x3=TEXT, y=TEXT), *copies)
    assert scores(object_of(x=weight(TEXT, 3), y=TEXT), gold, answer) == plain.expected


@pytest.mark.parametrize("length", [2, 10, 200])
def test_a_list_has_its_weight_however_long_it_is(length):
    schema, items = object_of(x=TEXT, many=weight(TEXTS, 3)), [f"item {at}" for at in range(length)]
    gold, others = {"x": "a", "many": items}, [f"other {at}" for at in range(length)]
    assert scores(schema, gold, gold | {"x": "b"}) == [0.75] * 3
    assert scores(schema, gold, gold | {"many": others}) == [0.25] * 3
    assert scores(schema, gold, gold | {"many": items[::2] + others[::2]}) == [0.625] * 3
    assert scores(schema, gold, {"x": "a"}) == [1, 0.25, 0.4]
    assert scores(schema, {"x": "a"}, gold) == [0.25, 1, 0.4]


@given(*[st.lists(st.sampled_from("abcd"), max_size=5)] * 2)
def test_one_more_wrong_item_never_raises_a_score(gold, answer):
    schema = object_of(x=TEXT, many=weight(TEXTS, 2))
    before, after = (
        measured(schema, {"x": "a", "many": gold}, {"x": "a", "many": own}).statistics["field_f1"]
        for own in (answer, [*answer, "z"])
    )
    assert after <= before + 1e-12


def test_weights_multiply_and_each_inner_list_or_map_has_its_own():
    item = object_of(name=weight(TEXT, 2), tags=weight(TEXTS, 1))
    schema = object_of(
        rows={"type": "array", "items": item},
        address=weight(object_of(street=TEXT, town=weight(TEXT, 2)), 2),
        more=weight({"type": "object", "additionalProperties": TEXT}, 1),
    )
    rows = [{"name": "a", "tags": ["x"]}, {"name": "b", "tags": list("wxyz")}]
    gold = {"rows": rows, "address": {"street": "s", "town": "t"}, "more": dict.fromkeys("abcd", "v")}
    answer = gold | {"rows": [rows[0] | {"tags": ["q"]}, rows[1]], "address": {"street": "s", "town": "u"}}
    assert scores(schema, gold, answer) == [(13 - 1 - 4) / 13] * 3


@pytest.mark.parametrize("heavy", [3, 1.1])
def test_items_are_matched_by_weight_in_any_order(heavy):
    schema = object_of(rows={"type": "array", "items": object_of(name=weight(TEXT, heavy), price=TEXT)})
    gold = [{"name": name, "price": price} for name, price in zip("abc", "xyz", strict=True)]
    for answer in permutations({"name": name, "price": price} for name, price in zip("abc", "yzx", strict=True)):
        assert scores(schema, {"rows": gold}, {"rows": list(answer)}) == [heavy / (heavy + 1)] * 3


def test_weights_change_neither_exact_nor_the_counts():
    gold, answer = {"x": "a", "many": ["p", "q"]}, {"x": "b", "many": ["p"]}
    plain, weighed = (measured(object_of(x=one, many=TEXTS), gold, answer) for one in (TEXT, weight(TEXT, 9)))
    assert (weighed.fields, weighed.statistics["exact"]) == (plain.fields, 0)


@pytest.mark.parametrize("bad", [0, -1, "heavy", True, float("inf"), float("nan")])
def test_a_weight_that_is_no_positive_number_is_refused_with_its_field(bad):
    with pytest.raises(CocogenError, match=r"at x: .*weight"):
        schema_of(object_of(x=weight(TEXT, bad)))


def test_new_weights_and_comparers_ask_nothing_in_any_format(cocogen, server, tmp_path):
    options = orders.copied(tmp_path / "orders")
    orders.answering(server, options, lambda number, order: order.update(customer="Nobody"))
    command = ("run", *server.flags("local-chat-completions"), "--models", "m", *orders.flags(options), "--limit", 4)
    cocogen(*command)
    before, source = load("runs").scores().query("metric == 'field_f1'"), tmp_path / "orders/orders.py"
    (tmp_path / "orders/never.py").write_text("def never(answer, gold):\n    return False\n")
    rule = 'json_schema_extra={"x-cocogen": {"weight": 20, "same": "never.py:never"}}'
    source.write_text(source.read_text().replace("customer: str = Field(", f"customer: str = Field({rule}, "))
    server.bodies = []
    cocogen(*command)
    after = load("runs").scores().query("metric == 'field_f1'")
    assert (server.bodies, len(after), (after.value < before.value / 2).all()) == ([], 6, True)


def test_a_baseline_is_scored_with_the_runs_weights(cocogen):
    tickets.store(cocogen, "m", tickets.misses_fraud)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.write_schema(category={"weight": 50}, tags={"weight": 1})
    tickets.store(cocogen, "m", tickets.misses_fraud)
    check = cocogen("gate", "runs", "--baseline", "baseline.json", "--max-drop", 0.001, "--json").json["checks"][0]
    weighed = load("runs").scores().query("metric == 'field_f1'").value.item()
    assert (check["a"]["value"], check["b"]["value"]) == pytest.approx((weighed, weighed))
    assert weighed < 0.92
    assert "the weights differ" in check["notes"][0]
