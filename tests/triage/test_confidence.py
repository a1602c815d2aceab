import json
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from lm_eval_plugins import load, triage
from tests.support import checking
from tests.support.checking import LABELLED, SIZE, answering, gold, is_right, noisy, row, store
from tests.support.command import write_lines
from tests.support.improving import OWN


@pytest.fixture
def three(cocogen):
    for name in "abc":
        store(cocogen, name)


def test_accepted_values_keep_the_promise_on_rows_with_no_gold(three):
    table = triage("runs", "a")
    assert list(table.columns[:5]) == ["id", "field", "value", "confidence", "accepted"]
    given = table[table.value.notna()]
    assert len(given) == 4 * SIZE and table.confidence.between(0, 1).all()
    new, known = given[given.right.isna()], given[given.right.notna()]
    assert new.id.nunique() == SIZE - LABELLED and list(known.right) == list(map(is_right, known.itertuples()))
    assert new.accepted.mean() > 0.7 and sum(map(is_right, new[new.accepted].itertuples())) > 0.95 * new.accepted.sum()
    assert given[given.accepted].confidence.min() > given[~given.accepted].confidence.max()
    said = f"Accept {new.accepted.mean():.0%} of the values as they are, and check the rest, in "
    unsure = table[~table.accepted & table.right.isna()].id.nunique()
    assert table.attrs["summary"][0] == f"{said}{unsure} rows."


def test_a_rows_confidence_does_not_rest_on_its_own_label(cocogen, three):
    before = triage("runs", "a").set_index(["id", "field"]).confidence
    write_lines(Path("rows.jsonl"), [row(0) | {"output": {"number": 7, "town": "Rome"}}, *map(row, range(1, SIZE))])
    store(cocogen, "a")
    after = triage("runs", "a").set_index(["id", "field"]).confidence
    assert after["p0"].to_dict() == before["p0"].to_dict() and after.to_dict() != before.to_dict()


def test_what_most_checkers_have_and_the_answer_lacks_is_listed(cocogen):
    lacks = {3: {"number": 3, "items": ["lamp"]}, 130: "Sorry, I can't."}
    store(cocogen, "a", lambda n: lacks.get(n) or noisy(n, "a") | ({"town": "n/a"} if n == 4 else {}))
    store(cocogen, "b", lambda n: gold(n) | {"items": [*gold(n)["items"], "only b has this"]})
    store(cocogen, "c", gold)
    table = triage("runs", "a")
    missing = table[table.value.isna()]
    assert not missing.accepted.any()
    assert {name: set(own.suggested) for name, own in missing.groupby("id")} == {
        "p3": {"Bonn", "cup 3"},
        "p4": {"Nice"},
        "p130": {130, "Kiev", "cup 130", "lamp"},
    }
    assert not missing.right.any()


def test_an_item_that_is_given_twice_is_right_once(cocogen):
    store(cocogen, "a", lambda n: gold(n) | {"items": ["lamp", f"cup {n}", "lamp"]})
    store(cocogen, "b", gold)
    lamps = triage("runs", "a").query("id == 'p1' and value == 'lamp'")
    assert sorted(zip(lamps.right, lamps.agreement, strict=True)) == [(False, 0), (True, 1)]


def test_the_field_and_the_input_count_where_the_checkers_are_blind(cocogen):
    def answer(number):
        return gold(number) | {"items": ["box"], "town": "Paris" if number % 3 == 0 else gold(number)["town"]}

    store(cocogen, "a", answer)
    store(cocogen, "b", answer)
    table = triage("runs", "a", precision=0.99)
    assert not table.accepted.any() and table.attrs["attainable"] > 0.95
    table = triage("runs", "a")
    assert (
        table.query("field == 'number'").accepted.mean() > 0.9 > 0.1 > table.query("value == 'Paris'").accepted.mean()
    )


