import csv

import pytest

from tests.support.command import read_lines, write_lines
from tests.support.harness import save_run
from tests.support.tasks import EDGES


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    strong = save_run(tmp_path_factory.mktemp("a"), EDGES, "strong-model", limit=30)
    return strong, save_run(tmp_path_factory.mktemp("b"), f"{EDGES}_text", "silent-model", lambda _: "", limit=30)


def rate(page, folder, rater, correctness):
    """Prefers the readable side for relevance."""
    page.fill("#rater", rater)
    sides = []
    for item in range(20):
        sides.append("right" if "Nothing readable" in page.locator("#item .card").first.inner_text() else "left")
        page.check(f"input[name=relevance][value={sides[-1]}]")
        page.check(f"input[name=correctness][value={correctness or sides[-1]}]")
        if item == 9:
            page.reload()
            assert page.inner_text("#progress") == "Item 10 of 20, 10 rated"
        if item < 19:
            page.click("#next")
    assert 4 < sides.count("left") < 16
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_two_raters_from_the_page_to_the_tally(cocogen, page, runs, tmp_path):
    cocogen("judge", *runs, "-o", file := tmp_path / "page.html")
    text = file.read_text(encoding="utf-8")
    assert not [word for word in ("strong-model", "silent-model", "cocogen_", "get_relations") if word in text]
    page.goto(file.as_uri())
    first = rate(page, tmp_path, "Ada", None)
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#clear")
    second = rate(page, tmp_path, "李", "tie")

    tally = cocogen("judge", *runs, first, second, "--json").json["criteria"]
    assert tally["relevance"] == {"ratings": 40, "a": 1, "b": 0, "tie": 0, "agreement": 1, "kappa": None}
    assert tally["correctness"] == {"ratings": 40, "a": 0.5, "b": 0, "tie": 0.5, "agreement": 0, "kappa": -1}
    assert cocogen("judge", *runs[::-1], first, "--json").json["criteria"]["relevance"]["b"] == 1

    records = read_lines(first)
    with (table := tmp_path / "ada.csv").open("w", encoding="utf-8-sig", newline="") as saved:
        rows = [list(records[0]), *(record.values() for record in records)]
        csv.writer(saved, delimiter=";").writerows([str(cell).upper() for cell in row] for row in rows)
    assert cocogen("judge", *runs, table, second, "--json").json["criteria"] == tally

    assert "same rater" in cocogen("judge", *runs, first, table, status=2).err
    assert "other runs" in cocogen("judge", runs[0], runs[0], first, status=2).err
    unclear = write_lines(tmp_path / "unclear.jsonl", [records[0] | {"relevance": "A"}])
    assert "line 1: Unknown relevance rating 'A'" in cocogen("judge", *runs, unclear, status=2).err
