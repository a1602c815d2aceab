"""The docs' example of a user's schema."""

import copy
import shutil
from pathlib import Path

from tests.support.command import read_lines
from tests.support.tasks import CATALOG

FOLDER = Path(__file__).parents[2] / "docs/examples/orders"
ROWS = read_lines(FOLDER / "orders.jsonl")
SUFFIXES = ("", "_text", "_json", "_yaml", "_xml", "_tool")


def copied(folder):
    """The options for a copy of it, which a test may edit."""
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    return {"schema": f"{folder}/orders.py:Order", "data": str(folder / "orders.jsonl")}


def flags(options):
    return [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]


def setup_of(options, suffix="_json"):
    return CATALOG.setup(f"cocogen_schema{suffix}", {f"cocogen_{name}": value for name, value in options.items()})


def answering(server, options, spoil=lambda number, order: None):
    """Has the server give each order, in the format that it is asked for, after `spoil` has had its way with it."""
    setups = [setup_of(options, suffix) for suffix in SUFFIXES]

    def answer(body):
        whole = "\n".join(str(one["content"]) for one in body["messages"]) if "messages" in body else body["prompt"]
        signs = {
            "": "# Output",
            "_text": "\nCustomer:",
            "_json": '{"customer"',
            "_yaml": "\ncustomer:",
            "_xml": "<output>",
        }
        suffix = "_tool" if "tools" in body else next(suffix for suffix, sign in signs.items() if sign in whole)
        own = setups[SUFFIXES.index(suffix)]
        example = next(one for one in own.split.examples if whole.endswith(own.format.query(one.input)))
        spoil(int(example.id), order := copy.deepcopy(example.gold))
        return own.format.target(example.input, order)

    server.answer = answer
