"""The harness's `vllm` back end with SmolLM3's tokenizer. `scripts/check_real_model.py` runs the real engine."""

import pytest

from lm_eval_plugins import load
from tests.support import tiny, vllm
from tests.support.harness import evaluate, scores
from tests.support.tasks import SAMPLE_EDGES, setup

pytestmark = pytest.mark.slow
TASK = f"{SAMPLE_EDGES}_json"


@pytest.fixture
def engine(monkeypatch):
    """It thinks where SmolLM3 does: with thinking on, and with no earlier turn."""
    engine, task = vllm.installed(monkeypatch), setup(TASK)
    golds = {task.format.query(one.input): task.format.target(one.input, one.gold) for one in task.examples}

    def answer(prompt):
        thinks = "Mode: /think" in prompt and prompt.count("<|im_start|>assistant") == 1
        last = prompt.rpartition("<|im_end|>")[0] or prompt
        return "<think>\nHm.\n</think>\n" * thinks + next(
            (one for query, one in golds.items() if last.endswith(query)), ""
        )

    engine.answer = answer
    return engine


@pytest.fixture
def run(cocogen, engine, tmp_path):
    def call(*flags):
        model = "--model", "vllm", "--models", tiny.THINKER, "--tasks", TASK, "--shots", 2, "--seeds", 1
        return cocogen("run", *model, *flags, "-o", tmp_path).out

    return call


def test_a_base_prompt_is_answered_and_kept(run, engine, tmp_path):
    for _ in range(2):
        run()
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4
    assert [(one.temperature, one.seed, "# END" in one.stop) for _, one in engine.asked] == [(0, None, True)] * 4


def test_the_schema_arrives_as_vllms_own_object(run, engine):
    run("--constrained", "--apply-chat-template")
    schema = setup(TASK).format.schema(setup(TASK).examples[0].input)
    assert [one.structured_outputs for _, one in engine.asked[-4:]] == [vllm.StructuredOutputsParams(schema)] * 4


def test_each_vote_has_its_own_seed(run, engine):
    run("--votes", 3)
    assert len({one.seed for _, one in engine.asked}) == 12


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("batch_size=auto", "thinking in 4 of 4"),
        ("enable_thinking=True,think_end_token=</think>", "thinking in 4 of 4"),
        ("enable_thinking=False", "No thinking"),
    ],
)
def test_a_reasoning_model_thinks_as_under_hf(run, tmp_path, arguments, said):
    assert said in " ".join(run("--apply-chat-template", "--model-args", arguments).split())
    assert load(tmp_path).examples().edge_f1.tolist() == [1] * 4


def test_a_plain_lm_eval_does_the_same_on_every_day(engine):
    flags = {"apply_chat_template": True, "fewshot_as_multiturn": True, "num_fewshot": 2}
    results = evaluate([TASK, SAMPLE_EDGES], "vllm", model_args={"pretrained": tiny.THINKER}, **flags)
    assert scores(results, TASK)["edge_f1"] == 1
    assert [results["configs"][task]["metadata"]["with_thinking"] for task in (TASK, SAMPLE_EDGES)] == [4, 4]
    assert all("Today Date: 01 January 2027" in prompt for prompt, _ in engine.asked)
