"""Shots for a model that thinks, or whose template drops calls. The server renders prompts with SmolLM3's template."""

import json
from datetime import datetime
from functools import cache

import pytest
import torch
import transformers
from lm_eval.models.huggingface import HFLM

from cocogen_tasks import Prompt
from cocogen_tasks.core.providers import read_reply
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.formats.reading.thinking import has_thinking
from cocogen_tasks.prompting.frame import NOW, NOW_CALL
from lm_eval_plugins import generate, load
from lm_eval_plugins.harness.local_models import template_of
from lm_eval_plugins.models.shared_prefix import SharedPrefixLM
from tests.support import orders, tiny
from tests.support.harness import evaluate
from tests.support.providers import openai_reply
from tests.support.tasks import CATALOG, SAMPLE_EDGES

pytestmark = pytest.mark.slow
CHAT = "local-chat-completions"
ORDERS = "--schema", f"{orders.FOLDER}/orders.py:Order", "--data", orders.FOLDER / "orders.jsonl"


@cache
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(tiny.THINKER)


def rendered(body):
    return tokenizer().apply_chat_template(
        body["messages"], body.get("tools"), tokenize=False, **body.get("chat_template_kwargs", {})
    )


def serve(server, thinks=True, keeps_calls=False):
    """Like SmolLM3, it thinks only where no earlier turn has gone without."""

    def answer(body):
        prompt = rendered(body)
        calls = [call for one in body["messages"] for call in one.get("tool_calls", ())] if keeps_calls else ""
        usage = {"prompt_tokens": len(tokenizer().encode(f"{prompt}{calls}")), "completion_tokens": 1}
        is_thinking = thinks and "Mode: /think" in prompt and "<|im_start|>assistant" not in prompt
        return openai_reply("{}", usage=usage, **{"reasoning_content": "Hm."} if is_thinking else {})

    server.answer, server.lists_models = answer, True


def real(server):
    """The requests for rows, without those that try the model."""
    return [body for body in server.bodies if body["max_tokens"] > 16]


@pytest.fixture
def run(cocogen, server, tmp_path):
    def call(*flags, status=0):
        own = *ORDERS, "--shots", 3, "--seeds", 1, "--limit", 4, "-o", tmp_path / "runs"
        return cocogen("run", *server.flags(CHAT, max_retries=1), *own, *flags, status=status)

    return call


@pytest.mark.parametrize("form", ["code", "text", "json", "yaml", "xml", "tool"])
def test_a_model_that_thinks_keeps_its_thinking_and_its_shots(run, server, form):
    serve(server, keeps_calls=True)
    said = run("--formats", form, "--json").json
    assert [len(body["messages"]) for body in real(server)] == [1] * 4
    shots, query = real(server)[0]["messages"][0]["content"].split(NOW_CALL if form == "tool" else NOW)
    assert 2 * len(query) < len(shots)
    assert said["jobs"][0]["with_thinking"] == 4
    assert "There was thinking in 4 of 4 answers of mock." in next(iter(said["conclusion"].values()))


@pytest.mark.parametrize("task", [name for name in CATALOG.expand(["cocogen_sample"]) if name.endswith("_text")])
def test_so_it_does_on_every_benchmark_under_a_plain_lm_eval(server, task):
    serve(server)
    flags = {"apply_chat_template": True, "fewshot_as_multiturn": True, "num_fewshot": 2}
    about = evaluate(task, CHAT, model_args=server.arguments(CHAT), **flags)["configs"][task]["metadata"]
    assert (about["with_thinking"], about["signature"]["one_message_for"]) == (4, "thinking")


def test_so_it_does_in_generate(server):
    serve(server)
    generate("plant a tree", CHAT, server.arguments(CHAT), shots=2)
    assert [len(body["messages"]) for body in real(server)] == [1]


@pytest.mark.parametrize(
    ("thinks", "flags"),
    [
        (False, ()),
        (True, ("--system-instruction", "/no_think")),
        (True, ("--gen-kwargs", '{"chat_template_kwargs": {"enable_thinking": false}}')),
    ],
)
def test_one_that_does_not_keeps_its_turns(run, server, thinks, flags):
    serve(server, thinks)
    assert "No thinking was seen in 4 answers." in " ".join(run("--formats", "json", *flags).out.split())
    assert [sum(one["role"] == "assistant" for one in body["messages"]) for body in real(server)] == [3] * 4


@pytest.mark.parametrize("keeps_calls", [True, False])
def test_the_shots_answers_reach_the_model_as_tool(cocogen, run, server, tmp_path, keeps_calls):
    serve(server, thinks=False, keeps_calls=keeps_calls)
    run("--formats", "tool")
    body = real(server)[0]
    assert sum("tool_calls" in one for one in body["messages"]) == 3 * keeps_calls
    assert rendered(body).count('{"customer": "') == 3 * (not keeps_calls)
    cocogen("export", tmp_path / "runs", "--to", "prompt", "-o", tmp_path / "prompt.json")
    request = Prompt.load(tmp_path / "prompt.json").request(load(tmp_path / "runs").examples().input[0])
    assert request["messages"] in [one["messages"] for one in real(server)]


def test_what_was_found_is_stored_and_paid_for(run, server):
    serve(server)
    cost = run("--formats", "json,tool", "--price", "0,1000000", "--json").json["cost"]
    assert (len(server.bodies), cost) == (3 + 8, pytest.approx(11))
    server.lists_models, server.answer = False, None
    assert run("--formats", "json", "--limit", 5, "--dry-run", "--json").json["total"]["requests"] == 1
    assert run("--formats", "json,tool", "--limit", 3, "--json").json["jobs"][0]["with_thinking"] == 3
    assert len(server.bodies) == 11


