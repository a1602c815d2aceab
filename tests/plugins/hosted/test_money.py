"""Prices, the cap, the estimate and the providers' caches."""

import json
import sys
import threading
import time
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from transformers import AutoTokenizer

from cocogen_tasks.core.replies import Price
from lm_eval_plugins import load
from lm_eval_plugins.hosted.costs import listed_price
from tests.support import tiny
from tests.support.providers import anthropic_reply, openai_reply
from tests.support.server import HANG_UP, Raw

USAGE = {"prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens_details": {"reasoning_tokens": 70}}


@pytest.fixture
def counting(server, gold):
    """At the price 2,10 a request costs $0.003."""
    server.answer = lambda body: openai_reply(gold(body))


def test_cached_and_thinking_tokens_are_priced(cocogen, run, server, gold, tmp_path):
    server.answer = lambda body: time.sleep(0.02) or openai_reply(gold(body), usage=USAGE)
    each = (400 * 2 + 600 * 0.5 + 100 * 10) / 1e6
    assert run("--price", "2,10,0.5", "--json").json["cost"] == pytest.approx(4 * each)
    table = load(tmp_path).examples()
    assert table.cost.tolist() == pytest.approx([each] * 4)
    assert (table.seconds >= 0.02).all()
    rows = cocogen("leaderboard", tmp_path, "--json").json["boards"][0]["rows"]
    assert [row["formats"]["code"]["cost"] for row in rows if row["kind"] == "run"] == [pytest.approx(each)]
    assert "| 2.10 |" in cocogen("leaderboard", tmp_path).out


def test_anthropic_counts_cached_tokens_apart_and_is_asked_to_cache_the_shots(run, server, tmp_path):
    server.answer = lambda body: anthropic_reply([], cache_read_input_tokens=5000, cache_creation_input_tokens=200)
    run("--price", "2,10,0.2", client="anthropic-chat")
    row = load(tmp_path).examples().iloc[0]
    assert (row.prompt_tokens, row.cost) == (6200, pytest.approx((1200 * 2 + 5000 * 0.2 + 100 * 10) / 1e6))
    marked = ["cache_control" in block for turn in server.bodies[0]["messages"] for block in turn["content"]]
    assert marked == [False] * 9 + [True, False]


def test_with_no_price_or_no_counts_the_cost_is_unknown_and_not_zero(cocogen, run, tmp_path):
    run("--price", "2,10")
    assert load(tmp_path).examples().cost.isna().all()
    assert "$" not in cocogen("leaderboard", tmp_path).out


def test_a_price_given_later_prices_the_stored_answers(run, server, counting, tmp_path):
    run()
    assert load(tmp_path).examples().cost.isna().all()
    run("--price", "2,10")
    assert (len(server.bodies), load(tmp_path).examples().cost.tolist()) == (4, pytest.approx([0.003] * 4))


@pytest.mark.parametrize("concurrency", [1, 64])
def test_the_cap_is_never_passed_and_the_same_command_goes_on(run, server, gold, tmp_path, concurrency):
    spent = []

    def short_and_then_long(body):
        spent.append(1000 * 2 + (tokens := 10 if len(spent) < 3 else body["max_tokens"]) * 10)
        time.sleep(0.02)
        return openai_reply(gold(body), usage={"completion_tokens": tokens})

    server.answer = short_and_then_long
    flags = ("--models", "a,b", "--price", "2,10", "--concurrency", concurrency)
    assert "stopped at --max-cost 0.25" in run(*flags, "--max-cost", 0.25, seeds="1,2,3", status=1).out
    assert 0.19 < sum(spent) / 1e6 <= 0.25
    run(*flags, "--max-cost", 2, seeds="1,2,3")
    assert (len(server.bodies), load(tmp_path).examples().edge_f1.tolist()) == (24, [1] * 24)


def test_a_cap_below_one_request_sends_nothing(run, server):
    assert "next request could cost" in "".join(run("--price", "1000,1000", "--max-cost", 3, status=1))
    assert not server.bodies


def test_a_request_that_timed_out_may_have_been_billed(run, server):
    server.answer = lambda body: time.sleep(1.3) or ""
    run("--price", "2,10", "--max-cost", 0.08, status=1, timeout=1, max_retries=5)
    assert len(server.bodies) == 1


NO_USAGE = {"choices": [{"message": {"content": "No."}, "finish_reason": "stop"}]}
MAY_BE_BILLED = {
    "a dropped connection": HANG_UP,
    "a gateway's timeout": Raw(504, {"error": "upstream timed out"}),
    "a server's fault": Raw(500, {"error": "could not connect to the database"}),
    "a proxy's 503": Raw(503, {"error": "upstream connect error or reset before headers"}),
    "an error in the middle": Raw(200, {"error": {"message": "Overloaded"}}),
    "no usage": Raw(200, NO_USAGE),
    "a usage of zeros": Raw(200, NO_USAGE | {"usage": {"prompt_tokens": 0, "completion_tokens": 0}}),
    "half a usage": Raw(200, NO_USAGE | {"usage": {"completion_tokens": 3}}),
    "a malformed call": Raw(400, {"error": {"code": "tool_use_failed"}}),
}


