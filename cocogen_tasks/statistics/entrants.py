"""Stored runs as the contestants of a contest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cocogen_tasks.core.errors import not_one_of
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.runs.models import FUNCTION, LOG
from cocogen_tasks.runs.run import Race, known_mean, known_sum
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.breakdown import ids_by, tags_of
from cocogen_tasks.statistics.contest import Contest, Contestant, Question, Showing
from cocogen_tasks.statistics.estimates import bounds_of, gold_values, merit_of


def contest_of(settings: Mapping[Series, str], metric: Metric, question: Question) -> Contest:
    """Of series with sample logs on one test set, each with the words for its setting. They stay in this order."""
    race = race_of(settings)
    sizes = race.rounds if race else ()
    contestants = []
    for series, setting in settings.items():
        parts = [series.on(race.first(size)) for size in sizes if race and size < series.first.size]
        showings = (
            Showing(one.value(metric.name), merit_of(one, metric, gold_values(one, metric))) for one in (*parts, series)
        )
        is_own = series.first.model.backend in (FUNCTION, LOG)
        contestants.append(
            Contestant(series.model, series.signature.format, setting, tuple(showings), expenses([series]), is_own)
        )
    bounds = [bound for series in settings for bound in bounds_of(series, metric)]
    margin = question.margin_on(metric.scale)
    return Contest(contestants, metric.name, margin, metric.scale, max(bounds) - min(bounds), rounds=sizes)


def race_of(found: Iterable[Series]) -> Race | None:
    return next((series.first.race for series in found if series.first.race), None)


def contests_by_tag(settings: Mapping[Series, str], metric: Metric, question: Question, tag: str) -> dict[Any, Contest]:
    tagged = next((series for series in settings if tag in tags_of(series)), None)
    if tagged is None:
        raise not_one_of("--by", tag, ["format", "model", *tags_of(next(iter(settings)))])
    return {
        value: contest_of(
            {own: setting for series, setting in settings.items() if (own := series.among(ids)).has_samples},
            metric,
            question,
        )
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
