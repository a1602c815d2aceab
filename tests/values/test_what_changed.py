"""What `compare`, the gate and the report say of an edit: the values that changed, and the parts that fell."""

import json
import random
import runpy
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from lm_eval_plugins import changes, load
from tests.support import tickets
from tests.support.harness import save_run
from tests.support.tasks import SAMPLE_EDGES

GATE = ("gate", "runs", "--baseline", "baseline.json")


def before(number, gold):
    return {2: {"refund": True}, 3: {"tags": [*gold["tags"], "spam"]}, 4: {"category": "legal"}, 6: "Sorry."}.get(
        number
    )


def after(number, gold):
    if gold["category"] == "billing" and 6 < number < 40:
        return {"category": "fraud"}
    return {
        3: {"tags": ["junk", "spam", *reversed(gold["tags"])]},
        4: {"category": "fraud"},
        7: {"summary": "<b>SECRET</b> | @all"},
        8: {"refund": False, "tags": gold["tags"][1:]},
    }.get(number)


@pytest.fixture
def edited(cocogen):
    tickets.store(cocogen, "m", before)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", after)


def test_each_fixed_and_broken_value_is_listed_by_field_with_the_commonest_first(edited):
    table = changes("runs/m@1", "runs/m")
    rows = table[["id", "field", "gold", "a", "b", "change"]].values.tolist()
    assert rows[:9] == [
        [f"T-{n}", "category", "billing", "billing", "fraud", "broken"] for n in (9, 12, 15, 18, 21, 24, 27, 33, 36)
    ]
    assert [name for name, last in zip(table.field, [None, *table.field], strict=False) if name != last] == [
        *dict.fromkeys(table.field)
    ]
    assert sorted(row for row in rows if row[1] != "category" and row[0] != "T-6") == [
        ["T-2", "refund", False, True, False, "fixed"],
        ["T-3", "tags", None, None, "junk", "broken"],
        ["T-7", "summary", tickets.gold(7)["summary"], tickets.gold(7)["summary"], "<b>SECRET</b> | @all", "broken"],
        ["T-8", "refund", True, True, False, "broken"],
        ["T-8", "tags", "tag a", "tag a", None, "broken"],
    ]
    assert ("T-4" in set(table.id), table.query("id == 'T-6'").change.tolist()) == (False, ["fixed"] * 9)
    back = changes("runs/m", "runs/m@1")
    assert sorted(back.query("change == 'fixed'").id) == sorted(table.query("change == 'broken'").id)
    assert (len(same := changes("runs/m", "runs/m")), list(same.columns)) == (0, list(table.columns))


def test_compare_tells_the_commonest_change_first(cocogen, edited):
    said = cocogen("compare", "runs", "m@1", "m").out
    assert "and broken 14\n  In category, 10 rows went from billing to fraud, which is wrong." in said
    assert "The answer became readable in 1 row." in said
    listed = cocogen("compare", "runs", "m@1", "m", "--json").json["changes"]
    assert listed == changes("runs/m@1", "runs/m").to_dict("records")


def test_a_baseline_holds_no_text_and_gives_the_same_changes_without_the_old_values(cocogen, edited):
    content = json.loads(Path("baseline.json").read_text())["runs"][0]
    rows = json.dumps({name: own for name, own in content.items() if name != "signature"})
    assert not any(text in rows for text in ("spam", "tag a", "billing", "legal", "customer", "Ticket", "T-1"))
    of_file = cocogen(*GATE, "--json", status=1).json
    of_folder = cocogen("gate", "runs", "--baseline", "runs/m@1", "--json", status=1).json
    assert of_file["parts"] == of_folder["parts"]

    def told(gate):
        return sorted((one["id"], one["field"], one["change"], repr(one["gold"])) for one in gate["changes"])

    assert (told(of_file), {one["a"] for one in of_file["changes"]}) == (told(of_folder), {None})
    said = cocogen(*GATE, status=1).out
    assert "| field | change | id | gold | run |" in said
    assert "10 rows went from billing to fraud" in said
    assert "\\<b\\>SECRET\\</b\\> \\| @\u2060all" in said


