"""Batches, and the logs that other tools wrote. scripts/record_other_tools.py made the files in `recorded`."""

import json
from pathlib import Path

import pytest
from anthropic.types.messages import MessageBatchIndividualResponse

from tests.logs.conftest import RECORDED
from tests.support import replies
from tests.support.command import read_lines
from tests.support.replies import as_json

ROWS = read_lines(RECORDED / "orders.jsonl")
RIGHT_RIGHT_HALF_ERROR = [1, 1, 0.5, 0]


@pytest.mark.parametrize(
    "name",
    [
        *("inspect.json", "inspect.eval", "inspect-epochs.eval", "promptfoo.json", "promptfoo.jsonl"),
        *("langsmith-traces.jsonl", "langsmith-calls.jsonl", "langsmith-experiment.csv"),
    ],
)
@pytest.mark.parametrize("has_ids", [True, False])
def test_a_tools_log_loads_as_it_is(scored, caplog, name, has_ids):
    table = scored(name, rows=ROWS if has_ids else [row | {"id": None} for row in ROWS])
    assert (table.field_f1.tolist(), set(table.format)) == (RIGHT_RIGHT_HALF_ERROR, {"json"})
    assert ("not in the mood" in caplog.text, "not scored" in caplog.text) == (True, False)
    assert ("2 epochs" in caplog.text) == ("epochs" in name)
    assert (table.seconds[:3] > 0).all()
    assert table.cost.isna().all()
    if not name.endswith(".csv"):
        assert table[["prompt_tokens", "answer_tokens"]][:3].to_numpy().tolist() == [[40, 15]] * 3


def test_promptfoos_columns_are_contestants_of_which_one_is_chosen(scored):
    said = scored("promptfoo-two-prompts.json", status=2)
    assert "column2 is openai:chat:mock with the prompt '{{order}}'" in said
    assert scored("promptfoo-two-prompts.json", "--log-field", "column2").field_f1.tolist() == RIGHT_RIGHT_HALF_ERROR


def test_other_commands_take_such_a_log_too(cocogen, scored):
    scored("inspect.eval")
    flags = "--task", "cocogen_schema_json", "--schema", "schema.json", "--data", "orders.jsonl", "--json"
    assert cocogen("compare", "inspect.eval", "promptfoo.json", *flags).json["comparisons"][0]["difference"] == 0


def test_a_log_that_an_earlier_release_scored_is_named_until_it_is_scored_again(cocogen, scored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("cocogen_tasks.runs.signature.READING_VERSION", 4)
        scored("inspect.json")
    assert "inspect/json was scored by an earlier release" in cocogen("leaderboard", "runs").out
    cocogen(
        "score", "cocogen_schema", "inspect.json", "--schema", "schema.json", "--data", "orders.jsonl", "-o", "runs"
    )
    assert "earlier release" not in cocogen("leaderboard", "runs").out


def test_a_broken_archive_is_named(scored):
    Path("cut.eval").write_bytes(Path("inspect.eval").read_bytes()[:3000])
    assert "Cannot read cut.eval as a log of inspect_ai" in scored("cut.eval", status=2)


def openai_batch(name, text):
    body = as_json(replies.openai_responses(text)) if text else {"error": {"message": "Too long."}}
    response = {"status_code": 200 if text else 400, "request_id": "r", "body": body}
    return {"id": "a1", "custom_id": name, "response": response, "error": None}


def openai_expired_batch(name, text):
    response = text and {"status_code": 200, "body": as_json(replies.openai_chat(text))}
    return {"id": "b", "custom_id": name, "response": response, "error": None if text else {"message": "Too long."}}


def anthropic_batch(name, text):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": "Too long."}}
    result = {"type": "succeeded", "message": replies.anthropic(text)} if text else {"type": "errored", "error": error}
    return as_json(MessageBatchIndividualResponse(custom_id=name, result=result))


def gemini_batch(name, text):
    reply = as_json(replies.gemini(text), by_alias=True, exclude_none=True)
    return {"key": name} | ({"response": reply} if text else {"error": {"code": 3, "message": "Too long."}})


def bedrock_batch(name, text):
    outcome = {"modelOutput": as_json(replies.anthropic(text))} if text else {"error": {"errorMessage": "Too long."}}
    return {"recordId": name, "modelInput": {}} | outcome


@pytest.mark.parametrize("line", [openai_batch, openai_expired_batch, anthropic_batch, gemini_batch, bedrock_batch])
def test_a_batchs_results_in_any_order_with_an_error_among_them(scored, caplog, line):
    table = scored([line(row["id"], None if row is ROWS[3] else json.dumps(row["output"])) for row in ROWS[::-1]])
    assert (table.exact.tolist(), table.prompt_tokens[:3].tolist()) == ([1, 1, 1, 0], [100] * 3)
    assert "1 lines have an error in place of a reply" in caplog.text
    assert "Too long." in caplog.text
