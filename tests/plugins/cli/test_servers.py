"""`cocogen run` and a plain `lm_eval` against servers that fail, think, count and refuse."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from cocogen_tasks.prompting.planning import Prompter
from lm_eval_plugins import load
from lm_eval_plugins.harness.backends import describe
from tests.support.harness import evaluate, scores, signature
from tests.support.server import Raw
from tests.support.tasks import SAMPLE_EDGES, setup

CHAT = "local-chat-completions"
OUTAGES = {
    "an error with status 200": Raw(200, {"error": {"message": "upstream is down"}}),
    "an error in a choice": Raw(200, {"choices": [{"error": {"message": "upstream is down"}, "text": ""}]}),
    "no choices": Raw(200, {"choices": [], "message": "upstream is down"}),
    "status 502": Raw(502, {"detail": "upstream is down"}),
}


@pytest.fixture
def run(cocogen, server, tmp_path):
    server.knows(setup(SAMPLE_EDGES))

    def call(*flags, client=CHAT, status=0, **arguments):
        own = server.flags(client, max_retries=1, **arguments)
        return cocogen("run", *own, "--tasks", SAMPLE_EDGES, "--seeds", 1, "-o", tmp_path, *flags, status=status)

    return call


def ask(server, client=CHAT, options=None, arguments=None, **flags):
    model_args = server.arguments(client, **(arguments or {}))
    return evaluate(SAMPLE_EDGES, client, options, model_args=model_args, apply_chat_template="chat" in client, **flags)


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize(("client", "concurrent"), [(CHAT, 1), (CHAT, 3), ("local-completions", 1)])
def test_an_outage_fails_the_job_and_the_same_command_resumes_it(run, server, tmp_path, outage, client, concurrent):
    healthy, left = server.answer, iter(range(2))
    server.answer = lambda body: healthy(body) if next(left, None) is not None else OUTAGES[outage]
    assert "upstream is down" in run(client=client, status=1, num_concurrent=concurrent).err
    assert not list(tmp_path.rglob("results_*"))
    with next(tmp_path.rglob("answers/*.jsonl")).open("ab") as journal:
        journal.write(b'\n{"key": "\xff')  # as a kill leaves it
    server.answer, server.bodies = healthy, []
    run(client=client)
    assert (len(server.bodies), load(tmp_path).examples().edge_f1.tolist()) == (2, [1] * 4)
    assert not list(tmp_path.rglob("answers-*"))


def test_under_a_plain_lm_eval_an_outage_is_counted_and_named(server, caplog):
    server.answer = lambda body: OUTAGES["an error with status 200"]
    assert ask(server)["configs"][SAMPLE_EDGES]["metadata"]["flags"]["empty"] == 4
    assert "4 of 4 examples got an empty answer" in caplog.text
    assert "upstream is down" in caplog.text
    assert "max_gen_toks" not in caplog.text


def test_a_model_that_ran_out_while_thinking_is_scored_with_its_cost(cocogen, run, server, tmp_path, caplog):
    usage = {"prompt_tokens": 700, "completion_tokens": 90, "completion_tokens_details": {"reasoning_tokens": 80}}
    server.answer, server.in_choice = lambda body: None, {"finish_reason": "length"}
    server.in_reply = {"usage": usage, "model": "mock-2026-01-02"}
    run()
    row = load(tmp_path).examples().iloc[0]
    assert (row.cut_off, row.parsed, row.prompt_tokens, row.answer_tokens) == (1, 0, 700, 90)
    assert "while the model was thinking" in caplog.text
    assert "mock-2026-01-02" in next(tmp_path.rglob("samples_*")).read_text()
    assert "| 700 + 90 |" in cocogen("leaderboard", tmp_path).out
    rows = cocogen("leaderboard", tmp_path, "--json").json["boards"][0]["rows"]
    assert [row["formats"]["code"]["reasoning_tokens"] for row in rows if row["kind"] == "run"] == [80]


def test_tokens_that_nobody_counted_stay_unknown(cocogen, run, tmp_path):
    run()
    assert load(tmp_path).examples()[["prompt_tokens", "answer_tokens"]].isna().all(axis=None)
    assert "| tokens |" not in cocogen("leaderboard", tmp_path).out


def test_thinking_that_the_servers_own_template_opened(cocogen, server, tmp_path):
    server.knows(setup(SAMPLE_EDGES))
    gold = server.answer
    server.answer = lambda body: Raw(200, {"choices": [choice(gold(body), len(server.bodies) > 1)]})

    def choice(text, has_finished):
        content = f"Hmm.</think>{text}" if has_finished else f"A draft:{text}But"
        return {"index": 0, "message": {"content": content}, "finish_reason": "stop" if has_finished else "length"}

    assert scores(ask(server, output=tmp_path), SAMPLE_EDGES)["parsed"] == 0.75
    assert cocogen("score", SAMPLE_EDGES, *tmp_path.rglob("samples_*"), "--json").json["metrics"]["parsed"] == 0.75


@pytest.mark.parametrize("arguments", [{}, {"think_end_token": "</think>"}, {"num_concurrent": 2}])
def test_content_in_parts_is_read_and_any_content_is_logged(server, tmp_path, arguments):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": 'return ["step0 -> step0"]'}]}
    server.knows(setup(SAMPLE_EDGES), wrap=lambda text: [thinking, {"type": "text", "text": text + "\ud83d"}])
    ask(server, arguments=arguments, output=tmp_path)
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4


def test_anthropics_client_is_sent_no_seed_and_its_thinking_is_passed_over(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "of-the-test")
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": ""}]
    server.knows(
        setup(SAMPLE_EDGES), wrap=lambda text: Raw(200, {"content": [*blocks, {"type": "text", "text": text}]})
    )
    results = ask(server, "anthropic-chat", {"votes": 2}, gen_kwargs="temperature=None")
    assert scores(results, SAMPLE_EDGES)["edge_f1"] == 1
    assert not {"seed", "temperature"} & {name for body in server.bodies for name in body}
    assert signature(results, SAMPLE_EDGES)["generation"]["temperature"] is None


def test_sglangs_client_is_sent_no_seed(server):
    server.answer = lambda body: Raw(200, {"text": "", "meta_info": {"finish_reason": {"type": "length"}}})
    assert (
        ask(server, "sglang-generate", {"votes": 2})["samples"][SAMPLE_EDGES][0]["doc"]["flags"][-1] == "still_thinking"
    )
    assert {name for body in server.bodies for name in body["sampling_params"]} == {
        "max_new_tokens",
        "temperature",
        "stop",
    }


def test_votes_keep_their_concurrency_and_their_batches(server):
    server.answer = lambda body: time.sleep(0.3) or ""
    ask(server, options={"votes": 4}, arguments={"num_concurrent": 8})
    assert (server.most_busy, len({body["seed"] for body in server.bodies})) == (8, 16)
    server.answer, server.bodies = lambda body: "", []
    ask(server, "local-completions", {"votes": 3}, {"batch_size": 4})
    assert [len(set(body["prompt"])) for body in server.bodies] == [4] * 3
    assert len({body["seed"] for body in server.bodies}) == 3


@pytest.mark.parametrize(("name", "overridden"), [("gpt-5", True), ("gpt-4o", False)])
def test_the_signature_has_what_the_client_really_sent(server, monkeypatch, caplog, name, overridden):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-test")
    used = signature(ask(server, "openai-chat-completions", arguments={"model": name}), SAMPLE_EDGES)["generation"]
    assert (used["temperature"], used["do_sample"]) == (server.bodies[0]["temperature"], overridden)
    assert ("overrides temperature=0.0: it is 1" in caplog.text) == ("overrides until" in caplog.text) == overridden


def test_gguf_sends_no_budget_and_no_temperature_of_ours(server, caplog):
    results = evaluate(SAMPLE_EDGES, "gguf", model_args={"base_url": server.url}, gen_kwargs="temperature=0.5")
    used = signature(results, SAMPLE_EDGES)["generation"]
    assert (used["temperature"], used["max_gen_toks"]) == (
        server.bodies[0]["temperature"],
        server.bodies[0].get("max_tokens"),
    )
    assert "overrides max_gen_toks=384: it is not sent" in caplog.text


@pytest.mark.parametrize(
    ("kind", "members", "overridden"),
    [
        ("NeMoLM", {}, ["temperature"]),
        ("TextSynthLM", {"max_gen_toks": 256, "tok_encode": None}, ["temperature", "max_gen_toks"]),
        ("WatsonxLLM", {"generate_params": {"max_new_tokens": 9}}, ["until", "temperature", "max_gen_toks"]),
        ("SGLangLM", {}, []),
    ],
)
def test_back_ends_that_cannot_be_run_here_are_described_by_their_class(kind, members, overridden):
    backend = describe(type(kind, (SimpleNamespace,), {})(**members), {})
    cautions = Prompter(setup(SAMPLE_EDGES), 1, given={"temperature": 0.5}).fitted(backend, []).cautions
    assert [note.split(" overrides ")[1].partition("=")[0] for note in cautions] == overridden


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Raw(404, {"error": {"message": "The model `mock` does not exist."}}), "Check model="),
        (Raw(400, {"message": "This model's maximum context length is 512 tokens."}), "--context N"),
        (Raw(400, {"error": "temperature must be above 0"}), "temperature=None"),
    ],
)
def test_a_refusal_gives_the_servers_words_and_what_to_change(run, server, reply, advice):
    server.answer = lambda body: reply
    error = run(status=1).err
    assert advice in error
    assert str(next(iter(reply.body.values())))[-20:-2] in error
    assert len(server.bodies) == 1


def test_without_a_tokenizer_the_context_still_caps_the_budget(run, server):
    run("--context", 2000)
    assert {body["max_tokens"] for body in server.bodies} == {1000}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "most_lines"), [('"step0 -> step1",\n]', 4), (Raw(404, {"error": "no such model"}), 6)]
)
def test_a_run_prints_a_few_lines(server, tmp_path, reply, most_lines):
    server.answer = lambda body: reply
    command = [sys.executable, "-m", "lm_eval_plugins.cli", "run", *server.flags(CHAT, num_concurrent=4)]
    command += ["--seeds", "1,2,3"]
    done = subprocess.run([*command, "--tasks", SAMPLE_EDGES], cwd=tmp_path, capture_output=True, text=True)
    assert 3 <= len(done.stderr.splitlines()) <= most_lines, done.stderr
    assert "fatal" not in done.stderr