def test_changes_follow_a_row_that_has_moved(cocogen, edited):
    rows = Path("rows.jsonl").read_text().splitlines()
    Path("rows.jsonl").write_text("\n".join(rows[::-1][:-3]))
    found = cocogen(*GATE, "--data", "rows.jsonl", "--json", status=1).json["changes"]
    assert {one["id"] for one in found if one["field"] == "refund" and one["change"] == "broken"} == {"T-8"}


def test_a_run_after_an_edit_says_how_to_see_the_changes(cocogen, server):
    tickets.answering(server, old=before, new=after)
    assert "cocogen compare" not in tickets.run(cocogen, server, "m=old").out
    assert "cocogen compare runs m/json@1 m/json\n" in tickets.run(cocogen, server, "m=new").out


def test_another_benchmark_has_no_changes():
    save_run(Path("graphs"), SAMPLE_EDGES, "m")
    with pytest.raises(CocogenError, match="your own schema"):
        changes("graphs", "graphs")


def test_the_report_is_filtered_to_the_changes(cocogen, edited, page, tmp_path):
    cocogen("report", "runs/m@1", "runs/m")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_text("10 rows went from billing to fraud").is_visible()
    assert page.get_by_role("heading", name="The classes of category").first.is_visible()
    page.get_by_role("link", name="T-12").click()
    table = changes("runs/m@1", "runs/m")
    assert page.locator("#detail h3").first.inner_text().startswith("12. ")
    assert page.input_value("#show") == "broken: category"
    expected = {f"{change}: {field}": own for (change, field), own in table.groupby(["change", "field"])}
    for kind, own in (expected | dict(list(table.groupby("change")))).items():
        page.select_option("#show", kind)
        assert {one.get_attribute("data-id") for one in page.locator("#list button").all()} == set(own.row), kind


# Fields and classes in the gate


def with_noise(seed, more=tickets.right):
    """A fifth of the summaries and a tenth of the lists are wrong, at random."""

    def change(number, gold):
        draw = random.Random(f"{seed} {number}")
        noise = ({"summary": "?"} if draw.random() < 0.2 else {}) | ({"tags": []} if draw.random() < 0.1 else {})
        return noise | (more(number, gold) or {})

    return change


def test_the_fall_of_a_rare_class_fails_a_gate_that_the_score_would_pass(cocogen):
    tickets.store(cocogen, "m", with_noise(1))
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", with_noise(2, tickets.misses_fraud))
    gate = cocogen(*GATE, "--json", status=1).json
    assert not any(check["regression"] for check in (*gate["checks"], gate["together"]))
    assert "category=fraud" in [one["name"] for one in gate["parts"] if one["regression"]]
    for said in (cocogen(*GATE, status=1).out, cocogen(*GATE, "--metric", "headline").out):
        assert "The field that fell most is category" in said
        assert "The class that fell most is category=fraud, from an F1 of 1.000 to 0.182" in said
        assert "Of its 10 gold values, the baseline found 10 and the run 1." in said
    cocogen(*GATE, "--tolerance", 0.9)


@pytest.mark.parametrize(("broken", "status"), [(0, 0), (1, 0), (5, 0), (6, 1)])
def test_where_nothing_else_changes_six_broken_rows_of_a_class_are_no_luck(cocogen, broken, status):
    tickets.store(cocogen, "m")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", lambda n, gold: tickets.misses_fraud(n, gold) if n <= 10 * broken else None)
    said = cocogen(*GATE, status=status).out
    assert ("fell most is category=fraud" if broken else "No field fell. No class fell.") in said


def test_a_default_class_and_a_field_with_a_metrics_name_are_guarded_too(cocogen):
    schema = Path("schema.json").read_text().replace('"summary"', '"valid"')
    Path("schema.json").write_text(schema)
    Path("rows.jsonl").write_text(Path("rows.jsonl").read_text().replace('"summary"', '"valid"'))

    def answer(spoils):
        def change(number, gold):
            own = {name.replace("summary", "valid"): value for name, value in gold.items()}
            return json.dumps(
                own | ({"category": "billing", "valid": "?"} if spoils and own["category"] == "other" else {})
            )

        return change

    tickets.store(cocogen, "m", answer(False))
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", answer(True))
    failed = {one["name"] for one in cocogen(*GATE, "--json", status=1).json["parts"] if one["regression"]}
    assert failed >= {"category=other", "valid (field)"}


