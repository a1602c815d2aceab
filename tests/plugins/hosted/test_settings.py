"""Settings that a server refuses by name."""

import json

import pytest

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
