import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks.core.shapes import NUMBER, TEXT
from lm_eval_plugins import load
from tests.support.command import write_lines

RECORDED = Path(__file__).with_name("recorded")
SCHEMA = {"type": "object", "properties": {"plant": TEXT, "pots": NUMBER}, "required": ["plant", "pots"]}


@pytest.fixture
def scored(cocogen, tmp_path, monkeypatch):
    """Scores a log, given as its lines or as a recorded file's name. It gives the examples, or else the error."""
    shutil.copytree(RECORDED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def call(log, *more, rows=None, schema=SCHEMA, status=0):
        shutil.rmtree("runs", ignore_errors=True)
        Path("schema.json").write_text(json.dumps(schema))
        data = write_lines(Path("rows.jsonl"), rows) if rows else "orders.jsonl"
        file = log if isinstance(log, str) else write_lines(Path("log.jsonl"), log)
        flags = "--schema", "schema.json", "--data", data, "-o", "runs"
        outcome = cocogen("score", "cocogen_schema", file, *flags, *more, status=status)
        return " ".join(outcome.err.split()) if status else load("runs").examples()

    return call
