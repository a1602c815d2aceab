"""A score for each value of a tag, such as each level or each ontology."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import best_floor
from cocogen_tasks.statistics.estimates import ids_with_gold, score_of
from cocogen_tasks.statistics.significance import Difference

#: A tag with more values than this names examples, and no groups of them.
MOST_VALUES = 40


@dataclass(frozen=True)
class Part:
    value: Any
    size: int
    score: Difference


def ids_by(series: Series, tag: str) -> dict[Any, set[str]]:
    """In the order of the values, with the numbers in them read as numbers."""
    examples = grouped((one.example for one in series.first.samples), lambda example: example.tags.get(tag))

    def order(value: Any) -> list[Any]:
        return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", str(value)))]

    return {value: {one.id for one in examples[value]} for value in sorted(examples.keys() - {None}, key=order)}


def groups_for(series: Series, tag: str, metric: Metric) -> dict[Any, set[str]]:
    """Gives the ids for each value of a tag. A field or a class has no score where no gold has it."""
    groups = ids_by(series, tag)
    if not metric.is_of_a_part:
        return groups
    having = ids_with_gold(series, metric)
    return {value: ids for value, ids in groups.items() if ids & having}


def tags_of(series: Series) -> list[str]:
    names = dict.fromkeys(tag for one in series.first.samples for tag in one.example.tags) if series.has_samples else ()
    return [tag for tag in names if len(ids_by(series, tag)) <= MOST_VALUES]


def breakdown(series: Series, tag: str, metric: Metric) -> list[Part]:
    groups = groups_for(series, tag, metric)
    return [Part(value, len(ids), score_of(series.on(ids), metric)) for value, ids in groups.items()]


def floors_by(series: Series, tag: str) -> dict[Any, float]:
    """Of the main metric. Only a difficulty has them, since there one floor for all would mislead."""
    benchmark, by_id = series.benchmark, series.first.by_id
    if tag != benchmark.difficulty:
        return {}
    groups = ids_by(series, tag).items()
    return {value: best_floor(benchmark, [by_id[name].example for name in ids], Rules()) for value, ids in groups}


def first_below_half(parts: list[Part], metric: Metric) -> Any:
    """The lowest value from which the score stays under a half, or None."""
    below = list(takewhile(lambda part: part.score.value < metric.scale / 2, reversed(parts)))
    return below[-1].value if below else None
