"""What a benchmark provides. The rest of the package knows a benchmark by this class alone."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.figures import Figure, GraphFigure, Part
from cocogen_tasks.core.metric import Measurement, Metric, Statistic
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.core.validation import adapter
from cocogen_tasks.core.voting import commonest
from cocogen_tasks.files.examples import read_examples
from cocogen_tasks.files.fields import as_text, require
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.sources import Source

#: A learned metric. It scores (example, predicted structure) pairs, all in one call so that it can batch them.
Scorer = Callable[[Sequence[tuple[Example[Any, Any], Any]]], list[float]]


@dataclass(frozen=True)
class Rules:
    """What scoring needs besides the example."""

    #: The value of `cocogen_stance` that applies, if any does.
    stance: str | None = None
    #: The labels that an edge may have, if they are limited.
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


@dataclass(frozen=True)
class Published:
    """Scores that others have published, for a leaderboard's reference rows."""

    model: str
    setting: str
    format: str
    values: Mapping[str, float]
    source: str
    split: str
    stance: str | None = None


class Submission(ABC):
    """The file that a benchmark's official scorer takes."""

    #: The value of `cocogen_stance` that gives the file's examples, and the one by which the file is scored.
    stances: ClassVar[tuple[str, str] | None] = None

    @abstractmethod
    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        """By id, the structure, or None for a row that holds none."""

    @abstractmethod
    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        """With a row for every example of the split."""

    def content(self, structure: Any) -> Any:
        """What names a rating page that shows this answer. Saved ratings depend on it, so it never changes."""
        return repr(structure)


