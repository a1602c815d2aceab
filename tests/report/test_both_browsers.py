"""Both pages in Chromium and in Firefox, wide and narrow, on every kind of structure.

COCOGEN_SCREENSHOTS names a folder for screenshots.
"""

import os
import random
from pathlib import Path

import pytest

from lm_eval_plugins.cli import main
from tests.support import orders
from tests.support.harness import Replay, evaluate
from tests.support.tasks import setup

pytestmark = pytest.mark.slow
TASKS = {
    "cocogen_sample_proscript_script": {},
    "cocogen_sample_proscript_edges": {},
    "cocogen_sample_propara": {},
    "cocogen_sample_explagraphs": {},
    "cocogen_sample_entailment": {},
    "cocogen_fresh_plans": {"size": 8},
    "cocogen_fresh_states": {"size": 8},
    "cocogen_fresh_proofs": {"size": 8},
    "cocogen_text2kg_webnlg": {"data": str(orders.FOLDER.with_name("ontology"))},
    "cocogen_schema": {"schema": f"{orders.FOLDER}/orders.py:Order", "data": str(orders.FOLDER / "orders.jsonl")},
}
#: Of every link from a fault: whether it opened on an answer with that fault, and showed where.
FOLLOW_LINKS = """
return [...document.querySelectorAll(".failures a")].map((link) => {
  history.pushState(null, "", link.hash);
  window.onpopstate();
  const kind = new URLSearchParams(link.hash.slice(1)).get("show").replaceAll("_", " ");
  const card = [...document.querySelectorAll("#detail .card")].at(-1);
  const [model, format] = [...link.closest("tr").cells].map((cell) => cell.textContent);
  const has = [...card.querySelectorAll(".chip")].some((chip) => chip.textContent === kind);
  const isShown = ["right", "wrong"].includes(kind) || document.querySelector("#detail .pointed, #detail details[open] pre") || card.querySelector(".told").textContent.includes("No single part");
  const isExplained = [...document.querySelectorAll("#detail .chip")].every((chip) => chip.title.length > 15);
  const fits = document.documentElement.scrollWidth <= innerWidth;
  return [link.hash, card.querySelector("h4").textContent.startsWith(`${model} · ${format}`), has, Boolean(isShown), isExplained, fits];
});
"""
#: The pairs of edges in one drawing that run along the same straight line.
OVERLAPS = """
return [...document.querySelectorAll("#detail .graph svg")].flatMap((drawing) => {
  const lines = [...drawing.children].flatMap((path, edge) => {
    let at;
    return path.getAttribute("d").split(/ (?=[A-Z])/).flatMap((part) => {
      const [from, numbers] = [at, part.slice(1).split(/[ ,]/).map(Number)];
      at = part[0] === "H" ? [numbers[0], at[1]] : part[0] === "V" ? [at[0], numbers[0]] : numbers.slice(-2);
      const along = "HV".indexOf(part[0]);
      return along < 0 ? [] : [{ edge, along, across: at[1 - along], ends: [from[along], at[along]].sort((a, b) => a - b) }];
    });
  });
  const shared = (a, b) => Math.min(a.ends[1], b.ends[1]) - Math.max(a.ends[0], b.ends[0]);
  return lines.filter((a) => lines.some((b) => a.edge < b.edge && a.along === b.along && Math.abs(a.across - b.across) < 2 && shared(a, b) > 24));
});
"""


def spoiling(options, seed):
    """Gives the gold answer with two of its words swapped, or another example's, or nothing."""

    def answer(request):
        own, chance = setup(request.task_name, **options), random.Random(f"{seed}{request.doc['id']}")
        one = own.split.by_id[request.doc["id"]]
        words = own.format.target(one.input, one.gold).split(" ")
        a, b = chance.randrange(len(words)), chance.randrange(len(words))
        words[a], words[b] = words[b], words[a]
        other = chance.choice(own.examples)
        return chance.choice([" ".join(words)] * 3 + [own.format.target(other.input, other.gold)] * 2 + [""])

    return Replay(answer)


def write(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for task, options in TASKS.items():
        for name, seed in (("one", 1), ("one", 2), ("two", 3)):
            flags = {"model_args": {"model": name}, "fewshot_random_seed": seed, "limit": 8}
            evaluate(task, spoiling(options, seed), options, folder / task / name / str(seed), **flags)
        write("judge", folder / task / "one/1", folder / task / "two", "-o", folder / f"{task}.html")
    write("report", folder, "-o", folder / "report.html")
    return folder


def keep_screenshot(browser, name):
    if folder := os.environ.get("COCOGEN_SCREENSHOTS"):
        Path(folder, f"{type(browser).__name__}-{name}.png").write_bytes(browser.screenshot())


@pytest.mark.parametrize("width", [1280, 360])
def test_every_link_opens_on_its_fault_and_nothing_is_cut_off(browser, pages, width):
    browser.open(pages / "report.html", width)
    keep_screenshot(browser, f"top-{width}")
    assert (
        browser.run("return document.querySelector('.decision .chart').getBoundingClientRect().top") < 900
        or width < 400
    )
    browser.run("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    cut = browser.run(
        "return [...document.querySelectorAll('.wide')].filter((one) => one.scrollWidth > one.clientWidth).length"
    )
    assert width > 360 or not cut
    followed = browser.run(FOLLOW_LINKS)
    assert len(followed) > 80
    assert [link for link in followed if not all(link)] == []
    for number in range(len(TASKS)):
        browser.run(f"""
            document.querySelectorAll('.failures')[{number}].querySelector('a:not([href$=right], [href$=wrong], [href$=empty])').click();
            window.onpopstate(); document.getElementById('detail').scrollIntoView()""")
        keep_screenshot(browser, f"fault-{number}-{width}")


@pytest.mark.parametrize("width", [1280, 360])
def test_no_two_edges_of_a_large_proof_or_plan_share_a_line(browser, pages, width):
    browser.open(pages / "report.html", width)
    for title in ("fresh_proofs", "fresh_plans"):
        browser.run(f"""
            const menu = document.getElementById("set");
            menu.value = [...menu.options].find((one) => one.text.startsWith("{title}")).value;
            menu.onchange();""")
        for position in range(4, 8):
            browser.run(f"document.querySelectorAll('#list button')[{position}].click()")
            assert browser.run("return document.querySelectorAll('#detail .edge').length") > 10
            assert browser.run(OVERLAPS) == []
        browser.run("document.getElementById('detail').scrollIntoView()")
        keep_screenshot(browser, f"large-{title}-{width}")


@pytest.mark.parametrize("width", [1280, 360])
def test_every_kind_of_structure_can_be_rated(browser, pages, width):
    for task in TASKS:
        browser.open(pages / f"{task}.html", width)
        progress, fits = browser.run(f"""
            const name = document.getElementById("rater");
            name.value = "Ada {width}";
            document.getElementById("start").click();
            document.querySelectorAll("input[value=tie]").forEach((one) => one.click());
            return [document.getElementById("progress").textContent, document.documentElement.scrollWidth <= innerWidth]""")
        assert (progress.endswith(", 1 rated"), fits) == (True, True)
        keep_screenshot(browser, f"rating-{task}-{width}")
