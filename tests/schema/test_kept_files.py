"""Data and prompts as people keep them."""

import json
from pathlib import Path

import pytest
import yaml

from cocogen_tasks import CocogenError, Prompt
from cocogen_tasks.core.shapes import TEXT, object_of
from lm_eval_plugins import score
from tests.logs.conftest import RECORDED, SCHEMA
from tests.support.command import read_lines, write_lines
from tests.support.orders import setup_of

ROWS = read_lines(RECORDED / "orders.jsonl")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(name, text=None, schema=SCHEMA, **options):
    if text is not None:
        Path(name).write_text(text)
    examples = setup_of({"schema": schema, "data": str(Path(name).resolve()), **options}).split.examples
    return [{"id": one.id, "input": one.input, "output": one.gold} for one in examples]


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(ROWS),
        yaml.safe_dump(ROWS, default_flow_style=True),
        yaml.safe_dump_all(ROWS),
        "\ufeff" + yaml.safe_dump({"labels": [{"a": 1}], "rows": ROWS}).replace("\n", "\r\n"),
    ],
)
def test_yaml(text):
    assert loaded("a.yml", text) == ROWS


def test_yaml_keeps_what_a_person_wrote_and_names_the_line_of_a_fault():
    schema = object_of(land=TEXT, zip=TEXT, at=TEXT, day=TEXT | {"format": "date"})
    text = "- input: a\n  output: &a {land: NO, zip: 01234, at: 1:30, day: 2027-01-05}\n"
    text += "- input: b\n  output: {<<: *a, land: SE}\n"
    gold = {"land": "NO", "zip": "01234", "at": "1:30", "day": "2027-01-05"}
    assert [row["output"] for row in loaded("a.yaml", text, schema)] == [gold, gold | {"land": "SE"}]
    for more, said in (
        ("- input: c\n  output: {}", "line 5: "),
        ("  input: c", "line 5.*twice"),
        ("- [", "not valid YAML"),
    ):
        with pytest.raises(CocogenError, match=said):
            loaded("a.yaml", text + more, schema)


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_data_set_that_pydantic_evals_wrote(suffix):
    path = RECORDED / f"pydantic-evals.{suffix}"
    assert loaded(path) == ROWS
    assert setup_of({"schema": SCHEMA, "data": str(path)}).split.examples[0].tags == {"shop": "north"}
    with pytest.raises(CocogenError, match="row 2: the id 'a1' is on line 1"):
        loaded(f"a.{suffix}", path.read_text().replace("a2", "a1"))


@pytest.mark.parametrize(
    "written", [" {} END", "{}\n\nEND\n\n", "{}\n###", "{}<|endoftext|>", "```json\n{}\n```", "{}</s>"]
)
def test_gold_that_ends_in_a_stop_mark(written):
    rows = [
        {"id": row["id"], "prompt": row["input"], "completion": written.format(json.dumps(row["output"]))}
        for row in ROWS
    ]
    assert loaded(write_lines(Path("a.jsonl"), rows)) == ROWS


def test_other_words_after_gold_are_an_error():
    with pytest.raises(CocogenError, match="not valid JSON"):
        loaded(write_lines(Path("a.jsonl"), [{"input": "a", "output": '{"plant": "a", "pots": 1} or 2'}]))


@pytest.mark.parametrize(
    ("column", "options"), [("category", {"answer_field": "category"}), ("kind", {}), ("label", {})]
)
def test_a_column_of_labels(column, options):
    schema = object_of(intent={"enum": ["buy", "sell"]})
    rows = loaded("a.csv", f"text,{column}\nOne please,buy\nTake it, sell END\n", schema, **options)
    assert [row["output"] for row in rows] == [{"intent": "buy"}, {"intent": "sell"}]


BILL = object_of(paid=TEXT | {"format": "date"}, shop=TEXT)


@pytest.mark.parametrize(("telling", "day"), [("25/12/2018", "2019-01-09"), ("12-25-18", "2019-09-01")])
def test_dates_whose_order_the_column_shows(telling, day):
    rows = loaded("a.csv", f"input,paid,shop\na,09/01/2019,x\nb,{telling},y\n", BILL)
    assert [row["output"]["paid"] for row in rows] == [day, "2018-12-25"]
    copied = {"0": {"paid": "09/01/2019", "shop": "x"}, "1": {"paid": "2018-12-25", "shop": "y"}}
    assert score("cocogen_schema", copied, schema=BILL, data="a.csv").examples().exact.tolist() == [1, 1]


