import json
import subprocess
import sys
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError, Triage
from cocogen_tasks.files.checksums import digest
from lm_eval_plugins import triage
from tests.support.checking import SIZE, answering, noisy, row, store
from tests.support.command import write_lines
from tests.support.improving import OWN, as_sent, numbers_in
from tests.support.tasks import setup

FIELDS = ("field", "value", "confidence", "accepted", "agreement")
CLASS = """
from pydantic import BaseModel, field_validator

class Parcel(BaseModel):
    number: int
    town: str
    items: list[str]
    fragile: bool = False

    @field_validator("town")
    @classmethod
    def shortened(cls, town):
        return town[:3]
"""


def assert_same_numbers(shipped, table, replies_to, inputs):
    for name, given in inputs.items():
        values = [tuple(getattr(one, part) for part in FIELDS) for one in shipped.values(given, replies_to(name))]
        measured = table[table.id == name][list(FIELDS)].itertuples(index=False, name=None)
        assert sorted(values, key=repr) == sorted(measured, key=repr)


@pytest.mark.parametrize(
    "flags",
    [
        ("--formats", "json,tool", "--models", "m,n"),
        ("--formats", "json", "--seeds", "1,2,3"),
        ("--formats", "json,mine.txt", "--retriever", "bm25", "--models", "m,n"),
        ("--formats", "json,mine.txt"),
        ("--formats", "json", "--votes", 3),
        ("--formats", "json", "--seeds", "1,2", "--schema", "parcel.py:Parcel"),
    ],
    ids=["dealt", "seeds", "retrieved", "own", "votes", "validator"],
)
def test_the_file_sends_the_measured_requests_and_gives_the_measured_numbers(cocogen, server, flags):
    Path("mine.txt").write_text("{shots}\nNow: {input}")
    Path("parcel.py").write_text(CLASS)
    answering(server)
    cocogen("run", *server.flags("local-chat-completions"), *OWN, *flags)
    cocogen("export", "runs", "--to", "triage", "--precision", 0.85, "-o", "triage.json")
    shipped, table, sent = Triage.load("triage.json"), triage("runs", precision=0.85), {}
    for body in sorted(server.bodies, key=lambda body: body.get("seed") or 0):
        sent.setdefault(digest(body["model"], json.dumps(as_sent(body), sort_keys=True)), []).append(body)

    def replies_to(name):
        replies = {}
        for key, request in shipped.requests(row(int(name[1:]))["input"]).items():
            bodies = sent[digest(request["model"], json.dumps(as_sent(request), sort_keys=True))]
            replies[key] = server.answer(bodies[int(key[-1]) - 1 if "vote" in key else 0])
        return replies

    assert table.accepted.any() and not table.accepted.all()
    assert_same_numbers(shipped, table, replies_to, {f"p{n}": row(n)["input"] for n in range(0, SIZE, 3)})
    assert numbers_in(next(iter(shipped.requests("Parcel 999 to Oslo").values())))[-1] == 999


def test_an_input_of_several_fields_gets_the_prompt_and_the_fold_that_its_row_had(cocogen, server):
    inputs = {f"p{n}": {"sender": f"Shop {n % 7}", "label": row(n)["input"]} for n in range(60)}
    write_lines(
        Path("rows.jsonl"), [{"id": key, **own, "output": row(int(key[1:]))["output"]} for key, own in inputs.items()]
    )
    answering(server)
    flags = ("--input-field", "sender,label", "--formats", "json,yaml")
    cocogen("run", *server.flags("local-chat-completions"), *OWN, *flags)
    cocogen("export", "runs", "--to", "triage", "--precision", 0.8)
    shipped, sent = Triage.load("triage.json"), {digest(as_sent(body)): body for body in server.bodies}

    def replies_to(name):
        requests = shipped.requests(dict(reversed(inputs[name].items())))
        return {key: server.answer(sent[digest(as_sent(request))]) for key, request in requests.items()}

    assert_same_numbers(shipped, triage("runs", precision=0.8), replies_to, inputs)


def test_logs_ship_their_rule_and_a_failed_checker_backs_nothing(cocogen):
    for name in "abc":
        store(cocogen, name)
    assert "a/json has no prompt" in cocogen("export", "runs", "a", "--to", "triage", "--checkers", "b").err
    shipped, given = Triage.load("triage.json"), row(140)["input"]
    assert shipped.requests(given) == {} and shipped.names == ["a/json", "b/json"]

    def replies_to(name):
        return {f"{who}/json": noisy(int(name[1:]), who) for who in "ab"}

    assert_same_numbers(shipped, triage("runs", "a", checkers="b"), replies_to, {"p140": given, "p5": row(5)["input"]})
    assert not any(one.agreement for one in shipped.values(given, replies_to("p140") | {"b/json": None}))
    with pytest.raises(CocogenError, match="The reply of b/json is missing"):
        shipped.values(given, {"a/json": "{}"})
    with pytest.raises(CocogenError, match="is not a triage"):
        Triage.load("schema.json")


@pytest.mark.slow
def test_it_needs_neither_torch_nor_scikit_learn(cocogen):
    for name in "ab":
        store(cocogen, name)
    cocogen("export", "runs", "--to", "triage")
    program = (
        "import sys; from cocogen_tasks import Triage; triage = Triage.load('triage.json')\n"
        "print(triage.values('Parcel 1', dict.fromkeys(triage.names, '{\"number\": 1}'))[0].accepted)\n"
        "assert not {'torch', 'lm_eval', 'sklearn'} & sys.modules.keys()"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    [
        *("cocogen_proscript_script", "cocogen_proscript_edges", "cocogen_propara", "cocogen_explagraphs"),
        *("cocogen_entailment", "cocogen_fresh_plans", "cocogen_text2kg_webnlg", "cocogen_bfcl"),
    ],
)
def test_a_benchmarks_answers_are_judged_whole(cocogen, data, task):
    own = setup(f"{task}_json", subset=40)
    texts = {one.id: own.format.target(one.input, one.gold) for one in own.examples}
    logs = {"a": {name: text if at % 5 else "No." for at, (name, text) in enumerate(texts.items())}, "b": texts}
    for name, answers in logs.items():
        log = write_lines(Path(f"{name}.jsonl"), [{"id": key, "completion": text} for key, text in answers.items()])
        cocogen("score", f"{task}_json", log, "--subset", 40, "-o", "runs")
    table = triage("runs", "a", 0.5)
    assert len(table) == 40 and table.value.isna().sum() == 8 and table.accepted.sum() >= 25
    cocogen("triage", "runs", "a", "-o", "check.csv")
    cocogen("export", "runs", "a", "--to", "triage", "--precision", 0.5)

    def replies_to(name):
        return {f"{who}/json": answers[name] for who, answers in logs.items()}

    assert_same_numbers(Triage.load("triage.json"), table, replies_to, {one.id: one.input for one in own.examples[:6]})
