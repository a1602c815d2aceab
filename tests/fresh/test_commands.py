"""Fresh sets through the commands: by level, saved as files, and with a secret seed."""

import json

import pytest

from lm_eval_plugins import load
from tests.support.command import read_lines, write_lines
from tests.support.harness import Replay, evaluate, scores
from tests.support.tasks import CATALOG, setup

FRESH = CATALOG.expand(["cocogen_fresh"])
OPTIONS = {"size": 48, "data_seed": "top-secret"}


def up_to(level):
    def answer(request):
        own = setup(request.task_name, **OPTIONS)
        one = own.split.by_id[request.doc["id"]]
        return own.format.target(one.input, one.gold) if one.tags["level"] <= level else "?"

    return Replay(answer)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    for name, level in (("weak", 2), ("strong", 8)):
        results = evaluate("cocogen_fresh", up_to(level), OPTIONS, folder, {"pretrained": name})
        assert scores(results, "cocogen_fresh")["solved"] == level / 8
    return folder


def test_python_has_the_score_at_each_level_and_where_it_falls_below_a_half(runs):
    table = load(runs).breakdown("level")
    for _, weak in table[table.model == "weak"].groupby("task"):
        assert (weak.level.tolist(), weak.value.tolist()) == ([*range(1, 9)], [1, 1] + [0] * 6)
        assert (set(weak.below_half), set(weak.n), weak.floor.iloc[0]) == ({3}, {6}, 1)
    assert table[table.model == "strong"].below_half.isna().all()
    assert ((table.low >= 0) & (table.high <= 1) & (table.high - table.low > 0.3)).all()
    assert load(runs).examples().groupby("level").solved.mean().tolist() == [1, 1] + [0.5] * 6


def test_tables_plots_and_the_report_show_levels_and_never_the_seed(cocogen, runs, tmp_path):
    table, content = cocogen("leaderboard", runs).out, cocogen("leaderboard", runs, "--json")
    assert (table.count("| 3 | 1.000"), table.count("| never |")) == (3, 9)  # by level, and beside two scores
    assert [row["below_half"] for row in content.json["breakdowns"][0]["rows"]] == [None, 3]
    cocogen("plot", runs, "--kind", "levels", "-o", tmp_path / "levels.svg")
    cocogen("report", runs, "-o", tmp_path / "report.html")
    plot, report = ((tmp_path / name).read_text(encoding="utf-8") for name in ("levels.svg", "report.html"))
    assert "weak" in plot
    assert "fresh_proofs: solved by level" in report
    assert "top-secret" not in table + content.out + plot + report


def test_a_prompt_is_exported_for_one_level_only(cocogen, runs, tmp_path):
    flags = ("--task", FRESH[0], "--to", "prompt", "-o", tmp_path / "prompt.json")
    assert "other shots for each level" in cocogen("export", runs, *flags, status=2).err
    evaluate(FRESH[0], model := Replay(lambda _: ""), {"level": 2, "size": 2}, tmp_path / "runs", {"model": "m"})
    cocogen("export", tmp_path / "runs", *flags)
    shots = json.loads((tmp_path / "prompt.json").read_text())["frame"]["shots"]
    assert model.prompts[0].startswith(shots[0]["example"])


@pytest.mark.parametrize("task", FRESH)
def test_a_saved_set_is_the_same_set(cocogen, tmp_path, task):
    flags = ("data", task, "--size", 48, "-o", tmp_path)
    cocogen(*flags, "--data-seed", "top-secret")
    made, saved = setup(task, **OPTIONS), setup(task, data=str(tmp_path))
    assert (list(saved.examples), saved.pool_checksum) == (list(made.examples), made.pool_checksum)
    assert "holds other examples" in cocogen(*flags, status=2).err
    first, second, *_ = read_lines(file := next(tmp_path.rglob("test.jsonl")))
    edited = {"fresh_plans": "steps", "fresh_states": "sentences", "fresh_proofs": "facts"}[made.benchmark.name]
    write_lines(file, [first | {edited: ["Do it."] * len(first[edited])}, second])
    assert "line 1: the checker" in cocogen("prompt", task, "--data", tmp_path, status=2).err
