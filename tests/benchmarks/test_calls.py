"""Function calls: in every format, as real tools, and on a user's own functions."""

import json

import pytest

from cocogen_tasks.core.calls import as_tool_name
from lm_eval_plugins import load, score
from tests.support.command import write_lines
from tests.support.harness import evaluate, scores
from tests.support.orders import SUFFIXES
from tests.support.providers import anthropic_reply, as_the_sdk_reads, openai_reply
from tests.support.tasks import setup

PARAMETERS = {"class": {"type": "string"}, "seats": {"type": "integer", "default": 1}, "fare": {"type": "number"}}
TOOLS = [
    {
        "type": "function",
        "function": {"name": name, "parameters": {"type": "object", "properties": own, "required": list(own)[:1]}},
    }
    for name, own in (("rail.book", PARAMETERS), ("cancel", {"class": {"type": "integer"}}))
]


@pytest.fixture
def own(tmp_path):
    def row(number):
        call = {"function": {"name": "rail.book", "arguments": json.dumps({"class": str(number), "fare": 0.5})}}
        asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Book class {number}."}]
        return {"messages": [*asked, {"role": "assistant", "tool_calls": [call]}], "tools": TOOLS}

    return str(write_lines(tmp_path / "mine.jsonl", map(row, range(5))))


@pytest.mark.parametrize(("sizes", "right"), [("[1.5, 2]", 1), ("[1.5, 2.0]", 1), ("[2, 1.5]", 0), ('[1.5, "2"]', 0)])
def test_an_own_array_of_numbers_may_mix_whole_ones_and_others(tmp_path, sizes, right):
    parameters = {"type": "object", "properties": {"sizes": {"type": "array", "items": {"type": "number"}}}}
    call = {"function": {"name": "cut", "arguments": '{"sizes": [1.5, 2]}'}}
    row = {"messages": [{"role": "user", "content": "Cut."}, {"role": "assistant", "tool_calls": [call]}]}
    data = write_lines(
        tmp_path / "a.jsonl", [row | {"tools": [{"function": {"name": "cut", "parameters": parameters}}]}]
    )
    assert score("cocogen_bfcl", {"0": f"[cut(sizes={sizes})]"}, data=str(data)).examples().call_accuracy[0] == right


@pytest.mark.parametrize("task", ["cocogen_bfcl", "cocogen_bfcl_live"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_gold_is_right_in_every_format(data, task, suffix):
    own = setup(task + suffix, subset=120)
    for one in (one for one in own.examples if not own.benchmark.mistakes(one, one.gold)):
        if (one.id, suffix) == ("parallel_multiple_21", "_xml"):  # its gold is a text, where a list is declared
            continue
        written = own.format.target(one.input, one.gold)
        for text in (written, f"Here you are:\n```\n{written}```\nAnything else?"):
            assert not own.benchmark.mistakes(one, own.format.read(one.input, text).structure), one.id


@pytest.mark.parametrize(
    ("suffix", "answer", "mistakes"),
    [
        ("", '[rail.book(class_="0", fare=1/2, seats=1)]', {}),
        ("", '[rail.book(class="0", fare=0.5)]', {}),
        ("", 'rail.book("0", fare=0.5)', {}),
        ("", 'I call rail_book(class_="0", fare=.5) now.', {}),
        ("_json", '{"function": {"name": "rail_book", "arguments": "{\\"class\\": \\"0\\", \\"fare\\": 0.5}"}}', {}),
        ("_yaml", "- name: rail.book\n  arguments: {class: 0, fare: 0.5}", {}),
        ("", '[rail.book(class_="0", fare="0.5")]', {"wrong_type": 1}),
        ("", '[rail.book(class_="1", seats=2)]', {"wrong_value": 2, "missing_parameter": 1}),
        ("", "[cancel(class_=0), cancel(class_=1)]", {"wrong_function": 1, "extra_call": 1}),
        ("", "[]", {"missing_call": 1}),
    ],
)
def test_what_was_wrong(own, suffix, answer, mistakes):
    (sample,) = score(f"cocogen_bfcl{suffix}", {0: answer}, data=own)._series[0].first.samples
    assert (sample.mistakes, sample.statistics["call_accuracy"]) == (mistakes, not mistakes)


@pytest.mark.parametrize("shots", [(), ("--shots", 2)])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_as_tool_the_functions_are_real_tools(cocogen, server, own, tmp_path, monkeypatch, provider, shots):
    def answer(body):
        name, arguments = (
            as_tool_name("rail.book"),
            {"class": json.dumps(body["messages"][-1]).split("class ")[-1][0], "fare": 0.5},
        )
        if provider == "anthropic":
            return anthropic_reply([{"type": "tool_use", "id": "a", "name": name, "input": arguments}])
        return openai_reply(
            tool_calls=[{"id": "a", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}]
        )

    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    server.answer, flags = (
        answer,
        server.flags("anthropic-chat" if provider == "anthropic" else "local-chat-completions"),
    )
    cocogen("run", "--tasks", "cocogen_bfcl_tool", "--data", own, *flags, *shots, "--seeds", 1, "-o", tmp_path / "runs")
    assert load(tmp_path / "runs").examples()[["call_accuracy", "well_formed"]].to_numpy().all()
    body = as_the_sdk_reads(provider, server.bodies[0])
    assert [tool.get("function", tool)["name"] for tool in body["tools"]] == ["rail_book", "cancel"]
    assert ("tool_choice" in body, len(body["messages"]) > 1) == (False, bool(shots))


@pytest.mark.parametrize(("client", "shots"), [("local-completions", 3), ("local-chat-completions", 0)])
def test_under_a_plain_lm_eval_only_a_base_model_gets_shots(server, own, client, shots):
    server.knows(setup("cocogen_bfcl", data=own))
    results = evaluate(
        "cocogen_bfcl", client, {"data": own}, None, server.arguments(client), apply_chat_template=not shots
    )
    assert (scores(results, "cocogen_bfcl")["call_accuracy"], results["n-shot"]["cocogen_bfcl"]) == (1, shots)
