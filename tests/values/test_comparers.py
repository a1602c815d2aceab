import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks import Example
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.schema.benchmark import SchemaBenchmark
from cocogen_tasks.benchmarks.schema.definition import schema_of
from cocogen_tasks.core.shapes import TEXT, object_of
from lm_eval_plugins import changes, load, run
from tests.support import tickets
from tests.support.command import read_lines, write_lines
from tests.support.harness import save_run

SAME = {"same": "judge.py:alike"}
JUDGE = """
import json
from pathlib import Path

LOG = Path(__file__).with_name("calls.jsonl")
LOG.touch()


def alike(answer, gold):
    with LOG.open("a") as file:
        print(json.dumps([answer, gold]), file=file)
    return RULE
"""


def write_judge(rule="answer.split()[-1] == gold.split()[-1]", **rules):
    """It names its folder, since one process remembers what the very same code has said in another."""
    Path("judge.py").write_text(JUDGE.replace("RULE", rule) + f"# {Path.cwd()}")
    tickets.write_schema(**rules or {"summary": SAME})


def calls():
    """Gives the pairs that were judged since it was last asked."""
    found = read_lines(Path("calls.jsonl"))
    Path("calls.jsonl").write_text("")
    return found


def rewords(number, gold):
    return {"summary": f"In other words, it concerns order {number if number % 5 else 'none'}"}


def share_of_summaries(path="runs"):
    return (load(path).fields().query("field == 'summary'").right / 100).tolist()


def test_each_pair_is_judged_once_over_contestants_runs_and_labels(cocogen, server):
    write_judge()
    tickets.answering(server, a=rewords, b=rewords, c=rewords)
    tickets.run(cocogen, server, "a,b")
    first = calls()
    assert share_of_summaries() == [0.8, 0.8]
    assert ["In other words, it concerns order 7", "The customer writes about order 7"] in first
    assert len(first) == len(set(map(tuple, first))) <= 300
    tickets.write_rows(gold=lambda n: tickets.gold(n) | ({"summary": "About nothing"} if n == 7 else {}))
    tickets.run(cocogen, server, "c")
    assert {gold for _, gold in calls()} == {"About nothing"}
    assert share_of_summaries() == [0.79] * 3


def test_an_edit_of_the_comparer_judges_anew_and_asks_no_model(cocogen, server):
    write_judge()
    tickets.answering(server, a=rewords, b=rewords)
    tickets.run(cocogen, server, "a,b")
    write_judge("True")
    tickets.run(cocogen, server, "a")
    assert (server.bodies, share_of_summaries()) == ([], [1, 1])


def test_reading_a_folder_loads_no_comparer(cocogen, server, monkeypatch, tmp_path):
    write_judge()
    tickets.answering(server, a=rewords, b=lambda n, gold: rewords(n, gold) | {"refund": True})
    tickets.run(cocogen, server, "a,b")
    monkeypatch.chdir(shutil.copytree("runs", tmp_path / "elsewhere/runs").parent)
    Path("judge.py").write_text("raise SystemExit('loaded')")
    for command in (["leaderboard", "--metric", "summary"], ["report"], ["review"], ["export", "--to", "prompt"]):
        cocogen(command[0], "runs", *command[1:])
    cocogen("gate", "runs", "a", "--save-baseline", "baseline.json")
    assert set(changes("runs/a", "runs/b").field) == {"refund"}
    assert (load("runs").review().note == "suspect").sum() == 20


def test_a_stored_schema_without_checksums_loads_no_comparer_either(cocogen):
    write_judge()
    tickets.store(cocogen, "m", rewords)
    for file in (*Path("runs").rglob("cocogen_run.jsonl"), *Path("runs").rglob("labels/*")):
        file.write_text(file.read_text().replace("x-cocogen-comparers", "x-other"))
    Path("judge.py").write_text("open('loaded', 'w')")
    cocogen("leaderboard", "runs")
    cocogen("leaderboard", "runs", "--data", "rows.jsonl", status=2)
    assert not Path("loaded").exists()


