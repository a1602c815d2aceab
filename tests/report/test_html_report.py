from dataclasses import replace

import pytest

from cocogen_tasks import Goal, Script
from tests.support import orders
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES, setup

HOSTILE = "</script><img src=x onerror=document.title='ran'> $\\frac$"


def open_report(cocogen, page, folder):
    cocogen("report", folder, "-o", folder / "report.html")
    page.goto((folder / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('main > details').forEach((one) => (one.open = true))")


def one_edge_turned(request):
    own = setup(request.task_name)
    example = own.split.by_id[request.doc["id"]]
    (a, b), *rest = example.gold.edges
    return own.format.target(example.input, replace(example.gold, edges=((b, a), *rest)))


def test_it_opens_with_the_answer_and_puts_wrong_edges_down_to_their_kind(cocogen, page, tmp_path):
    save_run(tmp_path, SAMPLE_EDGES, "m", one_edge_turned)
    open_report(cocogen, page, save_run(tmp_path, f"{SAMPLE_EDGES}_text", "m", right_unless(lambda n: n < 3)))
    assert "Choose m as code: it scores" in page.inner_text("#summary")
    assert "proscript_edges (the bundled sample, 4 examples)" in page.inner_text("#summary")
    assert "text (0.250) could be the best too" in page.inner_text("#summary")
    assert page.locator("td.below").first.inner_text().endswith("†")
    assert "An edge between the right two nodes, in the wrong direction." in page.inner_text("main")
    cells = page.locator(".failures td:has(a)").evaluate_all("all => all.map(c => c.dataset.heading + c.innerText)")
    assert {"reversed, of the lost score100%", "empty, of the lost score100%", "right, of answers25%"} <= set(cells)
    page.click(".failures a[href$='show=empty']")
    assert page.inner_text("#count") == "1\u20133 of 3"


def test_a_gold_step_makes_only_one_of_its_copies_right(cocogen, page, tmp_path):
    def one_step_thrice(request):
        own = setup(request.task_name)
        example = own.split.by_id[request.doc["id"]]
        return own.format.target(example.input, Script(example.gold.steps[:1] * 3, ((0, 1), (1, 2))))

    open_report(cocogen, page, save_run(tmp_path, "cocogen_sample_proscript_script", "m", one_step_thrice))
    assert page.locator(".node.extra").count() == 2


def test_parts_are_marked_by_line_and_sign_as_well_as_colour(cocogen, page, tmp_path):
    open_report(cocogen, page, save_run(tmp_path, SAMPLE_EDGES, "m", one_edge_turned))
    edges = len(setup(SAMPLE_EDGES).split.examples[0].gold.edges)
    marks = ("right", "missing", "extra")
    assert [page.locator(f".edge.{mark}").count() for mark in marks] == [2 * (edges - 1), 1, 1]
    assert (
        len(
            {page.locator(f".edge.{mark}").first.evaluate("p => getComputedStyle(p).strokeDasharray") for mark in marks}
        )
        == 3
    )
    assert len({page.locator(f".head.{mark}").first.inner_text() for mark in marks}) == 3
    assert page.locator(".as-text li.extra").text_content().startswith("extra: ")
    assert "def step0(self):" in page.locator("#detail pre").first.text_content()
    assert " -> " in page.locator("#detail pre").last.text_content()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_large_graph_with_long_steps_is_drawn_whole_and_readable(cocogen, page, tmp_path, width):
    task, long = "cocogen_sample_proscript_script", "a very long step " * 12 + "end"
    own = setup(task)
    answer = Script((own.split.examples[0].gold.steps[0], long, *(f"step {n}" for n in range(40))), ((0, 1),))
    page.set_viewport_size({"width": width, "height": 800})
    open_report(cocogen, page, save_run(tmp_path, task, "m" * 90, lambda _: own.format.target(Goal("", 1), answer)))
    page.locator("#list button").first.click()
    assert 0 <= page.locator("#detail h3").bounding_box()["y"] < 800
    nodes = page.locator("#detail .graph").last.locator(".node")
    assert (nodes.count(), page.locator(".node.right").count()) == (42, 2)
    assert f"✕ {long}" in nodes.all_inner_texts()
    assert nodes.evaluate_all("all => all.every(n => n.scrollHeight <= n.clientHeight && n.offsetWidth > 80)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("img").first.bounding_box()["width"] >= 280


def test_proparas_marks_are_the_scorers(cocogen, page, tmp_path):
    task = "cocogen_sample_propara"

    def answer(request):
        return gold(request).replace('= "', '= "the ').replace("the UNK", "UNK").replace("mill", "moon")

    page.set_viewport_size({"width": 390, "height": 800})
    open_report(cocogen, page, save_run(tmp_path, task, "m", answer))
    assert (
        "the tray" in page.inner_text(".places"),
        page.locator(".places :is(.extra, .wrong, .missing)").count(),
    ) == (True, 0)
    assert "1. Water is poured into a tray." in page.inner_text(".places")
    page.click("#list [data-id='1']")
    assert set(page.locator(".places .wrong").all_inner_texts()) == {"≠ the moon", "≠ mill"}
    assert page.locator(".places").bounding_box()["width"] <= 390


def test_the_browser_keeps_its_example_and_its_state_in_the_address(cocogen, data, page, tmp_path):
    save_run(tmp_path, f"{EDGES}_text", "m", num_fewshot=0, limit=300)
    open_report(
        cocogen, page, save_run(tmp_path, EDGES, "m", right_unless(lambda n: n % 100 == 7), num_fewshot=0, limit=300)
    )

    def shown():
        return page.inner_text("#detail h3").partition(".")[0], page.locator("#detail .card").count()

    assert (page.inner_text("#count"), shown()) == ("1\u201325 of 300", ("0", 3))
    page.select_option("#show", "disagree")
    page.click("#list [data-id='107']")
    page.select_option("#sort", "highest")
    page.locator("#chosen button").first.click()
    page.go_back()
    page.reload()
    assert (page.input_value("#show"), page.input_value("#sort"), shown()) == ("disagree", "highest", ("107", 3))
    assert "Nothing readable" in page.inner_text("#detail")
    page.select_option("#show", "")
    page.select_option("#sort", "")
    page.locator("#chosen button").first.click()
    assert shown() == ("107", 2)
    page.click("#add")
    assert shown() == ("107", 3)
    page.focus("#list [aria-current=true]")
    for _ in range(20):
        page.keyboard.press("ArrowDown")
    assert (page.evaluate("document.activeElement.dataset.id"), shown()[0]) == ("127", "127")
    page.fill("#search", "207")
    assert page.locator("#list button").count() == 1


def test_a_page_says_which_answers_it_leaves_out(cocogen, page, tmp_path, monkeypatch):
    monkeypatch.setattr("cocogen_tasks.report.html_report.MOST_BYTES", 10)
    open_report(cocogen, page, save_run(tmp_path, SAMPLE_EDGES, "m", seeds=(1, 2)))
    assert "only the first seed of each run, on 1 random examples of 4" in page.inner_text("#left-out")
    assert (page.locator("#list button").count(), page.locator(".graph").count()) == (4, 2)
    cocogen("report", tmp_path, "--all-answers", "-o", tmp_path / "report.html")
    page.reload()
    assert not page.locator("#left-out").count()


def test_plots_and_hostile_text(cocogen, page, tmp_path):
    tasks = ["cocogen_sample_proscript_script", "cocogen_sample_proscript_script_text"]

    def hostile(request):
        own = setup(request.task_name)
        return own.format.target(own.split.examples[0].input, Script((HOSTILE, "b"), ((0, 1),)))

    for shots in (1, 2):
        save_run(tmp_path, tasks, HOSTILE, hostile, num_fewshot=shots, parameters=10**8)
        save_run(tmp_path, tasks, "zeta", gold, num_fewshot=shots, parameters=10**10)
    open_report(cocogen, page, tmp_path)
    assert HOSTILE in page.locator(".board").first.inner_text()
    assert HOSTILE in page.locator("section").first.inner_text()
    page.select_option("#run", index=page.locator("#run option").count() - 1)
    page.click("#add")
    assert f"✕ {HOSTILE}" in page.locator(".node").all_text_contents()
    assert page.title() == "CoCoGen report"
    assert [image.evaluate("image => image.naturalWidth > 0") for image in page.locator("img").all()] == [True] * 5


def test_a_place_that_was_left_out_is_missing(cocogen, page, tmp_path):
    save_run(tmp_path, "cocogen_sample_propara", "m", lambda request: gold(request).replace('"freezer"', "None"))
    open_report(cocogen, page, tmp_path)
    assert (page.locator(".places .missing").count() > 0, page.locator(".places .extra").count()) == (True, 0)


def test_a_script_with_no_edges_is_not_right(cocogen, page, tmp_path):
    def no_edges(request):
        own = setup(request.task_name)
        one = own.split.by_id[request.doc["id"]]
        return own.format.target(one.input, replace(one.gold, edges=()) if request.doc_id else one.gold)

    open_report(cocogen, page, save_run(tmp_path, "cocogen_sample_proscript_script", "m", no_edges))
    assert page.inner_text(".failures a[href$='show=right']") == "25%"


def test_a_link_keeps_its_model_when_a_run_is_added_and_a_filter_keeps_the_place(cocogen, page, tmp_path):
    open_report(cocogen, page, save_run(tmp_path, SAMPLE_EDGES, "older", right_unless(lambda n: n in (0, 3))))
    page.click(".failures a[href$='show=empty']")
    page.select_option("#show", "")
    page.click("#list [data-id='2']")
    save_run(tmp_path, [SAMPLE_EDGES, "cocogen_sample_proscript_script"], "better")
    cocogen("report", tmp_path, "-o", tmp_path / "report.html")
    page.reload()
    assert page.locator("#detail .card h4").last.inner_text().startswith("older")
    for show, example in (("empty", "3"), ("", "2")):
        page.select_option("#show", show)
        assert page.inner_text("#detail h3").startswith(example)
    page.goto(page.url.replace("runs=", "runs=gone"))
    assert "not in this report" in page.inner_text("#meaning")


def test_the_first_screen_is_the_decision_and_links_lead_to_fields_and_labels(cocogen, server, page, tmp_path):
    options = orders.copied(tmp_path)
    orders.answering(server, options, lambda number, order: number % 2 and order.update(customer="Nobody"))
    flags = (*server.flags(), *orders.flags(options), "--formats", "json", "--seeds", 1, "-o", tmp_path / "runs")
    cocogen("run", *flags, "--models", "one,other")
    page.set_viewport_size({"width": 1280, "height": 720})
    open_report(cocogen, page, tmp_path / "runs")
    assert page.locator(".chart .dot").count() == 2
    assert page.locator(".chart").bounding_box()["y"] < 400
    assert "The fields of Order that fail most" in page.inner_text("main")
    page.click("a[href*='show=field']")
    assert (page.locator("#detail .pointed").all_inner_texts(), page.locator("nav").bounding_box()["y"] < 20) == (
        ["≠ Nobody"],
        True,
    )
    page.click("#labels ~ details a >> nth=1")
    assert page.inner_text("#detail h3").startswith("3.")
    page.goto(page.url.replace("id=3", "id=none"))
    assert page.inner_text("#detail") == "There is no example none."
    page.fill("#search", "2")
    assert page.inner_text("#detail h3").startswith("2.")
