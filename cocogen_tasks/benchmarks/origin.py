"""Where a benchmark's examples come from, how they are split, and what others have published on them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from cocogen_tasks.core.structures import Example, Input, Structure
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
    #: Rows with no gold, which `cocogen run` asks for the sake of draft labels.
    unlabelled: Sequence[Example[Input, Any]] = ()

    @cached_property
    def by_id(self) -> dict[str, Example[Input, Structure]]:
        return {example.id: example for example in self.examples}


@dataclass(frozen=True)
class Published:
    """The scores that others have published for a model, which a leaderboard shows for reference."""

    model: str
    setting: str
    format: str
    values: Mapping[str, float]
    source: str
    split: str
    protocol: Mapping[str, str] = field(default_factory=dict)


class Submission(ABC):
    """The file that a benchmark's official scorer takes."""

    #: The options that give the file's examples, and those by which the file is scored.
    shown: Chosen = {}
    scored: Chosen = {}
    suffix: str = ".tsv"
    #: Whether the scorer takes a file without some examples. An unreadable answer is then left out.
    may_lack_rows: bool = False

    def is_one(self, path: Path) -> bool:
        """Says whether a file is of this kind, given that it is no table of completions."""
        return not is_json(path)

    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        """Reads such a file as a structure for each id. A row that holds no answer has None."""
        raise NotImplementedError

    @abstractmethod
    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str | dict[str, str]:
        """Writes a row for every example of the split. For a folder of files, it gives their texts by name."""

    def objections(self, options: Chosen) -> list[str]:
        """Lists the reasons why the leaderboard would not take a run with these options."""
        return []

    def content(self, structure: Any) -> Any:
        """Gives what identifies an answer on a rating page. Saved ratings depend on it, so it must never change."""
        return repr(structure)


@dataclass(frozen=True)
class Origin:
    """Where a benchmark's examples come from, and what others have published on them."""

    #: Its place in tables.
    position: int = 100
    #: The folder of its data, which two benchmarks may share. By default its name.
    family: str = ""
    #: Pinned files, by their name in the data folder. None if it makes its examples, or can do without.
    sources: Mapping[str, Source] | None = field(default_factory=dict)
    splits: tuple[str, ...] = ("train", "dev", "test")
    default_split: str = "test"
    #: Why the first rows of a split are no fair sample, if they are not.
    order_caution: str = ""
    #: A few examples that need no download.
    sample: Path | None = None
    #: Reads one example of the paper's prompt file, `prompts/NAME.txt` among the sources.
    read_released: Callable[[Any, str], tuple[Any, Any]] | None = None
    #: From a path and the family to a user's own examples.
    own_folder: Callable[[Path, str], Folder] = OwnFolder
    #: For a file of inputs in a layout of the benchmark's own, its records with their lines.
    input_records: Callable[[Path], Iterable[tuple[int, Record]]] = lambda path: ()
    #: By name, the checksums of what else its scores rest on. Runs that differ in one are different runs.
    checksums: Mapping[str, str] = field(default_factory=dict)
    #: The number of examples in each published split, so that nobody is advised to ask for more than there are.
    sizes: Mapping[str, int] = field(default_factory=dict)
    submission: Submission | None = None
    #: Its name in a table for a paper. By default that is the benchmark's own name.
    title: str = ""
    published: tuple[Published, ...] = ()
