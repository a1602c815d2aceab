import json
import random
from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from cocogen_tasks import CocogenError
from cocogen_tasks.core.shapes import TEXT, object_of
from lm_eval_plugins import compare, load, score, verdict
from tests.support import orders, tickets
from tests.support.command import write_lines

FIGURES = ["precision", "recall", "f1", "n"]


def scored(schema, golds, answers):
    data = write_lines(Path("own.jsonl"), [{"input": f"Row {at}", "output": one} for at, one in enumerate(golds)])
    texts = {at: one if isinstance(one, str) else json.dumps(one) for at, one in enumerate(answers)}
    return score("cocogen_schema_json", texts, schema=schema, data=str(data))


@pytest.mark.parametrize(
    ("field", "choices"),
    [
        ({"enum": list("abcd")}, list("abcd")),
        ({"enum": list("abc"), "default": "c"}, list("abc")),
        ({"type": "boolean", "default": False}, [True, False]),
        ({"type": "boolean", "default": True}, [True, False]),
        ({"enum": [0, 1, 2]}, [0, 1, 2]),
        ({"anyOf": [{"enum": ["a", "b"]}, {"type": "null"}], "default": None}, ["a", "b", None]),
    ],
)
def test_classes_equal_scikit_learns(field, choices):
    draw = random.Random(1)
    golds = [draw.choice(choices) for _ in range(80)]
    answers = [one if draw.random() < 0.6 else draw.choice(choices) for one in golds]

    def document(value):
        """A default is left out half of the time."""
        is_left_out = "default" in field and value == field["default"] and draw.random() < 0.5
        return {"name": "n", "in": {"x": "x"} | ({} if is_left_out else {"kind": value})}

    schema = object_of(name=TEXT, **{"in": {"type": "object", "properties": {"x": TEXT, "kind": field}}})
    documents = [*map(document, answers[:-5]), *["I have no idea."] * 5]
    table = scored(schema, map(document, golds), documents).classes("in.kind")
    true, said, labels = list(map(repr, golds)), [*map(repr, answers[:-5]), *"?????"], list(map(repr, choices))
    assert list(map(repr, table.value)) == labels
    for name, expected in zip(FIGURES, precision_recall_fscore_support(true, said, labels=labels), strict=True):
        assert table[name].tolist() == pytest.approx(expected.tolist())
    confusions = [[row.get(one, 0) for one in (*choices, "(unreadable)")] for row in table.answers]
    assert confusions == confusion_matrix(true, said, labels=[*labels, "?"])[:-1].tolist()


def test_a_list_of_choices_equals_scikit_learns_multiple_labels():
    draw, choices = random.Random(2), list("abcde")
    golds, answers = ([draw.sample(choices, draw.randrange(4)) for _ in range(60)] for _ in range(2))
    schema = object_of(name=TEXT, labels={"type": "array", "items": {"enum": choices}})
    table = scored(schema, *([{"name": "n", "labels": one} for one in side] for side in (golds, answers))).classes(
        "labels"
    )
    binary = MultiLabelBinarizer(classes=choices).fit([])
    expected = precision_recall_fscore_support(binary.transform(golds), binary.transform(answers))
    assert [table[name].tolist() for name in FIGURES] == [pytest.approx(one.tolist()) for one in expected]


def test_an_item_that_is_missing_has_not_answered_with_its_default():
    item = {"type": "object", "properties": {"name": TEXT, "kind": {"enum": ["new", "used"], "default": "new"}}}
    gold = {"items": [{"name": "a"}, {"name": "b"}, {"name": "c", "kind": "used"}]}
    answer = {"items": [{"name": "c", "kind": "broken"}, {"name": "a", "kind": "NEW"}]}
    table = scored(object_of(items={"type": "array", "items": item}), [gold], [answer]).classes("items.kind")
    assert table.answers.tolist() == [{"new": 1, "(no value)": 1}, {"(no valid choice)": 1}]


