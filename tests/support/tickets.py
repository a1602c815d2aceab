"""A user's folder of support tickets with two rare classes, and logs or a server that answer them as a test says."""

import json
import re
from pathlib import Path

from tests.support.command import write_lines

CATEGORIES = ["billing", "delivery", "fraud", "legal", "other"]
FIELDS = {
    "category": {"enum": CATEGORIES, "default": "other"},
    "refund": {"type": "boolean", "default": False},
    "tags": {"type": "array", "items": {"type": "string"}},
    "summary": {"type": "string"},
}
OWN = ("--schema", "schema.json", "--data", "rows.jsonl")


def gold(number):
    """Of 100 tickets, ten are of fraud and five are legal."""
    rare = "fraud" if number % 10 == 0 else "legal" if number % 20 == 5 else None
    return {
        "category": rare or ("billing", "delivery", "other")[number % 3],
        "refund": number % 4 == 0,
        "tags": [f"tag {letter}" for letter in "abcdef"],
        "summary": f"The customer writes about order {number}",
    }


def write_schema(**rules):
    fields = {name: own | ({"x-cocogen": rules[name]} if name in rules else {}) for name, own in FIELDS.items()}
    Path("schema.json").write_text(json.dumps({"type": "object", "properties": fields}))


def write_rows(size=100, gold=gold):
    rows = [{"ticket_id": f"T-{n}", "text": f"Ticket {n}", "output": gold(n)} for n in range(size)]
    return write_lines(Path("rows.jsonl"), rows)


def answer(number, change):
    """`change` gives the members that differ from the gold, or a text in place of the whole answer."""
    changed = change(number, gold(number)) or {}
    return changed if isinstance(changed, str) else json.dumps(gold(number) | changed)


def store(cocogen, name, change=lambda number, gold: None, size=100, folder="runs"):
    """Stores a log's answers as a contestant."""
    log = write_lines(Path(f"{name}.jsonl"), [{"id": n, "completion": answer(n, change)} for n in range(size)])
    return cocogen("score", "cocogen_schema_json", log, *OWN, "-o", folder)


def answering(server, **models):
    def reply(body):
        number = int(re.findall(r"Ticket (\d+)", body["messages"][-1]["content"])[-1])
        return answer(number, models[body["model"]])

    server.answer = reply


def run(cocogen, server, models, *more, data="rows.jsonl", shots=0, status=0):
    server.bodies = []
    own = ("--schema", "schema.json", "--data", data, "--models", models, "--formats", "json", "--shots", shots)
    return cocogen("run", *server.flags("local-chat-completions"), *own, *more, status=status)


def right(number, gold):
    return None


def misses_fraud(number, gold):
    return {"category": "billing"} if gold["category"] == "fraud" and number else None
