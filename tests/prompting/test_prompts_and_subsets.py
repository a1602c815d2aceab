"""`cocogen_prompts`, `cocogen_subset` and `skill`, through the harness."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.runs.completions import Completions
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Answer
from lm_eval_plugins import load
from tests.support.harness import Replay, evaluate, gold, save_run, scores
from tests.support.tasks import CATALOG, EDGES, FOUR, TASKS, setup


@pytest.mark.parametrize("task", TASKS)
def test_an_example_has_the_same_draw_and_subset_in_every_format(data, task):
    own, code = setup(task, prompts=8, subset=40), setup(f"cocogen_{setup(task).benchmark.name}", prompts=8)
    shots = {one.id: tuple(shot.id for shot in own.shots(one, 2, 1)) for one in own.examples}
    assert shots == {name: tuple(shot.id for shot in code.shots(code.split.by_id[name], 2, 1)) for name in shots}
    assert sorted(Counter(shots.values()).values()) == [5] * 8
    assert list(shots) != [one.id for one in code.examples[:40]]


@pytest.mark.parametrize("task", FOUR)
def test_the_harnesss_standard_error_treats_a_prompt_as_a_cluster(data, task, tmp_path):
    model = Replay(lambda request: gold(request) if request.doc["draw"] % 2 else "")
    results = evaluate(task, model, {"prompts": 6, "subset": 48}, tmp_path, {"model": "m"}, num_fewshot=1)
    assert len(list(groupby(prompt.partition("# END")[0] for prompt in model.prompts))) == 6
    (run,) = (one for series in load(tmp_path)._series for one in series.runs)
    for metric in (main_metric(run.benchmark), run.metrics[0]):
        without = [
            metric.value([one.statistics[metric.name] for one in run.samples if one.draw != left]) for left in range(6)
        ]
        assert scores(results, task)[f"{metric.name}_stderr"] == pytest.approx(np.std(without) * 5**0.5, rel=0.1)
        assert run.stderr(metric) == pytest.approx(scores(results, task)[f"{metric.name}_stderr"])


def test_a_gap_that_lies_in_few_prompts_is_within_noise(cocogen, data, tmp_path):
    flags = {"options": {"prompts": 4, "subset": 80}, "num_fewshot": 1}
    a = save_run(tmp_path / "a", EDGES, "a", **flags)
    b = save_run(tmp_path / "b", EDGES, "b", lambda request: gold(request) * bool(request.doc["draw"]), **flags)
    (row,) = cocogen("compare", a, b, "--metric", "headline", "--json").json["comparisons"]
    assert (row["difference"], row["better"], row["depends_on_reading"]) == (0.25, None, True)
    assert not any("prompt only" in note for note in row["notes"])


@pytest.mark.parametrize(
    ("task", "flags", "warned"),
    [
        ("cocogen_explagraphs", {"limit": 5}, True),
        ("cocogen_explagraphs", {"options": {"subset": 5}}, False),
        (EDGES, {"limit": 5}, False),
    ],
)
def test_a_limit_is_pointed_out_where_the_rows_are_grouped(cocogen, data, tmp_path, caplog, task, flags, warned):
    save_run(tmp_path, task, "m", num_fewshot=1, **flags)
    assert ("cocogen_subset" in caplog.text) == ("cocogen_subset" in cocogen("leaderboard", tmp_path).out) == warned


@pytest.mark.parametrize("task", [task for task in TASKS if setup(task).format.name == "code"])
def test_skill_is_0_for_the_best_floor_and_1_for_gold(data, task):
    own = setup(task)

    def skill(structure_of):
        answers = [Answer(one, structure=structure_of(one)) for one in own.split.examples]
        return Completions(own, Signature.of(own), answers).scored("m").values["skill"]

    floors = own.benchmark.floors(own.split.examples[0].input)
    assert max(skill(lambda one, name=name: own.benchmark.floors(one.input)[name]) for name in floors) == pytest.approx(
        0
    )
    assert skill(lambda one: one.gold) == pytest.approx(1)


def test_a_group_has_one_score_and_the_leaderboard_opens_with_it(cocogen, data, tmp_path):
    def answer(request):
        return gold(request) if request.doc_id % 3 or not request.task_name.endswith("_text") else ""

    flags = {
        "options": {"subset": 30, "prompts": 10},
        "output": tmp_path,
        "model_args": {"model": "m"},
        "num_fewshot": 1,
    }
    results = evaluate(["cocogen", "cocogen_text"], Replay(answer), **flags)
    skills = [scores(results, task)["skill"] for task in CATALOG.expand(["cocogen_text"])]
    assert scores(results, "cocogen_text")["skill"] == pytest.approx(np.mean(skills))
    assert cocogen("leaderboard", tmp_path).out.startswith("### Overall")
    code, text = cocogen("leaderboard", tmp_path, "--json").json["overall"][0]["rows"]
    assert (code["skill"], code["rank"], text["rank"]) == (pytest.approx(1), 1, 2)
    assert text["interval"][0] < text["skill"] == pytest.approx(np.mean(skills))
    (pooled,) = cocogen("compare", tmp_path, "--formats", "code", "text", "--json").json["pooled"]
    assert (pooled["difference"], pooled["better"]) == (pytest.approx(1 - np.mean(skills)), "a")


@pytest.mark.slow
def test_weights_and_biases_gets_a_groups_tables(tmp_path, monkeypatch):
    from lm_eval.loggers import WandbLogger

    for name in ("DIR", "CACHE_DIR", "DATA_DIR", "CONFIG_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.chdir(tmp_path)
    results, logger = evaluate("cocogen_sample", Replay()), WandbLogger({"mode": "offline", "project": "test"}, {})
    samples = results.pop("samples")
    logger.post_init(results)
    logger.log_eval_result()
    logger.log_eval_samples(samples)
    logger.run.finish()
    tables = {path.name.partition("_eval_results")[0] for path in tmp_path.rglob("*_eval_results*.table.json")}
    assert tables >= {"group", *samples}
