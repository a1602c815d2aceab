"""What every benchmark provides."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic

from cocogen_tasks.benchmarks.folders import Folder
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record, read_id, read_records
from cocogen_tasks.metrics.base import Measurement, Metric
from cocogen_tasks.structures import Example, Input, Structure


@dataclass(frozen=True)
class Rules:
    """What scoring needs besides the example. Only ExplaGraphs has any."""

    stance: str | None = None
    relations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split(Generic[Input, Structure]):
    examples: Sequence[Example[Input, Structure]]
    rules: Rules = field(default_factory=Rules)
    #: Ids that are never drawn as shots.
    flawed: frozenset[str] = frozenset()

    @cached_property
    def by_id(self) -> dict[str, Example[Input, Structure]]:
        return {example.id: example for example in self.examples}


class Benchmark(ABC, Generic[Input, Structure]):
    name: ClassVar[str]
    #: The folder of its data. The two proScript benchmarks share one.
    family: ClassVar[str]
    splits: ClassVar[tuple[str, ...]]
    default_split: ClassVar[str] = "dev"
    shots: ClassVar[int]
    #: Tokens for an answer: the same in every format, and well above the longest gold answer in any.
    budget: ClassVar[int]
    #: docs/voting.md has how each was chosen.
    vote_share: ClassVar[float] = 0.4
    metrics: ClassVar[tuple[Metric, ...]]
    headline: ClassVar[tuple[str, ...]]
    learned: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def load(self, folder: Folder, split: str, stance: str) -> Split[Input, Structure]:
        """Reads a split, and raises one error that lists every problem in it."""

    @abstractmethod
    def released(self, code: str) -> tuple[Input, Structure]:
        """Reads one example of the authors' prompt file."""

    @abstractmethod
    def to_record(self, given: Input, structure: Structure) -> Record:
        """The example in the schema of users' own data, which sample logs hold too."""

    @abstractmethod
    def from_record(self, record: Record) -> tuple[Input, Structure]: ...

    @abstractmethod
    def nothing(self, given: Input) -> Structure:
        """What an unreadable completion is scored as."""

    @abstractmethod
    def count_nodes(self, structure: Structure) -> int: ...

    @abstractmethod
    def measure(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Measurement: ...

    @abstractmethod
    def floors(self, given: Input) -> dict[str, Structure]:
        """Answers that need no model, by name."""

    def merits_learned(self, measurement: Measurement) -> bool:
        """Whether learned metrics look at this answer. Where they do not, they are 0."""
        return True

    def fingerprint(self, example: Example[Input, Structure]) -> str:
        """Equal for two copies of one example, whatever their ids. The released prompts lower-case some text."""
        return json.dumps(self.to_record(example.input, example.gold), ensure_ascii=False).casefold()

    def checksum(self, examples: Iterable[Example[Input, Structure]], rules: Rules) -> str:
        """Of the content, so that it does not depend on how a file was saved."""
        content = [[example.id, self.to_record(example.input, example.gold)] for example in examples]
        return hashlib.sha256(json.dumps([content, sorted(rules.relations)]).encode()).hexdigest()


def read_examples(
    path: Path, columns: Sequence[str], convert: Callable[[Record], tuple[Input, Structure]]
) -> list[Example[Input, Structure]]:
    problems = Problems()
    return gather_examples(path, read_records(path, columns, problems), convert, problems)


def gather_examples(
    path: Path,
    records: Iterable[tuple[int, Record]],
    convert: Callable[[Record], tuple[Input, Structure]],
    problems: Problems,
) -> list[Example[Input, Structure]]:
    """An example's id is its `id` field, or else its position from 0."""
    examples: list[Example[Any, Any]] = []
    lines: dict[str, int] = {}
    with problems.at():
        for position, (line, record) in enumerate(records):
            with problems.at(f"{path}, line {line}"):
                name = str(position) if record.get("id") in (None, "") else read_id(record["id"])
                if lines.setdefault(name, line) != line:
                    raise CocogenError(f"the id {name!r} is on line {lines[name]} too.")
                examples.append(Example(name, *convert(record)))
    problems.raise_any()
    if not examples:
        raise CocogenError(f"{path} holds no examples.")
    return examples
