"""Logs, functions and `Prompt.parse` read every provider's reply alike."""

import json
from pathlib import Path

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, message_to_dict

from cocogen_tasks import CocogenError, Prompt
from cocogen_tasks.core.calls import schema_of_calls
from cocogen_tasks.core.returned import answer_of
from cocogen_tasks.core.shapes import NUMBER, TEXT, Shape, object_of
from lm_eval_plugins import run, score
from tests.logs.conftest import RECORDED, SCHEMA
from tests.support import replies
from tests.support.command import read_lines
from tests.support.replies import PROVIDERS, as_json

ROWS = read_lines(RECORDED / "orders.jsonl")
ORDER, SHAPE = ROWS[0]["output"], Shape.of(SCHEMA)
SAVED = {
    "object": lambda reply: reply,
    "JSON": as_json,
    "JSON as it is sent": lambda reply: as_json(reply, by_alias=True, exclude_none=True),
    "a table's cell": lambda reply: json.dumps(as_json(reply)),
}
every_reply = pytest.mark.parametrize(("provider", "saved"), [(one, how) for one in PROVIDERS for how in SAVED])


def fenced(document):
    return f"```json\n{json.dumps(document)}\n```"


@every_reply
def test_text_and_every_count_of_tokens(provider, saved):
    text, reply = answer_of(SAVED[saved](provider(fenced(ORDER))), SHAPE)
    assert (text, reply.refusal, reply.error) == (fenced(ORDER), None, None)
    assert (reply.prompt_tokens, reply.cached_tokens, reply.answer_tokens) == (100, 60, 30)
    assert reply.reasoning_tokens == (None if provider is replies.bedrock else 20)
    assert (reply.cache_write_tokens or 0) == (5 if provider in (replies.anthropic, replies.bedrock) else 0)


@every_reply
def test_calls_count_once_and_beat_the_text_beside_them(provider, saved):
    reply = SAVED[saved](provider("Here goes.", [("order", ORDER), ("order", {})]))
    assert answer_of(reply, SHAPE)[0] == f"{json.dumps(ORDER)}\n{{}}"
    calls = Shape.of(schema_of_calls([{"name": "order", "description": "", "parameters": SCHEMA}]))
    assert json.loads(answer_of(reply, calls)[0]) == [{"name": "order", "arguments": own} for own in (ORDER, {})]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_log_says_why_each_answer_failed(scored, provider):
    given = [provider(fenced(ORDER)), provider(end="refusal"), provider(end="length"), provider('{"pl', end="length")]
    table = scored([{"id": row["id"], "response": as_json(one)} for row, one in zip(ROWS, given, strict=True)])
    assert (table.field_f1.tolist(), table.prompt_tokens.tolist()) == ([1, 0, 0, 0], [100] * 4)
    for flags, cause in zip(table["flags"][1:], ("refused", "still_thinking", "cut_off"), strict=True):
        assert (cause in flags, "empty" in flags) == (True, False)


@pytest.mark.parametrize(
    "wrap",
    [
        dumpd,
        message_to_dict,
        lambda message: {"raw": message, "parsed": None, "parsing_error": None},
        lambda message: {"messages": [HumanMessage("Hello"), message]},
    ],
)
def test_langchains_ways_to_hold_a_message(wrap):
    text, reply = answer_of(wrap(replies.langchain(fenced(ORDER))), SHAPE)
    assert (text, reply.cached_tokens) == (fenced(ORDER), 60)


def test_parts_of_a_reply_and_the_oddities_of_each():
    text = fenced(ORDER)
    for part in (
        replies.openai_chat(text).choices[0],
        replies.openai_chat(text).choices[0].message,
        replies.openai_responses(text).output,
        replies.anthropic(text).content,
        replies.gemini(text).candidates[0].content,
        replies.bedrock(text)["output"],
        {"choices": [{"text": text, "finish_reason": "stop"}]},
    ):
        assert answer_of(part, SHAPE)[0] == text
    broken = AIMessage("", invalid_tool_calls=[{"name": "a", "args": '{"plant": "sage",}', "id": "c", "error": "?"}])
    assert answer_of(broken, SHAPE)[0] == '{"plant": "sage",}'
    assert answer_of({"promptFeedback": {"blockReason": "SAFETY"}}, SHAPE)[1].refusal == "SAFETY"
    failed = as_json(replies.openai_responses()) | {"status": "failed", "error": {"code": "x", "message": "Down."}}
    assert answer_of(failed, SHAPE)[1].error == "Down."


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_function_and_a_mapping_may_give_the_sdks_object(tmp_path, provider):
    own = {"schema": SCHEMA, "data": str(RECORDED / "orders.jsonl")}
    answers = {row["input"]: provider(calls=[("order", row["output"])]) for row in ROWS}
    ran = run(**own, models={"mine": lambda text: answers[text]}, output=tmp_path)
    mapped = score("cocogen_schema", {row["id"]: answers[row["input"]] for row in ROWS}, **own)
    for table in (ran.examples(), mapped.examples()):
        assert table[["exact", "answer_tokens"]].to_numpy().tolist() == [[1, 30]] * 4