@pytest.mark.parametrize("client", ["local-chat-completions", "litellm-chat"])
@pytest.mark.parametrize("fault", MAY_BE_BILLED)
def test_a_request_that_the_server_may_have_worked_on_counts_at_its_most(run, server, monkeypatch, fault, client):
    """An answer that uses its whole budget costs $0.041, so the cap pays for two."""
    if (fault, client) == ("an error in the middle", "litellm-chat") and sys.version_info < (3, 11):
        pytest.skip("The last LiteLLM for Python 3.10 hides the server's words, so the request is not tried again.")
    monkeypatch.setattr("lm_eval_plugins.hosted.dispatch.time", SimpleNamespace(sleep=lambda seconds: None))
    server.answer = lambda body: MAY_BE_BILLED[fault]
    flags = ("--price", "0,10", "--max-cost", 0.1, "--concurrency", 4)
    said = run(*flags, client=client, status=1, max_retries=9, model="openai/mock").out
    assert (len(server.bodies), "stopped at --max-cost" in said) == (2, True)


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_request_that_was_turned_away_costs_nothing(run, server, gold, status):
    busy = Raw(status, {"error": "busy"}, (("retry-after-ms", "1"),))
    server.answer = lambda body: busy if len(server.bodies) < 6 else openai_reply(gold(body))
    assert run("--price", "0,10", "--max-cost", 0.05, "--json").json["cost"] == pytest.approx(0.004)


@pytest.mark.parametrize("client", ["local-chat-completions", "litellm-chat"])
def test_a_server_that_is_down_costs_nothing(run, server, monkeypatch, client):
    monkeypatch.setattr("lm_eval_plugins.hosted.dispatch.time", SimpleNamespace(sleep=lambda seconds: None))
    server.__exit__()
    said = run("--price", "0,10", "--max-cost", 0.05, client=client, status=1, max_retries=3, model="openai/mock")
    assert ("max-cost" in said.out, "The server gave no answer" in said.err) == (False, True)


def test_openais_writes_to_its_cache_are_charged(run, server, gold):
    server.answer = lambda body: openai_reply(gold(body), usage={"prompt_tokens_details": {"cache_write_tokens": 800}})
    assert run("--price", "2,10,0.2,2.5", "--json").json["cost"] == pytest.approx(4 * (400 + 2000 + 1000) / 1e6)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--max-cost", 1), "needs the price of mock"), (("--max-cost", -1), "max_cost")]
    + [(("--price", price), "A price is") for price in ("2", "a,b", "-1,2", "nan,1", "1,2,3,4,5")],
)
def test_bad_money_is_refused_before_any_request(run, server, flags, cause):
    assert cause in run(*flags, status=2).err
    assert not server.bodies


@pytest.mark.parametrize("form", ["code", "text", "json"])
def test_a_dry_run_estimates_the_bill_of_what_is_left(run, server, gold, form):
    def answer(body):
        prompt = sum(len(tokenizer.encode(message["content"])) for message in body["messages"])
        usage = {"prompt_tokens": prompt, "completion_tokens": len(tokenizer.encode(gold(body)))}
        return openai_reply(gold(body), usage=usage)

    tokenizer = AutoTokenizer.from_pretrained(tiny.SMOL)
    server.answer, flags = answer, ("--price", "2,10", "--formats", form, "--json")
    total = run(*flags, "--dry-run").json["total"]
    assert not server.bodies
    assert total["most_cost"] > total["cost"] == pytest.approx(run(*flags).json["cost"], rel=0.2)
    assert run(*flags, "--dry-run").json["total"]["cost"] == 0


def test_each_prefix_is_answered_once_before_the_others_that_share_it_are_sent(run, server, gold):
    cached, misses, lock = set(), [], threading.Lock()

    def answer(body):
        prefix = json.dumps(body["messages"][:-1])
        with lock:
            misses.append(prefix not in cached)
        time.sleep(0.05)
        cached.add(prefix)
        return openai_reply(gold(body))

    server.answer = answer
    run("--price", "2,10", "--concurrency", 8, "--formats", "code,text", seeds="1,2,3")
    assert (len(misses), sum(misses), server.most_busy > 4) == (24, len(cached), True)


def test_the_table_prices_a_makers_own_server_and_no_other():
    listed = listed_price("openai-chat-completions", "gpt-4o", None)
    if find_spec("genai_prices"):
        assert (listed.cost(10**6, 10**6), listed.source.split()[0]) == (12.5, "genai-prices")
    assert listed_price("local-chat-completions", "gpt-4o", "http://127.0.0.1:8000/v1") is None
    assert listed_price("openai-chat-completions", "no-such-model", None) is None
    assert Price.of("$2, $10") == Price.of([2, 10])
