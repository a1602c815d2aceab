import pytest

from tests.support.command import read_lines
from tests.support.harness import save_run


@pytest.mark.parametrize(
    ("name", "size", "metric", "expected"),
    [("propara", 54, "state_f1", 0.6388), ("explagraphs", 398, "stca", 157 / 398)],
)
def test_an_exported_file_scores_as_its_run_under_the_leaderboards_protocol(
    cocogen, reference, tmp_path, name, size, metric, expected
):
    answers = {str(row["id"]): row["completion"] for row in read_lines(reference / f"{name}_codex.jsonl")}
    run = save_run(
        tmp_path / "run", f"cocogen_{name}", "codex", lambda request: answers[request.doc["id"]], num_fewshot=0
    )
    (file,) = cocogen("export", run, "-o", tmp_path, "--json").json["files"]
    result = cocogen("score", f"cocogen_{name}", file, "--json").json
    assert (result["n"], result["metrics"][metric]) == (size, pytest.approx(expected, abs=5e-5))


def test_proscript_has_no_leaderboard(cocogen, tmp_path):
    assert (
        "no leaderboard" in cocogen("export", save_run(tmp_path, "cocogen_sample_proscript_edges", "m"), status=2).err
    )