def test_too_few_labels_say_what_can_be_promised_and_that_holds(cocogen):
    write_lines(Path("rows.jsonl"), [row(n) | ({"output": None} if n >= 25 else {}) for n in range(SIZE)])
    store(cocogen, "a")
    store(cocogen, "b")
    table = triage("runs", "a")
    said, most = " ".join(table.attrs["summary"]), table.attrs["attainable"]
    assert not table.accepted.any() and "25 labelled rows can't promise that 95%" in said
    assert f"They can promise --precision {most:g}" in said and "labelled rows would promise 0.95" in said
    assert triage("runs", "a", most).accepted.any() and not triage("runs", "a", most + 0.01).accepted.any()
    assert "would accept nothing" in cocogen("export", "runs", "a", "--to", "triage", status=2).err


def test_the_default_is_the_recommended_one_and_a_useless_checker_is_dropped(cocogen):
    store(cocogen, "best", lambda n: noisy(n, "best", 0.12))
    store(cocogen, "good", lambda n: noisy(n, "good", 0.25) | {"items": gold(n)["items"][:1]}, cost=0.002)
    store(cocogen, "blind", lambda n: noisy(n, "blind", 1), cost=0.001)
    store(cocogen, "short", None, "--partial", numbers=range(20))
    found = cocogen("triage", "runs", "--precision", 0.9, "--json").json
    assert found["contestant"] == "best/json"
    assert [(one["name"], one["worth_it"]) for one in found["checkers"]] == [("good/json", True), ("blind/json", False)]
    assert "drop blind/json, for $1.00 per 1,000" in " ".join(found["summary"]) and "short/json" in found["summary"][-1]
    assert [one["name"] for one in triage("runs", checkers="good").attrs["checkers"]] == ["good/json"]


def test_one_answer_alone_is_told_what_to_run_and_seeds_and_votes_are_checkers(cocogen, server):
    answering(server)
    ask = ("run", *server.flags("local-chat-completions"), *OWN, "--formats", "json")
    cocogen(*ask)
    assert "--seeds 1,2,3" in cocogen("triage", "runs", status=2).err
    cocogen(*ask, "--seeds", "1,2", "-o", "seeds")
    cocogen(*ask, "--votes", 3, "-o", "votes")
    for folder, checker in (("seeds", "mock/json:seed-2"), ("votes", "its own votes")):
        table = triage(load(folder), precision=0.9)
        assert table.accepted.mean() > 0.7 and f"checked by {checker}" in " ".join(table.attrs["summary"])
        assert table.right.isna().sum() >= 4 * (SIZE - LABELLED)


def test_each_name_that_it_prints_can_be_given_back(cocogen, server):
    answering(server)
    cocogen("run", *server.flags("local-chat-completions"), *OWN, "--formats", "json,yaml", "--seeds", "1,2")
    whole = triage("runs", "json").attrs
    names = [whole["contestant"], *(one["name"] for one in whole["checkers"])]
    assert sorted(names) == [f"mock/{form}:seed-{seed}" for form in ("json", "yaml") for seed in (1, 2)]
    for own, checker in zip(names, reversed(names), strict=True):
        found = cocogen("triage", "runs", own, "--checkers", checker, "--json").json
        assert [found["contestant"], *(one["name"] for one in found["checkers"])] == [own, checker]
    assert len(triage("runs", "json", checkers="yaml").attrs["checkers"]) == 2


def test_a_comparers_judgement_counts_for_the_gold_and_never_for_agreement(cocogen):
    Path("same.py").write_text("def same(answer, gold):\n    return answer[:4] == gold[:4]")
    fields = checking.SCHEMA["properties"] | {"town": {"type": "string", "x-cocogen": {"same": "same.py:same"}}}
    Path("schema.json").write_text(json.dumps({"type": "object", "properties": fields}))
    for name in "ab":
        store(cocogen, name, lambda n, name=name: gold(n) | ({"town": gold(n)["town"] + "!x"} if name == "b" else {}))
    towns = triage("runs", "b").query("field == 'town'")
    assert towns.right.dropna().all() and not triage("runs", "a").query("field == 'town'").agreement.any()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"precision": 95}, "between 0 and 1"),
        ({"precision": float("nan")}, "between 0 and 1"),
        ({"contestant": "z"}, "Unknown contestant 'z'"),
        ({"contestant": "a", "checkers": "a"}, "no second answer"),
    ],
)
def test_bad_input_is_named(three, given, message):
    with pytest.raises(CocogenError, match=message):
        triage("runs", **given)
