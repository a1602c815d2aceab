"""Exported prompts of versions 3 and 4, a triage, its sheet with one line ticked, and the record of an improvement."""

import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks import Prompt, Triage
from tests.support import improving


@pytest.fixture(autouse=True)
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/store-3", tmp_path / "stored"))
    return json.loads(Path("expected.json").read_bytes())


@pytest.mark.parametrize("name", ["prompt-3.json", "retrieving.json"])
def test_a_prompt_sends_what_it_sent(expected, name):
    assert Prompt.load(name).request("Parcel 900 to Bonn") == expected[name]


def test_a_triage_gives_the_numbers_that_it_gave(expected):
    replies = {"a/json": {"number": 9, "town": "Rome"}, "b/json": {"number": 9, "town": "Lima", "items": ["cup"]}}
    values = Triage.load("triage.json").values("Parcel 9 to Lima", replies)
    assert [list(vars(one).values()) for one in values] == expected["triage.json"]


def test_a_sheet_has_its_labels_and_the_row_that_was_ticked(cocogen):
    flags = ("--schema", "schema.json", "--data", "check.csv", "--json")
    assert cocogen("score", "cocogen_schema_json", "a.jsonl", *flags).json["n"] == 13


def test_an_earlier_test_of_the_untouched_rows_is_counted(cocogen, server):
    Path("runs/cocogen-improved/1").mkdir(parents=True)
    Path("tested.json").rename("runs/cocogen-improved/1/tested.json")
    improving.write_folder(60)
    improving.answering(server, improving.has_shots_of_its_town)
    assert improving.improve(cocogen, server, "--max-requests", 200, "--json").json["uses"] == 2
