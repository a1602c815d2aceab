"""The tasks under the harness's own API and flags."""

import inspect
import json
from types import SimpleNamespace

import lm_eval.utils
import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.prompting.frame import INSTRUCTION
from lm_eval_plugins.hook import lead_with_headlines
from tests.support.command import read_lines
from tests.support.harness import Replay, evaluate, gold, right_unless, scores, signature
from tests.support.tasks import CATALOG, EDGES, EVERYWHERE, SAMPLE_EDGES, setup


def prompts(task=SAMPLE_EDGES, options=None, **arguments):
    evaluate(task, model := Replay(lambda _: ""), options, **arguments)
    return model.prompts


def test_every_task_runs_and_its_headline_has_a_standard_error(data):
    results = evaluate("cocogen_formats", Replay(lambda r: "" if r.doc_id else gold(r)), limit=3)
    assert set(results["configs"]) > set(EVERYWHERE)
    for task in results["configs"]:
        found = scores(results, task)
        assert found["parsed"] == pytest.approx(1 / 3)
        assert all(found[f"{name}_stderr"] > 0 for name in setup(task).benchmark.headline)
    assert scores(results, "cocogen_proscript_script")["bleu_stderr"] > 0


def test_score_gives_from_a_log_what_the_harness_gave(cocogen, tmp_path):
    model = Replay(lambda request: gold(request)[: 120 * request.doc_id])
    results = evaluate("cocogen_sample", model, output=tmp_path, model_args={"model": "m"}, limit=3)
    for task in CATALOG.expand(["cocogen_sample"]):
        (log,) = tmp_path.rglob(f"samples_{task}_2*")
        again = cocogen("score", task, log, "--json").json
        assert again["n"] == 3
        assert again["signature"] == signature(results, task)
        assert again["metrics"] == pytest.approx({name: scores(results, task)[name] for name in again["metrics"]})


def test_all_queries_share_the_draw_that_the_prompt_command_shows(cocogen, data):
    first, second = prompts(EDGES, limit=2, fewshot_random_seed=7)
    assert first.count("# END\n\n") == 15
    assert first.rpartition("# END")[0] == second.rpartition("# END")[0]
    assert cocogen("prompt", EDGES, "--id", 1, "--seed", 7).out == second


@pytest.mark.parametrize("shots", [0, 2])
def test_num_fewshot(shots):
    assert {prompt.count("# END") for prompt in prompts(options={"instructions": "brief"}, num_fewshot=shots)} == {
        shots
    }


def test_unsorted_samples_keep_their_own_ids():
    results = evaluate(SAMPLE_EDGES, Replay(), samples={SAMPLE_EDGES: [3, 0]})
    assert sorted(sample["doc"]["id"] for sample in results["samples"][SAMPLE_EDGES]) == ["0", "3"]
    assert all(sample["filtered_resps"] == [sample["target"]] for sample in results["samples"][SAMPLE_EDGES])


def test_gen_kwargs_reach_the_model_and_the_signature():
    results = evaluate(SAMPLE_EDGES, model := Replay(), gen_kwargs="max_gen_toks=9,temperature=0.5")
    expected = {"until": ["# END", "\nclass "], "max_gen_toks": 9, "temperature": 0.5, "do_sample": True}
    assert model.requests[0].args[1] == signature(results, SAMPLE_EDGES)["generation"] == expected


def test_predict_only_leaves_a_log_that_can_be_scored(cocogen, tmp_path):
    task = "cocogen_sample_propara"
    evaluate(task, Replay(), output=tmp_path, model_args={"model": "m"}, predict_only=True)
    assert cocogen("score", task, *tmp_path.rglob("samples_*"), "--json").json["metrics"]["state_f1"] == 1


def test_use_cache_serves_only_the_same_prompts(tmp_path):
    cache = str(tmp_path / "cache")
    assert [len(prompts(use_cache=cache, fewshot_random_seed=seed)) for seed in (1, 1, 2)] == [4, 0, 4]


