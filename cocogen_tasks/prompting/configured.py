"""A task as its YAML file declares it, and then with its options: its data and its shots."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import Split, built_in_options, every_option
from cocogen_tasks.benchmarks.base import AnyBenchmark, family_of
from cocogen_tasks.benchmarks.stored import checksum_of_examples
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.options import PREFIX, SHARED, Options
from cocogen_tasks.files.checksums import checksum_of_files, digest, model_files
from cocogen_tasks.files.folders import Folder, NoFiles, PublishedFolder
from cocogen_tasks.files.sourcecode import checksum_of_code
from cocogen_tasks.formats import DocumentFormat, Format, Notation
from cocogen_tasks.prompting.frame import Solved
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.retrieval import Retriever, load_encoder
from cocogen_tasks.prompting.shots import Shot, in_random_order, read_released, shuffled


@dataclass(frozen=True)
class TaskSpec:
    name: str
    version: int
    benchmark: AnyBenchmark
    format: Format[Any, Any] | Notation
    shots: int | None = None
    #: Whether it runs on the bundled sample.
    sample: bool = False
    #: Text that stands before the examples.
    description: str = ""
    generation: Mapping[str, Any] = field(default_factory=dict)
    #: If its messages are the user's own. `format` then only reads the answers, and writes the shots.
    prompt: OwnPrompt | None = None

    @property
    def format_name(self) -> str:
        return self.prompt.name if self.prompt else self.format.name

    @property
    def takes_shots(self) -> bool:
        return not self.prompt or "shots" in self.prompt.variables

    @cached_property
    def code_checksum(self) -> str | None:
        return checksum_of_code([self.format, self.benchmark])

    def format_for(self, benchmark: AnyBenchmark) -> Format[Any, Any]:
        return DocumentFormat(benchmark.codec, self.format) if isinstance(self.format, Notation) else self.format

    def chosen(self, options: Options) -> dict[str, Any]:
        """The value of each of the benchmark's own options."""
        return {option.name: options.own.get(option.name, option.default) for option in self.benchmark.options}

    def benchmark_for(self, options: Options) -> AnyBenchmark:
        return self.benchmark.configured(self.chosen(options) | {"data": options.data, "split": options.split})

    def options(self, metadata: Mapping[str, Any]) -> Options:
        """Another built-in benchmark's option is no mistake, since a run gives all its tasks the same."""
        return Options.from_metadata(metadata, (*built_in_options(), *self.benchmark.options))