def test_the_cap_holds_for_the_trials_too(run, server):
    serve(server)
    run("--formats", "json", "--price", "1000,1000", "--max-cost", 0.01, status=1)
    assert not server.bodies


def test_nothing_is_tried_where_no_shot_is_a_turn(cocogen, server, tmp_path):
    serve(server)
    flags = "--formats", f"json,{orders.FOLDER / 'mine.yaml'}", "--shots", 0, "--limit", 2, "-o", tmp_path
    cocogen("run", *server.flags(CHAT), *ORDERS, *flags)
    assert server.bodies == real(server) != []


def test_formats_that_differ_in_thinking_are_named(run, server):
    server.answer = lambda body: openai_reply("<think>Hm.</think>" * ("<customer>" in json.dumps(body)) + "?")
    said = " ".join(run("--formats", "json,xml").out.split())
    assert "4 of 4 answers of mock/xml" in said
    assert "0 of 4 answers of mock/json" in said


@pytest.mark.parametrize(
    ("text", "reply", "had"),
    [
        ("<think>\nSo.\n</think>\n{}", Reply(), True),
        ("<think>\nSo", Reply(), True),
        ("So.</think>{}", Reply(), True),
        ("So", Reply(opened="<think>"), True),
        ("[THINK]So.[/THINK]{}", Reply(), True),
        ("{}", Reply(reasoning_tokens=64), True),
        ("", Reply(finish_reason="length"), True),
        ("<think>\n\n</think>\n{}", Reply(), False),
        ("\n</think>{}", Reply(opened="<think>"), False),
        ("</think>{}", Reply(), False),
        ("{}", Reply(reasoning_tokens=0), False),
        ("<Review><reasoning>Good.</reasoning></Review>", Reply(), False),
        ('{"text": "it ends in </think>"}', Reply(), False),
    ],
)
def test_what_counts_as_thinking(text, reply, had):
    assert has_thinking(text, reply) == had


@pytest.mark.parametrize(
    ("message", "had"),
    [
        ({"content": "a", "reasoning_content": "Hm."}, True),
        ({"content": "a", "reasoning": "Hm."}, True),
        ({"content": [{"type": "thinking", "thinking": "Hm.", "signature": ""}, {"type": "text", "text": "a"}]}, True),
        ({"parts": [{"thought": True, "text": "Hm."}, {"text": "a"}]}, True),
        ({"content": [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "a"}]}, True),
        ({"content": "a", "reasoning_content": "\n\n", "reasoning": None}, False),
    ],
)
def test_thinking_that_a_server_sets_apart_is_counted(message, had):
    said = read_reply({"role": "assistant"} | message)
    assert (said.text, bool(said.reply.thought)) == ("a", had)


def test_a_templates_date_is_the_same_on_every_day(monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls):
            return datetime(2031, 5, 6)

    model, messages = HFLM(tiny.causal(), tokenizer=tokenizer()), [{"role": "user", "content": "?"}]
    before = template_of(model)(messages)
    monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", Later)
    assert "06 May 2031" in model.apply_chat_template(messages)
    assert template_of(model)(messages) == before


@pytest.mark.parametrize("ending", ["", "<think>"])
def test_a_local_model_thinks_before_its_answer_is_held_to_the_schema(ending):
    """Its next token depends only on the last one: it opens thinking, says `x` and closes it, and then likes ends."""
    model, own = tiny.causal(vocab_size=259), tiny.byte_tokenizer()
    own.add_tokens(["<think>", "</think>"])
    own.chat_template += ending + "{# thinking #}"
    after = {
        own.encode(last)[0]: own.encode(then)[0]
        for last, then in (("]", "<think>"), ("<think>", "x"), ("x", "</think>"))
    }
    ends, tokens = own.encode('"]},'), []

    def script(module, arguments, named, output):
        tokens[:] = arguments[0][0, named["logits_to_keep"]].tolist()
        output.logits[0, :, ends] += torch.tensor([30.0, 25, 25, 10])
        for place, token in enumerate(tokens):
            output.logits[0, place, after.get(token, 1)] += 100 * (token in after)

    model.register_forward_hook(script, with_kwargs=True)
    task, flags = f"{SAMPLE_EDGES}_json", {"apply_chat_template": True, "num_fewshot": 1}
    results = evaluate(
        task, SharedPrefixLM(model, tokenizer=own), {"constrained": True}, gen_kwargs={"max_gen_toks": 200}, **flags
    )
    for sample in results["samples"][task]:
        thinking, _, answer = sample["resps"][0][0].partition("</think>")
        assert (ending + thinking, list(json.loads(answer))) == ("<think>x", ["edges"])
        assert "off_schema" not in sample["doc"]["flags"]


@pytest.mark.parametrize(("room", "is_cut_off"), [(0, True), (100, False)])
def test_a_local_answer_that_ends_at_the_budget_is_cut_off_wherever_that_is(room, is_cut_off):
    """SmolLM3 thought for most of its budget, and ran out while it was repeating the query."""
    text = '<think>So.</think>\n\nclass A:\n\n    def step0(self):\n        return "a"\n\n'

    class Scripted(HFLM):
        def generate_until(self, requests):
            return [text] * len(requests)

    model = Scripted(tiny.causal(), tokenizer=tiny.byte_tokenizer())
    results = evaluate(SAMPLE_EDGES, model, gen_kwargs={"max_gen_toks": len(text) + room}, num_fewshot=1)
    assert ["cut_off" in one["doc"]["flags"] for one in results["samples"][SAMPLE_EDGES]] == [is_cut_off] * 4
