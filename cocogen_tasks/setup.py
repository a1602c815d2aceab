"""A task with its options: its data, its shots and its prompts."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import Benchmark, Split
from cocogen_tasks.benchmarks.folders import SAMPLE, Folder, OwnFolder, PublishedFolder
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.fewshot.choice import Shot, read_released, shuffled
from cocogen_tasks.fewshot.encoder import load_encoder
from cocogen_tasks.fewshot.retrieval import Retriever
from cocogen_tasks.formats import Format
from cocogen_tasks.metrics.base import CUT_OFF, PARSED, Metric
from cocogen_tasks.options import Options


@dataclass(frozen=True)
class TaskSpec:
    """What a task's YAML file declares."""

    name: str
    version: int
    benchmark: Benchmark[Any, Any]
    format: Format[Any, Any]
    shots: int | None = None
    #: Whether it runs on the bundled sample.
    sample: bool = False


class Setup:
    """Reads each file when it is first needed: scoring needs no training split."""

    def __init__(self, spec: TaskSpec, options: Options) -> None:
        self.spec, self.benchmark, self.format = spec, spec.benchmark, spec.format
        if spec.sample:
            examples = "random" if options.examples == "released" else options.examples
            options = replace(options, data=None, split=None, examples=examples)
        self.options = replace(
            options, learned=tuple(name for name in options.learned if name in self.benchmark.learned)
        )
        self._published = PublishedFolder(self.benchmark.family, self.benchmark.splits)
        self.folder: Folder = self._published
        if spec.sample or options.data:
            self.folder = OwnFolder(Path(options.data or SAMPLE).expanduser(), self.benchmark.family)
        self.split_name = options.split or self.benchmark.default_split
        if self.folder is not self._published and not options.split:
            self.split_name = "dev" if "dev" in self.folder.splits and "test" not in self.folder.splits else "test"
        self.folder.check(self.split_name)
        self._orders: dict[int, list[Shot]] = {}

    @cached_property
    def split(self) -> Split[Any, Any]:
        return self.benchmark.load(self.folder, self.split_name, self.options.stance)

    @cached_property
    def pool(self) -> list[Shot]:
        """The examples that shots are taken from."""
        if self.options.examples == "released":
            return read_released(self.benchmark, self._published.fetch(f"prompts/{self.benchmark.name}.txt"))
        self.folder.check("train")
        train = self.benchmark.load(self.folder, "train", "gold")
        return [example for example in train.examples if example.id not in train.flawed]

    def check_data(self) -> None:
        """Lists the problems of the user's own test and training examples together."""
        problems = Problems()
        with problems.at():
            _ = self.split
        if self.options.data and "train" in self.folder.splits:
            with problems.at():
                _ = self.pool
        problems.raise_any()

    @cached_property
    def data_checksum(self) -> str:
        return self.benchmark.checksum(self.split.examples, self.split.rules)

    @property
    def unpublished_files(self) -> list[str]:
        return sorted(self.folder.unpublished | self._published.unpublished)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return (*self.benchmark.metrics, *map(Metric, self.options.learned), PARSED, CUT_OFF)

    @property
    def vote_share(self) -> float:
        return self.options.vote_share or self.benchmark.vote_share

    @property
    def default_shots(self) -> int:
        if self.options.examples == "released":
            return len(self.pool)
        usual = self.benchmark.shots if self.spec.shots is None else self.spec.shots
        # A user's own training set may be smaller than the paper's number of shots.
        return min(usual, len(self.pool)) if self.options.data and "train" in self.folder.splits else usual

    @cached_property
    def retriever(self) -> Retriever:
        options = self.options
        return Retriever(
            load_encoder(options.retriever),
            self.pool,
            self.split.examples,
            distinct=options.near_duplicates == "drop",
            same_input=options.same_input == "keep",
        )

    def shots(self, query: Shot, count: int, seed: int) -> list[Shot]:
        """In the order of the prompt. Those for a lower count are the ones that stay when the context is short.

        The query is never among them, so there is one fewer if that leaves no more.
        """
        if not count:
            return []
        if count > len(self.pool):
            raise CocogenError(
                f"{count} shots were asked for, and {self.benchmark.name} has {len(self.pool)} examples to draw on."
            )
        itself = self.benchmark.fingerprint(query)

        def is_another(shot: Shot) -> bool:
            return self.benchmark.fingerprint(shot) != itself

        if self.options.examples == "retrieved":
            return self.retriever.nearest(query.input, count, is_another)[::-1]
        if seed not in self._orders:
            self._orders[seed] = self.pool if self.options.examples == "released" else shuffled(self.pool, seed)
        return list(islice(filter(is_another, self._orders[seed]), count))
