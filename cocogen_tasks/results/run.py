"""One model's scored answers to one task, under one setting."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS, Benchmark
from cocogen_tasks.metrics.base import CUT_OFF, PARSED, Metric, Statistic
from cocogen_tasks.results.floors import Floors
from cocogen_tasks.results.scoring import Sample
from cocogen_tasks.results.signature import Signature


def checksum_of_ids(ids: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


@dataclass(frozen=True)
class Summary:
    """What a results file says of a run, which is all that is known of one that kept no sample log."""

    size: int
    test_ids: str
    values: dict[str, float]


@dataclass(frozen=True)
class Run:
    signature: Signature
    samples: list[Sample]
    model: str = ""
    #: Those that can change an answer, such as `revision` and `dtype`. No credential is among them.
    model_arguments: dict[str, str] = field(default_factory=dict)
    parameters: int | None = None
    floors: Floors = field(default_factory=dict)
    summary: Summary | None = None
    #: The file that it was read from, and when it was made.
    source: str = ""
    date: float = 0.0

    @property
    def benchmark(self) -> Benchmark[Any, Any]:
        return BENCHMARKS[self.signature.benchmark]

    @property
    def metrics(self) -> list[Metric]:
        """Those that it has values for: a baseline file keeps only some."""
        every = [*self.benchmark.metrics, *map(Metric, self.signature.options.get("learned", ())), PARSED, CUT_OFF]
        held = self.summary.values if self.summary else self.samples[0].statistics
        return [metric for metric in every if metric.name in held]

    @property
    def size(self) -> int:
        return self.summary.size if self.summary else len(self.samples)

    @cached_property
    def test_ids(self) -> str:
        return self.summary.test_ids if self.summary else checksum_of_ids(one.example.id for one in self.samples)

    @cached_property
    def by_id(self) -> dict[str, Sample]:
        return {sample.example.id: sample for sample in self.samples}

    def statistics(self, metric: Metric) -> list[Statistic]:
        return [sample.statistics[metric.name] for sample in self.samples]

    @cached_property
    def values(self) -> dict[str, float]:
        if self.summary:
            return self.summary.values
        return {metric.name: metric.value(self.statistics(metric)) for metric in self.metrics}
