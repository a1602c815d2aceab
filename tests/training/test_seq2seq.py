import pytest
import transformers
from lm_eval.models.huggingface import HFLM
from safetensors.torch import load_file

from cocogen_tasks.training.seq2seq import altered_targets, extend_vocabulary
from tests.support import tiny
from tests.support.harness import evaluate, scores
from tests.support.tasks import CATALOG, SAMPLE_EDGES, setup

pytestmark = pytest.mark.slow

TASK = f"{SAMPLE_EDGES}_text"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny.save_t5(tmp_path_factory.mktemp("t5"))


@pytest.mark.parametrize("task", CATALOG.expand(["cocogen_text"]))
def test_targets_survive_t5s_tokenizer_once_it_is_extended_and_saved(data, task, tmp_path):
    own, tokenizer = setup(task), transformers.AutoTokenizer.from_pretrained(tiny.T5)
    examples = own.pool[:400]
    assert "\n" in extend_vocabulary(tokenizer, [own.format.target(one.input, one.gold) for one in examples])
    tokenizer.save_pretrained(tmp_path)
    assert altered_targets(own, transformers.AutoTokenizer.from_pretrained(tmp_path), examples) == []


def test_the_saved_folder_runs_under_hf_with_no_shots(cocogen, model, tmp_path):
    flags = ("--model", model, "-o", tmp_path, "--size", 2, "--epochs", 120, "--learning-rate", 0.01, "--dropout", 0)
    assert "--num_fewshot 0" in cocogen("train", "t5", TASK, *flags).out
    results = evaluate(TASK, HFLM(str(tmp_path), device="cpu"), num_fewshot=0, limit=2)
    assert scores(results, TASK)["parsed"] == 1
    assert "another data, size" in cocogen("train", "t5", TASK, *flags, "--size", 3, status=2).err


def test_an_interrupted_run_resumes_to_the_same_weights(cocogen, model, tmp_path, monkeypatch):
    command = ("train", "t5", TASK, "--model", model, "--epochs", 2, "--batch-size", 2, "--save-steps", 3, "-o")
    cocogen(*command, tmp_path / "whole")
    steps, step = [], transformers.Trainer.training_step

    def fail_at_the_fifth(trainer, *arguments):
        steps.append(trainer.state.global_step)
        if len(steps) == 5:
            raise OSError("No space left on device")
        return step(trainer, *arguments)

    monkeypatch.setattr(transformers.Trainer, "training_step", fail_at_the_fifth)
    assert "No space left" in cocogen(*command, tmp_path / "broken", status=2).err
    (tmp_path / "broken/checkpoints/checkpoint-4").mkdir()  # as a kill in the middle of a save leaves it
    cocogen(*command, tmp_path / "broken")
    assert steps == [0, 1, 2, 3, 4, 3, 4, 5, 6, 7]
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    assert all(whole[name].allclose(resumed[name], atol=1e-6) for name in whole)


def test_what_is_refused(cocogen, model, tmp_path):
    assert f"Name {TASK}" in cocogen("train", "t5", SAMPLE_EDGES, "--model", model, "-o", tmp_path, status=2).err
    assert "holds other files" in cocogen("train", "t5", TASK, "--model", model, "-o", model, status=2).err
    causal = tiny.save_causal(tmp_path / "causal")
    assert (
        "not an encoder-decoder" in cocogen("train", "t5", TASK, "--model", causal, "-o", tmp_path / "a", status=2).err
    )
    cocogen("train", "t5", TASK, "--model", model, "--epochs", 1, "-o", tmp_path / "a")
