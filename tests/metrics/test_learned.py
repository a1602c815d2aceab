import pytest
import torch
import transformers

from cocogen_tasks import Argument, CocogenError, Example, Explanation
from cocogen_tasks.benchmarks import BENCHMARKS
from tests.support import tiny
from tests.support.harness import Replay, evaluate, save_run, scores, signature

pytestmark = pytest.mark.slow

TASK = "cocogen_sample_explagraphs"
# Not in the order of a depth-first walk from the root.
EDGES = (("shade", "is a", "relief"), ("trees", "causes", "shade"), ("trees", "part of", "cities"))
WALKED = (EDGES[1], EDGES[0], EDGES[2])


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    labels = {"seca": "abc", "ea": "ab", "nli": ("contradiction", "neutral", "entailment")}
    return {name: str(tiny.save_roberta(tmp_path_factory.mktemp(name), own)) for name, own in labels.items()}


def probabilities(folder, first, second):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(first, second, return_tensors="pt")
    with torch.no_grad():
        return model(**encoded).logits[0].softmax(0)


def answers(count):
    return [
        (
            Example("0", Argument(f"Cities need {number} trees.", "Shade cools.", stance), Explanation(EDGES, stance)),
            Explanation(EDGES, stance),
        )
        for number in range(count)
        for stance in ("support", "counter")
    ]


def test_seca_reads_the_belief_and_the_graph_string(folders):
    graph = Explanation(WALKED).to_string()
    verdicts = [int(probabilities(folders["seca"], one.input.belief.lower(), graph).argmax()) for one, _ in answers(8)]
    expected = [float(verdict == position % 2) for position, verdict in enumerate(verdicts)]
    assert 0 < sum(expected) < len(expected)
    assert BENCHMARKS["explagraphs"].specifics.learned.load("seca", folders["seca"])(answers(8)) == expected


def test_ea_is_the_share_of_edges_whose_removal_hurts(folders):
    def chance(example, edges):
        text = "Shade cools. " + "".join(f"{' '.join(edge)}. " for edge in edges)
        return probabilities(folders["ea"], example.input.belief, text)[int(example.gold.stance == "counter")]

    expected = [
        sum(bool(chance(one, [edge for edge in WALKED if edge != gone]) < chance(one, WALKED)) for gone in WALKED) / 3
        for one, _ in answers(2)
    ]
    assert len(set(expected)) > 1
    assert BENCHMARKS["explagraphs"].specifics.learned.load("ea", folders["ea"])(answers(2)) == pytest.approx(expected)


def test_metrics_added_to_a_finished_run_equal_those_of_the_harness(cocogen, folders, tmp_path):
    models = {"seca": "seca", "ea": "ea", "seca_nli": "nli", "ea_nli": "nli", "g_bs": "nli"}
    options = {"learned": "all", **{f"{metric}_model": folders[name] for metric, name in models.items()}}
    results = evaluate(TASK, Replay(), options)
    (log,) = save_run(tmp_path, TASK, "model").rglob("samples_*")
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    later = cocogen("score", TASK, log, *flags, "--json").json
    assert {name: later["metrics"][name] for name in models} == {name: scores(results, TASK)[name] for name in models}
    assert later["metrics"]["g_bs"] == pytest.approx(1)
    assert later["signature"]["options"] == signature(results, TASK)["options"]
    assert later["signature"]["options"]["seca_model"] == folders["seca"]


@pytest.mark.parametrize(
    ("metric", "folder", "message"),
    [("seca", None, "official classifier"), ("seca", "ea", "has 2 labels"), ("ea_nli", "ea", "entailment")],
)
def test_an_unsuitable_model_fails_before_generation(folders, metric, folder, message):
    model = Replay()
    with pytest.raises(CocogenError, match=message):
        evaluate(TASK, model, {"learned": metric, f"{metric}_model": folders.get(folder)})
    assert not model.requests
