"""A user's folder of parcels, and a server whose answers depend on the prompt as a test says."""

import json
import re
from pathlib import Path

from cocogen_tasks.files.checksums import digest
from tests.support.command import write_lines

TOWNS = ["Oslo", "Lima", "Kiev", "Bonn", "Nice", "Graz", "Cork", "Bern"]
SCHEMA = {"type": "object", "properties": {"number": {"type": "integer"}, "town": {"type": "string"}}}
OWN = ("--schema", "schema.json", "--data", "rows.jsonl")


def gold(number):
    return {"number": number, "town": TOWNS[number % len(TOWNS)]}


def row(number):
    return {"id": f"p{number}", "input": f"Parcel {number} to {gold(number)['town']}", "output": gold(number)}


def write_folder(size=120):
    Path("schema.json").write_text(json.dumps(SCHEMA))
    write_lines(Path("rows.jsonl"), map(row, range(size)))


def text_in(body):
    return body["prompt"] if "prompt" in body else "\n".join(one["content"] or "" for one in body["messages"])


def numbers_in(body):
    """Gives the parcels of the shots, and last that of the query."""
    return list(map(int, re.findall(r"Parcel (\d+)", text_in(body))))


def notation_of(body):
    text = text_in(body)
    signs = {"xml": "<output>", "code": "class ", "json": '"town": '}
    return "tool" if "tools" in body else next((name for name, sign in signs.items() if sign in text), "other")


def answering(server, is_right):
    """The answer is in the query's notation, and is wholly right or wholly wrong."""

    def answer(body):
        if not numbers_in(body):
            return "Nothing."
        own = gold(numbers_in(body)[-1]) if is_right(body) else {"number": -1, "town": "nowhere"}
        if notation_of(body) == "xml":
            return f"<output><number>{own['number']}</number><town>{own['town']}</town></output>"
        return json.dumps(own)

    server.answer = answer
    server.in_reply = {"usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def has_shots_of_its_town(body):
    *shots, query = numbers_in(body)
    return len(shots) > 1 and all(gold(one)["town"] == gold(query)["town"] for one in shots[-3:])


def by_luck(share, salt=""):
    """Every prompt is equally good."""
    return lambda body: int(digest(salt, text_in(body)), 16) % 1000 < 1000 * share


def improve(cocogen, server, *more, formats="json", status=0, client="local-chat-completions"):
    server.bodies = []
    return cocogen("improve", *server.flags(client), *OWN, "--formats", formats, *more, status=status)


def as_sent(body):
    """Gives a request without what the client adds."""
    return {name: value for name, value in body.items() if name not in ("model", "seed")}
