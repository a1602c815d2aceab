"""Runs that differ in nothing but their seed."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric, Vector
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.prompting.planning import as_shots
from cocogen_tasks.prompting.shots import gist
from cocogen_tasks.runs.run import Run, known_mean
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Sample

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Series:
    """The runs of one contestant on one test set, which differ only in their seed."""

    runs: tuple[Run, ...]
    _pseudovalues: dict[str, Vector] = field(default_factory=dict, repr=False)
    _values: dict[str, set[float]] = field(default_factory=dict, repr=False)

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def date(self) -> float:
        return max(run.date for run in self.runs)

    @cached_property
    def setting(self) -> str:
        """A key that is equal for the series of one experiment, whatever their models and formats."""
        its_signature = self.signature
        return frozen(its_signature.test_set, self.first.selection, its_signature.settings, its_signature.contents)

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
    def name(self) -> str:
        """The name that tells this contestant from all others, and that the commands take."""
        return self.first.unique_name

    @property
    def seeds(self) -> list[int | None]:
        return [run.signature.seed for run in self.runs]

    @property
    def prompts(self) -> int:
        """The number of different draws of shots behind it."""
        return len({run.signature.prompt_seed for run in self.runs}) * max(len(set(self.prompt_of_each)), 1)

    @property
    def shots_used(self) -> list[int]:
        return sorted({int(count) for run in self.runs for count in run.signature.shots_used or ()})

    @cached_property
    def served_as(self) -> list[str]:
        """The names that a server gave the model."""
        names = {reply.model for run in self.runs for sample in run.samples for reply in sample.replies}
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
    def whole_size(self) -> int:
        """The number of examples that it would have had if no race had stopped it."""
        return self.first.race.size if self.first.race else self.first.size

    @property
    def is_stopped(self) -> bool:
        """Whether a race ended it before it had all of its examples."""
        return self.first.size < self.whole_size

    def require_whole(self) -> None:
        if self.is_stopped:
            raise CocogenError(
                f"A race stopped {self} before all {self.whole_size} examples. "
                "Give its command again without --race, which asks only for the rest."
            )

    def value(self, metric: str) -> float:
        return fmean(run.values[metric] for run in self.runs)

    def deviation(self, metric: str) -> float | None:
        return stdev(run.values[metric] for run in self.runs) if len(self.runs) > 1 else None

    def tokens(self, kind: str) -> float | None:
        return known_mean([run.tokens[kind] for run in self.runs])

    @property
    def answers(self) -> int:
        """The number of its answers, over all seeds."""
        return sum(run.size for run in self.runs)

    @property
    def with_thinking(self) -> int:
        return sum(run.with_thinking for run in self.runs)

    @cached_property
    def cost(self) -> float | None:
        """The dollars that an example takes."""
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

    @cached_property
    def copies(self) -> tuple[int, ...]:
        """A number for each of `ids`, which is equal for rows whose inputs differ at most in case and punctuation."""
        numbers: dict[str, int] = {}
        samples = (self.first.by_id[name] for name in self.ids)
        return tuple(numbers.setdefault(_input_key(sample), len(numbers)) for sample in samples)

    def pseudovalues(self, metric: Metric) -> Vector:
        """Gives the pseudovalues, with a row for each seed and a column for each of `ids`."""
        if metric.name not in self._pseudovalues:
            rows = [[run.by_id[name].statistics[metric.name] for name in self.ids] for run in self.runs]
            self._pseudovalues[metric.name] = np.array([metric.pseudovalues(row) for row in rows])
        return self._pseudovalues[metric.name]

    def scores_of_each(self, metric: Metric) -> Vector:
        """Gives each of `ids` its own score, as the mean over the seeds."""
        rows = [[metric.own_value(run.by_id[name].statistics[metric.name]) for name in self.ids] for run in self.runs]
        return np.asarray(np.mean(rows, axis=0))

    def own_scores(self, metric: Metric) -> set[float]:
        """Gives the different scores that its examples have."""
        if metric.name not in self._values:
            self._values[metric.name] = {
                metric.own_value(statistic) for run in self.runs for statistic in run.statistics(metric)
            }
        return self._values[metric.name]

    def on(self, ids: Collection[str]) -> "Series":
        """Gives the same runs, on some of their examples."""
        return Series(tuple(run.on(ids) for run in self.runs))

    def among(self, ids: Collection[str]) -> "Series":
        """Gives the same runs, as if there were no other examples. Unlike `on`, this shortens their race too."""
        race = self.first.race and self.first.race.among(ids)
        return self.on(ids).changed(race=race)

    def changed(self, **fields: Any) -> "Series":
        return Series(tuple(replace(run, **fields) for run in self.runs))

    def __str__(self) -> str:
        shots = "" if self.signature.shots is None else f", {as_shots(self.signature.shots)}"
        return f"{self.signature.task} by {self.model} ({self.first.size} examples{shots})"


def _input_key(sample: Sample) -> str:
    """Gives a key that is equal for copies of an input. A baseline holds no inputs, and may hold no checksums."""
    if isinstance(given := sample.example.input, str):
        return gist(given)
    return str(sample.content[0]) if sample.content else sample.example.id


def group_by_seed(runs: Iterable[Run]) -> list[Series]:
    """Groups the runs that differ only in their seed. A trial on some rows gives way to a run that has those too."""
    found = []
    for version in grouped(runs, lambda run: (run.label, run.version_key, frozen(run.signature.test_set))).values():
        its_series = [_pooled(newest(alike)) for alike in grouped(version, lambda run: run.selection).values()]
        found += [series for series in its_series if not any(_is_a_trial_of(series, other) for other in its_series)]
    return sorted(found, key=lambda series: (series.signature.task, series.model, series.signature.shots or 0))


def newest(runs: Iterable[Run]) -> list[Run]:
    """Keeps the newest of the runs that sent the same requests, so that seeds which change nothing count once."""
    kept = []
    alike = grouped(runs, lambda run: (run.called, run.version_key, run.data_key, run.selection, run.signature.draw))
    for repeats in alike.values():
        *earlier, last = sorted(repeats, key=lambda run: run.date)
        kept.append(last)
        for run in (run for run in earlier if not run.command):
            task = run.signature.task
            logger.warning("%s: using %s, and not the earlier %s of the same prompts.", task, last.source, run.source)
    return kept


def _pooled(runs: Sequence[Run]) -> Series:
    """Pools the seeds that have the rows of the last to be run. One that was not run since the data grew has not."""
    last = max(runs, key=lambda run: (run.date, run.size))
    raced = [run for run in runs if run.race and run.race == last.race]
    # A race that was interrupted has asked some seeds further than others.
    shortest = min([last, *raced], key=lambda run: run.size)
    its_runs = [
        replace(run if run.size == shortest.size else run.on(shortest.by_id), race=last.race)
        for run in runs
        if run.test_ids == shortest.test_ids or (shortest.samples and run.by_id.keys() >= shortest.by_id.keys())
    ]
    return Series(tuple(sorted(its_runs, key=lambda run: run.signature.seed or 0)))


def _is_a_trial_of(series: Series, other: Series) -> bool:
    is_selected = series.first.selection and series.has_samples and not other.is_stopped
    return bool(is_selected) and series.first.by_id.keys() < other.first.by_id.keys()
