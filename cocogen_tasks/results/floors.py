"""What answers that need no model score, on the very examples of a run."""

from collections import defaultdict
from collections.abc import Iterable

from cocogen_tasks.fewshot.choice import Shot
from cocogen_tasks.metrics.base import Statistic
from cocogen_tasks.setup import Setup

#: By answer, and then by metric.
Floors = dict[str, dict[str, float]]


def compute_floors(setup: Setup, examples: Iterable[Shot]) -> Floors:
    benchmark = setup.benchmark
    statistics: dict[str, list[dict[str, Statistic]]] = defaultdict(list)
    for example in examples:
        for name, structure in benchmark.floors(example.input).items():
            statistics[name].append(benchmark.measure(example, structure, setup.split.rules).statistics)
    return {
        name: {metric.name: metric.value([row[metric.name] for row in rows]) for metric in benchmark.metrics}
        for name, rows in statistics.items()
    }
