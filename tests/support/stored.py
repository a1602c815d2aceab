"""Reads what earlier releases made of their stored samples."""

import json
from pathlib import Path


def read(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def _rounded(number):
    """From Python 3.12 on, `sum` rounds otherwise, which can change a mean's last digit."""
    return number and round(number, 12)


def cells(leaderboard):
    """Of two wordings that have one name, the later, which stands first."""
    parts = ("value", "parsed", "cost", "seconds", "prompt_tokens", "answer_tokens")
    return {
        (row["model"], form): [_rounded(cell.get(part)) for part in parts]
        for board in leaderboard["boards"]
        for row in reversed(board["rows"])
        for form, cell in row["formats"].items()
    }
