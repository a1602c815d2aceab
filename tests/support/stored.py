"""Reads what earlier releases made of their stored samples."""

import json
from pathlib import Path


def read(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def cells(leaderboard):
    """Of two wordings that have one name, the later, which stands first."""
    parts = ("value", "parsed", "cost", "seconds", "prompt_tokens", "answer_tokens")
    return {
        (row["model"], form): [cell.get(part) for part in parts]
        for board in leaderboard["boards"]
        for row in reversed(board["rows"])
        for form, cell in row["formats"].items()
    }
