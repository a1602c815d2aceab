"""Runs that differ in nothing but their seed, and whether two such series can be compared."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks import Benchmark
from cocogen_tasks.errors import CocogenError
from cocogen_tasks.metrics.base import Metric, Vector
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.signature import Signature

logger = logging.getLogger(__name__)


def test_set(run: Run) -> dict[str, Any]:
    """Two runs are comparable when this is equal."""
    signature = run.signature
    return {
        "benchmark": signature.benchmark,
        "split": signature.split,
        "stance protocol": signature.stance,
        "data checksum": signature.data_checksum,
        "test ids": f"{run.size} examples, {run.test_ids[:12]}",
    }


def settings(run: Run) -> dict[str, Any]:
    """What else shapes a score, apart from the model, the format and the seed."""
    signature = run.signature
    options = {name: value for name, value in signature.options.items() if name not in ("stance", "data")}
    return {
        "task version": signature.task_version,
        "shots": signature.shots,
        "training examples": signature.examples_checksum and signature.examples_checksum[:12],
        **options,
        **{name: value for name, value in (signature.generation or {}).items() if name != "until"},
        "chat template": signature.chat_template,
        "examples as turns": signature.fewshot_as_multiturn,
        "system instruction": signature.system_instruction,
    }


def differences(a: dict[str, Any], b: dict[str, Any]) -> list[str]:
    return [f"{name}: {a.get(name)} against {b.get(name)}" for name in a | b if a.get(name) != b.get(name)]


def frozen(*parts: Any) -> str:
    return json.dumps(parts, sort_keys=True)


@dataclass(frozen=True, eq=False)
class Series:
    runs: tuple[Run, ...]

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def signature(self) -> Signature:
        return self.first.signature

    @property
    def benchmark(self) -> Benchmark[Any, Any]:
        return self.first.benchmark

    @property
    def model(self) -> str:
        return self.first.model

    @property
    def seeds(self) -> list[int | None]:
        return [run.signature.seed for run in self.runs]

    @property
    def shots_used(self) -> list[int]:
        return sorted({int(count) for run in self.runs for count in run.signature.shots_used or ()})

    @property
    def has_samples(self) -> bool:
        return all(run.samples for run in self.runs)

    def require_samples(self) -> None:
        if bare := next((run for run in self.runs if not run.samples), None):
            raise CocogenError(
                f"{bare.source} has no sample log of {bare.signature.task}. Run lm_eval with --log_samples."
            )

    def value(self, metric: str) -> float:
        return fmean(run.values[metric] for run in self.runs)

    def deviation(self, metric: str) -> float | None:
        return stdev(run.values[metric] for run in self.runs) if len(self.runs) > 1 else None

    @property
    def ids(self) -> list[str]:
        return sorted(self.first.by_id, key=lambda name: (len(name), name))

    def pseudovalues(self, metric: Metric) -> Vector:
        """A row for each seed, and a column for each of `ids`."""
        ids = self.ids
        return np.array(
            [metric.pseudovalues([run.by_id[name].statistics[metric.name] for name in ids]) for run in self.runs]
        )

    def __str__(self) -> str:
        shots = "" if self.signature.shots is None else f", {self.signature.shots} shots"
        return f"{self.signature.task} by {self.model} ({self.first.size} examples{shots})"


def grouped(items: Iterable[Any], key: Callable[[Any], Hashable]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def gather(runs: Iterable[Run]) -> list[Series]:
    """Of two runs with the same settings and seed, the later one counts."""
    found = []
    for alike in grouped(
        runs, lambda run: frozen(run.model, run.signature.task, test_set(run), settings(run))
    ).values():
        latest = []
        for repeats in grouped(alike, lambda run: run.signature.seed).values():
            *earlier, last = sorted(repeats, key=lambda run: run.date)
            latest.append(last)
            for run in earlier:
                logger.warning("%s: using %s, and not the earlier %s.", run.signature.task, last.source, run.source)
        found.append(Series(tuple(sorted(latest, key=lambda run: run.signature.seed or 0))))
    return sorted(found, key=lambda series: (series.signature.task, series.model, series.signature.shots or 0))


def require_comparable(a: Series, b: Series) -> None:
    if found := differences(test_set(a.first), test_set(b.first)):
        raise CocogenError(f"{a} and {b} are not comparable. They differ in {'; '.join(found)}.")


def variant(series: Series) -> str:
    """Equal for the formats of one experiment."""
    shared = {name: value for name, value in settings(series.first).items() if name != "task version"}
    return frozen(shared, test_set(series.first))


def pair_up(left: Sequence[Series], right: Sequence[Series], *, same_task: bool) -> list[tuple[Series, Series]]:
    """Matches the series of each benchmark by as little as tells them apart. Those with no match are left out."""
    keys: list[Callable[[Series], Hashable]] = [
        lambda series: same_task and series.signature.task,
        lambda series: series.signature.task,
        lambda series: (series.signature.task, series.signature.shots),
        lambda series: (series.signature.task, variant(series)),
        lambda series: (series.signature.task, variant(series), series.model),
    ]
    pairs = []
    for benchmark, ours in grouped(left, lambda series: series.benchmark.name).items():
        theirs = [series for series in right if series.benchmark.name == benchmark]
        matched = ([grouped(side, key) for side in (ours, theirs)] for key in keys)
        a, b = next(sides for sides in matched if all(len(one) == 1 for side in sides for one in side.values()))
        pairs += [(a[key][0], b[key][0]) for key in a if key in b]
    return pairs


def pair_formats(found: Sequence[Series], first: str, second: str) -> list[tuple[Series, Series]]:
    """For each model and benchmark, the two formats under the same settings, or else the only two that there are."""
    pairs = []
    for own in grouped(found, lambda series: (series.benchmark.name, series.model)).values():
        a, b = ([series for series in own if series.signature.format == form] for form in (first, second))
        if len(a) == len(b) == 1:
            pairs.append((a[0], b[0]))
        else:
            pairs += [(x, y) for x in a for y in b if variant(x) == variant(y)]
    return pairs