UNKNOWN = [
    {"generated_text": fenced(ORDER), "details": None},
    [{"generated_text": json.dumps(ORDER)}],
    {"generation": json.dumps(ORDER), "prompt_token_count": 9, "stop_reason": "stop"},
    {"data": {"parsed": ORDER}, "usage": {"input_tokens": 9}},
    {"reply": {"body": json.dumps(ORDER)}, "ms": 12},
    {"choices": [{"delta": {"content": json.dumps(ORDER)}, "finish_reason": None}]},
]


@pytest.mark.parametrize("envelope", UNKNOWN)
def test_an_unknown_envelope_is_named_and_never_scored(scored, tmp_path, envelope):
    first = next(iter(envelope[0] if isinstance(envelope, list) else envelope))
    lines = [{"id": row["id"], "response": envelope} for row in ROWS]
    said = scored(lines, status=2)
    assert f"Its fields are: {first}" in said
    if first != "data":
        suggested = said.partition("as in --log-field ")[2].split()[0].removesuffix(".")
        assert scored(lines, "--log-field", suggested).exact[0] == 1
    with pytest.raises(CocogenError, match=f"Its fields are: {first}"):
        run(schema=SCHEMA, data="orders.jsonl", models={"mine": lambda text: envelope}, output=tmp_path / "asked")
    with pytest.raises(CocogenError, match=f"Its fields are: {first}"):
        score("cocogen_schema", {"a1": envelope}, schema=SCHEMA, data="orders.jsonl")


@pytest.mark.parametrize(
    "document",
    [
        {"role": "assistant", "content": "Fetches coffee."},
        {"model": "Astra", "usage": {"input_tokens": 3}},
        {"finish_reason": "bankrupt", "text": "The firm closed."},
        {"error": {"message": "Disk full."}},
        {"candidates": [{"content": {"parts": ["CV"]}}]},
    ],
)
def test_a_document_that_looks_like_a_reply_is_the_answer(document):
    shape = Shape.of(object_of(**{name: {} for name in document}))
    assert json.loads(answer_of(document, shape)[0]) == document


def test_a_models_own_strange_object_is_a_wrong_answer_and_no_envelope(scored):
    odd = [{"reply": json.dumps(ORDER)}, {"flower": "sage", "count": 3}]
    lines = [{"id": row["id"], "output": row["output"]} for row in ROWS]
    lines[2]["output"], lines[3]["output"] = odd
    assert scored(lines).exact.tolist() == [1, 1, 0, 0]
    assert answer_of({"a": {"b": 1}}, Shape.of(object_of(a=object_of(b=NUMBER), c=TEXT)))[0] == '{"a": {"b": 1}}'


def test_an_exported_prompt_parses_every_reply(cocogen, server, scored):
    Path("schema.json").write_text(json.dumps(SCHEMA))
    server.answer = lambda body: json.dumps(ORDER)
    cocogen("run", "--schema", "schema.json", "--data", "orders.jsonl", *server.flags(), "--formats", "json")
    cocogen("export", "runs", "--to", "prompt", "-o", "prompt.json")
    prompt = Prompt.load("prompt.json")
    for provider in PROVIDERS:
        assert prompt.parse(provider(fenced(ORDER))) == prompt.parse(provider(calls=[("a", ORDER)])) == ORDER
        assert prompt.parse(provider(fenced(ORDER), end="refusal")) is None
    with pytest.raises(CocogenError, match="generated_text"):
        prompt.parse(UNKNOWN[0])
