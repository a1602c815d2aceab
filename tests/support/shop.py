"""A user's folder: a schema, numbered rows, a prompt, and a server whose models answer as their names say."""

import json
import re
from pathlib import Path

from tests.support.command import write_lines

SCHEMA = {"type": "object", "properties": {"number": {"type": "integer"}}}


def row(number, word="Order", **gold):
    return {"input": f"{word} {number}", "output": {"number": number} | gold}


def number_in(body):
    return int(re.findall(r"(?:Order|Auftrag) (\d+)", body["messages"][-1]["content"])[-1])


def answer(body):
    """The model `bad` is always wrong, and so is any that is told to guess. `fair` is wrong on every fourth row."""
    number = number_in(body)
    is_wrong = body["model"] == "bad" or "Guess" in json.dumps(body) or (body["model"] == "fair" and number % 4 == 0)
    return json.dumps({"number": -1 if is_wrong else number})


def write_rows(rows, name="rows.jsonl"):
    return write_lines(Path(name), rows)


def write_prompt(words, name="mine.yaml"):
    Path(name).write_text(json.dumps({"messages": [{"role": "user", "content": f"{words}: {{{{ input }}}}"}]}))


def write_schema(**fields):
    Path("schema.json").write_text(json.dumps(SCHEMA | {"properties": SCHEMA["properties"] | fields}))


def exact(results):
    """By a contestant's name, its share of right rows."""
    table = results.scores().query("metric == 'exact'")
    return {f"{one.model}/{one.format}": one.value for one in table.itertuples()}
