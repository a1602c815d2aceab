"""Stored runs as the contestants of a contest."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.errors import not_one_of
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.runs.guarding import share_prompts
from cocogen_tasks.runs.models import FUNCTION, LOG
from cocogen_tasks.runs.run import Race, known_mean, known_sum
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.contest import Contest, Contestant, Question
from cocogen_tasks.statistics.estimates import (
    bounds_of,
    estimate_of,
    gold_values,
    groups_for,
    merit_of,
    skill_metric_of,
    tags_of,
)
from cocogen_tasks.statistics.significance import Estimate, mean_of

#: Fewer prompts than this say so little of their own variance that even a large fall would pass for noise.
_FEW_PROMPTS = 10


def contest_of(settings: Mapping[Series, str], metric: Metric, question: Question) -> Contest:
    """Makes a contest of series on one test set, each with the words for its setting. They stay in this order."""
    race = race_of(settings)
    contestants = []
    for series, setting in settings.items():
        parts = _after_each_round(series, race) if race else [series]
        merits = [merit_of(part, metric, gold_values(part, metric)) for part in parts]
        contestants.append(_contestant([series], setting, [part.value(metric.name) for part in parts], merits))
    return _contest(contestants, metric, question, race.rounds if race else ())


def contest_of_two(a: Series, b: Series, metric: Metric) -> Contest:
    """Makes a contest of two series on the same rows, as if there had been no race. Only a need hold its examples."""
    gold = gold_values(a, metric)
    contestants = [
        _contestant([series], "", [series.value(metric.name)], [merit_of(series, metric, gold)]) for series in (a, b)
    ]
    return _contest(contestants, metric, Question())


def contest_on_shared_prompts(a: Series, b: Series, metric: Metric) -> Contest:
    """Makes the gate's contest of two. A few prompts that both sides have are taken as given."""
    contest = contest_of_two(a, b, metric)
    if a.prompts >= _FEW_PROMPTS or not share_prompts(a, b):
        return contest
    sides = [replace(side, merits=(side.merits[0].on_these_prompts(),)) for side in contest.contestants]
    return replace(contest, contestants=sides)


def contest_of_suites(suites: Sequence[tuple[Sequence[Series], str]], question: Question) -> Contest:
    """Makes a contest on the mean `skill` over several tasks. Each contestant is a series for each, with a setting."""
    contestants = []
    for suite, setting in suites:
        mean = mean_skill(suite)
        contestants.append(_contestant(suite, setting, [mean.value], [mean]))
    left = sum(map(_examples_left, suites[0][0]))
    return Contest(contestants, Metric(SKILL), question.margin_on(1), examples_left=left, floor=0.0)


def mean_skill(suite: Sequence[Series]) -> Estimate:
    return mean_of([estimate_of(series, metric) for series in suite if (metric := skill_metric_of(series))])


def contests_by_tag(settings: Mapping[Series, str], whole: Contest, tag: str) -> dict[Any, Contest]:
    tagged = next((series for series in settings if tag in tags_of(series)), None)
    if tagged is None:
        raise not_one_of("--by", tag, ["format", "model", *tags_of(next(iter(settings)))])
    contests = {}
    for value, ids in groups_for(tagged, tag, whole.metric).items():
        parts = {part: setting for series, setting in settings.items() if (part := series.among(ids)).has_samples}
        contest = contest_of(parts, whole.metric, Question(margin=whole.margin))
        left = whole.examples_left * len(ids) / tagged.first.size
        contests[value] = replace(contest, examples_left=left, may_differ=whole.may_differ)
    return contests


def race_of(found: Iterable[Series]) -> Race | None:
    return next((series.first.race for series in found if series.first.race), None)


def _after_each_round(series: Series, race: Race) -> list[Series]:
    """Gives a series on the rows of each round that it has answered in full."""
    rows = (ids for size in race.rounds if (ids := race.first(size)) <= series.first.by_id.keys())
    return [series if len(ids) == series.first.size else series.on(ids) for ids in rows]


def _contest(
    contestants: list[Contestant], metric: Metric, question: Question, rounds: tuple[int, ...] = ()
) -> Contest:
    bounds = [bound for contestant in contestants for bound in bounds_of(contestant.suite[0], metric)]
    widest, left = (
        float(max(bounds) - min(bounds)),
        min(_examples_left(contestant.suite[0]) for contestant in contestants),
    )
    return Contest(contestants, metric, question.margin_on(metric.scale), widest, rounds=rounds, examples_left=left)


def _contestant(
    suite: Sequence[Series], setting: str, scores: Sequence[float], merits: Sequence[Estimate]
) -> Contestant:
    first = suite[0]
    is_the_users = first.first.model.backend in (FUNCTION, LOG)
    names = first.name, first.model, first.signature.format
    return Contestant(*names, tuple(scores), tuple(merits), setting, expenses(suite), is_the_users, tuple(suite))


def _examples_left(series: Series) -> float:
    """Counts the examples that could be added. A user can label more of their own, and a generator can make more."""
    signature, benchmark = series.signature, series.benchmark
    if signature.sample:
        return 0
    if signature.is_own_data or benchmark.data or benchmark.origin.sources is None:
        return math.inf
    is_a_part = series.first.selection or series.first.out_of
    return max(benchmark.origin.sizes.get(signature.split, 0) - series.whole_size, 0) if is_a_part else 0


def expenses(suite: Sequence[Series]) -> dict[str, float]:
    """Gives what an example takes, as the mean over some tasks."""
    each = {
        "dollars": [series.cost for series in suite],
        "tokens": [known_sum([series.tokens("prompt"), series.tokens("answer")]) for series in suite],
        "seconds": [series.seconds for series in suite],
    }
    return {unit: mean for unit, amounts in each.items() if (mean := known_mean(amounts)) is not None}