def test_other_labels_take_the_comparer_only_if_the_schema_is_named(cocogen):
    write_judge()
    tickets.store(cocogen, "m", rewords)
    stored = Path("runs/cocogen-store/judgements.jsonl").read_bytes()
    tickets.write_rows(gold=lambda n: tickets.gold(n) | ({"refund": True} if n == 7 else {}))
    cocogen("leaderboard", "runs", "--data", "rows.jsonl")
    tickets.write_rows(gold=lambda n: tickets.gold(n) | ({"summary": "About nothing"} if n == 7 else {}))
    assert "give your schema with --schema" in cocogen("leaderboard", "runs", "--data", "rows.jsonl", status=2).err
    calls()
    cocogen("leaderboard", "runs", *tickets.OWN)
    assert {gold for _, gold in calls()} == {"About nothing"}
    assert Path("runs/cocogen-store/judgements.jsonl").read_bytes() == stored


def test_an_earlier_version_is_scored_by_a_new_comparer_too(cocogen):
    tickets.store(cocogen, "m", rewords)
    write_judge()
    tickets.store(cocogen, "m", lambda n, gold: rewords(n, gold) | {"summary": f"Order {n}"})
    assert changes("runs/m@1", "runs/m").change.value_counts().to_dict() == {"fixed": 20}


def test_a_log_of_the_harness_holds_its_judgements(cocogen):
    write_judge()

    def reply(request):
        return tickets.answer(int(request.doc["id"]), rewords)

    save_run(
        Path("plain"), ["cocogen_schema_json"], "m", reply, options={"schema": "schema.json", "data": "rows.jsonl"}
    )
    Path("judge.py").unlink()
    assert share_of_summaries("plain") == [0.8]
    assert (load("plain").review().query("field == 'summary'").agreement > 0).sum() == 20


def test_the_items_of_a_list_are_matched_by_the_comparer(cocogen):
    write_judge(tags=SAME)
    tickets.store(cocogen, "m", lambda n, gold: {"tags": [f"label {letter}" for letter in "zedcba"]})
    assert load("runs").fields().query("field == 'tags'")[["right", "wrong"]].values.tolist() == [[500, 100]]


@pytest.mark.parametrize(
    ("rule", "said"),
    [("0.3", "must return True or False, and gave 0.3"), ("None", "gave None"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_comparer_that_fails_gives_no_score_and_loses_no_answer(cocogen, server, rule, said):
    write_judge(rule)
    tickets.answering(server, a=rewords)
    assert said in tickets.run(cocogen, server, "a", status=1).err
    write_judge("__import__('numpy').bool_(True)")
    tickets.run(cocogen, server, "a")
    assert (server.bodies, share_of_summaries()) == ([], [1])


def test_judgements_that_were_made_before_a_failure_are_kept(cocogen, server):
    write_judge("not (gold.endswith(' 50') and Path('down').exists() and 1 / 0)")
    Path("down").touch()
    tickets.answering(server, a=rewords)
    tickets.run(cocogen, server, "a", status=1)
    made = len(calls()) - 1
    assert len(Path("runs/cocogen-store/judgements.jsonl").read_text().splitlines()) == 1 + made > 1


@pytest.mark.parametrize(
    ("name", "said"),
    [("gone.py:alike", "neither beside"), ("judge.py:other", "no function"), ("judge", "FILE.py:NAME"), (3, "FILE.py")],
)
def test_a_comparer_that_is_not_there_is_refused_before_any_request(cocogen, server, name, said):
    write_judge(summary={"same": name})
    assert (said in tickets.run(cocogen, server, "a", status=2).err, server.bodies) == (True, [])


def test_a_trial_on_a_large_file_judges_few_pairs(cocogen, server):
    write_judge()
    tickets.write_rows(2000)
    tickets.answering(server, a=rewords)
    tickets.run(cocogen, server, "a", "--limit", 5)
    assert len(calls()) < 450


def test_a_baseline_is_not_compared_on_a_field_whose_rule_has_changed(cocogen):
    write_judge("True")
    tickets.store(cocogen, "m", rewords)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    write_judge("False")
    tickets.store(cocogen, "m", rewords)
    assert "different rules in summary" in cocogen("gate", "runs", "--baseline", "baseline.json").out
    assert "own rule" in cocogen("gate", "runs", "--baseline", "baseline.json", "--metric", "summary", status=2).err


# Advice, and the rule fuzzy


@pytest.mark.parametrize(
    ("changes", "rule", "advice"),
    [
        ([rewords, rewords], None, '{"same": "FILE.py:NAME"}'),
        ([lambda n, gold: {"summary": gold["summary"] + "."}], None, '"fuzzy" would help'),
        ([rewords], "fuzzy", '{"same": "FILE.py:NAME"}'),
        ([rewords, tickets.right], None, None),
        ([rewords], "ignored", None),
        ([lambda n, gold: {"summary": None}], None, None),
        ([lambda n, gold: {"tags": list("uvwxyz"), "category": "legal"}], None, None),
    ],
)
def test_the_summary_names_the_rule_for_a_text_that_nobody_matches(cocogen, server, changes, rule, advice):
    tickets.write_schema(**{"summary": rule} if rule else {})
    tickets.answering(server, **dict(zip("ab", changes, strict=False)))
    said = tickets.run(cocogen, server, ",".join("ab"[: len(changes)])).out
    assert (advice in said and "matched in summary" in said) if advice else "seldom matched" not in said


def is_right(gold, answer, field=TEXT):
    schema = schema_of(object_of(a=field) | {"x-cocogen": "fuzzy"})[0]
    return SchemaBenchmark(schema).measure(Example("0", "", {"a": gold}), {"a": answer}, Rules()).statistics["field_f1"]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("charged twice", "not charged twice"),
        ("15", "150"),
        ("refund of 15 euros", "refund of 1.5 euros"),
        ("balance is 15", "balance is -15"),
        ("moved from 5 to 10 May", "moved from 10 to 5 May"),
        ("was charged twice", "was charged once"),
        ("waited for thirteen days", "waited for thirty days"),
        ("the router does work", "the router doesn\u2019t work"),
        ("the parcel has arrived", "the parcel hasnt arrived"),
        ("delivered with the cable", "delivered without the cable"),
        ("an authorized charge", "an unauthorized charge"),
        ("the account is enabled", "the account is disabled"),
        ("the fee has increased", "the fee has decreased"),
        ("Die Ware ist angekommen", "Die Ware ist nicht angekommen"),
        ("\u5305\u88f9\u6628\u5929\u5230\u8fbe", "\u5305\u88f9\u6628\u5929\u672a\u5230\u8fbe"),
    ],
)
def test_fuzzy_keeps_numbers_and_negations_apart(gold, answer):
    assert (is_right(gold, answer), is_right(answer, gold)) == (0, 0)
    assert is_right([gold, answer], [f"{answer} ", gold], {"type": "array", "items": TEXT}) == 1


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("charged twice", "chargd twice"),
        ("the router does not work", "the router doesn't work"),
        ("a refund of 1,500.00 euros", "a refund of 1500 euro"),
        ("needs two new batteries", "needs 2 new batteries"),
        ("No. 5 Station Road, Leeds", "5 Station Road Leeds"),
        ("an unpaid invoice", "an unpaid invoce"),
        ("model X-15 printer", "model X15 printer"),
    ],
)
def test_fuzzy_still_forgives_a_slip(gold, answer):
    assert (is_right(gold, answer), is_right(answer, gold)) == (1, 1)


