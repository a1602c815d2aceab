"""Small real models under the stock `hf` back end."""

import re

import pytest
import torch
from lm_eval.models.huggingface import HFLM

from cocogen_tasks.prompting.planning import Prompter
from lm_eval_plugins.harness.backends import tokenizer_only
from lm_eval_plugins.models.shared_prefix import SharedPrefixLM
from tests.support import tiny
from tests.support.harness import evaluate, scores, signature
from tests.support.tasks import CATALOG, FOUR, SAMPLE_EDGES, setup

pytestmark = pytest.mark.slow


def test_gpt2_runs_all_four_tasks_with_whole_examples(data, caplog):
    model = HFLM(tiny.GPT2, device="cpu")
    results = evaluate("cocogen", model, limit=1, gen_kwargs={"max_gen_toks": 8})
    for task in FOUR:
        (sample,) = results["samples"][task]
        (prompt, _), shots = sample["arguments"][0], sample["doc"]["shots"]
        own, query = setup(task), setup(task).split.examples[0]
        solved = [own.format.example(shot.input, shot.gold) for shot in own.shots(query, shots, 1234)]
        assert prompt == "\n\n".join([*solved, own.format.query(query.input)])
        assert len(model.tok_encode(prompt)) + 8 <= 1024
        assert signature(results, task)["shots_used"] == {str(shots): 1}
    assert caplog.text.count("To fit a context of 1024 tokens") == 4
    assert not re.search(r"\b(\d+) of the \1 (shots|tokens)", caplog.text)  # what was not cut is not named


def test_every_query_fits_gpt2_at_the_default_budget(data):
    backend = tokenizer_only(tiny.GPT2, 1024)
    for task in CATALOG.expand(["cocogen", "cocogen_text"]):
        own = setup(task)
        prompter, queries = Prompter(own, own.default_shots), own.split.examples[:54]
        plan = prompter.fitted(backend, queries)
        for query in queries:
            size = backend.count(prompter.prompt(query, plan.shots_of[query.id]))
            assert size + plan.generation["max_gen_toks"] <= 1024, (task, query.id)


@pytest.mark.parametrize("backend", [HFLM, SharedPrefixLM])
@pytest.mark.parametrize("settings", [{}, {"num_beams": 2}])
def test_the_budget_holds_against_the_models_own_max_new_tokens(backend, settings):
    model = tiny.causal()
    model.generation_config.max_new_tokens = 60
    loaded, flags = backend(model, tokenizer=tiny.byte_tokenizer()), {"max_gen_toks": 5, **settings}
    (sample,) = evaluate(SAMPLE_EDGES, loaded, limit=1, num_fewshot=1, gen_kwargs=flags)["samples"][SAMPLE_EDGES]
    assert 0 < len(sample["filtered_resps"][0]) <= 5
    assert sample["doc"]["replies"][0]["prompt_tokens"] == len(sample["arguments"][0][0].encode())
    assert model.generation_config.max_new_tokens == 60


@pytest.mark.parametrize("mark", ["[/THINK]", "<own end>"])
def test_a_closing_mark_that_is_a_special_token_still_ends_the_thinking(mark, monkeypatch):
    tokenizer, own = tiny.byte_tokenizer(), setup(SAMPLE_EDGES)
    tokenizer.add_special_tokens({"additional_special_tokens": [mark]})
    given = {} if "THINK" in mark else {"think_end_token": tokenizer.convert_tokens_to_ids(mark)}
    model, example = HFLM(tiny.causal(), tokenizer=tokenizer, **given), own.split.examples[0]
    text = f'return ["step0 -> step0"]{mark}{own.format.target(example.input, example.gold)}<|end|>'
    said = torch.tensor([tokenizer.encode(text)])
    monkeypatch.setattr(model, "_model_generate", lambda context, **_: torch.cat([context, said], dim=1))
    results = evaluate(SAMPLE_EDGES, model, limit=1, num_fewshot=1, apply_chat_template=True)
    assert scores(results, SAMPLE_EDGES)["edge_f1"] == 1


@pytest.mark.parametrize("name", [tiny.SMOL, f"{tiny.SMOL}-Instruct"])
def test_smollm2_gives_a_readable_answer(name):
    model = HFLM(name, device="cpu", dtype="float32")
    flags = {"apply_chat_template": "Instruct" in name, "gen_kwargs": {"max_gen_toks": 200}, "num_fewshot": 2}
    assert scores(evaluate(SAMPLE_EDGES, model, limit=1, **flags), SAMPLE_EDGES)["parsed"] == 1
