"""Which field of a log is the answer."""

import json
from pathlib import Path

import pandas as pd
import pytest

from cocogen_tasks.core.shapes import object_of
from tests.logs.conftest import RECORDED
from tests.support import replies
from tests.support.command import read_lines

ROWS = read_lines(RECORDED / "orders.jsonl")


def log(**fields):
    """In each line, `gold` and `half` stand for the row's gold and for an answer that is half right."""

    def filled(value, row):
        half = row["output"] | {"pots": 99}
        known = {"gold": row["output"], "half": half, "gold as text": json.dumps(row["output"])}
        if isinstance(value, dict):
            return {name: filled(member, row) for name, member in value.items()}
        return (known | {"half as text": f"Sure: {json.dumps(half)} END"}).get(value, value)

    return [{"id": row["id"], "input": row["input"]} | filled(fields, row) for row in ROWS]


@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        ({"output": "gold", "prediction": "half"}, "prediction"),
        ({"completion": "gold as text", "gpt3_completion": "half as text"}, "gpt3_completion"),
        ({"completion": "gold", "output": "half"}, "output"),
        ({"a": "gold", "b": "half as text"}, "b"),
        ({"output": "gold", "run": {"said": "half"}}, "run.said"),
        ({"completion": "Sorry.", "mine": "half"}, "mine"),
        ({"output": {"wanted": "gold", "got": "half"}}, "output.got"),
    ],
)
def test_where_two_fields_could_be_the_answer_it_asks(scored, fields, answer):
    assert "--log-field" in scored(log(**fields), status=2)
    assert scored(log(**fields), "--log-field", answer).field_f1.tolist() == [0.5] * 4


@pytest.mark.parametrize(
    "fields",
    [
        {"output": "half", "expected": "gold", "ground_truth": "gold", "gold_answer": "gold as text"},
        {"output": "half", "completion": "half as text"},
        {"output": "half", "result": "ok", "model": "m", "metadata": {"tries": 1}, "prompt": "gold as text"},
        {"llm_said": "half as text", "reference_output": "gold"},
        {"output": {"order": "half"}},
    ],
)
def test_where_only_one_could_it_does_not(scored, fields):
    assert scored(log(**fields)).field_f1.tolist() == [0.5] * 4


def test_gold_alone_is_no_answer_and_a_wrong_path_is_named(scored):
    assert "Its fields are: id, input, expected" in scored(log(expected="gold"), status=2)
    assert "has output.txet" in scored(log(output="half"), "--log-field", "output.txet", status=2)


def test_a_path_goes_into_a_cell_and_what_stands_beside_the_answer_is_kept(scored):
    lines = log(response={"text": "half as text", "usage": {"prompt_tokens": 7, "completion_tokens": 2}})
    pd.DataFrame([line | {"response": json.dumps(line["response"])} for line in lines]).to_csv("a.csv", index=False)
    for source in (lines, "a.csv"):
        table = scored(source, "--log-field", "Response.text")
        assert table[["field_f1", "prompt_tokens"]].to_numpy().tolist() == [[0.5, 7]] * 4


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_log_in_a_binary_table(scored, suffix):
    frame = pd.DataFrame(log(output="half as text"))
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(Path(f"a.{suffix}"), index=False)
    assert scored(f"a.{suffix}").field_f1.tolist() == [0.5] * 4


def test_a_line_that_is_itself_a_reply_or_a_chat(scored):
    texts = [json.dumps(row["output"]) for row in ROWS]
    whole = [replies.as_json(replies.openai_chat(text)) | row for text, row in zip(texts, log(), strict=True)]
    chats = [
        {"messages": [{"role": "user", "content": row["input"]}, {"role": "assistant", "content": text}]}
        for text, row in zip(texts, ROWS, strict=True)
    ]
    assert scored(whole).exact.tolist() == scored(chats).exact.tolist() == [1] * 4


def test_a_logged_refusal_is_kept(scored):
    lines = log(output="gold", refusal=None)
    lines[0] |= {"output": None, "refusal": "I would rather not."}
    assert scored(lines)["flags"].tolist() == [["unreadable", "refused"], [], [], []]


def test_a_list_of_texts_is_one_answer_where_the_schema_wants_one_and_else_votes(scored):
    schema, rows = (
        object_of(tags={"type": "array", "items": {"type": "string"}}),
        [{"input": "a", "output": {"tags": ["x", "y"]}}],
    )
    for completion in (["x", "y"], ['{"tags": ["x", "y"]}'] * 2 + ['{"tags": ["z"]}']):
        assert scored([{"id": 0, "completion": completion}], rows=rows, schema=schema).exact.tolist() == [1]


def test_labels_beside_one_another(scored):
    schema, labels = object_of(intent={"enum": ["buy", "sell"]}), ["buy", "sell", "buy", "buy"]
    rows = [row | {"output": label} for row, label in zip(ROWS, labels, strict=True)]
    lines = [row | {"model": "m", "guess": "buy"} for row in rows]
    assert "both output and guess" in scored(lines, rows=rows, schema=schema, status=2)
    assert scored(lines, "--log-field", "guess", rows=rows, schema=schema).exact.tolist() == [1, 0, 1, 1]
