"""The official scorers' values for published answers."""

import pytest

from cocogen_tasks.benchmarks.propara.metrics import QUESTIONS
from cocogen_tasks.results.floors import compute_floors
from tests.support.command import read_lines
from tests.support.harness import Replay, evaluate, scores
from tests.support.tasks import gold_completion, score_file, setup

PROPARA, EXPLAGRAPHS = "cocogen_propara", "cocogen_explagraphs"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("propara_codex.jsonl", (0.785, 0.5385, 0.639)),
        ("propara_codex.tsv", (0.785, 0.5385, 0.639)),
        ("propara_prostruct.tsv", (0.743, 0.430, 0.545)),
        ("propara_proglobal.tsv", (0.617, 0.448, 0.519)),
    ],
)
def test_propara(cocogen, reference, file, expected):
    metrics = cocogen("score", PROPARA, reference / file, "--json").json["metrics"]
    assert [metrics[f"state_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected, abs=5e-4)


def test_propara_paragraph_by_paragraph(reference):
    run = score_file(PROPARA, reference / "propara_codex.jsonl")
    for row in read_lines(reference / "propara_codex_expected.jsonl"):
        expected = [value for question in QUESTIONS for value in row[question]]
        assert run.by_id[str(row["id"])].statistics["state_f1"] == pytest.approx(expected, abs=1e-3), row["id"]
    assert run.values["cut_off"] == 15 / 54


@pytest.mark.parametrize(
    ("stance", "expected"),
    [
        ("predicted", {"stca": 179 / 396, "ged": 0.6876, "stca_strict": 0.4394, "concept_f1": 0.4599}),
        ("gated", {"stca": 157 / 396, "ged": 0.7243}),
    ],
)
def test_explagraphs(cocogen, reference, stance, expected):
    result = cocogen("score", EXPLAGRAPHS, reference / "explagraphs_codex.jsonl", "--stance", stance, "--json").json
    assert result["n"] == 396
    assert {name: result["metrics"][name] for name in expected} == pytest.approx(expected, abs=5e-5)


def test_explagraphs_row_by_row_with_bertscore(reference):
    run = score_file(EXPLAGRAPHS, reference / "explagraphs_codex.jsonl", learned="g_bs")
    rows = read_lines(reference / "explagraphs_codex_expected.jsonl")
    for row in rows:
        statistics = run.by_id[str(row["id"])].statistics
        for name in ("stca", "ged", "g_bs"):
            assert statistics[name] == pytest.approx(row[name], abs=1e-3), (row["id"], name)
    assert run.values["g_bs"] == pytest.approx(0.3493, abs=5e-5)
    gated = sum(run.by_id[str(row["id"])].statistics["g_bs"] for row in rows if row["stance_correct"]) / len(rows)
    assert gated == pytest.approx(0.3103, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "metric", "expected"), [("propara", "state_f1", 0.639), ("explagraphs", "stca", 0.4520)]
)
def test_published_answers_replayed_through_the_harness(reference, name, metric, expected):
    answers = {str(row["id"]): row["completion"] for row in read_lines(reference / f"{name}_codex.jsonl")}
    results = evaluate(f"cocogen_{name}", Replay(lambda request: answers[request.doc["id"]]))
    assert scores(results, f"cocogen_{name}")[metric] == pytest.approx(expected, abs=5e-4)
    assert 0.01 < scores(results, f"cocogen_{name}")[f"{metric}_stderr"] < 0.05


@pytest.mark.parametrize(
    ("stance", "size", "right"), [("predicted", 396, 396), ("gated", 396, 341), ("gold", 398, 398)]
)
def test_the_stance_protocols(data, stance, size, right):
    examples = setup(EXPLAGRAPHS, stance=stance).split.by_id
    model = Replay(lambda request: gold_completion(EXPLAGRAPHS, examples[request.doc["id"]]))
    results = evaluate(EXPLAGRAPHS, model, {"stance": stance}, num_fewshot=0)
    assert len(model.requests) == size
    assert scores(results, EXPLAGRAPHS)["stca"] == pytest.approx(right / size)


@pytest.mark.parametrize(
    ("name", "metric", "expected"),
    [
        ("proscript_edges", "edge_f1", [0.122, 0.252, 0.331]),
        ("proscript_script", "iso", [0.667] * 4),
        ("propara", "state_f1", [0.326, 0.609]),
        ("explagraphs", "stca", [0.997]),
        ("explagraphs", "ged", [0.331]),
        ("explagraphs", "concept_f1", [0.179, 0.274, 0.401]),
    ],
)
def test_floors(data, name, metric, expected):
    own = setup(f"cocogen_{name}")
    floors = compute_floors(own, own.split.examples)
    assert [values[metric] for values in floors.values()][: len(expected)] == pytest.approx(expected, abs=5e-4)
