import runpy
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from tests.support.command import read_lines
from tests.support.repositories import Archives, repositories
from tests.support.server import Loopback

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/fetch_published.py"))
fetch, WANTED = SCRIPT["fetch"], SCRIPT["WANTED"]


@pytest.fixture
def host(data, reference):
    with Loopback(Archives) as running:
        running.asked, running.repositories = [], repositories(data, reference)
        yield running


def test_each_file_is_found_among_others_and_each_repository_is_downloaded_once(host, reference, tmp_path):
    fetch(tmp_path, host.url)
    assert sorted(host.asked) == sorted(host.repositories)
    assert sorted(one.name for one in (tmp_path / "bfcl_2024/result").iterdir()) == [
        "command-r-plus",
        "command-r-plus-FC",
    ]
    scores = [read_lines(folder / "bfcl_2024/expected.jsonl") for folder in (tmp_path, reference)]
    assert [row["wrong"] for row in scores[0]] == [row["wrong"] for row in scores[1]]
    for name in WANTED:
        if name.endswith(".tsv"):
            assert (tmp_path / name).read_text(encoding="utf-8") == (reference / name).read_text(encoding="utf-8")
            continue
        fetched, kept = ({row["id"]: row for row in read_lines(folder / name)} for folder in (tmp_path, reference))
        assert fetched.keys() == kept.keys()
        for key, row in fetched.items():
            two_decimals = {field: round(own, 2) for field, own in kept[key].items() if isinstance(own, float)}
            assert row.items() <= (kept[key] | two_decimals).items()


def test_an_answer_that_was_changed_is_not_taken_and_the_rest_is(host, tmp_path):
    files = host.repositories["CoCoGen"]
    files["outputs/propara.jsonl"] = files["outputs/propara.jsonl"].replace("None", "none", 1)
    with pytest.raises(CocogenError, match=r"^propara_codex.jsonl: nothing in reasoning-machines/CoCoGen [^\n]*$"):
        fetch(tmp_path, host.url)
    assert {path.name for path in tmp_path.glob("*.*")} == WANTED.keys() - {"propara_codex.jsonl"}


def test_a_broken_archive_is_named_and_not_kept(host, tmp_path):
    wanted = WANTED["propara_prostruct.tsv"]
    (archive := tmp_path / f"{wanted.repository[1]}.tar.gz").write_text("<html>Sign in to the proxy</html>")
    with pytest.raises(CocogenError, match="could not be downloaded"):
        SCRIPT["find"](wanted, host.url, tmp_path)
    assert not archive.exists()
    assert SCRIPT["find"](wanted, host.url, tmp_path)[0].name == "predictions.tsv"
