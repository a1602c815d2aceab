"""One model's scored answers to one task, under one setting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.stored import structure_from_json, structure_to_json
from cocogen_tasks.core.metric import Metric, Statistic
from cocogen_tasks.core.prices import Price
from cocogen_tasks.runs.identity import Identity, checksum_of_ids
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import Floors, metrics_of
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.upgrading import VERSIONS


@dataclass(frozen=True)
class Summary:
    """What a results file says of a run, which is all that is known of one that kept no sample log."""

    size: int
    test_ids: str
    values: dict[str, float]
    errors: dict[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Race:
    """That a run was made in a race, and the examples that it would have had if nobody had stopped it."""

    size: int
    test_ids: str


@dataclass(frozen=True)
class Run:
    benchmark: AnyBenchmark
    signature: Signature
    samples: list[Sample]
    model: Model
    #: The model's name, with what tells it from others of that name among the runs that were read together.
    label: str = ""
    parameters: int | None = None
    floors: Floors = field(default_factory=dict)
    summary: Summary | None = None
    #: Whether `--limit` cut it to the first rows of its split.
    is_limited: bool = False
    #: Of the files that it was read from.
    format_version: int = VERSIONS["signature"]
    #: Whether its log held no structures, so that they are a later reader's than its scores.
    is_read_again: bool = False
    #: The file that it was read from, and when it was last asked for.
    source: str = ""
    date: float = 0.0
    price: Price | None = None
    race: Race | None = None
    #: Its first prompt, as `Prompter.first_prompt` gives it.
    prompt: dict[str, Any] | None = None
    #: Its answers to rows with no gold, which have no statistics.
    unlabelled: Sequence[Sample] = ()
    #: Those that were added after it was scored, such as one field's.
    more_metrics: tuple[Metric, ...] = ()

    @cached_property
    def identity(self) -> Identity:
        ids = self.summary.test_ids if self.summary else checksum_of_ids(self.by_id)
        return Identity(self.model, self.signature, self.size, ids)

    @cached_property
    def whole(self) -> Identity:
        """The identity that it would have had if no race had stopped it."""
        return replace(self.identity, size=self.race.size, test_ids=self.race.test_ids) if self.race else self.identity

    def on(self, ids: Collection[str]) -> "Run":
        return replace(self, samples=[sample for sample in self.samples if sample.example.id in ids])

    @cached_property
    def metrics(self) -> list[Metric]:
        """Those that it has values for: a baseline file keeps only some."""
        held = self.summary.values if self.summary else self.samples[0].statistics
        every = metrics_of(self.benchmark, self.signature.options.get("learned", ()))
        return [metric for metric in (*every, *self.more_metrics) if metric.name in held]

    @property
    def size(self) -> int:
        return self.summary.size if self.summary else len(self.samples)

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

    def stderr(self, metric: Metric) -> float | None:
        if self.summary:
            return self.summary.errors.get(metric.name)
        is_dealt = "prompts" in self.signature.options
        return metric.stderr(self.statistics(metric), [one.draw for one in self.samples] if is_dealt else None)

    @cached_property
    def tokens(self) -> dict[str, float | None]:
        """For each example, by kind. A mean is unknown unless every example's count is known."""
        counts = {kind: [one.tokens(kind) for one in self.samples] for kind in ("prompt", "answer", "reasoning")}
        return {kind: known_mean(own) for kind, own in counts.items()}

    def seconds(self, sample: Sample) -> float | None:
        return known_sum([reply.seconds for reply in sample.replies])

    def cost(self, sample: Sample) -> float | None:
        """In dollars, of all its votes. None without a price, or without the server's counts."""
        each = (
            one.dollars if one.dollars is not None or not self.price else one.cost(self.price) for one in sample.replies
        )
        return known_sum(list(each))

    def structure(self, sample: Sample) -> Any:
        """The one that was scored, or None."""
        return None if sample.prediction is None else structure_from_json(self.benchmark, sample.prediction)

    def gold(self, sample: Sample) -> Any:
        return structure_to_json(self.benchmark, sample.example.gold)


def known_sum(values: list[Any]) -> float | None:
    return sum(values) if values and None not in values else None


def known_mean(values: list[Any]) -> float | None:
    return fmean(values) if values and None not in values else None
