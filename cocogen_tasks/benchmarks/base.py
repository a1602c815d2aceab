"""The class that a benchmark's author derives from. Its first members are required, and the rest have defaults."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks.origin import Chosen, Origin, Rules, Split
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.figures import Figure, GraphFigure, Part
from cocogen_tasks.core.metric import Measurement, Metric, Statistic
from cocogen_tasks.core.options import Option
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.core.voting import commonest
from cocogen_tasks.files.examples import as_text, read_examples, require
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import Codec, Format
from cocogen_tasks.formats.codec import TypeCodec

#: It scores pairs of an example and a predicted structure, all in one call so that it can batch them.
LearnedMetric = Callable[[Sequence[tuple[Example[Any, Any], Any]]], list[float]]


@dataclass(frozen=True)
class Learned:
    """Metrics that need a model. Each has an option `NAME_model`."""

    names: tuple[str, ...]
    #: Loads a metric, given its name and the name of its model.
    load: Callable[[str, str], LearnedMetric]
    #: A metric that an answer must score on, for these to look at it. Else they are 0.
    only_with: str = ""


@dataclass(frozen=True)
class Specifics:
    """Settings that only a few of the built-in benchmarks need."""

    learned: Learned | None = None
    #: The flags that a run warns of when many answers have them, each with the end of that sentence.
    cautions: Mapping[str, str] = field(default_factory=dict)
    #: The flags that cost an answer all of its score.
    forfeits: tuple[str, ...] = ()
    #: The share of the votes that a part needs to be kept. docs/methods.md says how it was chosen.
    vote_share: float = 0.4
    #: The number of shots for a chat model, if that is not the benchmark's usual number.
    shots_in_chat: int | None = None


class Benchmark(ABC, Generic[Input, Structure]):
    """A set of examples, with the ways to write, score and draw their answers.

    docs/extending.md explains its members. For a labelled graph, derive from `GraphBenchmark`.
    """

    name: str
    #: A folder of `train` and `test`.
    data: Path | None = None
    input_fields: tuple[str, ...] = ()
    answer_fields: tuple[str, ...] = ()
    structure_type: type
    metrics: tuple[Metric, ...]
    headline: tuple[str, ...]

    @abstractmethod
    def from_record(self, record: Record) -> tuple[Input, Structure]:
        """Reads a row of the data as an input and its right answer."""

    @abstractmethod
    def to_record(self, given: Input, structure: Structure) -> Record:
        """Writes an input and its right answer as a row of the data."""

    @abstractmethod
    def nothing(self, given: Input) -> Structure:
        """Gives the empty answer."""

    @abstractmethod
    def measure(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Measurement:
        """Scores one answer in each of the benchmark's metrics."""

    # Data

    input_type: type = str
    tag_fields: tuple[str, ...] = ()
    shots_by: str = ""
    difficulty: str = ""
    options: tuple[Option, ...] = ()

    def configured(self, chosen: Chosen) -> Benchmark[Input, Structure]:
        return self

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Input, Structure]:
        """Reads a split, and raises one error that lists all of its problems. For shots, `chosen` is empty."""
        columns = (*self.input_fields, *self.answer_fields)

        def convert(record: Record) -> tuple[Input, Structure]:
            require(record, *self.input_fields)
            require(record, *self.answer_fields, may_be_empty=True)
            return self.from_record(record)

        return Split(read_examples(folder.split_file(split, f"{split}.jsonl"), columns, convert, self.tag_fields))

    def read_input(self, record: Record) -> Input:
        require(record, *self.input_fields)
        given: Input = self.input_type(*(as_text(name, record[name]) for name in self.input_fields))
        return given

    # Prompts

    shots: int = 5
    budget: int = 512
    statement: str = ""

    def shape(self) -> tuple[Input, Structure]:
        raise CocogenError(f"{self.name} has no `shape`, so it needs shots or cocogen_instructions=brief.")

    @cached_property
    def codec(self) -> Codec[Input, Structure]:
        return TypeCodec(self.input_type, self.structure_type)

    # Scores

    glossary: Mapping[str, str] = {}

    def floors(self, given: Input) -> dict[str, Structure]:
        return {"no answer": self.nothing(given)}

    def measure_unreadable(self, example: Example[Input, Structure], rules: Rules) -> Measurement:
        return self.measure(example, self.nothing(example.input), rules)

    def mistakes(self, example: Example[Input, Structure], predicted: Structure) -> dict[str, int]:
        return {}

    def faults(self, given: Input, structure: Structure, rules: Rules) -> list[str]:
        return []

    def merge(self, given: Input, votes: Sequence[Structure], share: float) -> Structure:
        return {repr(vote): vote for vote in votes}[commonest(map(repr, votes))]

    # Drawings

    questions: Mapping[str, str] = {
        "relevance": "Whose content fits the input better?",
        "correctness": "Whose answer is more right?",
    }

    def title(self, given: Input) -> str:
        return self.input_text(given)

    def input_lines(self, given: Input) -> list[str]:
        return [self.input_text(given)]

    def figure(self, given: Input, structure: Structure) -> Figure:
        text = self.structure_text(structure)
        return GraphFigure((Part(text, text),), ())

    def view(self, example: Example[Input, Structure], predicted: Structure) -> tuple[Figure, Figure]:
        gold, answer = self.figure(example.input, example.gold), self.figure(example.input, predicted)
        if isinstance(gold, GraphFigure) and isinstance(answer, GraphFigure):
            return gold.marked(answer, "missing"), answer.marked(gold, "extra")
        return gold, answer

    # What only built-in benchmarks set

    #: Where its data comes from, and what has been published on it.
    origin = Origin()
    #: The version of its tasks. It rises when their prompts or scores change.
    version: int = 1
    #: Formats that are written by hand. One that has a notation's name takes that notation's place.
    formats: tuple[type[Format[Any, Any]], ...] = ()

    specifics = Specifics()

    def claims(self, given: Any) -> bool:
        """Says whether an input to `generate`, or a record of one, is of this benchmark's kind."""
        if isinstance(given, Mapping):
            return any(name in given for name in self.input_fields)
        return self.input_type is not str and isinstance(given, self.input_type)

    def fingerprint(self, example: Example[Input, Structure]) -> str:
        """Gives a text that is equal for two copies of an example, whatever their ids and their case."""
        return json.dumps(self.to_record(example.input, example.gold), ensure_ascii=False).casefold()

    def main_statistic(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Statistic:
        """Scores an answer in the main metric alone. A benchmark may have a quicker way than `measure`."""
        return self.measure(example, predicted, rules).statistics[main_metric(self).name]

    def count_nodes(self, structure: Structure) -> int:
        """Counts an answer's nodes. An answer with too many is not scored."""
        return 0

    def input_text(self, given: Input) -> str:
        """Writes an input as plain text, for a sentence encoder or a title."""
        if is_dataclass(given) and not isinstance(given, type):
            return " ".join(map(str, asdict(given).values()))
        return str(given)

    def structure_text(self, structure: Structure) -> str:
        return json.dumps(to_jsonable_python(structure, fallback=str), ensure_ascii=False)


AnyBenchmark = Benchmark[Any, Any]


def main_metric(benchmark: AnyBenchmark) -> Metric:
    """Gives the first of the headline metrics, by which contestants are ranked and which `skill` rescales."""
    return next(metric for metric in benchmark.metrics if metric.name == benchmark.headline[0])


def family_of(benchmark: AnyBenchmark) -> str:
    return benchmark.origin.family or benchmark.name


def variants_of(benchmark: AnyBenchmark) -> dict[str, str]:
    """Gives each of its formats that is a variant of another, with that other's name."""
    return {form.name: form.variant_of for form in benchmark.formats if form.variant_of}
