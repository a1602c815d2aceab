import csv
import io
import re

import pytest

from cocogen_tasks.report.boards import published_for
from tests.support.harness import gold, right_unless, save_run
from tests.support.tasks import EDGES, FOUR, SAMPLE_EDGES, score_file

HOSTILE = "=cmd|<b>*a*</b> $x_1$ 50% \\input{y}"


def test_ranks_ties_gains_and_floors(cocogen, data, tmp_path):
    for name, wrong in {"best": 0, "close": 2, "weak": 30}.items():
        save_run(tmp_path, EDGES, name, right_unless(lambda n, k=wrong: n < k), limit=40)
    save_run(tmp_path, f"{EDGES}_text", "best", right_unless(lambda n: n < 10), limit=40)
    save_run(tmp_path, EDGES, "unlogged", right_unless(lambda n: n < 1), limit=40, log_samples=False)
    (board,) = cocogen("leaderboard", tmp_path, "--json").json["boards"]
    ranked = [(row["model"], row["rank"]) for row in board["rows"] if row["kind"] == "run"]
    assert ranked == [("best", 1), ("unlogged", None), ("close", 1), ("weak", 3)]
    best = board["rows"][0]
    assert (best["gain"], best["formats"]["text"]["parsed"]) == (0.25, 0.75)
    floors = [row["formats"]["code"]["value"] for row in board["rows"] if row["kind"] == "floor"]
    assert len(floors) == 3
    assert 0.001 < abs(floors[0] - 0.331) < 0.05  # on these 40 examples, and not on all
    assert "--log\\_samples" not in (text := cocogen("leaderboard", tmp_path).out)
    assert "--log_samples was not given: unlogged" in text


def test_published_figures_are_marked(cocogen, reference):
    text = cocogen("leaderboard", reference / "propara_prostruct.tsv", "--task", "cocogen_propara").out
    assert "| published | Codex |" in text
    assert "| floor | nothing happens | no model |  | 0.326 |" in text


@pytest.mark.parametrize("stance", ["predicted", "gated"])
def test_the_published_explagraphs_rows_are_the_scores_of_the_released_answers(reference, stance):
    run = score_file("cocogen_explagraphs", reference / "explagraphs_codex.jsonl", stance=stance)
    (figure,) = published_for(run, "stca")
    assert figure.values == pytest.approx({name: run.values[name] for name in figure.values}, abs=5e-5)


def test_two_revisions_of_a_model_are_two_rows(cocogen, tmp_path):
    for revision in ("step1", "step2"):
        save_run(tmp_path, SAMPLE_EDGES, "m", arguments={"revision": revision, "api_key": "sk-secret", "dtype": "auto"})
    text = cocogen("leaderboard", tmp_path).out
    assert "| m (revision=step1) |" in text
    assert "| m (revision=step2) |" in text


def test_a_models_name_stays_text(cocogen, tmp_path):
    save_run(tmp_path, SAMPLE_EDGES, HOSTILE)
    assert r"=cmd\|\<b\>\*a\*\</b\> \$x_1\$ 50% \\input{y}" in cocogen("leaderboard", tmp_path).out
    assert r"\$x\_1\$ 50\% \textbackslash{}input\{y\}" in cocogen("leaderboard", tmp_path, "--format", "latex").out
    row = next(csv.DictReader(io.StringIO(cocogen("leaderboard", tmp_path, "--format", "csv").out)))
    assert (row["model"], row["code"]) == (f"'{HOSTILE}", "1.0")


def test_published_propara_files_that_differ_do_not_share_a_rank(cocogen, reference):
    files = (reference / "propara_codex.jsonl", reference / "propara_proglobal.tsv")
    (board,) = cocogen("leaderboard", *files, "--task", "cocogen_propara", "--json").json["boards"]
    assert [row["rank"] for row in board["rows"] if row["kind"] == "run"] == [1, 2]


@pytest.mark.parametrize("task", FOUR)
@pytest.mark.parametrize(("wrong", "differs"), [(1, False), (20, True)])
def test_ranks_and_stars_follow_the_verdict(cocogen, data, tmp_path, task, wrong, differs):
    def worse(request):
        return "" if request.doc_id < wrong else gold(request)

    size = {"limit": 40, "num_fewshot": 1}
    save_run(tmp_path / "a", task, "a", **size)
    save_run(tmp_path / "b", task, "b", worse, **size)
    save_run(tmp_path / "text", f"{task}_text", "a", worse, **size)
    for board in cocogen("leaderboard", tmp_path, "--json").json["boards"]:
        first, second = board["rows"][:2]
        assert (second["rank"] == 2) == (first["formats"]["code"]["standing"] == "best") == differs
        assert (f"{first['gain']:+.3f}\\*" in cocogen("leaderboard", tmp_path).out) == differs
        assert (first["gains"][0]["interval"][0] >= 0) == differs


