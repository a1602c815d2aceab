"""Refusals, dead replies, cut prompts, function calls and schemas."""

import json

import pytest
from transformers import AutoTokenizer

from cocogen_tasks.prompting.context import was_cut
from lm_eval_plugins import load
from tests.support import tiny
from tests.support.harness import evaluate, scores
from tests.support.providers import anthropic_reply, as_the_sdk_reads, openai_error, openai_reply
from tests.support.server import Raw
from tests.support.tasks import CATALOG, SAMPLE_EDGES, setup

CHAT = "local-chat-completions"
REFUSALS = {
    "Azure's filter": (CHAT, openai_error(400, "The response was filtered.", "content_filter", "prompt")),
    "a refusal": (CHAT, openai_reply(refusal="I can't help with that.")),
    "a filtered answer": (CHAT, openai_reply('"step0 -> step1",', "content_filter")),
    "Claude": ("anthropic-chat", anthropic_reply([], "refusal")),
    "a filter behind LiteLLM": ("litellm-chat", openai_error(400, "Filtered.", "content_filter", "prompt")),
}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refusal_is_an_answer_that_scores_nothing(cocogen, run, server, gold, tmp_path, caplog, refusal):
    client, reply = REFUSALS[refusal]

    def answer(body):
        if len(server.bodies) == 2:
            return reply
        return anthropic_reply([{"type": "text", "text": gold(body)}]) if "anthropic" in client else gold(body)

    server.answer = answer
    run("--formats", "code,text", "--concurrency", 1, client=client, model="openai/mock")
    table = load(tmp_path).examples()
    assert sorted(zip(table.edge_f1, table["flags"], strict=True)) == [(0, ["unreadable", "refused"])] + [(1, [])] * 7
    assert "1 of 4 examples were refused" in caplog.text
    assert "outage" not in caplog.text
    compared = cocogen("compare", tmp_path, "--formats", "code", "text")
    assert "1 of the 4 answers of openai/mock/code were refused" in " ".join((compared.out + compared.err).split())
    run("--formats", "code,text", client=client, model="openai/mock")
    assert len(server.bodies) == 8


@pytest.mark.parametrize(
    ("client", "body"),
    [
        (CHAT, {"choices": [{"index": 0, "finish_reason": None, "message": {"role": "assistant", "content": None}}]}),
        (CHAT, {"choices": [{"index": 0, "finish_reason": "error", "message": {"content": "half an"}}]}),
        ("local-completions", {"choices": [{"index": 0, "text": None}]}),
        ("anthropic-chat", anthropic_reply([], None).body),
    ],
)
def test_a_dead_reply_is_never_stored(run, server, tmp_path, client, body):
    server.answer = lambda _: Raw(200, body)
    assert "gave no answer" in run(client=client, status=1).err
    (answers,) = tmp_path.rglob("answers/*.jsonl")
    assert ('"key"' in answers.read_text(), (tmp_path / "mock").exists()) == (False, False)


def test_a_cut_prompt_is_flagged_and_the_verdict_between_formats_says_so(cocogen, run, server, gold, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny.SMOL)

    def answer(body):
        count = sum(len(tokenizer.encode(message["content"])) for message in body["messages"])
        is_code = "class " in body["messages"][-1]["content"]
        return openai_reply(gold(body), usage={"prompt_tokens": count // 2 if is_code else count})

    server.answer = answer
    said = " ".join(run("--formats", "code,text").out.split())
    flags = load(tmp_path).examples().groupby("format")["flags"].sum().to_dict()
    assert flags == {"code": ["prompt_cut"] * 4, "text": []}
    compared = cocogen("compare", tmp_path, "--formats", "code", "text")
    for text in (said, " ".join((compared.out + compared.err).split())):
        assert "server cut 4 of the 4 prompts of mock/code" in text


@pytest.mark.parametrize("task", CATALOG.expand(["cocogen_sample"]))
def test_a_whole_prompt_is_never_called_cut_and_one_cut_at_a_context_is(task):
    tokenizer, own = AutoTokenizer.from_pretrained(tiny.SMOL), setup(task)
    text = "".join(own.format.query(one.input) + own.format.target(one.input, one.gold) for one in own.pool)
    count = len(tokenizer.encode(text))
    assert not was_cut(text, count, None)
    assert not was_cut(text, round(count * 0.85), None)  # a larger vocabulary needs fewer
    long = text * (6500 // count + 1)
    assert was_cut(long, 4000, None)
    assert (was_cut(long, 4000, 5000), was_cut(long, 5030, 5000)) == (True, False)


@pytest.mark.parametrize("client", [CHAT, "openai-chat-completions", "anthropic-chat", "litellm-chat"])
@pytest.mark.parametrize("flags", [("--formats", "tool"), ("--formats", "json", "--constrained")])
def test_calls_and_schemas_go_in_the_providers_own_fields_and_are_read(run, server, tmp_path, client, flags):
    provider, own = "anthropic" if "anthropic" in client else "openai", setup(f"{SAMPLE_EDGES}_{flags[1]}")
    answers = iter(own.format.target(one.input, one.gold) for one in own.examples)

    def answer(body):
        text = next(answers)
        if "tools" not in body:
            return anthropic_reply([{"type": "text", "text": text}]) if provider == "anthropic" else openai_reply(text)
        if provider == "anthropic":
            call = {"type": "tool_use", "id": "toolu_1", "name": "answer", "input": json.loads(text)}
            return anthropic_reply([call], "tool_use")
        call = {"id": "call_1", "type": "function", "function": {"name": "answer", "arguments": text}}
        return openai_reply(None, "tool_calls", tool_calls=[call])

    server.answer = answer
    run(*flags, "--concurrency", 1, "--prompts", 1, client=client, model="openai/mock")
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4
    body = server.bodies[0]
    known = as_the_sdk_reads(provider, body)
    assert known == {name: value for name, value in body.items() if name in known or name != "temperature"}
    field = "tools" if "tool" in flags else {"anthropic": "output_config", "openai": "response_format"}[provider]
    assert '"edges"' in json.dumps(body[field])


@pytest.mark.parametrize(("flags", "score"), [(("--constrained",), 1), ((), 0)])
def test_reasoning_is_the_answer_only_under_a_schema(run, server, gold, tmp_path, flags, score):
    server.answer = lambda body: openai_reply(reasoning=gold(body))
    run("--formats", "json", *flags)
    assert load(tmp_path).examples().edge_f1.tolist() == [score] * 4


def test_openais_completions_take_no_schema(run, server):
    assert "schema" in run("--formats", "json", "--constrained", client="openai-completions", status=1).err
    assert not server.bodies


def test_a_chat_client_with_a_tokenizer_does_not_count_characters_as_tokens(run, server, tmp_path):
    run(tokenizer_backend="huggingface", tokenizer=tiny.SMOL, max_length=20000)
    table = load(tmp_path).examples()
    assert (table.answer_tokens < table.completion.str.len() / 1.5).all()
    assert 0 < table.prompt_tokens[0] < len(json.dumps(server.bodies[0]["messages"])) / 2


@pytest.mark.parametrize("reply", [Raw(200, {"error": "down"}), openai_reply(refusal="No.")])
def test_the_harnesss_cache_keeps_no_dead_reply_and_no_refusal(server, gold, tmp_path, reply):
    flags = {"model_args": server.arguments(CHAT), "apply_chat_template": True, "use_cache": str(tmp_path / "cache")}
    for server.answer, score in ((lambda body: reply, 0), (gold, 1), (None, 1)):
        assert scores(evaluate(SAMPLE_EDGES, CHAT, **flags), SAMPLE_EDGES)["edge_f1"] == score