def test_cache_requests_serves_no_stale_prompt(monkeypatch, tmp_path):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path))
    first, second = (prompts(cache_requests=True, fewshot_random_seed=seed) for seed in (1, 2))
    assert first != second == prompts(fewshot_random_seed=2)


@pytest.mark.parametrize(("turns", "users"), [(True, 3), (False, 1)])
def test_a_chat_has_one_instruction_a_large_budget_and_no_stop_that_thinking_could_hold(turns, users):
    flags = {"apply_chat_template": True, "fewshot_as_multiturn": turns, "system_instruction": "Be brief."}
    evaluate(SAMPLE_EDGES, model := Replay(), num_fewshot=2, **flags)
    prompt, settings = model.requests[0].args
    assert prompt.startswith(f"<system>Be brief.<user>{INSTRUCTION}\n\nclass ")
    assert (prompt.count("<user>"), prompt.count(INSTRUCTION)) == (users, 1)
    assert (settings["max_gen_toks"], settings["until"]) == (4096, ["<|endoftext|>"])


def test_many_cut_off_answers_give_a_warning_that_names_the_budget(caplog):
    evaluate(SAMPLE_EDGES, Replay())
    assert "max_gen_toks" not in caplog.text
    evaluate(SAMPLE_EDGES, Replay(right_unless(lambda number: number == 0, '"step0 -> st')))
    assert "1 of 4 examples end before" in caplog.text
    assert "--gen_kwargs max_gen_toks=" in caplog.text


@pytest.mark.parametrize(
    ("options", "listed"), [({"spilt": "dev"}, "cocogen_split"), ({"stance": "x"}, "gated"), ({"split": "x"}, "train")]
)
def test_an_unknown_option_or_value_lists_the_valid_ones(options, listed):
    with pytest.raises(CocogenError, match=listed):
        prompts(EDGES, options)


def test_an_option_that_does_not_apply_is_ignored():
    results = evaluate(SAMPLE_EDGES, Replay(), {"stance": "gated", "learned": "g_bs"})
    assert signature(results, SAMPLE_EDGES)["options"] == {"examples": "random", "learned": []}


def test_no_key_reaches_the_task_config_or_the_samples(tmp_path):
    results = evaluate(SAMPLE_EDGES, Replay(), output=tmp_path, model_args={"model": "m", "api_key": "sk-secret"})
    assert "sk-secret" not in json.dumps([results["configs"], read_lines(next(tmp_path.rglob("samples_*")))])


def test_data_that_is_not_the_published_file_is_named(data, monkeypatch, tmp_path):
    (tmp_path / "proscript").mkdir()
    write = (tmp_path / "proscript/dev.jsonl").write_text
    write((data / "proscript/dev.jsonl").read_text().split("\n")[0])
    monkeypatch.setenv("COCOGEN_DATA_DIR", str(tmp_path))
    found = signature(evaluate(EDGES, Replay(lambda _: ""), num_fewshot=0), EDGES)
    assert (found["published_data"], found["unpublished_files"]) == (False, ["proscript/dev.jsonl"])


def test_the_harnesss_table_leads_with_the_headline_metrics():
    lead_with_headlines(utils := SimpleNamespace(make_table=inspect.unwrap(lm_eval.utils.make_table)))
    results = evaluate("cocogen_sample", Replay(), limit=1)
    table, others = utils.make_table(results).split("Other metrics")
    assert (len(table.splitlines()), "edge_f1" in table, "edge_recall" in table) == (14, True, False)
    assert (len(others.splitlines()), "edge_recall 1" in others) == (9, True)
    assert "edge_recall,none" in results["results"][SAMPLE_EDGES]
    table, others = utils.make_table(evaluate(SAMPLE_EDGES, Replay(), limit=2)).split("Other metrics")
    assert ("|edge_f1|" in table, "edge_f1" in others, "|edge_recall" in others) == (True, False, True)
