import csv

import pytest
from playwright.sync_api import expect

from cocogen_tasks.core.figures import GraphFigure, Part
from cocogen_tasks.report.judge_page import blinded
from tests.support.command import read_lines, write_lines
from tests.support.harness import save_run
from tests.support.tasks import EDGES


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    strong = save_run(tmp_path_factory.mktemp("a"), EDGES, "strong-model", limit=30)
    return strong, save_run(tmp_path_factory.mktemp("b"), f"{EDGES}_text", "silent-model", lambda _: "", limit=30)


def sign(page, name):
    if page.is_visible("#leave"):
        page.click("#leave")
    if page.is_visible("#just-leave"):
        page.click("#just-leave")
    page.fill("#rater", name)
    page.press("#rater", "Enter")
    if page.is_visible("#resume"):
        page.click("#resume")


def rate(page, folder, rater, correctness):
    """Prefers the readable side for relevance."""
    sign(page, rater)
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


def test_two_raters_from_the_page_to_the_tally(cocogen, page, runs, tmp_path, caplog):
    cocogen("judge", *runs, "-o", file := tmp_path / "page.html")
    text = file.read_text(encoding="utf-8")
    assert not [word for word in ("strong-model", "silent-model", "cocogen_", "get_relations") if word in text]
    page.goto(file.as_uri())
    first = rate(page, tmp_path, "Ada", None)
    page.click("#leave")
    second = rate(page, tmp_path, "李", "tie")

    tally = cocogen("judge", *runs, first, second, "--json").json["criteria"]
    assert tally["relevance"] == {"ratings": 40, "a": 1, "b": 0, "tie": 0, "agreement": 1, "kappa": None}
    assert tally["correctness"] == {"ratings": 40, "a": 0.5, "b": 0, "tie": 0.5, "agreement": 0, "kappa": -1}
    assert cocogen("judge", *runs[::-1], first, "--json").json["criteria"]["relevance"]["b"] == 1

    records = read_lines(first)
    assert "not a copy" not in caplog.text
    cocogen("judge", *runs, first, write_lines(tmp_path / "copy.jsonl", [one | {"rater": "Bo"} for one in records[1:]]))
    assert "the same in 38 of 38 ratings" in caplog.text
    with (table := tmp_path / "ada.csv").open("w", encoding="utf-8-sig", newline="") as saved:
        rows = [list(records[0]), *(record.values() for record in records)]
        csv.writer(saved, delimiter=";").writerows([str(cell).upper() for cell in row] for row in rows)
    assert cocogen("judge", *runs, table, second, "--json").json["criteria"] == tally

    assert "same rater" in cocogen("judge", *runs, first, table, status=2).err
    assert "other runs" in cocogen("judge", runs[0], runs[0], first, status=2).err
    unclear = write_lines(tmp_path / "unclear.jsonl", [records[0] | {"relevance": "A"}])
    assert "line 1: Unknown relevance rating 'A'" in cocogen("judge", *runs, unclear, status=2).err


def opened(cocogen, page, runs, tmp_path, rater="Ada", *flags):
    cocogen("judge", *runs, "-o", file := tmp_path / "page.html", *flags)
    page.goto(file.as_uri())
    if rater:
        sign(page, rater)
    return page


def rate_next(page, count):
    for _ in range(count):
        page.check("input[name=relevance][value=left]")
        page.check("input[name=correctness][value=tie]")
        page.click("#next")


def saved(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_raters_and_tabs_keep_out_of_each_others_ratings(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path), 1)
    newer = opened(cocogen, page.context.new_page(), runs, tmp_path, "")
    assert (newer.is_visible("#rater"), newer.is_visible("#item"), newer.inner_text("#item")) == (True, False, "")
    sign(newer, "ada")
    assert not newer.is_visible("#rater")
    newer.click("#next")
    rate_next(newer, 4)
    rate_next(page, 1)
    expect(page.locator("#progress")).to_have_text("Item 3 of 20, 6 rated")


