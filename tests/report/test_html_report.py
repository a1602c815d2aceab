import base64
import xml.etree.ElementTree as ET
from dataclasses import replace

from cocogen_tasks import Script
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES, setup

HOSTILE = "</script><img src=x onerror=document.title='ran'> $\\frac$"


def open_report(cocogen, page, folder):
    cocogen("report", folder, "-o", folder / "report.html")
    page.goto((folder / "report.html").as_uri())


def one_edge_turned(request):
    own = setup(request.task_name)
    example = own.split.by_id[request.doc["id"]]
    (a, b), *rest = example.gold.edges
    return own.format.target(example.input, replace(example.gold, edges=((b, a), *rest)))


def test_edges_are_marked_by_line_and_sign_as_well_as_colour(cocogen, page, tmp_path):
    open_report(cocogen, page, save_run(tmp_path, SAMPLE_EDGES, "m", one_edge_turned))
    edges = len(setup(SAMPLE_EDGES).split.examples[0].gold.edges)
    assert [page.locator(f".edge.{mark}").count() for mark in ("right", "missing", "extra")] == [2 * (edges - 1), 1, 1]
    marks = [page.locator(f".edge.{mark}").first for mark in ("right", "missing", "extra")]
    assert len({mark.locator("path").evaluate("path => getComputedStyle(path).strokeDasharray") for mark in marks}) == 3
    assert len({mark.locator("text").text_content() for mark in marks}) == 3
    assert "def step0(self):" in page.locator("#detail pre").first.inner_text()
    assert "def get_relations" in page.locator("#detail pre").last.inner_text()


def test_propara_shows_two_tables_and_explagraphs_its_broken_rule(cocogen, page, tmp_path):
    save_run(tmp_path, "cocogen_sample_propara", "m", lambda _: 'def init():\n state_0 = "moon"\n')
    save_run(tmp_path, "cocogen_sample_explagraphs", "m", lambda _: 'self.graph = "(a; loves; b)"')
    open_report(cocogen, page, tmp_path)
    assert "StCA: unknown relation" in page.locator(".failures").last.inner_text()
    assert page.locator("#detail table").count() == 2
    assert page.locator("#detail td.extra").first.inner_text() == "✕ moon"


def test_a_whole_split_is_filtered_sorted_and_paged(cocogen, data, page, tmp_path):
    open_report(cocogen, page, save_run(tmp_path, EDGES, "m", right_unless(lambda n: n % 100 == 7), num_fewshot=0))
    assert page.locator("#count").inner_text().endswith("25 of 1085")
    assert page.locator("*").count() < 1000
    page.click("#next")
    assert page.locator("#list button").first.get_attribute("data-id") == "25"
    page.select_option("#order", label="edge_f1, lowest first")
    assert page.locator("#list button").first.get_attribute("data-id") == "7"
    page.select_option("#fault", "unreadable")
    assert page.locator("#list button").count() == 11
    page.fill("#search", "107")
    assert page.locator("#list button").count() == 1
    assert "Nothing readable" in page.inner_text("#detail")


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
    page.select_option("#run", index=page.locator("#run option").count() - 1)
    assert HOSTILE in page.locator(".node").all_text_contents()
    assert page.title() == "CoCoGen report"
    images = page.locator("img").all()
    assert [image.evaluate("image => image.naturalWidth > 0") for image in images] == [True] * 3
    plot = ET.fromstring(base64.b64decode(images[0].get_attribute("src").partition(",")[2]))
    assert any("$\\frac$" in text for text in plot.itertext())
