import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from cocogen_tasks.statistics.promise import least_precision
from lm_eval_plugins import triage
from tests.support.checking import gold, noisy, store

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/check_triage.py"))
SOB = ("gpt-5.4-mini", "claude-opus-4-7", "gemini-3.1-pro-preview")
BFCL = {
    "gpt-4o-mini-2024-07-18": ("cocogen_bfcl", "mini", "0.15,0.6"),
    "gpt-4o-mini-2024-07-18-FC": ("cocogen_bfcl_tool", "mini", "0.15,0.6"),
    "claude-3-5-sonnet-20240620": ("cocogen_bfcl", "sonnet", "3,15"),
}


@pytest.mark.parametrize("right", [1, 40, 57, 60])
def test_single_values_get_the_exact_binomial_limit_and_copies_of_them_no_better(right):
    rows = np.arange(60) < right
    exact = binomtest(right, 60, alternative="greater").proportion_ci().low
    assert least_precision(rows * 1, np.ones(60)) == pytest.approx(exact)
    assert least_precision(rows * 8, np.full(60, 8)) == pytest.approx(exact, abs=0.003)


@pytest.mark.parametrize("kind", SCRIPT["KINDS"])
def test_the_promise_holds_in_a_simulation(kind):
    found = SCRIPT["promises"](SCRIPT["simulated"](kind, 600), 100, 0.9, 40)
    assert found["broken"] <= 0.05 and (found["accepted"] > 0.6) == (kind.__name__ == "telling")


@pytest.mark.slow
def test_three_models_keep_half_of_sobs_values(cocogen, reference):
    sob = reference / "sob"
    for name in SOB:
        own = ("--schema", sob / "any.json", "--data", sob / "documents.jsonl", "-o", "runs")
        cocogen("score", "cocogen_schema_json", sob / f"answers/{name}.jsonl", *own)
    found = SCRIPT["promises"](SCRIPT["stored_rows"](Path("runs"), SOB[0], SOB[1:]), 140, 0.9, 20)
    assert found["broken"] <= 0.05 and found["half"] == 1


@pytest.mark.slow
def test_on_bfcl_the_promise_holds_and_a_cascade_equals_sonnet(cocogen, reference):
    for folder, (task, name, price) in BFCL.items():
        files = sorted((reference / "bfcl_2024/result" / folder).glob("*.json"))
        Path("log.jsonl").write_text("\n".join(file.read_text().strip() for file in files))
        own = ("--data", reference / "bfcl_2024/data", "--name", name, "--price", price, "-o", "runs")
        cocogen("score", task, "log.jsonl", *own)
    cascade = triage("runs").attrs["cascade"]
    results = {one["contestant"]: one for one in cascade["verdict"]}
    assert {cascade["first"], cascade["second"], cascade["dear"]} == {"mini/code", "mini/tool", "sonnet/code"}
    assert cascade["passed_on"] == pytest.approx(0.21, abs=0.02) and results["cascade"]["recommended"]
    assert results["cascade"]["good_enough"] and results["cascade"]["cost"] < results["sonnet/code"]["cost"] / 3
    found = SCRIPT["promises"](SCRIPT["stored_rows"](Path("runs"), "mini/tool", ["mini/code"]), 400, 0.93, 40)
    assert found["broken"] <= 0.05 < 0.5 < found["made"]


@pytest.mark.parametrize(("second", "is_good"), [("b", True), ("a", False)])
def test_a_cascade_is_good_only_if_the_cheap_ones_err_apart(cocogen, second, is_good):
    store(cocogen, "a", lambda n: noisy(n, "a", 0.1), cost=0.001)
    store(cocogen, "b", lambda n: noisy(n, second, 0.1), cost=0.002)
    store(cocogen, "dear", gold, cost=0.1)
    found = cocogen("triage", "runs", "--margin", 0.1, "--json").json["cascade"]
    own = next(one for one in found["verdict"] if one["contestant"] == "cascade")
    assert bool(own["good_enough"]) == own["recommended"] == is_good and 60 < own["n"] < 100
    assert own["cost"] == pytest.approx(0.003 + 0.1 * found["passed_on"])
    cocogen("report", "runs")
    assert "that did not choose it" in Path("report.html").read_text()


def test_there_is_no_cascade_without_prices_or_a_saving(cocogen):
    for name in "abc":
        store(cocogen, name)
    assert triage("runs").attrs["cascade"] is None
    for name in "abc":
        store(cocogen, name, cost=0.01)
    assert triage("runs").attrs["cascade"] is None


@pytest.mark.slow
def test_the_report_draws_the_curve_with_the_commands_sentence(cocogen, page):
    store(cocogen, "a")
    cocogen("report", "runs", "-o", "alone.html")
    assert 'id="triage"' not in Path("alone.html").read_text()
    store(cocogen, "b")
    cocogen("report", "runs")
    page.goto(Path("report.html").absolute().as_uri())
    assert triage("runs").attrs["summary"][0] in page.inner_text("main")
    frame, line = (page.locator(f".curve {part}").bounding_box() for part in ("svg", ".measured"))
    assert line["width"] > frame["width"] / 2 and line["height"] > 20
