"""The harness's real API clients, against a server on loopback."""

import pytest

from cocogen_tasks import CocogenError
from tests.support import tiny
from tests.support.harness import evaluate, scores, signature
from tests.support.tasks import CATALOG, EDGES, SAMPLE_EDGES, setup

CLIENTS = ["local-completions", "local-chat-completions", "openai-completions", "openai-chat-completions"]
every_client = pytest.mark.parametrize("client", CLIENTS)
SAMPLES = CATALOG.expand(["cocogen_sample"])


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-test")


def ask(server, client, tasks=SAMPLE_EDGES, options=None, arguments=None, **flags):
    model_args = server.arguments(client, **(arguments or {}))
    return evaluate(tasks, client, options, model_args=model_args, apply_chat_template="chat" in client, **flags)


@every_client
@pytest.mark.parametrize("honours_stops", [True, False])
def test_gold_answers_score_perfectly_whether_or_not_the_server_stops(server, client, honours_stops):
    server.honours_stops = honours_stops
    server.knows(*map(setup, SAMPLES), wrap=lambda text: f'{text}# END\n\nclass More:\n    "step1 -> step0",')
    results = ask(server, client, "cocogen_sample")
    assert {scores(results, task)[name] for task in SAMPLES for name in setup(task).benchmark.headline} == {1}


@pytest.mark.parametrize("client", CLIENTS[1::2])
def test_a_reasoning_model_is_not_stopped_inside_its_thinking(server, client):
    server.knows(setup(SAMPLE_EDGES), wrap=lambda text: f"<think>They end in # END.\nclass A:\n</think>{text}")
    assert scores(ask(server, client), SAMPLE_EDGES)["edge_f1"] == 1
    assert {body.get("max_tokens") or body["max_completion_tokens"] for body in server.bodies} == {4096}


@every_client
@pytest.mark.parametrize(("answer", "parsed"), [("", 0), (None, 0), ('"step0 -> step1",\n"step1 ->', 1)])
def test_empty_null_and_cut_answers_are_counted(server, client, answer, parsed):
    server.answer = lambda body: answer
    results = ask(server, client)
    assert (scores(results, SAMPLE_EDGES)["parsed"], scores(results, SAMPLE_EDGES)["cut_off"]) == (parsed, parsed)
    assert len(results["samples"][SAMPLE_EDGES]) == 4


@every_client
def test_a_429_is_tried_again(server, client):
    server.knows(setup(SAMPLE_EDGES))
    server.refusals = 1
    assert scores(ask(server, client), SAMPLE_EDGES)["edge_f1"] == 1
    assert server.refusals == 0


@every_client
def test_each_vote_has_its_own_seed_and_none_comes_from_the_cache(server, client, tmp_path):
    for _ in range(2):
        ask(server, client, options={"votes": 3}, limit=1, use_cache=str(tmp_path / "cache"))
    assert [body["temperature"] for body in server.bodies] == [0.7] * 6
    assert len({body["seed"] for body in server.bodies}) == 3


def test_no_example_is_dropped_for_a_clients_default_length(server, data):
    tokenizer = {"tokenizer_backend": "huggingface", "tokenizer": tiny.SMOL, "tokenized_requests": True}
    assert signature(ask(server, CLIENTS[0], EDGES, limit=1), EDGES)["shots_used"] == {"15": 1}
    with pytest.raises(CocogenError, match="max_length=N"):
        ask(server, CLIENTS[0], EDGES, arguments=tokenizer, limit=1)
    (used,) = signature(ask(server, CLIENTS[0], EDGES, arguments=tokenizer | {"max_length": 2048}, limit=1), EDGES)[
        "shots_used"
    ]
    assert 3 < int(used) < 10