def test_a_class_that_a_validator_settles_is_read_without_its_code(cocogen):
    Path("own.py").write_text(
        "from typing import Literal\nfrom pydantic import BaseModel, field_validator\n\n"
        "class Own(BaseModel):\n    kind: Literal['a', 'b', 'old']\n\n"
        "    @field_validator('kind')\n    def renamed(cls, kind):\n        return kind.replace('old', 'b')\n"
    )
    write_lines(Path("own.jsonl"), [{"input": one, "output": {"kind": one}} for one in ("a", "old")])
    log = write_lines(Path("log.jsonl"), [{"id": at, "output": {"kind": one}} for at, one in enumerate("ab")])
    cocogen("score", "cocogen_schema_json", log, "--schema", "own.py:Own", "--data", "own.jsonl", "-o", "runs")
    Path("own.py").unlink()
    assert load("runs").classes("kind")[["value", "f1"]].values.tolist() == [["a", 1], ["b", 1]]


def test_every_format_gives_the_same_classes(cocogen, server, tmp_path):
    options = orders.copied(tmp_path / "orders")
    orders.answering(server, options, lambda number, order: number % 2 and order.update(shipping="express"))
    cocogen("run", *server.flags("local-chat-completions"), "--models", "m", *orders.flags(options))
    tables = [own[["value", *FIGURES]].values.tolist() for _, own in load("runs").classes("shipping").groupby("format")]
    assert tables == [tables[0]] * 6
    assert [row[0] for row in tables[0]] == ["standard", "express", "pickup", None]
    assert (tables[0][1][2], tables[0][1][1] < 0.6) == (1, True)


def test_the_terminal_shows_the_classes_of_the_choice(cocogen, server):
    tickets.answering(server, m=tickets.misses_fraud)
    for said in (tickets.run(cocogen, server, "m").out, cocogen("leaderboard", "runs").out.replace("|", "")):
        rows = [line.split() for line in said.splitlines()]
        assert ["fraud", "10", "1.000", "0.100", "0.182", "9", "0", "1", "0", "0"] in rows
        assert ["false", "75", "1.000", "1.000", "1.000", "0", "75"] in rows


def test_many_classes_are_shown_worst_first_with_what_they_were_taken_for(cocogen):
    choices = [f"[red]intent {at}" for at in range(40)]
    Path("schema.json").write_text(json.dumps(object_of(intent={"enum": choices})))
    write_lines(Path("rows.jsonl"), [{"input": one, "output": {"intent": one}} for one in choices])
    log = [{"id": at, "output": {"intent": choices[at - (at == 30)]}} for at in range(40)]
    said = cocogen("score", "cocogen_schema_json", write_lines(Path("log.jsonl"), log), *tickets.OWN).out
    first = next(line for line in said.splitlines() if line.startswith("[red]"))
    assert first.split() == ["[red]intent", "30", "1", "0.000", "0.000", "0.000", "[red]intent", "29", "(1)"]
    assert "12 of 40 classes" in said


def test_a_field_without_classes_is_refused(cocogen):
    tickets.store(cocogen, "m")
    with pytest.raises(CocogenError, match="category, refund"):
        load("runs").classes("summary")


# As the metric


def loses_tags(number, gold):
    return {"tags": []}


@pytest.fixture
def contest(cocogen, server):
    """`tidy` is the better over all fields, and `alert` at finding fraud."""
    tickets.answering(server, tidy=tickets.misses_fraud, alert=loses_tags)
    return tickets.run(cocogen, server, "tidy,alert", "--metric", "category=fraud")