class Benchmark(ABC, Generic[Input, Structure]):
    """Its structures are frozen dataclasses. For a labelled graph, derive from `GraphBenchmark`."""

    name: ClassVar[str]
    #: The folder of its data, which two benchmarks may share. By default its name.
    family: ClassVar[str]
    #: Its place in tables.
    position: ClassVar[int] = 100
    input_type: ClassVar[type] = str
    structure_type: ClassVar[type]

    #: The fields of a record that make up the input, and those that hold the answer.
    input_fields: ClassVar[tuple[str, ...]] = ()
    answer_fields: ClassVar[tuple[str, ...]] = ()
    #: Where the examples are: pinned files by their name in the data folder, or else a folder of `train` and `test`.
    sources: ClassVar[Mapping[str, Source]] = {}
    data: ClassVar[Path | None] = None
    #: A few examples that need no download.
    sample: ClassVar[Path | None] = None
    #: A split may be a folder that holds a file of one of these names.
    nested_files: ClassVar[tuple[str, ...]] = ()
    splits: ClassVar[tuple[str, ...]] = ("train", "dev", "test")
    default_split: ClassVar[str] = "dev"
    #: Why the first rows of a split are no fair sample, if they are not.
    order_caution: ClassVar[str] = ""

    #: The task, in words that suit every format.
    statement: ClassVar[str] = ""
    shots: ClassVar[int] = 5
    #: Tokens for an answer: the same in every format, and well above the longest gold answer in any.
    budget: ClassVar[int] = 512
    #: docs/methods.md has how each was chosen.
    vote_share: ClassVar[float] = 0.4

    metrics: ClassVar[tuple[Metric, ...]]
    #: The metrics of ranks and of the gate.
    headline: ClassVar[tuple[str, ...]]
    #: The headline metric that `skill` rescales. By default the first.
    skill_from: ClassVar[str] = ""
    learned: ClassVar[tuple[str, ...]] = ()
    #: What its flags, kinds of mistake and learned metrics mean.
    glossary: ClassVar[Mapping[str, str]] = {}
    #: Its flags that cost an answer all of its score.
    forfeits: ClassVar[tuple[str, ...]] = ()
    #: What raters are asked.
    questions: ClassVar[Mapping[str, str]] = {
        "relevance": "Whose content fits the input better?",
        "correctness": "Whose answer is more right?",
    }
    submission: ClassVar[Submission | None] = None
    published: ClassVar[tuple[Published, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if hasattr(cls, "name") and not hasattr(cls, "family"):
            cls.family = cls.name

    # Records

    @abstractmethod
    def from_record(self, record: Record) -> tuple[Input, Structure]:
        """Raises `CocogenError` for a bad record."""

    @abstractmethod
    def to_record(self, given: Input, structure: Structure) -> Record:
        """The example in the schema of users' own data, which sample logs hold too."""

    def load(self, folder: Folder, split: str, stance: str) -> Split[Input, Structure]:
        """Reads a split, and raises one error that lists every problem in it."""
        columns = (*self.input_fields, *self.answer_fields)

        def convert(record: Record) -> tuple[Input, Structure]:
            require(record, *columns)
            return self.from_record(record)

        return Split(read_examples(folder.split_file(split, f"{split}.jsonl"), columns, convert))

    def released(self, code: str) -> tuple[Input, Structure]:
        """Reads one example of the paper's prompt file, `prompts/NAME.txt` among the sources."""
        raise CocogenError(f"{self.name} has no released prompt.")

    def structure_to_json(self, structure: Structure) -> Any:
        return adapter(self.structure_type).dump_python(structure, mode="json")

    def structure_from_json(self, content: Any) -> Structure:
        structure: Structure = adapter(self.structure_type).validate_python(content)
        return structure

    def fingerprint(self, example: Example[Input, Structure]) -> str:
        """Equal for two copies of one example, whatever their ids. The released prompts lower-case some text."""
        return json.dumps(self.to_record(example.input, example.gold), ensure_ascii=False).casefold()

    def checksum(self, examples: Iterable[Example[Input, Structure]], rules: Rules) -> str:
        """Of the content, so that it does not depend on how a file was saved."""
        content = [[example.id, self.to_record(example.input, example.gold)] for example in examples]
        return hashlib.sha256(json.dumps([content, sorted(rules.relations)]).encode()).hexdigest()

    # Inputs that have no answer

    def read_input(self, record: Record) -> Input:
        """By default the text of the one input field, or `input_type` with a text for each."""
        require(record, *self.input_fields)
        given: Input = self.input_type(*(as_text(name, record[name]) for name in self.input_fields))
        return given

    def input_records(self, path: Path) -> Iterable[tuple[int, Record]] | None:
        """For a file of inputs in a layout of the benchmark's own, its records with their lines."""
        return None

    def claims(self, given: Any) -> bool:
        """Whether an input to `generate`, or a record of one, is of this benchmark's kind."""
        if isinstance(given, Mapping):
            return any(name in given for name in self.input_fields)
        return self.input_type is not str and isinstance(given, self.input_type)

    def input_text(self, given: Input) -> str:
        """As a sentence encoder reads it."""
        if is_dataclass(given) and not isinstance(given, type):
            return " ".join(map(str, asdict(given).values()))
        return str(given)

    def title(self, given: Input) -> str:
        """What names an example in a list. Two examples with one title have the same input."""
        return self.input_text(given)

    def input_lines(self, given: Input) -> list[str]:
        """All that a rater needs to know of the input."""
        return [self.input_text(given)]

    def structure_text(self, structure: Structure) -> str:
        """As a sentence encoder reads it."""
        return json.dumps(self.structure_to_json(structure), ensure_ascii=False)

    # Instructions

    def instructions(self, rules: Rules) -> str:
        return self.statement

    def shape(self) -> tuple[Input, Structure]:
        """An example made of placeholders, which a format writes to show its shape."""
        raise CocogenError(f"{self.name} has no `shape`, so it needs shots or cocogen_instructions=brief.")

    # Scores

    @abstractmethod
    def nothing(self, given: Input) -> Structure:
        """What an unreadable completion is scored as."""

    @abstractmethod
    def measure(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Measurement: ...

    def metric(self, name: str) -> Metric:
        return {metric.name: metric for metric in self.metrics}[name]

    @property
    def main_metric(self) -> Metric:
        return self.metric(self.skill_from or self.headline[0])

    def main_statistic(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Statistic:
        """`skill` asks for it of every floor on the whole split, so a benchmark may have a quicker way."""
        return self.measure(example, predicted, rules).statistics[self.main_metric.name]

    def faults(self, given: Input, structure: Structure, rules: Rules) -> list[str]:
        """What is wrong with a structure, whatever the gold one is."""
        return []

    def mistakes(self, example: Example[Input, Structure], predicted: Structure) -> dict[str, int]:
        """How an answer is wrong, such as `{"reversed": 2}`. A report shares out the lost score by these counts."""
        return {}

    def count_nodes(self, structure: Structure) -> int:
        """An answer with too many is not scored."""
        return 0

    def floors(self, given: Input) -> dict[str, Structure]:
        """Answers that need no model, by name."""
        return {"no answer": self.nothing(given)}

    def load_learned(self, metric: str, model: str) -> Scorer:
        raise CocogenError(f"{self.name} has no learned metric {metric}.")

    def merits_learned(self, measurement: Measurement) -> bool:
        """Whether learned metrics look at this answer. Where they do not, they are 0."""
        return True

    def merge(self, given: Input, votes: Sequence[Structure], share: float) -> Structure:
        """One structure from two or more, whatever their order. By default the commonest."""
        written = {repr(vote): vote for vote in votes}
        return written[commonest(map(repr, votes))]

    # Drawings

    def figure(self, given: Input, structure: Structure) -> Figure:
        text = self.structure_text(structure)
        return GraphFigure((Part(text, text),), ())

    def view(self, example: Example[Input, Structure], predicted: Structure) -> tuple[Figure, Figure]:
        """The gold and the predicted figure, each marked where the scorer finds it to differ from the other."""
        gold, answer = self.figure(example.input, example.gold), self.figure(example.input, predicted)
        if isinstance(gold, GraphFigure) and isinstance(answer, GraphFigure):
            return gold.marked(answer, "missing"), answer.marked(gold, "extra")
        return gold, answer