@pytest.mark.parametrize("others", ["b,02/03/2018,y", "b,25/12/2018,y\nc,12/25/2018,z"])
def test_dates_that_show_no_order_or_both_are_refused(others):
    with pytest.raises(CocogenError, match="line 2: paid"):
        loaded("a.csv", f"input,paid,shop\na,09/01/2019,x\n{others}\n", BILL)


@pytest.fixture
def sent(cocogen, server):
    """Runs a prompt's file. It gives the request for the first row, or else the error."""

    def call(name, text, *more, rows=ROWS, status=0):
        Path(name).write_text(text)
        Path("schema.json").write_text(json.dumps(SCHEMA))
        flags = "--schema", "schema.json", "--data", write_lines(Path("rows.jsonl"), rows), "--formats", name
        outcome = cocogen("run", *flags, *server.flags("local-chat-completions"), *more, status=status)
        assert bool(server.bodies) != bool(status)
        return " ".join(outcome.err.split()) if status else next(one for one in server.bodies if "sage" in str(one))

    return call


GIVEN = ROWS[0]["input"]


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("Order: {input}\n", f"Order: {GIVEN}"),
        ("\ufeffOrder:\r\n{order}", f"Order:\n{GIVEN}"),
        ("Order: {{ input }}", f"Order: {GIVEN}"),
        (
            'As {"a": {"b": 1}}, in \\boxed{x} {% {#: {text}',
            f'As {{"a": {{"b": 1}}}}, in \\boxed{{x}} {{% {{#: {GIVEN}',
        ),
        ('As {{"input": {{b}}}}: {input}', f'As {{"input": {{b}}}}: {GIVEN}'),
        ("{schema} {input}", f"{json.dumps(SCHEMA)} {GIVEN}"),
        ("{% raw %}{this}{% endraw %} {{ text }}", f"{{this}} {GIVEN}"),
    ],
)
def test_a_text_file(sent, text, content):
    assert sent("mine.txt", text)["messages"] == [{"role": "user", "content": content}]


@pytest.mark.parametrize(("name", "dump"), [("mine.json", json.dumps), ("mine.yaml", yaml.safe_dump)])
def test_a_list_of_messages_with_the_fields_of_the_input(sent, name, dump):
    rows = [
        {"Subject": "Herbs" if row is ROWS[0] else "", "body": row["input"], "output": row["output"]} for row in ROWS
    ]
    turns = [{"role": "system", "content": "Be exact."}, {"role": "user", "content": "{Subject}: {body}"}]
    body = sent(name, dump(turns), "--input-field", "subject,body", rows=rows)
    assert body["messages"] == [turns[0], {"role": "user", "content": f"Herbs: {GIVEN}"}]


def test_prompty_is_sent_as_prompty_itself_would_and_can_be_shipped(cocogen, sent):
    body = sent("order.prompty", (RECORDED / "order.prompty").read_text())
    assert body["messages"] == json.loads((RECORDED / "order.prompty.json").read_text())
    assert (body["temperature"], body["max_tokens"], body["model"]) == (0.2, 77, "mock")
    cocogen("export", "runs", "--to", "prompt", "-o", "shipped.json")
    assert Prompt.load("shipped.json").messages(GIVEN) == body["messages"]


def test_promptys_first_version_whose_sample_is_never_sent(sent):
    front = "model: {parameters: {max_tokens: 55}}\nsample: {question: Hello}\ninputs: {question: {type: string}}"
    body = sent("a.prompty", f"---\n{front}\n---\nBe exact.\n\nuser:\n{{{{question}}}}\n")
    assert ([one["content"] for one in body["messages"]], body["max_tokens"]) == (["Be exact.", GIVEN], 55)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", "In {language}: {input}", "Nothing fills the gap language"),
        ("a.txt", "{first} and {second}", "Nothing fills the gap first"),
        ("a.txt", "Fill in {schema}", "no gap {input}"),
        ("a.yaml", "- {role: user, content: '{schema} {{ input }}'}", "{schema} would be sent unfilled"),
        ("a.yaml", "- role: user\n  content: {input}", "a.yaml"),
        ("a.prompty", "---\nname: a\n---\nuser:\n{{a}} {{b}}", "Nothing fills the gap a"),
        ("a.prompty", "---\ninputs: {a: x, b: y}\n---\nuser:\n{{a}} {{b}}", "every row the same"),
        ("a.prompty", "user:\n{{a}}", "two lines of ---"),
    ],
)
def test_a_gap_that_is_left_unfilled_is_an_error_before_any_request(sent, name, text, said):
    assert said in sent(name, text, status=2)
