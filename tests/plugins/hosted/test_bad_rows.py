"""One row's failure is that row's answer, and a server's failure is named."""

import time

import pytest

from lm_eval_plugins import load
from tests.support.providers import openai_error
from tests.support.server import Loopback, Quiet, Raw
from tests.support.tasks import SAMPLE_EDGES

GROQ = {"message": "Failed to call a function.", "code": "tool_use_failed", "failed_generation": "<function=answer>{"}
FLAGGED = {"code": 403, "message": 'This model requires moderation. Your input was flagged for "violence".'}


@pytest.mark.parametrize("client", ["local-chat-completions", "litellm-chat"])
@pytest.mark.parametrize(
    ("reply", "flag"),
    [
        (Raw(400, {"error": GROQ}), "malformed_call"),
        (Raw(500, {"error": {"message": "Failed to parse tool call arguments as JSON"}}), "malformed_call"),
        (Raw(403, {"error": FLAGGED}), "refused"),
    ],
)
def test_one_bad_row_is_an_answer(run, server, gold, tmp_path, client, reply, flag):
    server.answer = lambda body: reply if len(server.bodies) == 2 else gold(body)
    run("--concurrency", 1, client=client, model="openai/mock")
    rows = load(tmp_path).examples()
    assert (sorted(rows.edge_f1), sum(flag in own for own in rows["flags"]), len(server.bodies)) == ([0, 1, 1, 1], 1, 4)


@pytest.mark.parametrize(("error", "flag"), [(GROQ, "malformed_call"), (FLAGGED, "refused")])
def test_also_with_the_status_200(run, server, tmp_path, error, flag):
    server.answer = lambda body: Raw(200, {"error": error})
    run()
    assert all(flag in own for own in load(tmp_path).examples()["flags"])


@pytest.mark.parametrize("status", [401, 403])
def test_a_wrong_key_stops_at_once(run, server, status):
    server.answer = lambda body: openai_error(status, "Incorrect API key provided.")
    assert "Check the key" in "".join(run(status=1, max_retries=3))
    assert len(server.bodies) == 1


@pytest.mark.parametrize("status", [503, 500])
def test_an_overloaded_server_is_waited_for(run, server, gold, tmp_path, status):
    server.answer = lambda body: openai_error(status, "It is overloaded.") if len(server.bodies) < 2 else gold(body)
    run()
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4


class Trickling(Quiet):
    def do_POST(self):
        self.reply(200, b"", length=1000)
        for _ in range(30):
            self.wfile.write(b" ")
            time.sleep(0.1)


class Page(Quiet):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200, b"<html>Please sign in</html>")


@pytest.mark.parametrize(("handler", "said"), [(Trickling, "no whole reply within 1 s"), (Page, "{}/v1 is not JSON")])
def test_a_reply_that_is_none_is_named(cocogen, tmp_path, handler, said):
    with Loopback(handler) as server:
        own = f"model=m,base_url={server.url}/v1?key=made-up-secret,timeout=1,max_retries=1"
        flags = ("--model", "local-chat-completions", "--model-args", own, "--seeds", 1, "-o", tmp_path)
        printed = "".join(cocogen("run", "--tasks", SAMPLE_EDGES, *flags, status=1))
    assert said.format(server.url) in " ".join(printed.split())
    assert "made-up-secret" not in printed
