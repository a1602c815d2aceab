"""The pairs that a user names to `compare`. Each is a contest of two, and those of one call are corrected together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.runs.pairing import Pair, suites
from cocogen_tasks.runs.parts import require_some_gold, with_parts
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.comparison import Comparison, chosen_metrics, shared_metrics
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of_suites, contest_of_two
from cocogen_tasks.statistics.estimates import skill_metric_of
from cocogen_tasks.statistics.multiple_tests import holm

RULE = (
    "A difference is significant when p is below 0.05 after Holm's correction. The main metric, or those that you "
    "name, are corrected over all pairs here. Any other metric is corrected over all metrics too."
)
#: A comparison of the mean skill over several tasks, with that of each task's main metric.
OverTasks = tuple[Comparison, list[Comparison]]


def compare(pairs: Sequence[Pair], names: Sequence[str] = ()) -> tuple[list[Comparison], list[OverTasks]]:
    """Compares each pair in each metric, and each model's two formats over all tasks."""
    pairs = [(with_parts(a, names), with_parts(b, names)) for a, b in pairs]
    require_some_gold([a for a, _ in pairs], names)
    shown = [
        (pair, metric.name)
        for pair, metrics in zip(pairs, chosen_metrics(pairs, names), strict=True)
        for metric in metrics
    ]
    mains = {pair: main_metric(pair[0].benchmark).name for pair in pairs}
    wanted = {*shown, *mains.items()}
    tests: dict[Any, Comparison] = {
        (pair, metric.name): Comparison.of(contest_of_two(*pair, metric))
        for pair in pairs
        for metric in shared_metrics(*pair)
        if (pair, metric.name) in wanted
    }
    means = _means_over_tasks(pairs)
    several = [suite for suite in means if len(suite) > 1]
    tests |= means
    # Skill is the main metric rescaled, and so is a mean over one task. Neither is a further test.
    named = [(pair, mains[pair] if name == SKILL else name) for pair, name in shown if name in names]
    asked = [*named, *(mains.items() if not names or "headline" in names else ())]
    every = [*(key for key in (*mains.items(), *shown) if key[1] != SKILL), *several]
    adjusted = _adjusted(tests, every) | _adjusted(tests, [*asked, *several])
    for pair, name in shown:
        if name == SKILL:
            adjusted[pair, name] = adjusted[pair, mains[pair]]
        elif name in pair[0].benchmark.headline and (pair, name) not in asked:
            # As in a leaderboard, a second headline metric claims a difference only after the first has.
            alike = _adjusted(tests, [key for key in shown if key[1] == name])
            adjusted[pair, name] = max(alike[pair, name], adjusted[pair, mains[pair]])

    def judged(key: Any) -> Comparison:
        return replace(tests[key], p_adjusted=adjusted[key])

    over_tasks = []
    for suite, mean in means.items():
        parts = [judged((pair, mains[pair])) for pair in suite]
        over_tasks.append((replace(mean, p_adjusted=adjusted.get(suite, parts[0].p_adjusted)), parts))
    return list(map(judged, shown)), over_tasks


def _adjusted(tests: dict[Any, Comparison], family: Sequence[Any]) -> dict[Any, float]:
    keys = list(dict.fromkeys(family))
    return dict(zip(keys, holm([tests[key].advantage.p_value for key in keys]), strict=True))


def _means_over_tasks(pairs: Sequence[Pair]) -> dict[tuple[Pair, ...], Comparison]:
    """Compares each model's two formats over the benchmarks in which both have `skill`."""
    means = {}
    for group in grouped(pairs, lambda pair: (pair[1].model, pair[1].signature.format)).values():
        partner = dict(group)
        for suite in suites(list(partner)):
            if both := tuple((a, partner[a]) for a in suite if skill_metric_of(a) and skill_metric_of(partner[a])):
                sides = [(side, "") for side in zip(*both, strict=True)]
                means[both] = Comparison.of(contest_of_suites(sides, Question()))
    return means


def over_tasks_json(mean: Comparison, parts: Sequence[Comparison]) -> dict[str, Any]:
    a, b = ({"contestant": side.name, "model": side.model, "format": side.format} for side in mean.sides)
    return {
        "metric": SKILL,
        "a": a,
        "b": b,
        "benchmarks": [part.a.benchmark.name for part in parts],
        "shots": [part.a.signature.shots for part in parts],
        "difference": mean.difference.value,
        "interval": mean.difference.interval,
        "p_value": mean.difference.p_value,
        "p_adjusted": mean.p_adjusted,
        "better": mean.better,
        "depends_on_reading": any(part.depends_on_reading for part in parts),
    }
