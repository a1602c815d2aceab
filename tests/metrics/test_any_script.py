"""Every metric in scripts other than the Latin one."""

import pytest

from cocogen_tasks import Argument, Example, Explanation, Goal, Paragraph, Script, StateTable
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.origin import Rules

WORDS = {
    "Russian": ("вскипятить воду", "заварить листья", "налить чай", "выпить кофе", " "),
    "Chinese": ("把水烧开", "泡茶叶", "倒入杯子", "慢慢喝掉", ""),
    "Hindi": ("पानी उबालें", "पत्ती डालें", "चाय छानें", "दूध मिलाएं", " "),
    "Arabic": ("اغلي الماء", "انقع الأوراق", "صب الشاي", "اشرب القهوة", " "),
}


def values(name, given, gold, predicted):
    benchmark = BENCHMARKS[name]
    statistics = benchmark.measure(Example("0", given, gold), predicted, Rules(relations=("causes",))).statistics
    return {metric.name: metric.value([statistics[metric.name]]) for metric in benchmark.metrics}


@pytest.mark.parametrize("language", WORDS)
def test_gold_is_perfect_and_a_part_gets_a_part(language):
    a, b, c, d, space = WORDS[language]
    gold = Script((a, b, c), ((0, 1), (1, 2)))
    perfect, part = (values("proscript_script", Goal(c, 3), gold, one) for one in (gold, Script((a, b, d), gold.edges)))
    assert (perfect["rouge_l"], perfect["bleu"]) == pytest.approx((1, 100))
    assert 0.5 < part["rouge_l"] < 0.8
    assert 30 < part["bleu"] < 80

    table = StateTable((a,), ((b, c),))
    scores = [
        values("propara", Paragraph((d,), (a,)), table, one)["state_f1"] for one in (table, StateTable((a,), ((b, d),)))
    ]
    assert scores[1] < scores[0] == 1

    graph = Explanation(((a, "causes", b), (b, "causes", c), (c, "causes", d)), "support")
    found = values("explagraphs", Argument(a + space + b, c + space + d, "support"), graph, graph)
    assert found == {"stca": 1, "stca_strict": 1, "concept_f1": 1, "ged": 0}
