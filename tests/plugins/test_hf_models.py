"""Small real models under the stock `hf` back end."""

import pytest
from lm_eval.models.huggingface import HFLM

from tests.support import tiny
from tests.support.harness import evaluate, scores, signature
from tests.support.tasks import FOUR, SAMPLE_EDGES, setup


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


def test_every_query_fits_gpt2_at_the_default_budget(cocogen, data):
    arguments = ("--tasks", "cocogen,cocogen_text", "--seeds", 1, "--limit", 54)
    rows = cocogen("run", "--models", tiny.GPT2, *arguments, "--dry-run", "--json").json["tasks"]
    assert len(rows) == 8
    assert all(row["prompt_tokens"] + row["most_generated_tokens"] <= 1024 * 54 for row in rows)


@pytest.mark.parametrize("name", [tiny.SMOL, f"{tiny.SMOL}-Instruct"])
def test_smollm2_gives_a_readable_answer(name):
    model = HFLM(name, device="cpu", dtype="float32")
    flags = {"apply_chat_template": "Instruct" in name, "gen_kwargs": {"max_gen_toks": 64}, "num_fewshot": 2}
    assert scores(evaluate(SAMPLE_EDGES, model, limit=1, **flags), SAMPLE_EDGES)["parsed"] == 1
