"""What is generated: the same everywhere, never twice, and too hard for solvers that do not reason."""

import os
import subprocess
import sys

import pytest
from transformers import AutoTokenizer

from cocogen_tasks import CocogenError
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.scoring.floors import best_floor
from cocogen_tasks.scoring.scorer import Answer, Scorer
from tests.support import tiny
from tests.support.tasks import CATALOG, setup

FRESH = CATALOG.expand(["cocogen_fresh"])
every_set = pytest.mark.parametrize("task", FRESH)
every_format = pytest.mark.parametrize("ending", ["", "_text", "_json", "_yaml", "_xml", "_tool"])
#: Of the test examples and the shots of version 1. They never change.
DIGESTS = {
    "cocogen_fresh_plans": ("91fe42f16149e8d5", "6500bb195e4c85c2"),
    "cocogen_fresh_states": ("55fb7b3edeb80590", "f129cd4ca4e27f44"),
    "cocogen_fresh_proofs": ("81ad22a3f81e5c91", "75e5b4ef7bb70ac5"),
}


def contents(own, examples):
    return [own.benchmark.fingerprint(one) for one in examples]


@every_set
def test_a_seed_gives_the_same_examples_for_ever(task):
    assert (setup(task).data_checksum[:16], setup(task).pool_checksum[:16]) == DIGESTS[task]


@pytest.mark.slow
def test_saved_files_are_the_same_bytes_whatever_the_hash_seed(tmp_path):
    for name in "12":
        command = [sys.executable, "-m", "lm_eval_plugins.cli", "data", "cocogen_fresh", "--size", "64", "-o", name]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": name}, check=True)
    one, two = ([file.read_bytes() for file in sorted((tmp_path / name).rglob("*.jsonl"))] for name in "12")
    assert (len(one), one) == (6, two)


@every_set
def test_seeds_and_shots_share_nothing_even_at_the_easiest_level(task):
    sets = [setup(task, level=1, size=1000, data_seed=seed) for seed in (0, 1, 2, "secret")]
    every = [text for own in sets for text in contents(own, [*own.examples, *own.pool])]
    assert len(set(every)) == len(every)


@every_set
def test_a_larger_set_or_more_levels_keep_a_smaller_ones_examples(task):
    whole = setup(task)
    assert [one.tags["level"] for one in whole.examples[:16]] == [*range(1, 9)] * 2
    for part in (setup(task, size=20), setup(task, level=3, size=100), setup(task, level="2-3,7", size=30)):
        assert list(part.examples) == [whole.split.by_id[one.id] for one in part.examples]
        assert part.data_checksum != whole.data_checksum


@every_set
def test_shots_are_of_the_querys_level_and_shared_within_it(task):
    own = setup(task, size=32)
    shots = {(one.tags["level"], *(shot.id for shot in own.shots(one, 3, 1))) for one in own.examples}
    assert len(shots) == 8
    for one in own.examples:
        assert [shot.tags for shot in own.shots(one, 3, 1)] == [one.tags] * 3


@every_set
@pytest.mark.parametrize("level", [5, 6, 7, 8])
def test_from_level_five_no_solver_without_reasoning_solves_one_in_ten(task, level):
    own = setup(task, level=level, size=300, data_seed="cheats")
    assert best_floor(own.benchmark, own.examples, own.split.rules) < 0.1


@every_set
def test_those_solvers_do_work_at_level_one(task):
    own = setup(task, level=1, size=50)
    assert best_floor(own.benchmark, own.examples, own.split.rules) == 1


@every_set
@every_format
def test_gold_answers_are_solved_in_every_format_and_cut_ones_are_not(task, ending):
    own = setup(task + ending, size=48)
    texts = [own.format.target(one.input, one.gold) for one in own.examples]
    whole = Scorer(own).score(Answer(one, (text,)) for one, text in zip(own.examples, texts, strict=True))
    assert {(one.statistics["solved"], one.statistics["well_formed"], *one.flags) for one in whole} == {(1, 1)}
    cut = [Answer(one, (text[: len(text) // 2],)) for one, text in zip(own.examples, texts, strict=True)]
    for sample in Scorer(own).score(cut[3::8] + cut[7::8]):
        assert not sample.statistics["solved"]
        assert "reader_error" not in sample.flags
    assert Prompter(own, 0).prompt(own.examples[0], 0).startswith(own.benchmark.statement)


@every_set
@every_format
def test_the_longest_prompts_fit_8192_tokens_and_their_answers_the_budget(task, ending):
    own, tokenizer = setup(task + ending), AutoTokenizer.from_pretrained(tiny.SMOL)
    prompter, hardest = Prompter(own, own.default_shots), own.examples[7::8]
    prompt = max((prompter.prompt(one, prompter.shots) for one in hardest), key=len)
    answer = max((own.format.target(one.input, one.gold) for one in hardest), key=len)
    assert len(tokenizer.encode(prompt)) < 8192 - 1000
    assert len(tokenizer.encode(answer)) < prompter.requested["max_gen_toks"]


@pytest.mark.parametrize(
    "options",
    [{"level": bad} for bad in (0, 9, "3-1", "easy", 2.5, True, [])]
    + [{"size": 0}, {"size": "many"}, {"data_seed": " "}, {"split": "dev"}, {"data": ".", "level": 1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(CocogenError, match=f"cocogen_{next(iter(options))}"):
        CATALOG.setup(FRESH[0], {f"cocogen_{name}": value for name, value in options.items()})
