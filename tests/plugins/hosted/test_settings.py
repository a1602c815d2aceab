"""Settings that a server refuses by name."""

import json

import pytest

from cocogen_tasks import Prompt
from tests.support.harness import evaluate, signature
from tests.support.providers import anthropic_error, anthropic_reply, openai_error
from tests.support.tasks import SAMPLE_EDGES

CHAT = "local-chat-completions"


def like_a_current_openai_model(gold):
    def answer(body):
        if "max_tokens" in body:
            said = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
            return openai_error(400, said, "unsupported_parameter", "max_tokens")
        if "stop" in body:
            return openai_error(400, "Unsupported parameter: 'stop'.", "unsupported_parameter", "stop")
        if body.get("temperature", 1) != 1:
            return openai_error(400, "Only the default (1) value is supported.", "unsupported_value", "temperature")
        return gold(body)

    return answer


def signatures(folder):
    configs = (json.loads(file.read_text())["configs"] for file in folder.rglob("results_*"))
    return [own["metadata"]["signature"] for config in configs for own in config.values()]


@pytest.mark.parametrize("client", [CHAT, "openai-chat-completions", "litellm-chat"])
@pytest.mark.parametrize("flags", [(), ("--concurrency", 8)])
def test_a_refused_setting_is_changed_once_said_once_and_signed(run, server, gold, tmp_path, caplog, client, flags):
    server.answer = like_a_current_openai_model(gold)
    run(*flags, client=client, seeds="1,2", model="openai/mock")
    assert flags or len(server.bodies) <= 8 + 3
    assert server.bodies[-1]["max_completion_tokens"] == 4096
    assert caplog.text.count("refuses temperature") == 1
    assert [
        (one["generation"]["temperature"], one["generation"]["do_sample"], one["refused_settings"]["temperature"])
        for one in signatures(tmp_path)
    ] == [(None, True, None)] * 2
    server.bodies = []
    assert "2 already done" in run(client=client, seeds="1,2", model="openai/mock").out
    assert not server.bodies


def test_a_server_that_takes_everything_leaves_the_run_greedy(run, tmp_path):
    run()
    (own,) = signatures(tmp_path)
    assert (own["generation"]["do_sample"], own.get("refused_settings")) == (False, None)


def test_claude_refuses_a_temperature(run, server, tmp_path):
    refusal = anthropic_error(400, "invalid_request_error", "`temperature` is deprecated for this model.")
    server.answer = lambda body: refusal if "temperature" in body else anthropic_reply([])
    run(client="anthropic-chat")
    assert len(server.bodies) == 5
    assert signatures(tmp_path)[0]["generation"]["do_sample"]


def test_answers_kept_from_a_stopped_run_remember_that_they_were_sampled(run, server, gold, tmp_path):
    current = like_a_current_openai_model(gold)
    server.answer = lambda body: current(body) if len(server.bodies) < 6 else openai_error(401, "Revoked")
    run("--concurrency", 1, status=1)
    server.answer = gold
    run()
    assert signatures(tmp_path)[0]["generation"]["do_sample"]


def test_a_plain_lm_eval_adjusts_too_and_its_cache_cannot_make_the_run_greedy(server, gold, tmp_path):
    server.answer = like_a_current_openai_model(gold)
    for _ in range(2):
        flags = {"apply_chat_template": True, "use_cache": str(tmp_path / "cache")}
        results = evaluate(SAMPLE_EDGES, CHAT, model_args=server.arguments(CHAT), **flags)
        assert signature(results, SAMPLE_EDGES)["generation"]["do_sample"]


def test_a_budget_refused_under_both_names_and_a_refused_schema_are_errors(run, server):
    def answer(body):
        name = next(name for name in ("response_format", "max_tokens", "max_completion_tokens") if name in body)
        return openai_error(400, f"Unsupported parameter: '{name}'.", "unsupported_parameter", name)

    server.answer = answer
    assert "max_completion_tokens" in run(status=1).err
    assert "Run without --constrained" in run("--formats", "json", "--constrained", status=1).err
    assert len(server.bodies) == 3


def test_what_litellm_would_drop_in_silence_is_signed_as_not_sent(run, server, tmp_path):
    run(client="litellm-chat", model="openai/o3")
    assert "temperature" not in server.bodies[0]
    assert signatures(tmp_path)[0]["generation"]["do_sample"]


@pytest.mark.parametrize("client", [CHAT, "openai-chat-completions"])
def test_the_word_none_is_sent(run, server, tmp_path, client):
    run("--gen-kwargs", "reasoning_effort=none,seed=None", client=client)
    assert (server.bodies[0]["reasoning_effort"], "seed" in server.bodies[0]) == ("none", False)
    assert signatures(tmp_path)[0]["generation"]["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("client", "said", "name", "other"),
    [
        (CHAT, "Function tools with reasoning_effort are not supported for this model.", "reasoning_effort", "=none"),
        (CHAT, "Unsupported parameter: 'parallel_tool_calls'.", "parallel_tool_calls", None),
        ("anthropic-chat", 'tool_choice: type "tool" and "any" are not supported for this model.', "tool_choice", None),
        ("anthropic-chat", "Thinking may not be enabled when tool_choice forces tool use.", "tool_choice", None),
    ],
)
def test_a_refused_call_is_adapted_for_calls_alone(cocogen, run, server, tmp_path, caplog, client, said, name, other):
    def answer(body):
        if "tools" in body and body.get(name) != (other and "none"):
            return openai_error(400, said)
        return "" if client == CHAT else anthropic_reply([])

    server.answer = answer
    run("--formats", "tool,json", "--concurrency", 1, client=client)
    refused = {one["format"]: one["refused_settings"] for one in signatures(tmp_path)}
    assert (refused, caplog.text.count("refuses")) == ({"tool": {name: other}, "json": None}, 1)
    assert not any("reasoning_effort" in body for body in server.bodies if "tools" not in body)
    cocogen("export", tmp_path, "--to", "prompt", "--format", "tool", "-o", tmp_path / "prompt.json")
    request = Prompt.load(tmp_path / "prompt.json").request({"goal": "eat", "steps": ["cook", "chew"]})
    assert request.get(name) == (other and "none")


def test_a_call_is_asked_for_alone_and_no_user_follows_a_result(run, server):
    server.answer = lambda body: ""
    run("--formats", "tool")
    roles = " ".join(message["role"] for message in server.bodies[0]["messages"])
    assert ("tool assistant user" in roles, "tool user" in roles) == (True, False)
    assert server.bodies[0]["parallel_tool_calls"] is False
