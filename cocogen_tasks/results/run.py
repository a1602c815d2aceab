"""One model's scored answers to one task, under one setting."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS, Benchmark
from cocogen_tasks.metrics.base import CUT_OFF, PARSED, Metric, Statistic
from cocogen_tasks.results.scoring import Sample
from cocogen_tasks.results.signature import Signature


@dataclass(frozen=True)
class Run:
    """A run that kept no sample log has no `samples`, and only the `reported` values."""

    signature: Signature
    samples: list[Sample]
    model: str = ""
    reported: dict[str, float] = field(default_factory=dict)

    @property
    def benchmark(self) -> Benchmark[Any, Any]:
        return BENCHMARKS[self.signature.benchmark]

    @property
    def metrics(self) -> list[Metric]:
        return [*self.benchmark.metrics, *map(Metric, self.signature.options.get("learned", ())), PARSED, CUT_OFF]

    def statistics(self, metric: Metric) -> list[Statistic]:
        return [sample.statistics[metric.name] for sample in self.samples]

    @cached_property
    def values(self) -> dict[str, float]:
        if not self.samples:
            return self.reported
        return {metric.name: metric.value(self.statistics(metric)) for metric in self.metrics}
