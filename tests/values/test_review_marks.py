import csv
import json
from pathlib import Path

import pytest

from lm_eval_plugins import load
from tests.support import tickets
from tests.support.orders import setup_of

LAYOUTS = pytest.mark.parametrize("layout", [(), ("--by-row",)], ids=["by-value", "by-row"])
HEADER = ["ticket_id", "text", "category", "refund", "tags", "summary", "note"]


def read(name):
    return list(csv.DictReader(Path(name).read_text(encoding="utf-8-sig").splitlines()))


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def examples(data):
    split = setup_of({"schema": "schema.json", "data": str(data)}).split
    return [(one.id, one.input, json.dumps(one.gold), dict(one.tags)) for one in (*split.examples, *split.unlabelled)]


@pytest.fixture
def runs(cocogen, server):
    """Two models say that tickets 1 and 2 are legal. The user's file is a table, whose last two rows have no gold."""
    rows = []
    for number in range(12):
        gold = tickets.gold(number) | {"tags": "|".join(tickets.gold(number)["tags"])}
        cells = [f"T-{number}", f"Ticket {number}", *(gold.values() if number < 10 else [""] * 4), "mine"]
        rows.append(dict(zip(HEADER, cells, strict=True)))

    def differs(number, gold):
        return {"category": "legal"} if number in (1, 2) else None

    tickets.answering(server, a=differs, b=differs)
    tickets.run(cocogen, server, "a,b", data=write("rows.csv", rows))


def test_a_sheet_of_rows_has_the_users_columns_and_is_the_same_data(cocogen, server, runs):
    cocogen("review", "runs", "--by-row", "-o", "review.csv")
    rows = read("review.csv")
    assert [name for name in rows[0] if name in HEADER] == HEADER
    assert len(rows) == 12
    told = [
        (row["ticket_id"].strip('"'), row["category"], row["suggested_category"], row["review_note"]) for row in rows
    ]
    assert {*told[:2]} == {("T-1", "delivery", "legal", "suspect"), ("T-2", "other", "legal", "suspect")}
    assert (told[2][1:], told[-1][2:]) == (("", "fraud", "model-labelled draft"), ("", ""))
    assert rows[0]["tags"] == "tag a|tag b|tag c|tag d|tag e|tag f"
    assert examples("review.csv") == examples("rows.csv")
    assert "2 already done" in tickets.run(cocogen, server, "a,b", data="review.csv").out
    rows[0]["category"] = "legal"
    tickets.run(cocogen, server, "a", data=write("review.csv", rows))
    assert (server.bodies, (load("runs").review().note == "suspect").sum()) == ([], 1)


@LAYOUTS
@pytest.mark.parametrize("then", [(), ("--by-row",)], ids=["then-by-value", "then-by-row"])
@pytest.mark.parametrize(("mark", "left"), [("x", 1), ("TRUE", 1), ("no", 2), ("FALSE", 2)])
def test_a_checked_label_is_not_offered_again(cocogen, server, runs, layout, then, mark, left):
    cocogen("review", "runs", *layout, "-o", "first.csv")
    rows = read("first.csv")
    rows[0]["checked"] = mark
    assert f"Suspect labels: {left} of" in cocogen("review", "runs", "--data", write("first.csv", rows)).out
    assert f"agree against {left} label" in tickets.run(cocogen, server, "a,b", data="first.csv").out
    cocogen("review", "runs", *then, "-o", "second.csv")
    tickets.run(cocogen, server, "a", data="second.csv")
    assert (server.bodies, (load("runs").review().note == "suspect").sum()) == ([], left)
    assert examples("second.csv") == examples("rows.csv")