def test_a_saved_file_is_loaded_again_after_all_is_cleared(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path, "Ada", "--seed", 1), 1)
    other = saved(page, tmp_path)
    rate_next(opened(cocogen, page, runs, tmp_path), 3)
    file = saved(page, tmp_path)
    assert ("17 of 20 items are not fully rated" in page.inner_text("#message"), file != other) == (True, True)
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#leave")
    page.click("#clear")
    assert page.evaluate("localStorage.length") == 0
    sign(page, "Bo")
    page.set_input_files("#load", file)
    expect(page.locator("#message")).to_contain_text("holds the ratings of Ada, and you are Bo")
    sign(page, "Ada")
    page.set_input_files("#load", other)
    expect(page.locator("#message")).to_contain_text("is of another rating page")
    page.set_input_files("#load", file)
    expect(page.locator("#progress")).to_have_text("Item 1 of 20, 3 rated")


def test_ratings_that_an_earlier_release_left_in_the_browser_are_kept(cocogen, page, runs, tmp_path):
    opened(cocogen, page, runs, tmp_path)
    old = {"rater": "Ada", "position": 0, "ratings": [{"relevance": "tie", "correctness": "left"}, *[{}] * 19]}
    page.evaluate("old => localStorage.setItem(`cocogen-ratings-${data.sheet}`, JSON.stringify(old))", old)
    page.reload()
    assert page.inner_text("#progress") == "Item 1 of 20, 1 rated"


def test_next_stays_where_it_is_and_shows_the_new_question(cocogen, page, runs, tmp_path):
    page.set_viewport_size({"width": 390, "height": 600})
    places = set()
    for _ in range(4):
        rate_next(page if places else opened(cocogen, page, runs, tmp_path), 1)
        places.add(str(page.locator("#next").bounding_box()))
        assert 60 < page.locator("#item h3").bounding_box()["y"] < 300
    assert len(places) == 1


def test_one_unnamed_rater_who_saved_twice_is_one(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path), 2)
    records = [record | {"rater": ""} for record in read_lines(saved(page, tmp_path))]
    files = [write_lines(tmp_path / f"{size}.jsonl", records[:size]) for size in (1, 20)]
    assert cocogen("judge", *runs, *files, "--json").json["raters"] == 1
    other = write_lines(tmp_path / "other.jsonl", [records[0] | {"relevance": "right"}])
    assert cocogen("judge", *runs, *files, other, "--json").json["raters"] == 2


def test_the_same_script_looks_the_same_as_a_tree_and_as_text(cocogen, data, page, tmp_path):
    runs = [
        save_run(tmp_path / form, f"cocogen_proscript_script_{form}", "m", limit=20, num_fewshot=1)
        for form in ("tree", "text")
    ]
    opened(cocogen, page, runs, tmp_path)
    assert page.evaluate("data.items.every(({ left, right }) => String(left) === String(right))")
    assert "order of the steps" in page.inner_text("#work")


def test_next_rater_signs_out_every_tab_and_every_page(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path), 1)
    page.click("#previous")
    (elsewhere := tmp_path / "other").mkdir()
    other = opened(cocogen, page.context.new_page(), runs, elsewhere, "Ada", "--seed", 1)
    away = opened(cocogen, page.context.new_page(), runs, tmp_path)
    address = away.url
    away.goto("about:blank")
    other.click("#leave")  # it has no rating to save
    away.goto(address)
    for one in (page, away):
        expect(one.locator("#item")).to_be_hidden()
    sign(page, "Ada")
    assert page.locator("input:checked").first.input_value() == "left"


def test_another_name_is_another_rater_and_a_handover_asks_to_save(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path, "Ada", "--size", 2), 1)
    assert not page.is_visible("#finished")
    page.check("input[name=relevance][value=left]")
    page.check("input[name=correctness][value=tie]")
    assert page.is_visible("#finished")
    page.click("#leave")
    with page.expect_download() as download:
        page.click("#save-and-leave")
    assert download.value.suggested_filename.endswith("-Ada.jsonl")
    sign(page, "Ada L")
    assert page.inner_text("#progress") == "Item 1 of 2, 0 rated"
    sign(page, "Ada")
    assert (page.inner_text("#progress"), page.is_visible("#finished")) == ("Item 2 of 2, 2 rated", False)


