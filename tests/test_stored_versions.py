"""A folder with a store of answers, and two versions of one prompt. A mock server gave the answers.

The baseline is of the first version, which was always right. The harness's exported files are left out.
"""

import shutil
from pathlib import Path

import pytest

from lm_eval_plugins import load
from tests.support import shop


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/store-1", tmp_path / "stored"))


def test_the_folder_keeps_its_versions():
    assert shop.exact(load("runs")) == {"small/json": 1, "small/mine": 0}
    assert shop.exact(load("runs/small/mine@1")) == {"small@1/mine": 1}


def test_the_baseline_and_the_review_open(cocogen):
    cocogen("gate", "runs", "small/mine@1", "--baseline", "baseline.json")
    cocogen("gate", "runs", "small/mine", "--baseline", "baseline.json", status=1)
    cocogen("gate", "runs", "small/json", "--data", "review.csv", "--min", 1)


def test_its_answers_are_found_by_their_requests(cocogen, server):
    shutil.rmtree("runs/good")
    shop.write_prompt("Read")
    flags = ("--schema", "schema.json", "--data", "rows.jsonl", "--formats", "mine.yaml", "--seeds", 1)
    cocogen("run", *server.flags("local-chat-completions"), "--models", "small=good", *flags)
    assert (server.bodies, shop.exact(load("runs"))) == ([], {"small/mine": 1})