def test_fuzzy_from_above_does_not_blur_choices():
    assert is_right("premium_plan_a", "premium_plan_b", {"enum": ["premium_plan_a", "premium_plan_b"]}) == 0


def test_a_comparer_is_found_beside_the_schema_and_never_gets_a_forbidden_type(cocogen):
    Path("elsewhere").mkdir()
    Path("elsewhere/near.py").write_text("def near(answer, gold):\n    return gold <= answer <= gold + 1\n")
    schema = object_of(n={"type": "integer", "x-cocogen": {"same": "near.py:near"}})
    Path("elsewhere/schema.json").write_text(json.dumps(schema))
    write_lines(Path("rows.jsonl"), [{"input": f"Row {at}", "output": {"n": 5}} for at in range(4)])
    log = write_lines(Path("log.jsonl"), [{"id": at, "output": {"n": n}} for at, n in enumerate([6, 4, "many", 5])])
    own = ("--schema", "elsewhere/schema.json", "--data", "rows.jsonl", "--json")
    assert cocogen("score", "cocogen_schema_json", log, *own).json["metrics"]["field_f1"] == 0.5


def test_from_python_a_second_folder_gets_the_judgements_without_new_calls():
    write_judge()

    def sorter(text):
        return tickets.answer(int(text.split()[-1]), rewords)

    flags = {"schema": json.loads(Path("schema.json").read_text()), "data": "rows.jsonl", "models": {"f": sorter}}
    run(**flags, output="first")
    assert calls()
    run(**flags, output="second")
    assert (calls(), share_of_summaries("second")) == ([], [0.8])
    sizes = [len(Path(name, "cocogen-store/judgements.jsonl").read_bytes()) for name in ("first", "second")]
    assert sizes[0] == sizes[1]
