"""Runs that differ in nothing but their seed."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric, Vector
from cocogen_tasks.prompting.planning import as_shots
from cocogen_tasks.runs.identity import SEED, Identity
from cocogen_tasks.runs.run import Run, known_mean
from cocogen_tasks.runs.signature import Signature

logger = logging.getLogger(__name__)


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
    def benchmark(self) -> AnyBenchmark:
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
        return len({run.identity.prompt_seed for run in self.runs}) * max(len(set(self.prompt_of_each)), 1)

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
    def prompt_of_each(self) -> tuple[int, ...]:
        """The prompt of each of `ids`, which no seed changes. Empty if they are not dealt out."""
        is_dealt = "prompts" in self.signature.options
        return tuple(self.first.by_id[name].draw for name in self.ids) if is_dealt else ()

    def pseudovalues(self, metric: Metric) -> Vector:
        """A row for each seed, and a column for each of `ids`."""
        if metric.name not in self._pseudovalues:
            rows = [[run.by_id[name].statistics[metric.name] for name in self.ids] for run in self.runs]
            self._pseudovalues[metric.name] = np.array([metric.pseudovalues(row) for row in rows])
        return self._pseudovalues[metric.name]

    def own_scores(self, metric: Metric) -> set[float]:
        """Those that its examples have."""
        if metric.name not in self._values:
            self._values[metric.name] = {metric.own_value(one) for run in self.runs for one in run.statistics(metric)}
        return self._values[metric.name]

    def on(self, ids: Collection[str]) -> "Series":
        """The same runs, on some of their examples."""
        return Series(tuple(run.on(ids) for run in self.runs))

    def __str__(self) -> str:
        shots = "" if self.signature.shots is None else f", {as_shots(self.signature.shots)}"
        return f"{self.signature.task} by {self.model} ({self.first.size} examples{shots})"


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
