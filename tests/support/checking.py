"""A user's folder of parcels, of which the last have no gold, and answers that go wrong by chance."""

import json
from pathlib import Path

from cocogen_tasks.files.checksums import digest
from tests.support import improving
from tests.support.command import write_lines
from tests.support.improving import OWN, numbers_in, text_in

LABELLED, SIZE = 120, 150
FIELDS = {"items": {"type": "array", "items": {"type": "string"}}}
SCHEMA = improving.SCHEMA | {"properties": improving.SCHEMA["properties"] | FIELDS}


def gold(number):
    return improving.gold(number) | {"items": [f"cup {number}", "lamp"]}


def row(number):
    return improving.row(number) | {"output": gold(number) if number < LABELLED else None}


def write_folder():
    Path("schema.json").write_text(json.dumps(SCHEMA))
    write_lines(Path("rows.jsonl"), map(row, range(SIZE)))


def noisy(number, who, share=0.15):
    """Gives an answer with the items in its own order. Each value may be wrong, in a way that no other answer is."""

    def is_wrong(field):
        return int(digest(who, number, field), 16) % 1000 < 1000 * share

    own = gold(number)
    items = [f"{item} {digest(who)}" if is_wrong(item) else item for item in own["items"]]
    town = improving.TOWNS[int(digest(who, number), 16) % 8] + "ville" if is_wrong("town") else own["town"]
    return {"number": -1 if is_wrong("number") else number, "town": town, "items": items[:: 1 if is_wrong(0) else -1]}


def store(cocogen, name, answer=None, *flags, numbers=range(SIZE), cost=None):
    answer = answer or (lambda number: noisy(number, name))
    lines = [{"id": f"p{n}", "output": answer(n)} | ({"cost": cost} if cost else {}) for n in numbers]
    return cocogen(
        "score", "cocogen_schema_json", write_lines(Path(f"{name}.jsonl"), lines), *OWN, "-o", "runs", *flags
    )


def answering(server):
    """Every prompt and every seed has mistakes of its own."""
    server.answer = lambda body: json.dumps(noisy(numbers_in(body)[-1], digest(text_in(body), body.get("seed"))))


def is_right(value):
    own = gold(int(value.id[1:]))
    return value.value in own["items"] if value.field.startswith("items") else value.value == own[value.field]