@pytest.mark.parametrize(("metric", "value"), [("category=fraud", 2 / 11), ("category", 63 / 72)])
def test_a_field_or_a_class_is_the_metric_of_every_command(cocogen, contest, metric, value):
    assert "Choose alert" in contest.out
    assert verdict("runs").query("recommended").model.item() == "tidy"
    assert verdict("runs", metric).set_index("model").score.to_dict() == pytest.approx({"alert": 1, "tidy": value})
    (board,) = cocogen("leaderboard", "runs", "--metric", metric, "--json").json["boards"]
    assert (board["metric"], board["rows"][0]["model"]) == (metric, "alert")
    (one,) = cocogen("compare", "runs", "tidy", "alert", "--metric", metric, "--json").json["comparisons"]
    assert (one["a"]["value"], one["better"]) == (pytest.approx(value), "b")
    assert compare("runs/tidy", "runs/alert", metric).difference.item() == pytest.approx(value - 1)
    cocogen("gate", "runs", "alert", "--save-baseline", "baseline.json", "--metric", metric)
    gate = cocogen("gate", "runs", "tidy", "--baseline", "baseline.json", "--metric", metric, "--json", status=1).json
    assert [(check["b"]["value"], check["a"]["value"]) for check in gate["checks"]] == [pytest.approx((1, value))]
    cocogen("gate", "runs", "tidy", "--metric", metric, "--min", value + 0.01, status=1)
    cocogen("gate", "runs", "tidy", "--metric", metric, "--min", value - 0.01)
    cocogen("export", "runs", "--to", "prompt", "--metric", metric)
    assert json.loads(Path("prompt.json").read_text())["run"]["model"] == "alert"
    cocogen("report", "runs", "--metric", metric)
    cocogen("plot", "runs", "--metric", metric, "-o", "figure.svg")
    assert metric in cocogen("leaderboard", "runs", "--metric", metric, "--format", "latex").out
    tickets.store(cocogen, "log", tickets.misses_fraud, folder="other")
    found = cocogen("score", "cocogen_schema_json", "log.jsonl", *tickets.OWN, "--metric", metric, "--json").json
    assert found["metrics"][metric] == pytest.approx(value)


def test_a_class_has_floors_and_may_be_written_loosely(cocogen, contest):
    (board,) = cocogen("leaderboard", "runs", "--metric", "refund=False", "--json").json["boards"]
    floors = [row["formats"]["json"]["value"] for row in board["rows"] if row["kind"] == "floor"]
    assert max(floors) == pytest.approx(2 * 75 / 175)


def test_a_race_goes_by_the_class(cocogen, server):
    tickets.write_rows(600)
    tickets.answering(server, tidy=tickets.misses_fraud, alert=loses_tags)
    said = tickets.run(cocogen, server, "tidy,alert", "--metric", "category=fraud", "--race").out
    assert ("Choose alert" in said, len(server.bodies) < 1200) == (True, True)


def test_a_breakdown_leaves_out_a_group_that_has_none_of_the_class(cocogen):
    rows = [{"text": f"Ticket {n}", "output": tickets.gold(n), "desk": "ab"[n % 2]} for n in range(100)]
    write_lines(Path("rows.jsonl"), rows)
    tickets.store(cocogen, "m", tickets.misses_fraud)
    assert load("runs").breakdown("desk", "category=fraud").desk.tolist() == ["a"]
    cocogen("report", "runs", "--metric", "category=fraud", "--by", "desk")


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        ("category=frad", "The valid ones are: billing, delivery, fraud"),
        ("summary=x", "These have classes: category, refund"),
        ("categry", "category=VALUE"),
        ("category=legal", "None of these rows has category=legal"),
    ],
)
def test_a_part_that_is_not_there_is_refused_before_any_request(cocogen, server, metric, said):
    tickets.write_rows(4)
    assert (said in tickets.run(cocogen, server, "m", "--metric", metric, status=2).err, server.bodies) == (True, [])
    tickets.store(cocogen, "m", size=4)
    for command in (["leaderboard", "runs"], ["compare", "runs", "m", "m"], ["gate", "runs", "--min", 0.5]):
        assert said in cocogen(*command, "--metric", metric, status=2).err
