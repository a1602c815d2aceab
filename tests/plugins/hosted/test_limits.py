"""Limits, failures that last, and how many requests are in flight."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest

from lm_eval_plugins import load
from tests.support.providers import anthropic_error, anthropic_reply, openai_error
from tests.support.server import OpenAIServer, Raw
from tests.support.tasks import SAMPLE_EDGES

LIMITS = {
    "seconds": lambda: openai_error(429, "Rate limit", "rate_limit_exceeded", headers=[("Retry-After", "1")]),
    "milliseconds": lambda: openai_error(429, "Rate limit", headers=[("retry-after-ms", "1000"), ("Retry-After", "9")]),
    "a date": lambda: openai_error(429, "Rate limit", headers=[("Retry-After", formatdate(time.time() + 2))]),
    "overloaded": lambda: anthropic_error(529, "overloaded_error", "Overloaded", [("retry-after", "1")]),
}
LASTING = {
    "quota": (openai_error(429, "You exceeded your current quota.", "insufficient_quota"), "credit is used up"),
    "credit": (anthropic_error(400, "invalid_request_error", "Your credit balance is too low"), "credit is used up"),
    "key": (openai_error(401, "Incorrect API key provided: sk-of-the-test", "invalid_api_key"), "Check the key"),
    "a day's limit": (openai_error(429, "Rate limit", headers=[("Retry-After", "86400")]), "asks to wait 86,400 s"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_waited_out_as_the_server_says(run, server, gold, tmp_path, limit):
    times = []

    def answer(body):
        times.append(time.monotonic())
        return LIMITS[limit]() if len(times) == 1 else gold(body)

    server.answer = answer
    run()
    assert times[1] - times[0] > 0.99
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4


def test_limits_use_up_no_tries_and_lower_the_requests_in_flight(run, server, gold, tmp_path):
    seen = []

    def answer(body):
        seen.append(server.busy)
        if seen[-1] > 2:
            return openai_error(429, "Too many", headers=[("retry-after-ms", "20")])
        return time.sleep(0.03) or gold(body)

    server.answer = answer
    run("--concurrency", 16, seeds="1,2,3,4,5,6,7,8")
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 32
    assert sum(busy > 2 for busy in seen) > 0
    assert max(seen[-12:]) <= 4


@pytest.mark.parametrize("failure", LASTING)
def test_a_lasting_failure_stops_that_model_at_once_and_the_others_go_on(run, server, gold, tmp_path, failure):
    reply, cause = LASTING[failure]
    server.answer = lambda body: reply if body["model"] == "bad" else gold(body)
    done = run("--models", "bad,good", "--json", seeds="1,2,3", status=1, max_retries=3)
    assert [job["status"] for job in done.json["jobs"]] == ["failed"] * 3 + ["done"] * 3
    assert sum(body["model"] == "bad" for body in server.bodies) == 1
    assert done.err.count(cause) == 1
    assert "sk-of-the-test" not in done.err + done.out


def test_a_failure_that_passes_is_tried_again(run, server, gold):
    server.answer = lambda body: Raw(500, {}, [("retry-after-ms", "1")]) if len(server.bodies) == 2 else gold(body)
    run(max_retries=2)
    assert len(server.bodies) == 5


def test_anthropics_client_waits_too(run, server, gold):
    limit = anthropic_error(429, "rate_limit_error", "Too many tokens a minute", [("retry-after", "0")])
    server.answer = lambda body: limit if len(server.bodies) < 5 else anthropic_reply([])
    run(client="anthropic-chat")
    assert len(server.bodies) == 8


def test_servers_work_side_by_side_and_models_share_a_servers_limit(cocogen, server, gold, tmp_path):
    with OpenAIServer() as other:
        full = threading.Barrier(6, timeout=20)  # it opens only if both servers are full at one moment
        server.answer = other.answer = lambda body: (full.wait(), gold(body))[1]
        pairs = [("a", server), ("b", server), ("c", other), ("d", other)]
        models = [{"name": name, "model_args": own.arguments("chat")} for name, own in pairs]
        settings = {
            "model": "local-chat-completions",
            "models": models,
            "tasks": SAMPLE_EDGES,
            "concurrency": 3,
            "seeds": [1, 2, 3],
        }
        (file := tmp_path / "grid.yaml").write_text(json.dumps(settings))
        cocogen("run", file, "-o", tmp_path / "runs")
    assert (server.most_busy, other.most_busy) == (3, 3)
    assert load(tmp_path / "runs").examples().edge_f1.tolist() == [1] * 48


def test_the_order_of_replies_changes_no_score_and_no_name(cocogen, server, gold, tmp_path):
    def answer(body):
        time.sleep(random.random() / 50)
        return gold(body)[: 30 + len(json.dumps(body)) % 60]

    server.answer, found = answer, []
    for concurrency in (1, 12):
        flags = ("--tasks", SAMPLE_EDGES, "--formats", "code,text", "--votes", 2, "--concurrency", concurrency)
        cocogen("run", *server.flags("local-chat-completions"), *flags, "-o", folder := tmp_path / str(concurrency))
        table = load(folder).examples().drop(columns="seconds").sort_values(["task", "seed", "id"])
        names = sorted(str(file.parent.relative_to(folder)) for file in folder.rglob("results_*"))
        found.append((table.to_json(orient="records"), names))
    assert found[0] == found[1]
    assert load(folder).examples().edge_f1.nunique() > 1


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_only_what_was_unanswered_is_asked_and_torch_is_never_loaded(server, gold, tmp_path, stop):
    # A shell has its background jobs ignore Ctrl-C, and this process may be one.
    program = "import atexit, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    program += "atexit.register(lambda: print(*sys.modules)); import lm_eval_plugins.cli.__main__"
    command = [sys.executable, "-c", program, "run", *server.flags("local-chat-completions"), "--tasks", SAMPLE_EDGES]
    command += ["--models", "a,b", "--concurrency", "3", "--seeds", "1,2,3"]
    left, stuck, ended = iter(range(10)), threading.Semaphore(0), threading.Event()

    def answer(body):
        if next(left, None) is None:
            stuck.release()
            ended.wait(60)
        return gold(body)

    server.answer = answer
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert all(stuck.acquire(timeout=60) for _ in range(3))
        process.send_signal(stop)
        assert process.wait(30) != 0
    ended.set()
    server.answer, server.bodies = gold, []
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert len(server.bodies) == 24 - 10
    assert load(tmp_path / "runs").examples().edge_f1.tolist() == [1] * 24
    assert {"requests", "torch", "transformers"} & set(done.stdout.split()) == {"requests"}
