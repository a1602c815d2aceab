"""`step_f1` and `order_f1` tell a good script from answers that need no model. `pytest -s` prints their table.

The scripts are model-written, for goals of the dev split whose gold scripts the writer had not seen.
"""

from itertools import cycle, islice, pairwise, permutations
from pathlib import Path
from statistics import fmean

import pytest

from cocogen_tasks import Script
from cocogen_tasks.core.options import RETRIEVER
from tests.support.command import read_lines
from tests.support.tasks import setup

TASK = "cocogen_proscript_script"
WRITTEN = {row["id"]: row["steps"] for row in read_lines(Path(__file__).with_name("model_written_scripts.jsonl"))}
VERBS = ("plan to", "prepare to", "get ready to", "try to", "start to", "learn how to", "continue to")
ACTIONS = ("look for", "find", "walk to", "pick up", "choose", "open", "buy")
ERRANDS = ("walk to the car", "open the door", "get in the car", "drive to the store", "walk inside", "look around")
ONLINE = ("turn on the computer", "search online", "do research", "make a call", "pay for it", "go home", "practice")


def chain(steps):
    return Script(tuple(steps), tuple(pairwise(range(len(steps)))))


def answers(example, other):
    goal, middle = example.input.text, WRITTEN[example.id]
    topic, size = " ".join(goal.split()[1:]), example.input.size - 2

    def framed(steps, count=size):
        return chain([f"decided to {goal}", *islice(cycle(steps), count), goal])

    good = framed(middle)
    models = {
        "good": good,
        "reversed": chain(good.steps[::-1]),
        "all pairs ordered both ways": Script(good.steps, tuple(permutations(range(len(good.steps)), 2))),
    }
    return models, {
        **setup(TASK).benchmark.floors(example.input),
        "the goal after other verbs": framed([f"{verb} {goal}" for verb in VERBS]),
        "the goal's object after other verbs": framed([f"{verb} {topic}" for verb in ACTIONS]),
        "the goal's last word after those": framed([f"{verb} the {goal.split()[-1]}" for verb in ACTIONS]),
        "an errand": framed(ERRANDS),
        "forty common steps": framed(
            [f"{step}{end}" for end in ("", " again", " now") for step in ERRANDS + ONLINE], 39
        ),
        "another goal's script": framed(WRITTEN[other]),
    }


@pytest.fixture(scope="module")
def table(data):
    own, ids = setup(TASK), list(WRITTEN)
    examples = [own.split.by_id[name] for name in ids]
    made = [answers(example, ids[index - 1]) for index, example in enumerate(examples)]
    scorers = {metric: own.benchmark.specifics.learned.load(metric, RETRIEVER) for metric in ("step_f1", "order_f1")}
    scorers["rouge_l"] = lambda pairs: [own.benchmark.main_statistic(*pair, own.split.rules) for pair in pairs]
    made = [({"gold": one.gold} | models, without) for one, (models, without) in zip(examples, made, strict=True)]
    parts = [{}, {}]
    for side, part in enumerate(parts):
        for name in made[0][side]:
            pairs = [(example, both[side][name]) for example, both in zip(examples, made, strict=True)]
            part[name] = {metric: fmean(scorer(pairs)) for metric, scorer in scorers.items()}
            print(name, {metric: round(value, 3) for metric, value in part[name].items()})
    return parts


def test_a_good_script_scores_twice_the_best_answer_with_no_model(table):
    with_model, without = table
    assert with_model["good"]["step_f1"] >= 2 * max(row["step_f1"] for row in without.values())


def test_a_good_script_scores_twice_its_reversal_and_a_cycle_has_no_order(table):
    rows = table[0]
    assert rows["good"]["order_f1"] >= 2 * rows["reversed"]["order_f1"]
    assert rows["all pairs ordered both ways"]["order_f1"] == 0 < rows["good"]["order_f1"]
    assert (rows["gold"]["step_f1"], rows["gold"]["order_f1"]) == (1, 1)