def test_every_tab_knows_of_an_unsaved_change_also_after_a_reload(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path), 1)
    saved(page, tmp_path)
    assert page.inner_text("#message").startswith("Saved")
    rate_next(opened(cocogen, page.context.new_page(), runs, tmp_path), 1)
    expect(page.locator("#message")).to_contain_text("not saved")
    page.reload()
    assert "not saved" in page.inner_text("#message")


def test_skipped_items_unsaved_changes_and_a_newer_file(cocogen, page, runs, tmp_path):
    rate_next(opened(cocogen, page, runs, tmp_path, "किरण शर्मा"), 1)
    page.click("#next")
    rate_next(page, 1)
    assert page.locator("#skipped button").all_inner_texts() == ["2"]
    file = saved(page, tmp_path)
    assert file.name.endswith("-किरण-शर्मा.jsonl")
    page.click("#skipped button")
    rate_next(page, 1)
    assert (page.inner_text("#skipped"), "not saved" in page.inner_text("#message")) == ("", True)
    first, *others = read_lines(file)
    page.set_input_files("#load", write_lines(tmp_path / "newer.jsonl", [first | {"relevance": "right"}, *others]))
    page.click("#action")
    assert [record["relevance"] for record in read_lines(saved(page, tmp_path))[:3]] == ["right", "left", "left"]


def test_a_second_rater_of_one_name_is_asked_before_they_get_the_first_ones_ratings(cocogen, page, runs, tmp_path):
    opened(cocogen, page, runs, tmp_path)
    page.check("input[name=relevance][value=left]")
    page.click("#leave")
    page.click("#just-leave")
    page.fill("#rater", "ada ")
    page.press("#rater", "Enter")
    assert (page.is_visible("#work"), "Someone has rated as ada" in page.inner_text("#notice")) == (False, True)
    page.fill("#rater", "Ada B")
    assert not page.is_visible("#resume")
    page.press("#rater", "Enter")
    assert (page.is_visible("#work"), page.locator("input:checked").count()) == (True, 0)


def test_saved_and_deleted_are_said_only_while_they_are_true(cocogen, page, runs, tmp_path):
    opened(cocogen, page, runs, tmp_path)
    page.click("#save")
    assert page.inner_text("#message") == "There is nothing to save yet."
    page.click("#leave")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#clear")
    assert "are deleted" in page.inner_text("#notice")
    sign(page, "Bo")
    page.check("input[name=relevance][value=left]")
    page.click("#leave")
    page.click("#just-leave")
    assert page.inner_text("#notice") == ""
    page.evaluate("() => { Storage.prototype.removeItem = () => { throw new Error('refused'); }; }")
    page.click("#clear")
    assert "would not delete" in page.inner_text("#notice")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Add 1/2 cup, then 1.5 more.", "add 1/2 cup then 1.5 more"),
        ("Cool to \u22125 or -10 at 3:30", "cool to \u22125 or -10 at 3:30"),
        ("Learn C++ and C#!", "learn c++ and c#"),
        ("Pay $1,000 (50%)", "pay $1,000 50%"),
        ("Don't re-heat", "dont re heat"),
    ],
)
def test_hiding_the_model_keeps_what_a_step_says(text, shown):
    assert blinded(GraphFigure((Part(text),), ())).nodes[0].text == shown


def test_the_tally_says_how_to_mend_each_fault_once(cocogen, page, runs, tmp_path):
    opened(cocogen, page, runs, tmp_path)
    page.check("input[name=relevance][value=left]")
    file = saved(page, tmp_path)
    assert cocogen("judge", runs[0], runs[0], file, status=2).err.count("Give the two runs of which its page") == 1
    assert "change `rater`" in cocogen("judge", *runs, file, file, status=2).err
    assert "files that the raters saved" in cocogen("judge", *runs, tmp_path / "ratings-*.jsonl", status=2).err
