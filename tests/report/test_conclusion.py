"""The sentences that end a run."""

import re

from cocogen_tasks.report.conclusion import conclusions
from lm_eval_plugins import load
from tests.support.harness import gold, save_run
from tests.support.tasks import EDGES


def concluded(folder, **answers):
    for model, answer in answers.items():
        save_run(folder, [EDGES], model, answer, limit=40, num_fewshot=1)
    (sentences,) = conclusions(load(folder)._series).values()
    return " ".join(sentences)


def reversed_unless(is_right):
    def answer(request):
        return (
            gold(request)
            if is_right(int(request.doc["id"]))
            else re.sub(r"(step\d+) -> (step\d+)", r"\2 -> \1", gold(request))
        )

    return answer


def test_a_clear_lead(data, tmp_path):
    text = concluded(tmp_path, good=reversed_unless(lambda n: n % 10), bad=reversed_unless(lambda n: n % 2))
    assert text.startswith(
        "good as code leads with edge_f1 0.900. Its lead is more than noise over bad as code (0.500)."
    )
    assert "What fails most is reversed, with 100% of the lost score." in text
    assert "more example" not in text


def test_an_open_question_says_how_many_examples_would_settle_it(data, tmp_path):
    text = concluded(tmp_path, a=reversed_unless(lambda n: n >= 6), b=reversed_unless(lambda n: n < 32))
    assert "It is within noise of b as code (0.800)." in text
    # The differences have a variance of 0.356, and (2.02 + 0.85)^2 * 0.356 / 0.05^2 is 1,177 examples.
    assert "To settle the gap of 0.050 to b as code would take about 1,200 more examples." in text


def test_a_leader_below_the_floor_is_no_success(data, tmp_path):
    assert "no better than the" in concluded(tmp_path, alone=lambda _: "I can't.")
