"""Published answers get the official scorers' values. `scripts/check_agreement` fetches them and runs these tests.

Only Text2KGBench publishes a value for each example. For the others, the official scorers' output is pinned here by a
checksum, and the tests marked `unpublished` hold that checksum to the output itself.
"""

from functools import cache

import pytest

from cocogen_tasks.benchmarks.propara.metrics import QUESTIONS
from cocogen_tasks.files.checksums import digest
from tests.support.command import read_lines
from tests.support.harness import Replay, evaluate, scores
from tests.support.tasks import score_file

PROPARA, EXPLAGRAPHS = "cocogen_propara", "cocogen_explagraphs"
PROOFS = ("leaves_f1", "leaves_correct", "steps_f1", "steps_correct")
#: By file: its task, our statistics, the official scorer's names for them, and the checksum of its values.
OFFICIAL = {
    "propara_codex.jsonl": (PROPARA, ("state_f1",), QUESTIONS, "dee597d3bd"),
    "explagraphs_codex.jsonl": (EXPLAGRAPHS, ("stca", "ged"), ("stca", "ged"), "db21ee460d"),
    "entailment_1_t5_11b.tsv": ("cocogen_entailment", PROOFS, PROOFS, "0deb446007"),
    "entailment_2_t5_11b.tsv": ("cocogen_entailment_distractors", PROOFS, PROOFS, "b9736c9040"),
}
TEXT2KG = {
    "f1": "official_f1",
    "onto_conf": "conformance",
    "sub_halluc": "subject_hallucination",
    "obj_halluc": "object_hallucination",
}
scored = cache(score_file)


def rounded(row, names):
    values = [row[name] if isinstance(row[name], list) else [row[name]] for name in names]
    return [round(float(value), 4) for own in values for value in own]


def our_values(reference, file):
    task, names, *_ = OFFICIAL[file]
    return {name: rounded(one.statistics, names) for name, one in scored(task, reference / file).by_id.items()}


def official_rows(reference, file):
    return read_lines(reference / f"{file.partition('.')[0]}_expected.jsonl")


@pytest.mark.parametrize("file", OFFICIAL)
def test_every_example_has_its_official_value(reference, file):
    assert digest(our_values(reference, file)) == OFFICIAL[file][3]


@pytest.mark.unpublished
@pytest.mark.parametrize("file", OFFICIAL)
def test_the_checksum_is_that_of_the_official_output(reference, file):
    *_, names, checksum = OFFICIAL[file]
    official = {row["id"]: rounded(row, names) for row in official_rows(reference, file)}
    assert our_values(reference, file) == official
    assert digest(official) == checksum


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("propara_codex.jsonl", (0.785, 0.5385, 0.639)),
        pytest.param("propara_codex.tsv", (0.785, 0.5385, 0.639), marks=pytest.mark.unpublished),
        ("propara_prostruct.tsv", (0.743, 0.430, 0.545)),
        ("propara_proglobal.tsv", (0.617, 0.448, 0.519)),
    ],
)
def test_propara(cocogen, reference, file, expected):
    metrics = cocogen("score", PROPARA, reference / file, "--json").json["metrics"]
    assert [metrics[f"state_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected, abs=5e-4)
    assert file != "propara_codex.jsonl" or metrics["cut_off"] == 15 / 54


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


def test_explagraphs_with_bertscore(reference):
    run = scored(EXPLAGRAPHS, reference / "explagraphs_codex.jsonl", learned="g_bs")
    assert run.values["g_bs"] == pytest.approx(0.3493, abs=5e-5)


@pytest.mark.unpublished
def test_explagraphs_with_bertscore_row_by_row(reference):
    """A model's rounding differs among processors, so no checksum can hold these."""
    run = scored(EXPLAGRAPHS, reference / "explagraphs_codex.jsonl", learned="g_bs")
    rows = official_rows(reference, "explagraphs_codex.jsonl")
    ours = {name: sample.statistics["g_bs"] for name, sample in run.by_id.items()}
    assert ours == pytest.approx({row["id"]: row["g_bs"] for row in rows}, abs=1e-3)
    assert sum(ours[row["id"]] for row in rows if row["stance_correct"]) / len(rows) == pytest.approx(0.3103, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "metric", "expected"), [("propara", "state_f1", 0.639), ("explagraphs", "stca", 0.4520)]
)
def test_published_answers_replayed_through_the_harness(reference, name, metric, expected):
    answers = {str(row["id"]): row["completion"] for row in read_lines(reference / f"{name}_codex.jsonl")}
    results = evaluate(f"cocogen_{name}", Replay(lambda request: answers[request.doc["id"]]))
    assert scores(results, f"cocogen_{name}")[metric] == pytest.approx(expected, abs=5e-4)
    assert 0.01 < scores(results, f"cocogen_{name}")[f"{metric}_stderr"] < 0.05


@pytest.mark.parametrize(
    ("file", "steps_f1"), [("entailment_1_t5_11b.tsv", 0.5160), ("entailment_2_t5_11b.tsv", 0.4150)]
)
def test_entailmentbank(reference, file, steps_f1):
    run = scored(OFFICIAL[file][0], reference / file)
    (published,) = run.benchmark.origin.published
    assert published.values["steps_f1"] == steps_f1
    assert {name: run.values[name] for name in published.values} == pytest.approx(published.values, abs=5e-5)


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [("webnlg", (0.298881, 0.933730, 0.124734, 0.285038)), ("tekgen", (0.347581, 0.836967, 0.171330, 0.170471))],
)
def test_text2kgbench_sentence_by_sentence(reference, corpus, expected):
    run = score_file(f"cocogen_text2kg_{corpus}", reference / f"text2kg_{corpus}_vicuna.jsonl")
    metrics = [one for name in TEXT2KG.values() for one in run.metrics if one.name == name]
    for row in official_rows(reference, f"text2kg_{corpus}_vicuna.jsonl"):
        ours = [metric.own_value(run.by_id[row["id"]].statistics[metric.name]) for metric in metrics]
        assert ours == pytest.approx([row[name] for name in TEXT2KG], abs=0.0051), row["id"]
    assert [run.values[name] for name in TEXT2KG.values()] == pytest.approx(expected, abs=1e-6)
    assert sum("missing" in one.flags for one in run.samples) == (137 if corpus == "tekgen" else 0)
    assert corpus == "tekgen" or run.values["triple_f1"] == pytest.approx(0.240675, abs=1e-6)