def test_a_pair_keeps_its_own_test_and_several_pairs_are_one_family(cocogen, data, tmp_path):
    """The gaps run from noise to significance, through one that the correction loses."""
    flags = {"limit": 30, "num_fewshot": 1}
    for wrong in (2, 6, 12):
        save_run(tmp_path / f"m{wrong}", EDGES, f"m{wrong}", **flags)
        save_run(
            tmp_path / f"m{wrong}",
            [f"{EDGES}_text", f"{EDGES}_dot"],
            f"m{wrong}",
            right_unless(lambda n, k=wrong: n < k),
            **flags,
        )
    (board,) = cocogen("leaderboard", tmp_path, "--json").json["boards"]
    stars = {(row["model"], gain["b"]): gain["significant"] for row in board["rows"] for gain in row["gains"]}
    assert [stars[f"m{wrong}", "dot"] for wrong in (2, 6, 12)] == [False, False, True]
    assert cocogen("compare", "--formats", "code", "dot", tmp_path / "m6", "--json").json["pooled"][0]["better"] == "a"
    for formats in (["code", "text", "dot"], ["code,text", "--formats", "dot", "--metric", "edge_f1"]):
        found = cocogen("compare", "--formats", *formats, tmp_path, "--json").json["comparisons"]
        rows = [row for row in found if row["metric"] == "edge_f1"]
        assert {(row["a"]["model"], row["b"]["task"].split("_")[-1]): bool(row["better"]) for row in rows} == stars
    text = cocogen("leaderboard", tmp_path).out
    assert "the text prompt lacks the goal" in text
    assert "For m12, 100% of the code answers were parsed and 60%" in text
    assert "For m2, 100%" not in text


@pytest.mark.parametrize("form", ["markdown", "latex", "csv"])
def test_control_characters_are_shown_as_escapes(cocogen, tmp_path, form):
    save_run(tmp_path, SAMPLE_EDGES, "a\x1b[31m\x07\u202eb")
    cocogen("leaderboard", tmp_path, "--format", form, "-o", tmp_path / "table")
    text = (tmp_path / "table").read_text(encoding="utf-8")
    assert text.replace("\n", "").isprintable()
    assert "x1b" in text


def test_latex_for_a_paper(cocogen, tmp_path):
    save_run(
        tmp_path, "cocogen_sample", "good", lambda one: "" if "text" in one.task_name and one.doc_id else gold(one)
    )
    save_run(tmp_path, "cocogen_sample", "weak", right_unless(lambda n: n < 2))
    table = cocogen("leaderboard", tmp_path, "--format", "latex").out
    assert (table.count("\\begin{table"), table.count("\\textbf{1.000}"), table.count("\\textbf")) == (1, 4, 4)
    assert all(words in table for words in ("proScript edges", "concept F1, n = 4", "Code & Text & Code $-$ text"))
    assert not re.search(r"stca|edge\\_f1", table)
    (good,) = [line for line in table.splitlines() if line.startswith("good & ")]
    boards = [board for board in cocogen("leaderboard", tmp_path, "--json").json["boards"] if board["metric"] != "stca"]
    for board in boards:
        (gain,) = board["rows"][0]["gains"]
        assert f"${gain['difference']:+.3f}" in good
        assert "[{:+.3f}, {:+.3f}]".format(*gain["interval"]) in good
    floors = [next(row["formats"]["code"]["value"] for row in one["rows"] if row["kind"] == "floor") for one in boards]
    assert re.findall(r"\{(\d\.\d+)\}", table.partition("Floor (no model)")[2]) == [f"{one:.3f}" for one in floors]

    labels = re.findall(r"label\{tab:(.*?)\}", cocogen("leaderboard", tmp_path, "--format", "tex", "--all-tables").out)
    assert (labels[:2], len(set(labels))) == (["results", "overall"], len(labels))
    assert "explagraphs-stca" in labels


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_plots_for_a_column(cocogen, tmp_path, kind, start):
    save_run(tmp_path, [SAMPLE_EDGES, f"{SAMPLE_EDGES}_text"], HOSTILE)
    cocogen("plot", tmp_path, "-o", tmp_path / f"figure.{kind}")
    assert [path.read_bytes()[: len(start)] for path in sorted(tmp_path.glob("figure*"))] == [start] * 3
    assert kind != "svg" or 'width="237.6pt"' in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert "needs counts of tokens" in cocogen("plot", tmp_path, "--kind", "tokens", status=2).err
    assert "cocogen plot" in cocogen("report", tmp_path, "-o", tmp_path / f"page.{kind}", status=2).err
