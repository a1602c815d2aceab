"""The scores of gold answers and of floors, on the real data."""

import pytest

from cocogen_tasks.scoring.floors import compute_floors
from tests.support.harness import Replay, evaluate, scores
from tests.support.tasks import gold_completion, setup

EXPLAGRAPHS = "cocogen_explagraphs"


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