def test_a_baseline_without_classes_still_guards_the_fields(cocogen):
    tickets.store(cocogen, "m")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    content = json.loads(Path("baseline.json").read_text())
    del content["runs"][0]["faults"]
    Path("baseline.json").write_text(json.dumps(content | {"format_version": 3}))
    tickets.store(cocogen, "m", tickets.misses_fraud)
    said = cocogen(*GATE, status=1).out
    assert ("fell most is category," in said, "Save it again to check classes" in said) == (True, True)
    assert "Save it again" in cocogen(*GATE, "--metric", "category=fraud", status=2).err


def test_with_several_seeds_each_is_compared_with_its_own(cocogen, server):
    tickets.answering(server, old=tickets.right, new=tickets.misses_fraud)
    tickets.run(cocogen, server, "old,new", "--seeds", "1,2", shots=2)
    table = changes("runs/old", "runs/new")
    assert table.seed.value_counts().to_dict() == {1: 9, 2: 9}
    assert "9 rows went from fraud to billing" in cocogen("gate", "runs", "new", "--baseline", "runs/old", status=1).out
    assert load("runs/new").classes("category").query("value == 'fraud'")[["n", "recall"]].values.tolist() == [
        [10, 0.1]
    ]


def test_a_fall_in_recall_is_named_though_the_classes_f1_has_risen(cocogen):
    tickets.store(cocogen, "m", lambda n, gold: {"category": "fraud"})
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", lambda n, gold: tickets.misses_fraud(n, gold) if n > 20 else None)
    said = cocogen(*GATE).out
    assert "No class fell. The recall that fell most is that of category=fraud. Of its 10 gold values" in said


@pytest.mark.slow
def test_an_equal_model_fails_at_most_one_time_in_twenty_and_a_fall_mostly_does():
    rates = runpy.run_path(Path(__file__).parents[2] / "scripts/simulate_classes.py")["rates"]
    assert rates(60, anew=1, fallen=0, trials=100)["gate"] <= 0.05
    fell = rates(60, anew=0.1, fallen=2, trials=20)
    assert fell["gate"] >= 0.9 > 0.2 >= fell["gate without fields and classes"]


def test_a_baseline_keeps_its_classes_when_the_schema_gains_a_choice_and_a_field(cocogen):
    tickets.store(cocogen, "m")
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    schema = json.loads(Path("schema.json").read_text())
    schema["properties"]["category"]["enum"].insert(0, "spam")
    schema["properties"]["urgent"] = {"type": "boolean"}
    Path("schema.json").write_text(json.dumps(schema))
    tickets.write_rows(gold=lambda n: tickets.gold(n) | {"urgent": True})
    tickets.store(cocogen, "m", lambda n, gold: tickets.misses_fraud(n, gold) and {"category": "spam"})
    gate = cocogen(*GATE, "--json", status=1).json
    assert {one["name"] for one in gate["parts"] if one["regression"]} == {"category", "category=fraud"}
    assert {(one["field"], one["b"]) for one in gate["changes"]} == {("category", "spam")}
    assert "category=fraud" in cocogen(*GATE, status=1).out


def test_a_schema_that_is_a_list_of_a_union(cocogen):
    def kind(name, **members):
        return {"type": "object", "properties": {"kind": {"const": name}, **members}, "required": ["kind"]}

    item = {
        "anyOf": [kind("call", phone={"type": "string"}), kind("mail", is_read={"type": "boolean", "default": False})]
    }
    Path("schema.json").write_text(json.dumps({"type": "array", "items": item}))
    gold = [{"kind": "call", "phone": "1"}, {"kind": "mail"}]
    tickets.write_rows(10, lambda n: gold)
    tickets.store(cocogen, "m", lambda n, _: json.dumps(gold[::-1]), size=10)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    tickets.store(cocogen, "m", lambda n, _: json.dumps([gold[1] | {"is_read": n < 8}, gold[0]]), size=10)
    assert "In is_read, 8 rows went from false to true" in " ".join(cocogen(*GATE, status=1).out.split())
    assert load("runs").classes("kind").f1.tolist() == [1, 1]
