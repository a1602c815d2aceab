"""Precision, recall and confusions in the fields of choices or truth values. Each choice is a class."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from cocogen_tasks.core.metric import harmonic_mean
from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, table_of

#: A class goes by its position among the field's choices. These stand where there is none.
NOTHING, OTHER, UNREADABLE = -1, -2, -3
NO_CLASS = {NOTHING: "(no value)", OTHER: "(no valid choice)", UNREADABLE: "(unreadable)"}
#: The gold's class, and the answer's.
ClassPair = tuple[int, int]


@dataclass(frozen=True)
class ClassScore:
    """The scores of one class. With several seeds, each figure is their mean."""

    value: Any
    precision: float
    recall: float
    f1: float
    #: The number of gold values that are of this class.
    n: int
    #: How many of those were answered with each class, or with one of `NO_CLASS`. The commonest comes first.
    answers: dict[Any, float]


def class_pairs(tables: Iterable[Sequence[Leaf]], run: Run) -> Iterator[tuple[int, str, ClassPair]]:
    """Yields the position of each table, with the field and the classes of each of its values that has any."""
    classes = fields_in(run).classes
    for row, table in enumerate(tables):
        for leaf in table:
            if choices := classes.get(leaf.field):
                gold = _position(leaf.gold, choices)
                answer = {"right": gold, "unreadable": UNREADABLE}.get(leaf.outcome)
                yield row, leaf.field, (gold, _position(leaf.answer, choices) if answer is None else answer)


def _position(value: Any, choices: Sequence[Any]) -> int:
    same = (
        at
        for at, choice in enumerate(choices)
        if choice == value and isinstance(choice, bool) == isinstance(value, bool)
    )
    return next(same, NOTHING if value is None else OTHER)


def class_scores(series: Series, fields: Collection[str]) -> dict[str, list[ClassScore]]:
    """Scores, in each of these fields, every class that the gold or an answer has."""
    if not fields:
        return {}
    counted: dict[str, list[Counter[ClassPair]]] = {field: [Counter() for _ in series.runs] for field in fields}
    for at, run in enumerate(series.runs):
        for _, field, pair in class_pairs((table_of(run, sample, fields) for sample in run.samples), run):
            counted[field][at][pair] += 1
    return {field: list(_scores(counts, fields_in(series.first).classes[field])) for field, counts in counted.items()}


def _scores(seeds: Sequence[Counter[ClassPair]], choices: Sequence[Any]) -> Iterator[ClassScore]:
    total = sum(seeds, Counter[ClassPair]())
    for at, choice in enumerate(choices):
        answers = Counter({answer: count / len(seeds) for (gold, answer), count in total.items() if gold == at})
        size = round(answers.total())
        # To have no value is a class only where some gold has none.
        if not size and (choice is None or all(answer != at for _, answer in total)):
            continue
        given = [sum(count for (_, answer), count in seed.items() if answer == at) for seed in seeds]
        precisions = [seed[at, at] / max(count, 1) for seed, count in zip(seeds, given, strict=True)]
        recalls = [seed[at, at] / max(size, 1) for seed in seeds]
        named = {
            NO_CLASS[choice] if choice < 0 else choices[choice]: float(count) for choice, count in answers.most_common()
        }
        f1 = fmean(map(harmonic_mean, precisions, recalls))
        yield ClassScore(choice, fmean(precisions), fmean(recalls), f1, size, named)
