import pytest

from tests.support.command import write_lines
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, SAMPLE_EDGES, gold_completion, setup

SCRIPT = "cocogen_proscript_script"


def rows(outcome):
    return {row["metric"]: row for row in outcome.json["comparisons"]}


def test_two_formats_over_three_seeds(cocogen, data, tmp_path):
    save_run(tmp_path, EDGES, "m", seeds=(1, 2, 3), limit=40)
    for seed in (1, 2, 3):
        save_run(tmp_path, f"{EDGES}_text", "m", right_unless(lambda n, seed=seed: n < 18 + seed), (seed,), limit=40)
    row = rows(cocogen("compare", tmp_path, "--formats", "code", "text", "--json"))["edge_f1"]
    assert (row["benchmark"], row["n"], row["seeds"], row["better"], row["notes"]) == (
        "proscript_edges",
        40,
        3,
        "a",
        [
            "the gap in edge_f1 depends on reading: code is +0.500 ahead of text on all 40 examples, "
            "and +0.000 on the 19 where both answers were read with no leniency",
            "the text prompt lacks the goal, which code shows",
            "100% of the code answers were parsed and 50% of the text answers, "
            "so the gap may be one of reading and not of reasoning",
        ],
    )
    assert (row["a"]["task"], row["a"]["model"], row["a"]["value"]) == (EDGES, "m", 1)
    assert (row["b"]["value"], row["b"]["std"], row["difference"]) == pytest.approx((0.5, 0.025, 0.5))
    assert 0.3 < row["interval"][0] < 0.5 < row["interval"][1] < 0.7
    assert row["p_value"] == row["p_adjusted"] < 0.001
    assert "0.500 ± 0.025" in cocogen("compare", tmp_path, "--formats", "code", "text").out


def test_lower_ged_and_a_size_nearer_to_gold_are_better(cocogen, data, tmp_path):
    extra = "".join(f'\n    def step{number}(self):\n        return "more"\n' for number in range(20, 25))
    a = save_run(
        tmp_path / "a", SCRIPT, "large", lambda request: extra * (request.doc_id % 4 > 0) + gold(request), limit=80
    )
    found = rows(cocogen("compare", a, save_run(tmp_path / "b", SCRIPT, "gold", limit=80), "--json"))
    assert [(found[name]["difference"] > 0, found[name]["better"]) for name in ("ged", "nodes", "bleu")] == [
        (True, "b"),
        (True, "b"),
        (False, "b"),
    ]
    assert found["edges"]["better"] is None
    assert found["ged"]["notes"] == ["with one seed, the result holds for that prompt only"]


def test_published_propara_files(cocogen, reference):
    files = (reference / "propara_codex.jsonl", reference / "propara_prostruct.tsv")
    (row,) = cocogen("compare", *files, "--task", "cocogen_propara", "--metric", "headline", "--json").json[
        "comparisons"
    ]
    assert row["difference"] == pytest.approx(0.639 - 0.545, abs=1e-3)
    assert 0 < row["interval"][0] < row["interval"][1] < 0.2


@pytest.mark.parametrize(
    ("task", "changes", "named"),
    [
        (EDGES, {"limit": 3}, "test ids"),
        (EDGES, {"options": {"split": "train"}}, "split: dev against train"),
        ("cocogen_explagraphs", {"options": {"stance": "gated"}}, "stance protocol: predicted against gated"),
        (EDGES, {"log_samples": False}, "--log_samples"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(cocogen, data, tmp_path, task, changes, named):
    a = save_run(tmp_path / "a", task, "a", lambda _: "", limit=2)
    b = save_run(tmp_path / "b", task, "b", lambda _: "", **{"limit": 2} | changes)
    assert named in cocogen("compare", a, b, status=2).err


def test_a_pair_whose_shots_differ_is_marked(cocogen, tmp_path):
    a, b = (save_run(tmp_path / str(shots), SAMPLE_EDGES, "m", num_fewshot=shots) for shots in (1, 2))
    assert "the shots differ: 1 against 2" in cocogen("compare", a, b).out


def test_a_completion_file_against_a_folder(cocogen, tmp_path):
    first = setup(SAMPLE_EDGES).split.examples[0]
    file = write_lines(tmp_path / "a.jsonl", [{"id": "0", "completion": gold_completion(SAMPLE_EDGES, first)}])
    folder = save_run(tmp_path / "b", SAMPLE_EDGES, "m", seeds=(1, 2))
    assert "--task" in cocogen("compare", file, folder, status=2).err
    assert rows(cocogen("compare", file, folder, "--task", SAMPLE_EDGES, "--json"))["edge_f1"]["difference"] == -0.75


@pytest.mark.parametrize(
    ("kept", "message"), [(lambda text: text[:-40], "line 4"), (lambda text: text.split("\n")[0], "1 samples")]
)
def test_a_log_that_was_cut_short_is_not_taken_for_a_whole_one(cocogen, tmp_path, kept, message):
    (log,) = save_run(tmp_path, SAMPLE_EDGES, "m").rglob("samples_*")
    log.write_text(kept(log.read_text()))
    assert message in cocogen("compare", tmp_path, tmp_path, status=2).err
