"""Stored runs as the contestants of a contest."""

from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.core.errors import not_one_of
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.prompting.shots import in_random_order
from cocogen_tasks.runs.run import known_mean, known_sum
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.breakdown import ids_by, tags_of
from cocogen_tasks.statistics.contest import Contest, Contestant, Question, Showing
from cocogen_tasks.statistics.estimates import bounds_of, gold_values, merit_of
from cocogen_tasks.statistics.rounds import rounds


def contest_of(settings: Mapping[Series, str], metric: Metric, question: Question) -> Contest:
    """Of series with sample logs on one test set, each with the words for its setting. They stay in this order."""
    race = next((run.race for series in settings for run in series.runs if run.race), None)
    sizes = rounds(race.size) if race else ()
    contestants = []
    for series, setting in settings.items():
        parts = [first_examples(series, size) for size in sizes if size < series.first.size]
        showings = (
            Showing(one.value(metric.name), merit_of(one, metric, gold_values(one, metric))) for one in (*parts, series)
        )
        contestants.append(
            Contestant(series.model, series.signature.format, setting, tuple(showings), expenses([series]))
        )
    bounds = [bound for series in settings for bound in bounds_of(series, metric)]
    margin = question.margin_on(metric.scale)
    return Contest(contestants, metric.name, margin, metric.scale, max(bounds) - min(bounds), rounds=sizes)


def first_examples(series: Series, size: int) -> Series:
    """As it was when a race had come to so many examples."""
    if size >= series.first.size:
        return series
    return series.on({one.id for one in in_random_order([sample.example for sample in series.first.samples])[:size]})


def contests_by_tag(settings: Mapping[Series, str], metric: Metric, question: Question, tag: str) -> dict[Any, Contest]:
    tagged = next((series for series in settings if tag in tags_of(series)), None)
    if tagged is None:
        raise not_one_of("--by", tag, ["format", "model", *tags_of(next(iter(settings)))])
    return {
        value: contest_of({series.on(ids): setting for series, setting in settings.items()}, metric, question)
        for value, ids in ids_by(tagged, tag).items()
    }


def expenses(suite: Sequence[Series]) -> dict[str, float]:
    """Of an example, as the mean over some tasks."""
    each = {
        "dollars": [series.cost for series in suite],
        "tokens": [known_sum([series.tokens("prompt"), series.tokens("answer")]) for series in suite],
        "seconds": [series.seconds for series in suite],
    }
    return {unit: mean for unit, own in each.items() if (mean := known_mean(own)) is not None}
