"""Runs that differ in nothing but their seed."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, stdev
from typing import TypeVar

import numpy as np

from cocogen_tasks.benchmarks.declaration import Declaration
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric, Vector
from cocogen_tasks.results.floors import SKILL
from cocogen_tasks.results.identity import SEED, Identity
from cocogen_tasks.results.run import Run, known_mean
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.results.significance import Difference, Estimate

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Series:
    runs: tuple[Run, ...]
    _pseudovalues: dict[str, Vector] = field(default_factory=dict, repr=False)
    _values: dict[str, set[float]] = field(default_factory=dict, repr=False)

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def identity(self) -> Identity:
        return self.first.identity

    @property
    def signature(self) -> Signature:
        return self.first.signature

    @property
    def benchmark(self) -> Declaration:
        return self.first.benchmark

    @property
    def model(self) -> str:
        return self.first.label or self.first.model.name

    @property
    def seeds(self) -> list[int | None]:
        return [run.signature.seed for run in self.runs]

    @property
    def prompts(self) -> int:
        """The number of different draws of shots behind it."""
        return len({run.identity.prompt_seed for run in self.runs}) * max(len(set(self.deal)), 1)

    @property
    def shots_used(self) -> list[int]:
        return sorted({int(count) for run in self.runs for count in run.signature.shots_used or ()})

    @cached_property
    def served_as(self) -> list[str]:
        """The names that a server gave the model."""
        names = {reply.model for run in self.runs for one in run.samples for reply in one.replies}
        return sorted(filter(None, names))

    @property
    def has_samples(self) -> bool:
        return all(run.samples for run in self.runs)

    def require_samples(self) -> None:
        if bare := next((run for run in self.runs if not run.samples), None):
            raise CocogenError(
                f"{bare.source} has no sample log of {bare.signature.task}. Run lm_eval with --log_samples."
            )

    @property
    def is_stopped(self) -> bool:
        """Whether a race ended it before it had all of its examples."""
        return self.first.size < self.first.whole.size

    def require_whole(self) -> None:
        if self.is_stopped:
            raise CocogenError(
                f"A race stopped {self} before all {self.first.whole.size} examples. "
                "Give its command again without --race, which asks only for the rest."
            )

    def value(self, metric: str) -> float:
        return fmean(run.values[metric] for run in self.runs)

    def deviation(self, metric: str) -> float | None:
        return stdev(run.values[metric] for run in self.runs) if len(self.runs) > 1 else None

    def tokens(self, kind: str) -> float | None:
        return known_mean([run.tokens[kind] for run in self.runs])

    @cached_property
    def cost(self) -> float | None:
        """In dollars, for an example."""
        return known_mean([run.cost(sample) for run in self.runs for sample in run.samples])

    @cached_property
    def seconds(self) -> float | None:
        return known_mean([run.seconds(sample) for run in self.runs for sample in run.samples])

    @cached_property
    def flags(self) -> Counter[str]:
        return Counter(flag for run in self.runs for sample in run.samples for flag in sample.flags)

    @cached_property
    def ids(self) -> list[str]:
        return sorted(self.first.by_id, key=lambda name: (len(name), name))

    @cached_property
    def deal(self) -> tuple[int, ...]:
        """The prompt of each of `ids`, which no seed changes. Empty if they are not dealt out."""
        is_dealt = "prompts" in self.signature.options
        return tuple(self.first.by_id[name].draw for name in self.ids) if is_dealt else ()

    def pseudovalues(self, metric: Metric) -> Vector:
        """A row for each seed, and a column for each of `ids`."""
        if metric.name not in self._pseudovalues:
            rows = [[run.by_id[name].statistics[metric.name] for name in self.ids] for run in self.runs]
            self._pseudovalues[metric.name] = np.array([metric.pseudovalues(row) for row in rows])
        return self._pseudovalues[metric.name]

    def estimate(self, metric: Metric, less: Vector | None = None) -> Estimate:
        """`less` has a number to take off each example's score."""
        value, rows = self.value(metric.name), self.pseudovalues(metric)
        if less is not None:
            value, rows = value - float(less.mean()), rows - less
        # Benchmarks of one family have the same rows, so their noise is not independent.
        family = self.benchmark.family
        test_set = (family, self.signature.split, self.identity.test_ids)
        return Estimate.of(value, rows, test_set, (family, *self.seeds), self.deal)

    def _seen(self, metric: Metric) -> set[float]:
        if metric.name not in self._values:
            self._values[metric.name] = {metric.own_value(one) for run in self.runs for one in run.statistics(metric)}
        return self._values[metric.name]

    def bounds(self, metric: Metric) -> tuple[float, float]:
        """From 0 to the metric's scale, unless an example's own score shows that its range is another."""
        if metric.name == SKILL:
            return -math.inf, 1
        seen = self._seen(metric)
        has_top = metric.better != "nearer" and max(seen) <= metric.scale
        return 0 if min(seen) >= 0 else -math.inf, metric.scale if has_top else math.inf

    def score(self, metric: Metric) -> Difference:
        found, is_plain = self.estimate(metric).test(), metric.corpus is None and metric.name != SKILL
        if is_plain and self.bounds(metric) == (0, 1) and self._seen(metric) <= {0, 1}:
            return found.as_share(len(self.ids))
        return found.within(*self.bounds(metric))

    def on(self, ids: Collection[str]) -> "Series":
        """The same runs, on some of their examples."""
        return Series(tuple(run.on(ids) for run in self.runs))

    def __str__(self) -> str:
        shots = "" if self.signature.shots is None else f", {self.signature.shots} shots"
        return f"{self.signature.task} by {self.model} ({self.first.size} examples{shots})"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def gather(runs: Iterable[Run]) -> list[Series]:
    """Of two runs that are the same, the later one counts. So do seeds that sent the same prompts count once."""
    found = []
    for alike in grouped(runs, lambda run: run.whole.key(apart_from=SEED)).values():
        latest = []
        for repeats in grouped(alike, lambda run: run.identity.draw).values():
            *earlier, last = sorted(repeats, key=lambda run: run.date)
            latest.append(last)
            for run in earlier:
                task = run.signature.task
                logger.warning(
                    "%s: using %s, and not the earlier %s of the same prompts.", task, last.source, run.source
                )
        series = Series(tuple(sorted(latest, key=lambda run: run.signature.seed or 0)))
        # A race that was interrupted has asked some seeds further than others.
        shortest = min(latest, key=lambda run: run.size)
        found.append(series.on(shortest.by_id) if any(run.size > shortest.size for run in latest) else series)
    return sorted(found, key=lambda series: (series.signature.task, series.model, series.signature.shots or 0))
