"""Every command shows every kind of failed answer, on every benchmark."""

import pytest

from tests.support.harness import gold, save_run
from tests.support.tasks import CATALOG

SPOILERS = (lambda text: "", lambda text: text[: len(text) * 2 // 3], lambda text: "[" * 1000, lambda text: text * 3)


@pytest.mark.parametrize("task", CATALOG.expand(["cocogen_sample"]))
def test_empty_cut_oversized_and_repeated_answers(cocogen, page, task, tmp_path):
    good = save_run(tmp_path / "good", task, "good")
    bad = save_run(tmp_path / "bad", task, "bad", lambda request: SPOILERS[int(request.doc["id"])](gold(request)))
    assert cocogen("compare", bad, good, "--metric", "parsed", "--json").json["comparisons"][0]["difference"] <= -0.5
    assert "examples got worse" in cocogen("gate", bad, "--baseline", good, "--metric", "parsed", status=1).out

    cocogen("report", bad, "-o", report := tmp_path / "report.html")
    cocogen("judge", bad, good, "-o", sheet := tmp_path / "judge.html")
    page.goto(report.as_uri())
    shown = []
    for button in page.locator("#list button").all():
        button.click()
        shown.append("Nothing readable" not in page.inner_text("#detail"))
    assert (shown[0], shown[2], shown[3]) == (False, False, True)
    page.goto(sheet.as_uri())
    page.fill("#rater", "Ada")
    page.click("#start")
    rated = [page.inner_text("#item")]
    for _ in SPOILERS[1:]:
        page.click("#next")
        rated.append(page.inner_text("#item"))
    assert sum("Nothing readable" in item for item in rated) == shown.count(False)
