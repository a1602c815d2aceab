"""What answers that need no model score, and `skill`, which measures a score from the best of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark, Rules
from cocogen_tasks.benchmarks.declaration import Declaration
from cocogen_tasks.core.metric import CUT_OFF, PARSED, WELL_FORMED, Metric, Statistic, Vector
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.choice import Shot
from cocogen_tasks.prompting.configured import ConfiguredTask

#: By answer, and then by metric.
Floors = dict[str, dict[str, float]]
SKILL = "skill"
_ABOUT_SKILL = "The main score, rescaled so that the best answer with no model is 0 and a perfect score is 1."
_FLOORS: dict[Any, Floors] = {}


def compute_floors(setup: ConfiguredTask, examples: Iterable[Shot]) -> Floors:
    """On the very examples of a run. The jobs of an experiment share them."""
    examples = list(examples)
    key = (setup.benchmark, setup.data_checksum, setup.split.rules, digest([example.id for example in examples]))
    if key not in _FLOORS:
        _FLOORS[key] = _measure_floors(setup, examples)
    return _FLOORS[key]


def _measure_floors(setup: ConfiguredTask, examples: list[Shot]) -> Floors:
    benchmark = setup.benchmark
    statistics: dict[str, list[dict[str, Statistic]]] = defaultdict(list)
    for example in examples:
        for name, structure in benchmark.floors(example.input).items():
            statistics[name].append(benchmark.measure(example, structure, setup.split.rules).statistics)
    return {
        name: {metric.name: metric.value([row[metric.name] for row in rows]) for metric in benchmark.metrics}
        for name, rows in statistics.items()
    }


def metrics_of(benchmark: Declaration, learned: Iterable[str]) -> tuple[Metric, ...]:
    """All that a run has."""
    own = [Metric(name, about=benchmark.glossary.get(name, "")) for name in learned]
    return (*benchmark.metrics, *own, _skill_metric(benchmark.main_metric), PARSED, WELL_FORMED, CUT_OFF)


def _skill_metric(main: Metric) -> Metric:
    if main.corpus is None:
        return Metric(SKILL, about=_ABOUT_SKILL)
    rounded, unrounded = (partial(_rescaled, corpus) for corpus in (main.corpus, main.unrounded or main.corpus))
    return Metric(SKILL, corpus=rounded, unrounded=unrounded, about=_ABOUT_SKILL)


def _rescaled(corpus: Callable[[Vector, int], float], totals: Vector, count: int) -> float:
    floor, span = totals[-2:] / count
    return float((corpus(totals[:-2], count) - floor) / span)


@dataclass(frozen=True)
class SkillScale:
    floor: float
    #: From the floor to a perfect score.
    span: float
    #: By id, how far the gold answer itself is from a perfect score. An official scorer may have such oddities.
    shortfalls: Mapping[str, float]

    def statistic(self, main: Statistic, example: str) -> Statistic:
        """A corpus metric's counts carry the scale with them, so that a log needs nothing else."""
        if isinstance(main, list):
            return [*main, self.floor, self.span]
        skill = (main + self.shortfalls.get(example, 0) - self.floor) / self.span
        return min(skill, 1.0) if example in self.shortfalls else skill


_SCALES: dict[Any, SkillScale] = {}


def skill_scale(setup: ConfiguredTask) -> SkillScale:
    """Of the whole split, whichever examples are run. The formats of a benchmark share it."""
    key = (setup.benchmark, setup.data_checksum, setup.split.rules)
    if key not in _SCALES:
        _SCALES[key] = _measure_scale(setup)
    return _SCALES[key]


def best_floor(benchmark: Benchmark[Any, Any], examples: Iterable[Shot], rules: Rules) -> float:
    """In the main metric."""
    floors: dict[str, list[Statistic]] = defaultdict(list)
    for example in examples:
        for name, structure in benchmark.floors(example.input).items():
            floors[name].append(benchmark.main_statistic(example, structure, rules))
    return max(map(benchmark.main_metric.value, floors.values()), key=benchmark.main_metric.merit)


def _measure_scale(setup: ConfiguredTask) -> SkillScale:
    benchmark, split, metric = setup.benchmark, setup.split, setup.benchmark.main_metric
    floor = best_floor(benchmark, split.examples, split.rules)
    gold = {one.id: benchmark.main_statistic(one, one.gold, split.rules) for one in split.examples}
    perfect, shortfalls = metric.value(list(gold.values())), dict[str, float]()
    if metric.better == "higher" and perfect < metric.scale:
        # Made good example by example, so that the gold answers get 1 on any subset, and no answer gets more.
        shortfalls = {name: metric.scale - own for name, own in gold.items() if not isinstance(own, list)}
        floor, perfect = floor + sum(shortfalls.values()) / len(gold), metric.scale
    # On a few examples a floor may be perfect, and then there is nothing to divide by.
    return SkillScale(floor, perfect - floor if metric.merit(perfect - floor) > 1e-9 else metric.merit(1.0), shortfalls)