@LAYOUTS
@pytest.mark.parametrize("then", [(), ("--by-row",)], ids=["then-by-value", "then-by-row"])
def test_a_label_from_a_draft_keeps_that_mark(cocogen, server, runs, layout, then):
    cocogen("review", "runs", *layout, "-o", "first.csv")
    rows = read("first.csv")
    for row in (row for row in rows if row["id"] == "10"):
        if layout:
            row.update(category=row["suggested_category"], summary="In my own words")
        else:
            row["gold"] = {"category": row["suggested"], "summary": "In my own words"}.get(row["field"], "")
    assert (
        "1 label from model-labelled drafts" in tickets.run(cocogen, server, "a,b", data=write("first.csv", rows)).out
    )
    cocogen("review", "runs", *then, "-o", "second.csv")
    tickets.run(cocogen, server, "a,b", data="second.csv")
    assert load("runs").review().query("from_draft")[["id", "field"]].values.tolist() == [["10", "category"]]


def test_a_mark_follows_its_item_when_another_leaves_the_list(cocogen, runs):
    cocogen("review", "runs", "-o", "review.csv")
    rows = read("review.csv")
    own = {row["field"]: row for row in rows if row["id"] == "0"}
    own["tags[0]"].update(gold="", checked="x")
    own["tags[2]"]["checked"] = "x"
    split = setup_of({"schema": "schema.json", "data": write("review.csv", rows)}).split
    assert (split.examples[0].marks, split.examples[0].gold["tags"][1]) == ({"checked": ["tags[1]"]}, "tag c")


def test_an_earlier_reviews_column_called_checked_is_still_a_tag():
    Path("old.csv").write_text("id,field,gold,suggested,input,format_version,checked\n0,summary,Hi,,Ticket 0,2,Ada\n")
    (example,) = setup_of({"schema": "schema.json", "data": "old.csv"}).split.examples
    assert (example.tags, example.marks) == ({"checked": "Ada"}, {})


@pytest.mark.parametrize(("models", "more", "suspects"), [("a", ("--seeds", "1,2,3"), 0), ("a,b", (), 9)])
def test_one_model_is_no_evidence_against_a_label(cocogen, server, models, more, suspects):
    tickets.answering(server, a=tickets.misses_fraud, b=tickets.misses_fraud)
    said = tickets.run(cocogen, server, models, "--formats", "yaml", *more, shots=2).out
    reviewed = cocogen("review", "runs")
    assert f"Suspect labels: {suspects} of" in reviewed.out
    assert ("agree against" in said, "Run a second model" in reviewed.err) == (bool(suspects), not suspects)


@pytest.mark.parametrize(("lost", "said"), [("category", "lacks the column category"), (None, "has been changed")])
def test_a_sheet_that_has_lost_a_part_is_refused(cocogen, runs, lost, said):
    cocogen("review", "runs", "--by-row", "-o", "review.csv")
    rows = [{name: row[name] for name in row if name != lost} for row in read("review.csv")]
    rows = rows if lost else [row | {"review_columns": ""} for row in rows]
    assert said in cocogen("leaderboard", "runs", "--data", write("review.csv", rows), status=2).err


@pytest.mark.parametrize(
    ("cell", "items", "tags"),
    [
        ("a | b", {}, ["a", "b"]),
        ("a\nb, c", {}, ["a", "b, c"]),
        ("a", {}, ["a"]),
        ("3", {"type": "integer"}, [3]),
        ("a, b", {"enum": ["a", "b"]}, ["a", "b"]),
        ("a, b", {"enum": ["a, b", "c"]}, ["a, b"]),
        ("a, b", {}, None),
    ],
)
def test_a_list_in_a_cell(cocogen, cell, items, tags):
    schema = {"properties": {"name": {"type": "string"}, "many": {"items": {"type": "string"} | items}}}
    Path("schema.json").write_text(json.dumps(schema))
    write("rows.csv", [{"text": "Hi", "name": "n", "many": cell}])
    if tags:
        assert json.loads(examples("rows.csv")[0][2])["many"] == tags
    else:
        with pytest.raises(ValueError, match=r"line 2: 'a, b' could be one item of a list or several"):
            examples("rows.csv")


def test_the_report_lists_only_the_labels_to_review(cocogen, runs):
    cocogen("report", "runs")
    page = Path("report.html").read_text(encoding="utf-8")
    assert (page.count(">suspect</td>"), "not asked" in page) == (2, False)
