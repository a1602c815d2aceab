"""The report opens on the decision, and its table for a paper compiles."""

import os
import random
import re
import shutil
import subprocess

import pandas as pd
import pytest

from lm_eval_plugins import verdict
from tests.report.test_html_report import open_report
from tests.support import orders
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES, setup

ORDERS = {"schema": f"{orders.FOLDER}/orders.py:Order", "data": str(orders.FOLDER / "orders.jsonl")}


def right_but_for(is_wrong, **options):
    def answer(request):
        own = setup(request.task_name, **options)
        example = own.split.by_id[request.doc["id"]]
        return "" if is_wrong(example) else own.format.target(example.input, example.gold)

    return answer


def test_a_schema_goes_by_its_class_with_the_choice_the_runner_up_and_the_floor(cocogen, page, tmp_path):
    for model, wrong in (("good", 2), ("fair", 9), ("poor", 20)):
        answer = right_but_for(lambda example, wrong=wrong: int(example.id) < wrong, **ORDERS)
        save_run(tmp_path, "cocogen_schema", model, answer, options=ORDERS)
    page.set_viewport_size({"width": 360, "height": 740})
    open_report(cocogen, page, tmp_path)
    assert page.inner_text(".decision h2") == "Order (orders.jsonl, 24 examples)"
    assert page.inner_text(".verdict").startswith("Choose good as code: it scores 0.917 in field_f1, takes ")
    assert re.fullmatch(r"Runner-up\s*fair/code \(0.625, .*\)\s*Floor\s*0.175", page.inner_text(".facts"))
    assert page.locator(".facts").bounding_box()["y"] < 400
    assert "schema (" not in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".wide").evaluate_all("all => all.every(table => table.scrollWidth <= table.clientWidth)")


def test_several_tasks_have_a_row_each_and_a_level_stands_beside_its_score(cocogen, data, page, tmp_path):
    for model, level in (("good", 9), ("poor", 3)):
        answer = right_but_for(lambda example, level=level: example.tags["level"] >= level, size=16)
        save_run(tmp_path, "cocogen_fresh_plans", model, answer, options={"size": 16})
        save_run(tmp_path, EDGES, model, right_unless(lambda n, level=level: n >= 2 * level), limit=16)
    open_report(cocogen, page, tmp_path)
    headings = page.locator("#summary > .wide th").all_inner_texts()
    assert headings == ["task", "choose", "score", "price", "loses at most", "runner-up", "floor"]
    assert page.locator("#summary > .wide [data-heading=choose]").all_inner_texts() == ["good/code"] * 2
    assert page.locator(".chart [data-heading='fails from level']").all_inner_texts() == ["never", "3"]


def test_few_examples_and_many_contestants_get_words_and_no_empty_figures(cocogen, tmp_path):
    for number in range(7):
        save_run(tmp_path, SAMPLE_EDGES, f"m{number}", right_unless(lambda n, number=number: n == number % 3), limit=3)
    text = cocogen("leaderboard", tmp_path).out
    assert "3 examples can't show how far it may be behind the best" in text
    assert "6 others led by m" in text
    assert not re.search(r"\d more\b(?! examples)|1\.000 behind|\| 1\.000 \| not known", text)


@pytest.mark.parametrize("seed", range(30))
def test_no_rank_is_better_than_that_of_a_higher_score(seed):
    chance = random.Random(seed)
    levels = {f"m{at}": (chance.uniform(0.3, 0.7), chance.choice([0.01, 0.05, 0.3])) for at in range(6)}
    rows = [
        {"model": model, "format": "json", "id": row, "score": mean + chance.uniform(-noise, noise)}
        for model, (mean, noise) in levels.items()
        for row in range(150)
    ]
    found = verdict(pd.DataFrame(rows)).sort_values("score", ascending=False)
    assert found["rank"].is_monotonic_increasing


def test_an_unreadable_answer_says_why_it_scores_and_a_remark_is_not_red(cocogen, page, tmp_path):
    save_run(tmp_path, "cocogen_sample_propara_json", "m", lambda one: gold(one).replace('"', "'") * (one.doc_id != 2))
    open_report(cocogen, page, tmp_path)
    page.click("#list [data-id='2']")
    assert "because the official scorer rewards saying nothing" in page.inner_text("#detail")
    page.click("#list [data-id='1']")
    assert "repaired" in page.locator("#detail .chip").all_inner_texts()
    assert page.locator("#detail .chip.fault").count() == 0


def test_adding_a_model_keeps_an_example_that_the_filter_would_now_hide(cocogen, page, tmp_path):
    for model, wrong in (("a", ()), ("b", (1, 2)), ("c", (0, 1, 2, 3))):
        save_run(tmp_path, SAMPLE_EDGES, model, right_unless(lambda n, wrong=wrong: n in wrong))
    open_report(cocogen, page, tmp_path)
    page.click("#list [data-id='0']")
    page.select_option("#show", "disagree")
    shown = page.inner_text("#detail h3")
    assert not shown.startswith("0.")
    page.click("#add")
    assert (page.inner_text("#detail h3"), page.locator("#chosen li").count()) == (shown, 3)
    page.locator("#chosen button").first.click()
    assert page.inner_text("#detail h3") == shown


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--all-tables",)])
def test_a_real_latex_compiles_the_tables_with_nothing_past_the_margin(cocogen, tmp_path, flags):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    save_run(tmp_path / "runs", "cocogen_sample", r"[a]_b & 50% \input{x} --y")
    save_run(
        tmp_path / "runs", ["cocogen_sample_propara", f"{SAMPLE_EDGES}_xml"], "weak", right_unless(lambda n: n < 2)
    )
    cocogen("leaderboard", tmp_path / "runs", "-o", tmp_path / "table.tex", *flags)
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"HOME": str(tmp_path)}
    )
    assert (done.returncode, "Overfull" in done.stdout, "too large" in done.stdout) == (0, False, False), done.stdout
