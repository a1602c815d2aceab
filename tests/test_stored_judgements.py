"""A folder of two logs, scored with weights and a comparer whose code is gone, with a baseline and two reviews.

The comparer took two summaries for the same if their last words were. One label in each review is marked as checked.
"""

import shutil
from pathlib import Path

import pytest

from lm_eval_plugins import changes, load

CHANGES = [["T-0", "summary", "broken"], ["T-1", "category", "fixed"]]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/store-2", tmp_path / "stored"))


def test_the_folder_keeps_its_judgements():
    assert load("runs").fields().query("field == 'summary'").set_index("model").right.to_dict() == {"new": 3, "old": 4}
    assert changes("runs/old", "runs/new")[["id", "field", "change"]].values.tolist() == CHANGES


def test_the_baseline_keeps_its_classes_and_its_faults(cocogen):
    gate = cocogen("gate", "runs", "new", "--baseline", "baseline.json", "--metric", "category=delivery", "--json").json
    assert [(one["b"]["value"], one["a"]["value"]) for one in gate["checks"]] == [(0, 1)]
    assert [[one["id"], one["field"], one["change"]] for one in gate["changes"]] == CHANGES


@pytest.mark.parametrize("review", ["values.csv", "rows.csv"])
def test_a_review_keeps_its_marks(cocogen, review):
    values = cocogen("review", "runs", "--data", review, "--json").json["values"]
    assert len({one["id"] for one in values if one["checked"]}) == 1
