"""The sentences that end a run."""

import re

from cocogen_tasks.report.conclusion import conclusions
from lm_eval_plugins import load
from tests.support.harness import gold, save_run
from tests.support.tasks import EDGES, setup


def concluded(folder, prompts=1, **answers):
    for model, answer in answers.items():
        save_run(folder, [EDGES], model, answer, options={"prompts": prompts}, limit=40, num_fewshot=1)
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


def test_a_test_over_few_prompts_needs_more_examples_to_settle_the_same_gap(data, tmp_path):
    own = setup(EDGES, prompts=3)
    dealt = [[int(one.id) for one in own.examples[:40] if own.draw_of(one) == draw] for draw in range(3)]
    # The first model wins three, five and three examples under the prompts, and loses one under each.
    won, lost = {*dealt[0][:3], *dealt[1][:5], *dealt[2][:3]}, {ids[-1] for ids in dealt}
    answers = {"a": reversed_unless(lambda n: n not in lost), "b": reversed_unless(lambda n: n not in won)}
    # Three prompts leave two degrees of freedom, and 40 * ((4.30 + 1.06) * 0.0525 / 0.2)^2 is 80 examples.
    # By the examples alone it would be 40 * ((2.02 + 0.85) * 0.089 / 0.2)^2, which is 66.
    assert "would take about 40 more examples." in concluded(tmp_path, prompts=3, **answers)


def test_a_leader_below_the_floor_is_no_success(data, tmp_path):
    assert "no better than the" in concluded(tmp_path, alone=lambda _: "I can't.")
