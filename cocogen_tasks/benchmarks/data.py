"""The part of a benchmark that knows its examples: where they are, and what they are as records."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from cocogen_tasks.benchmarks.declaration import Declaration
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.core.validation import adapter
from cocogen_tasks.files.examples import read_examples
from cocogen_tasks.files.fields import as_text, require
from cocogen_tasks.files.folders import Folder, OwnFolder
from cocogen_tasks.files.records import Record, is_json
from cocogen_tasks.files.sources import Source

#: The values of a benchmark's own options, by name.
Chosen = Mapping[str, Any]


@dataclass(frozen=True)
class Rules:
    """What scoring needs besides the example."""

    #: The benchmark's options that came out otherwise than they were chosen, or that scoring looks at.
    settled: tuple[tuple[str, Any], ...] = ()
    #: The labels that an edge may have, if they are limited.
    relations: tuple[str, ...] = ()
    #: The groups of the split's examples, for a metric that is a mean over them.
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split(Generic[Input, Structure]):
    examples: Sequence[Example[Input, Structure]]
    rules: Rules = field(default_factory=Rules)
    #: Ids that are never drawn as shots.
    flawed: frozenset[str] = frozenset()

    @cached_property
    def by_id(self) -> dict[str, Example[Input, Structure]]:
        return {example.id: example for example in self.examples}


class Submission(ABC):
    """The file that a benchmark's official scorer takes."""

    #: The options that give the file's examples, and those by which the file is scored.
    shown: Chosen = {}
    scored: Chosen = {}
    suffix: str = ".tsv"
    #: Whether the scorer takes a file without some examples. An unreadable answer is then left out.
    may_lack_rows: bool = False

    def is_one(self, path: Path) -> bool:
        """Of a file that is no table of completions."""
        return not is_json(path)

    @abstractmethod
    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        """By id, the structure, or None for a row that holds none."""

    @abstractmethod
    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        """With a row for every example of the split."""

    def objections(self, options: Chosen) -> list[str]:
        """Why the leaderboard would not take a run with these options."""
        return []

    def content(self, structure: Any) -> Any:
        """What names a rating page that shows this answer. Saved ratings depend on it, so it never changes."""
        return repr(structure)


class Data(Declaration, ABC, Generic[Input, Structure]):
    input_type: type = str
    structure_type: type
    #: The fields of a record that make up the input, and those that hold the answer.
    input_fields: tuple[str, ...] = ()
    answer_fields: tuple[str, ...] = ()
    #: The fields of a record by which scores are broken down, such as a level.
    tag_fields: tuple[str, ...] = ()
    #: Whether its examples are made, and not read.
    is_generated: bool = False
    #: A tag that a query's shots share with it.
    shots_by: str = ""
    #: Pinned files, by their name in the data folder.
    sources: Mapping[str, Source] = {}
    #: A few examples that need no download.
    sample: Path | None = None
    #: A split may be a folder that holds a file of one of these names.
    nested_files: tuple[str, ...] = ()
    splits: tuple[str, ...] = ("train", "dev", "test")
    default_split: str = "dev"
    submission: Submission | None = None

    @abstractmethod
    def from_record(self, record: Record) -> tuple[Input, Structure]:
        """Raises `CocogenError` for a bad record."""

    @abstractmethod
    def to_record(self, given: Input, structure: Structure) -> Record:
        """The example in the schema of users' own data, which sample logs hold too."""

    def open(self) -> Folder | None:
        """Where its examples are, if that is neither `sources` nor a folder. They may be made, and not read."""
        return None

    def own_folder(self, root: Path) -> Folder:
        """A user's examples. By default a file for each split."""
        return OwnFolder(root, self.family, self.nested_files)

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Input, Structure]:
        """Reads a split, and raises one error that lists every problem in it. For shots, nothing is `chosen`."""
        columns = (*self.input_fields, *self.answer_fields)

        def convert(record: Record) -> tuple[Input, Structure]:
            require(record, *self.input_fields)
            require(record, *self.answer_fields, may_be_empty=True)
            return self.from_record(record)

        return Split(read_examples(folder.split_file(split, f"{split}.jsonl"), columns, convert, self.tag_fields))

    def released(self, code: str) -> tuple[Input, Structure]:
        """Reads one example of the paper's prompt file, `prompts/NAME.txt` among the sources."""
        raise CocogenError("This benchmark has no released prompt.")

    def structure_to_json(self, structure: Structure) -> Any:
        return adapter(self.structure_type).dump_python(structure, mode="json", by_alias=True)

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