class ConfiguredTask:
    """Reads each file when it is first needed: scoring needs no training split."""

    def __init__(self, spec: TaskSpec, options: Options) -> None:
        if spec.sample:
            examples = "random" if options.examples == "released" else options.examples
            options = replace(options, data=None, split=None, examples=examples)
        self.spec, self.benchmark = spec, spec.benchmark_for(options)
        self.format, family, origin = spec.format_for(self.benchmark), family_of(self.benchmark), self.benchmark.origin
        learned = self.benchmark.learned.names if self.benchmark.learned else ()
        self.options = replace(
            options,
            own=spec.chosen(options),
            learned=tuple(name for name in options.learned if name in learned),
            vote_share=options.vote_share or self.benchmark.vote_share,
            prompts=options.prompts if options.examples == "random" else 1,
        )
        self._published = PublishedFolder(family, origin.splits, origin.sources or {})
        self.folder: Folder = self._published
        self.split_name = options.split or origin.default_split
        if own := origin.sample if spec.sample else options.data or self.benchmark.data:
            self.folder = origin.own_folder(Path(own).expanduser(), family)
            only_dev = "dev" in self.folder.splits and "test" not in self.folder.splits
            self.split_name = options.split or ("dev" if only_dev else "test")
        elif origin.sources is None:
            self.folder = NoFiles()
        elif spec.sample or not origin.sources:
            raise CocogenError(f"{spec.name} has no examples of its own. Give a folder as cocogen_data.")
        self.folder.check(self.split_name)
        self._orders: dict[str, list[Shot]] = {}
        self._solved: dict[str, Solved] = {}

    def read_ahead(self, with_shots: bool) -> None:
        """All that its other formats can share."""
        _ = self.data_checksum, self._ranks
        if with_shots:
            _ = self.pool_checksum, self._fingerprints

    def in_format(self, spec: TaskSpec) -> "ConfiguredTask":
        """Another task of its benchmark under the same options, which shares the data that this one has read."""
        other = copy.copy(self)
        other.spec, other.format, other._solved = spec, spec.format_for(self.benchmark), {}
        for name in ("written_queries", "written_pool"):
            vars(other).pop(name, None)
        return other

    @cached_property
    def split(self) -> Split[Any, Any]:
        return self.benchmark.load(self.folder, self.split_name, self.options.own)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {example.id: rank for rank, example in enumerate(in_random_order(self.split.examples))}

    @cached_property
    def examples(self) -> Sequence[Shot]:
        """Those to run: the split, or its subset, in the split's order. A smaller subset is part of a larger."""
        if (size := self.options.subset) is None:
            return self.split.examples
        return [example for example in self.split.examples if self._ranks[example.id] < size]

    def draw_of(self, query: Shot) -> int:
        """Which of the prompts it gets. Dealt in the subset's order, so that any subset is dealt evenly.

        A user's row is dealt by its input, so that it keeps its prompt when other rows come and go.
        """
        if self.options.prompts == 1:
            return 0
        rank = int(digest(query.input), 16) if self.options.data else self._ranks.get(query.id, 0)
        return rank % self.options.prompts

    def shots_group_of(self, example: Shot) -> str:
        """What its shots share with it, such as a level."""
        return str(example.tags.get(self.benchmark.shots_by, ""))

    def prefix_of(self, query: Shot) -> tuple[str, int]:
        """Equal for the queries that get the same shots, unless those are retrieved."""
        return self.shots_group_of(query), self.draw_of(query)

    @cached_property
    def pool(self) -> list[Shot]:
        """The examples that shots are taken from."""
        if self.options.examples == "released":
            if (name := f"prompts/{self.benchmark.name}.txt") not in (self.benchmark.origin.sources or ()):
                raise CocogenError(f"The paper released no prompt for {self.benchmark.name}. Use random examples.")
            return read_released(self.benchmark, self._published.fetch(name))
        self.folder.check("train")
        train = self.benchmark.load(self.folder, "train", {})
        return [example for example in train.examples if example.id not in train.flawed]

    def check_data(self) -> None:
        """Lists the problems of the user's own test and training examples together."""
        problems = Problems()
        with problems.at():
            _ = self.split
        if self.folder is not self._published and "train" in self.folder.splits:
            with problems.at():
                _ = self.pool
        problems.raise_any()

    @cached_property
    def data_checksum(self) -> str:
        return checksum_of_examples(self.benchmark, self.split.examples, self.split.rules)

    @property
    def unpublished_files(self) -> list[str]:
        return sorted(self.folder.unpublished | self._published.unpublished)

    @property
    def caveats(self) -> list[str]:
        return sorted(self.folder.caveats)

    @cached_property
    def pool_checksum(self) -> str:
        return checksum_of_examples(self.benchmark, self.pool, self.split.rules)

    @cached_property
    def written_queries(self) -> str:
        """A checksum of the format's own text, since a user's format may be edited. So is `written_pool`."""
        inputs = [example.input for example in self.split.examples]
        return digest([self.format.preamble(given) + self.format.query(given) for given in inputs])

    @cached_property
    def written_pool(self) -> str:
        return digest([self.format.example(example.input, example.gold) for example in self.pool])

    @cached_property
    def model_checksums(self) -> dict[str, str]:
        """By option, of the local folders that the retriever and the learned metrics are loaded from."""
        applied = self.options.applied(self.benchmark.options)
        named = {name: value for name, value in applied.items() if name.endswith(("retriever", "_model"))}
        found = {name: checksum_of_files(model_files(Path(value), nested=True)) for name, value in named.items()}
        return {name: checksum for name, checksum in found.items() if checksum} | dict(self.benchmark.origin.checksums)

    @property
    def default_shots(self) -> int:
        if not self.spec.takes_shots:
            return 0
        if self.options.examples == "released":
            return len(self.pool)
        usual = self.benchmark.shots if self.spec.shots is None else self.spec.shots
        # A user's own training set may be smaller than the paper's number of shots.
        is_own = self.folder is not self._published and "train" in self.folder.splits
        return min(usual, len(self.pool)) if is_own else usual

    def usual_shots(self, is_chat: bool) -> int:
        own = self.benchmark.shots_in_chat if is_chat and self.spec.shots is None else None
        return self.default_shots if own is None else own

    @cached_property
    def answers_with_calls(self) -> bool:
        codec = self.format.codec if isinstance(self.format, DocumentFormat) else None
        return bool(codec and are_calls(codec.schema(self.split.examples[0].input)))

    @cached_property
    def retriever(self) -> Retriever:
        options = self.options
        return Retriever(
            self.benchmark,
            load_encoder(options.retriever),
            self.pool,
            self.split.examples,
            distinct=options.near_duplicates == "drop",
            same_input=options.same_input == "keep",
        )

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return {shot.id: self.benchmark.fingerprint(shot) for shot in self.pool}

    @cached_property
    def seen_in_training(self) -> int:
        """How many of the examples to run are among those that shots are taken from."""
        known = set(self._fingerprints.values())
        return sum(self.benchmark.fingerprint(example) in known for example in self.examples)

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
        itself, kin = self.benchmark.fingerprint(query), self.shots_group_of(query)

        def is_another(shot: Shot) -> bool:
            return self._fingerprints[shot.id] != itself and self.shots_group_of(shot) == kin

        if self.options.examples == "retrieved":
            return self.retriever.nearest(query.input, count, is_another)[::-1]
        return list(islice(filter(is_another, self.drawn(seed, self.draw_of(query))), count))

    def drawn(self, seed: int, number: int) -> list[Shot]:
        """The pool, in the order in which one of a seed's prompts takes its shots."""
        draw = f"{seed}/{number}" if number else str(seed)
        if draw not in self._orders:
            # The ids of a user's file may be mere positions, which move when a row is deleted.
            by_input = bool(self.options.data) and all(one.id.isdecimal() for one in self.pool)
            is_released = self.options.examples == "released"
            self._orders[draw] = self.pool if is_released else shuffled(self.pool, draw, by_input)
        return self._orders[draw]

    def solved(self, shot: Shot) -> Solved:
        if shot.id not in self._solved:
            form, given = self.format, shot.input
            self._solved[shot.id] = Solved(
                form.query(given), form.target(given, shot.gold), form.example(given, shot.gold)
            )
        return self._solved[shot.id]


def refuse_idle_options(given: Mapping[str, Any], setups: Sequence[ConfiguredTask]) -> None:
    """Of `cocogen_` options that were typed as flags. Each must change at least one of the tasks."""
    for name in (key.removeprefix(PREFIX) for key in given):
        if setups and name in every_option() and not any(_takes(setup, name) for setup in setups):
            flag, meaning = name.replace("_", "-"), every_option()[name].help
            raise CocogenError(f"--{flag} would change nothing in {setups[0].spec.name} as it is run here. {meaning}")


def _takes(setup: ConfiguredTask, name: str) -> bool:
    options, option = setup.options, every_option()[name]
    if name in ("data", "split"):
        return not setup.spec.sample
    if name == "learned":
        return bool(setup.benchmark.learned)
    if name == "prompts":
        return options.examples == "random"
    # These two are not in a signature at their usual values, and may still be given so.
    return name in ("votes", "instructions") or ((name in SHARED or name in options.own) and option.applies(options))
