"""One model's scored answers to one task, under one setting."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from statistics import fmean
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.stored import structure_from_json, structure_to_json
from cocogen_tasks.benchmarks.with_fields import judgements_of
from cocogen_tasks.core.metric import Metric, Statistic
from cocogen_tasks.core.replies import Price
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.runs.test_sets import TestSet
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
    """The examples of a race, in the order in which they are asked, and their number after each round."""

    #: The id of each, and a checksum of its input.
    rows: tuple[tuple[str, str], ...]
    rounds: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.rows)

    def first(self, size: int | None = None) -> set[str]:
        """Gives the ids of so many of its first examples, or of all."""
        return {name for name, _ in self.rows[:size]}

    def among(self, ids: Collection[str]) -> Race:
        """Gives the same race without the other examples. A round that is left with none is gone."""
        counts = [0, *accumulate(name in ids for name, _ in self.rows)]
        rounds = dict.fromkeys(filter(None, (counts[size] for size in self.rounds)))
        return Race(tuple(row for row in self.rows if row[0] in ids), tuple(rounds))


@dataclass(frozen=True)
class Run:
    """One model's scored answers to one task, under one setting."""

    benchmark: AnyBenchmark
    signature: Signature
    samples: list[Sample]
    model: Model
    #: What the user has called the model, if anything.
    name: str = ""
    parameters: int | None = None
    floors: Floors = field(default_factory=dict)
    summary: Summary | None = None
    price: Price | None = None
    #: Its first prompt, as `Prompter.first_prompt` gives it.
    prompt: dict[str, Any] | None = None

    # Its examples

    #: The user's own rows and labels that it is of.
    test_set: TestSet | None = None
    #: Equal for runs that `--limit` or `--subset` cut to the same rows. Empty for a run that was meant to have all.
    selection: str = ""
    #: Whether `--limit` cut it to the first rows of its split.
    is_limited: bool = False
    #: The number of rows that it was meant to have, if it lacks some, as a log may.
    out_of: int | None = None
    race: Race | None = None
    #: Its answers to rows with no gold, which have no statistics.
    unlabelled: Sequence[Sample] = ()
    #: Its answers to rows that have left the test set, and may come back.
    gone: Sequence[Sample] = ()

    # Its history

    #: The file that it was read from.
    source: str = ""
    #: When it was first asked for, and when last.
    made: float = 0.0
    date: float = 0.0
    #: A checksum of the flags that `cocogen run` was given for it. Empty for a run of a plain `lm_eval`.
    command: str = ""
    #: A checksum of the labels that it was scored on.
    scored_on: str = ""
    #: Equal for a job that would send the same requests and score them alike, if `peers` allow it the same shots.
    stamp: str = ""
    peers: Sequence[str] = ()
    #: False for one that has been begun, and has no scores yet.
    is_finished: bool = True
    #: Of the files that it was read from.
    format_version: int = VERSIONS["signature"]
    #: Whether its log held no structures, so that they are a later reader's than its scores.
    is_read_again: bool = False
    #: Whether it is from a baseline file, which holds no examples and no answers.
    is_baseline: bool = False

    # What reading it beside other runs has shown

    #: The model's name in tables, with what tells it from others of that name.
    label: str = ""
    #: The name that tells it from all other contestants, if `contestant` does not. The commands take it.
    longer_name: str = ""
    #: The output folder that it was found in.
    home: str = ""
    #: Its number among the versions of its contestant, from 1.
    version: int = 1
    #: The number of wordings that its prompt has had on its test set, up to this version.
    wordings: int = 1
    #: Whether a later version of its contestant has taken its place.
    is_replaced: bool = False
    #: What it lacks to stand for its name, though no later version does either.
    objection: str = ""
    #: What a comparison with it has to say.
    notes: tuple[str, ...] = ()
    #: Those that were added after it was scored, such as one field's.
    more_metrics: tuple[Metric, ...] = ()
    #: Those of its schema's fields on which it can't be compared with another run.
    left_out_fields: frozenset[str] = frozenset()

    @property
    def called(self) -> str:
        return self.name or self.model.name

    @property
    def contestant(self) -> str:
        """The name of its model and its format, which all of its versions share."""
        return f"{self.called}/{self.signature.format}"

    @property
    def unique_name(self) -> str:
        return self.longer_name or self.contestant

    @cached_property
    def version_key(self) -> str:
        """A key that is equal for runs that asked one model in one way, whatever their seeds, rows and labels."""
        its_signature = self.signature
        return digest(
            vars(self.model),
            its_signature.settings,
            its_signature.contents,
            its_signature.wording,
            its_signature.revision,
        )

    @property
    def answers_key(self) -> tuple[str, int | None]:
        """A key that is equal for runs with the very same answers, which are no second opinion on each other."""
        return self.version_key, self.signature.draw

    @property
    def data_key(self) -> str:
        """A key that is equal for the runs of one test set, also after its labels were corrected."""
        return self.test_set.key if self.test_set else frozen(self.signature.test_set)

    @cached_property
    def test_ids(self) -> str:
        return self.summary.test_ids if self.summary else checksum_of_ids(self.by_id)

    def with_its_judgements(self) -> Run:
        """Tells its benchmark what the user's comparers said of its samples, so that they are shown as scored."""
        if judgements := judgements_of(self.benchmark):
            for sample in self.samples:
                judgements.known.update(sample.judged or {})
        return self

    def on(self, ids: Collection[str]) -> Run:
        return replace(self, samples=[sample for sample in self.samples if sample.example.id in ids])

    @cached_property
    def metrics(self) -> list[Metric]:
        """The metrics that it has values for. A baseline file keeps only some."""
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
        return metric.stderr(self.statistics(metric), [sample.draw for sample in self.samples] if is_dealt else None)

    @cached_property
    def tokens(self) -> dict[str, float | None]:
        """The mean tokens of an example, by kind. A mean is unknown unless every example's count is known."""
        counts = {kind: [sample.tokens(kind) for sample in self.samples] for kind in ("prompt", "answer", "reasoning")}
        return {kind: known_mean(counted) for kind, counted in counts.items()}

    @cached_property
    def with_thinking(self) -> int:
        """The number of its answers that had thinking."""
        return sum(sample.has_thinking(self.signature.think_end_token) for sample in self.samples)

    def seconds(self, sample: Sample) -> float | None:
        return known_sum([reply.seconds for reply in sample.replies])

    def cost(self, sample: Sample) -> float | None:
        """Gives the dollars that a sample's votes took, or None without a price or the server's counts."""
        each = (
            reply.dollars if reply.dollars is not None or not self.price else reply.cost(self.price)
            for reply in sample.replies
        )
        return known_sum(list(each))

    def structure(self, sample: Sample) -> Any:
        """Gives the structure that was scored in a sample, or None."""
        return None if sample.prediction is None else structure_from_json(self.benchmark, sample.prediction)

    def gold(self, sample: Sample) -> Any:
        return structure_to_json(self.benchmark, sample.example.gold)


def checksum_of_ids(ids: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def selection_of(subset: int | None, size: int, limit: int | None) -> str:
    """Says how a run's rows were chosen, where `subset` has left `size` rows. One that takes all rows is no choice."""
    parts = {f"subset {subset}": subset == size, f"first {limit}": limit is not None and limit < size}
    return ", ".join(text for text, holds in parts.items() if holds)


def by_their_ids(samples: Iterable[Sample]) -> list[Sample]:
    """Puts samples in the order that every run has, whichever way it was made."""
    return sorted(samples, key=lambda sample: (len(sample.example.id), sample.example.id))


def known_sum(values: list[Any]) -> float | None:
    return sum(values) if values and None not in values else None


def known_mean(values: list[Any]) -> float | None:
    return fmean(values) if values and None not in values else None
