"""A task: one benchmark in one format, with its options, its examples and its shots."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import Split, built_in_options, every_option
from cocogen_tasks.benchmarks.base import AnyBenchmark, family_of
from cocogen_tasks.benchmarks.stored import checksum_of_examples
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.options import PREFIX, SHARED, Options
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.strictness import AS_WRITTEN, for_servers
from cocogen_tasks.files.checksums import checksum_of_files, digest, model_files
from cocogen_tasks.files.folders import Folder, NoFiles, PublishedFolder
from cocogen_tasks.files.sourcecode import checksum_of_code
from cocogen_tasks.formats import DocumentFormat, Format, Notation
from cocogen_tasks.prompting.frame import Solved
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.retrieval import Pool, Retriever
from cocogen_tasks.prompting.shots import (
    Shot,
    draw_by_input,
    gist,
    in_random_order,
    is_near_copy,
    read_released,
    shuffled,
)

#: What a task has read of its data. Its twins in other formats share it.
_OF_THE_DATA = (
    *("folder", "_published", "split_name", "split", "examples", "_train", "pool"),
    *("data_checksum", "pool_checksum", "_ranks", "_fingerprints"),
)
#: A prompt of a user's rows has this many shots in reserve, for the queries that are among its shots.
SPARE_SHOTS = 3


@dataclass(eq=False)
class Task:
    """One benchmark in one format, as its YAML file declares it. `configured` adds the user's options.

    It reads each data file when that is first needed, since scoring needs no training split.
    """

    name: str
    version: int
    benchmark: AnyBenchmark
    written_as: Format[Any, Any] | Notation
    num_fewshot: int | None = None
    #: Whether it runs on the bundled sample.
    sample: bool = False
    #: Text that stands before the examples.
    description: str = ""
    generation: Mapping[str, Any] = field(default_factory=dict)
    #: If its messages are the user's own. `format` then only reads the answers, and writes the shots.
    prompt: OwnPrompt | None = None
    options: Options = field(default_factory=Options)
    _orders: dict[Any, list[Shot]] = field(default_factory=dict, init=False, repr=False)
    _solved: dict[str, Solved] = field(default_factory=dict, init=False, repr=False)

    def options_in(self, metadata: Mapping[str, Any]) -> Options:
        """Reads the options in some metadata. It allows another benchmark's, since a run gives all tasks the same."""
        return Options.from_metadata(metadata, (*built_in_options(), *self.benchmark.options))

    def configured(self, options: Options) -> "Task":
        """Gives the task under these options. Those that its benchmark has no use for are dropped."""
        if self.sample:
            examples = "random" if options.examples == "released" else options.examples
            options = replace(options, data=None, split=None, examples=examples)
        chosen = {
            option.name: options.of_benchmark.get(option.name, option.default) for option in self.benchmark.options
        }
        benchmark = self.benchmark.configured(chosen | {"data": options.data, "split": options.split})
        learned = benchmark.specifics.learned.names if benchmark.specifics.learned else ()
        options = replace(
            options,
            of_benchmark=chosen,
            learned=tuple(name for name in options.learned if name in learned),
            vote_share=options.vote_share or benchmark.specifics.vote_share,
            prompts=options.prompts if options.examples == "random" else 1,
        )
        return replace(self, benchmark=benchmark, options=options)

    def share_data_with(self, twin: "Task") -> None:
        """Takes what another format of its benchmark has read, under the same options."""
        self.benchmark = twin.benchmark
        vars(self).update({name: vars(twin)[name] for name in _OF_THE_DATA if name in vars(twin)})

    def keep_to(self, examples: Sequence[Shot], pool: list[Shot]) -> None:
        """Leaves it only these examples to run, and this pool of shots. Released shots stay as they are."""
        for name in ("pool", "pool_checksum", "_fingerprints"):
            vars(self).pop(name, None)
        self.examples = examples
        if self.options.examples != "released":
            self.pool = pool

    @cached_property
    def format(self) -> Format[Any, Any]:
        form = self.written_as
        return DocumentFormat(self.benchmark.codec, form) if isinstance(form, Notation) else form

    @property
    def format_name(self) -> str:
        return self.prompt.name if self.prompt else self.written_as.name

    @property
    def takes_shots(self) -> bool:
        return not self.prompt or "shots" in self.prompt.variables

    @cached_property
    def code_checksum(self) -> str | None:
        return checksum_of_code([self.written_as, self.benchmark])

    # Its examples

    @property
    def has_own_data(self) -> bool:
        """Whether its examples are the user's."""
        return bool(self.options.data or self.benchmark.data)

    @cached_property
    def _published(self) -> PublishedFolder:
        origin = self.benchmark.origin
        return PublishedFolder(family_of(self.benchmark), origin.splits, origin.sources or {})

    @cached_property
    def folder(self) -> Folder:
        origin = self.benchmark.origin
        if users_data := origin.sample if self.sample else self.options.data or self.benchmark.data:
            return origin.own_folder(Path(users_data).expanduser(), family_of(self.benchmark))
        if origin.sources is None:
            return NoFiles()
        if self.sample or not origin.sources:
            raise CocogenError(f"{self.name} has no examples of its own. Give a folder as cocogen_data.")
        return self._published

    @cached_property
    def split_name(self) -> str:
        usual = self.benchmark.origin.default_split
        if self.sample or self.has_own_data:
            usual = "dev" if "dev" in self.folder.splits and "test" not in self.folder.splits else "test"
        self.folder.check(name := self.options.split or usual)
        return name

    def read_ahead(self, with_shots: bool) -> None:
        """Reads all that its other formats can share."""
        _ = self.data_checksum, self._ranks, self.examples
        if with_shots:
            _ = self.pool_checksum, self._fingerprints

    @cached_property
    def split(self) -> Split[Any, Any]:
        return self.benchmark.load(self.folder, self.split_name, self.options.of_benchmark)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {example.id: rank for rank, example in enumerate(in_random_order(self.split.examples))}

    @cached_property
    def examples(self) -> Sequence[Shot]:
        """The examples to run, which are the split or its subset. A smaller subset is a part of a larger one."""
        if (size := self.options.subset) is None:
            return self.split.examples
        return [example for example in self.split.examples if self._ranks[example.id] < size]

    def draw_of(self, query: Shot) -> int:
        """Gives the number of a query's prompt. They are dealt in the subset's order, so any subset is dealt evenly."""
        if self.options.prompts == 1:
            return 0
        if self.options.data:
            return draw_by_input(query.input, self.options.prompts)
        return self._ranks.get(query.id, 0) % self.options.prompts

    def shots_group_of(self, example: Shot) -> str:
        """Gives what an example's shots must share with it, such as a level."""
        return str(example.tags.get(self.benchmark.shots_by, ""))

    def prefix_of(self, query: Shot) -> tuple[str, int]:
        """Gives a key that is equal for the queries that get the same shots, unless those are retrieved."""
        return self.shots_group_of(query), self.draw_of(query)

    @cached_property
    def pool(self) -> list[Shot]:
        """The examples that shots are taken from."""
        if self.options.examples == "released":
            if (name := f"prompts/{self.benchmark.name}.txt") not in (self.benchmark.origin.sources or ()):
                raise CocogenError(f"The paper released no prompt for {self.benchmark.name}. Use random examples.")
            return read_released(self.benchmark, self._published.fetch(name))
        return [example for example in self._train.examples if example.id not in self._train.flawed]

    @cached_property
    def _train(self) -> Split[Any, Any]:
        self.folder.check("train")
        return self.benchmark.load(self.folder, "train", {})

    @property
    def flawed_ids(self) -> list[str]:
        """The ids of the training examples that are never shots."""
        return sorted(self._train.flawed)

    @property
    def training(self) -> Sequence[Shot]:
        """The training split. It is the very list `split.examples` where one file is both."""
        return self._train.examples if "train" in self.folder.splits else ()

    def check_data(self) -> None:
        """Lists the problems of the user's own test and training examples together."""
        problems = Problems()
        with problems.at():
            _ = self.split
        if self.folder is not self._published and "train" in self.folder.splits:
            with problems.at():
                _ = self.pool
        problems.raise_any()

    def check_prompt(self) -> None:
        """Refuses a prompt of the user's own that these rows can't fill in."""
        if self.prompt:
            documents = [self.benchmark.codec.input_document(example.input) for example in self.split.examples]
            self.prompt.check(documents, self.benchmark.input_fields)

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
        """A checksum of the queries as the format writes them, since a user's format may be edited."""
        inputs = [example.input for example in self.split.examples]
        return digest([self.format.preamble(given) + self.format.query(given) for given in inputs])

    @cached_property
    def written_pool(self) -> str:
        return digest([self.format.example(example.input, example.gold) for example in self.pool])

    @cached_property
    def written_shape(self) -> str | None:
        """A checksum of how the prompts show an example and its schema, whichever examples there are."""
        try:
            given, placeholder = self.benchmark.shape()
        except CocogenError:  # a user's own benchmark, whose code has a checksum
            return None
        if self.prompt and not self.prompt.variables & {"schema", "shots"}:
            return None
        schema = self.format.schema(given) or (self.prompt and self.benchmark.codec.schema(given))
        shown = json.dumps(for_servers(schema, AS_WRITTEN)) if schema else None
        return digest(self.format.preamble(given), self.format.example(given, placeholder), shown)

    @cached_property
    def model_checksums(self) -> dict[str, str]:
        """The checksums of the local folders that the retriever and the learned metrics load, by option."""
        applied = self.options.applied(self.benchmark.options)
        named = {name: value for name, value in applied.items() if name.endswith(("retriever", "_model"))}
        found = {name: checksum_of_files(model_files(Path(value), nested=True)) for name, value in named.items()}
        return {name: checksum for name, checksum in found.items() if checksum} | dict(self.benchmark.origin.checksums)

    # Its shots

    @property
    def default_shots(self) -> int:
        if not self.takes_shots:
            return 0
        if self.options.examples == "released":
            return len(self.pool)
        usual = self.benchmark.shots if self.num_fewshot is None else self.num_fewshot
        # A user's own training set may be smaller than the paper's number of shots.
        is_own = self.folder is not self._published and "train" in self.folder.splits
        return min(usual, len(self.pool)) if is_own else usual

    def usual_shots(self, is_chat: bool) -> int:
        usual_in_chat = self.benchmark.specifics.shots_in_chat if is_chat and self.num_fewshot is None else None
        return self.default_shots if usual_in_chat is None else usual_in_chat

    def shape_of(self, given: Any) -> Shape:
        """Gives the shape of the answer to an input, as a document."""
        if isinstance(self.format, DocumentFormat):
            return self.format.shape(given)
        with suppress(Exception):  # a user's benchmark with formats of its own needs no schema
            return Shape.of(self.benchmark.codec.schema(given))
        return Shape.of({})

    @cached_property
    def retriever(self) -> Retriever:
        options = self.options
        # A user's row is never shown a shot with its own input, and an exported prompt must know that too.
        same_input = options.same_input == "keep" and not has_fields(self.benchmark)
        pool = Pool.of(self.benchmark, self.pool, options.retriever, options.near_duplicates == "drop", same_input)
        return Retriever(self.benchmark, pool, self.split.examples)

    def _fingerprint(self, example: Shot) -> str:
        """Gives a text that is equal for copies of an example. A user's may differ in case, spacing and punctuation."""
        fingerprint = self.benchmark.fingerprint(example)
        return gist(fingerprint) if self.has_own_data else fingerprint

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return {shot.id: self._fingerprint(shot) for shot in self.pool}

    def _repeats(self, shot: Shot, example: Shot, fingerprint: str) -> bool:
        """Says whether a shot would give away the answer of the example that has this fingerprint."""
        if self._fingerprints[shot.id] == fingerprint:
            return True
        text_of = self.benchmark.input_text
        is_alike = self.has_own_data and shot.gold == example.gold
        return is_alike and is_near_copy(text_of(shot.input), text_of(example.input))

    @cached_property
    def seen_in_training(self) -> int:
        """The number of examples to run that are also among those that shots are taken from."""
        known = set(self._fingerprints.values())
        return sum(self._fingerprint(example) in known for example in self.examples)

    def shots(self, query: Shot, count: int, seed: int) -> list[Shot]:
        """Gives a query's shots, in the order of the prompt. A lower count gives those that stay in a short context.

        Neither the query nor a copy of it is among them, so there are fewer if that leaves no more.
        """
        if not count:
            return []
        if count > len(self.pool):
            raise CocogenError(
                f"{count} shots were asked for, and {self.benchmark.name} has {len(self.pool)} examples to draw on."
            )
        fingerprint, group = self._fingerprint(query), self.shots_group_of(query)

        def is_another(shot: Shot) -> bool:
            return self.shots_group_of(shot) == group and not self._repeats(shot, query, fingerprint)

        if self.options.examples == "retrieved":
            nearest = self.retriever.nearest(query.input, count, lambda at: is_another(self.pool[at]))
            return [self.pool[at] for at in reversed(nearest)]
        return list(islice(filter(is_another, self.drawn(seed, self.draw_of(query), group, count)), count))

    def drawn(self, seed: int, number: int, group: str, count: int) -> list[Shot]:
        """Gives the examples from which one of a seed's prompts takes `count` shots for a group, in their order."""
        draw = f"{seed}/{number}" if number else str(seed)
        if draw not in self._orders:
            # The ids of a user's file may be mere positions, which move when a row is deleted.
            by_input = bool(self.options.data) and all(example.id.isdecimal() for example in self.pool)
            is_released = self.options.examples == "released"
            self._orders[draw] = self.pool if is_released else shuffled(self.pool, draw, by_input)
        if (key := (draw, group, count)) not in self._orders:
            self._orders[key] = chosen = []
            for shot in (example for example in self._orders[draw] if self.shots_group_of(example) == group):
                if not self.has_own_data:
                    chosen.append(shot)
                elif len(chosen) == count + SPARE_SHOTS:
                    break
                elif not any(self._repeats(other, shot, self._fingerprints[shot.id]) for other in chosen):
                    chosen.append(shot)
        return self._orders[key]

    def solved(self, shot: Shot) -> Solved:
        if shot.id not in self._solved:
            form, given = self.format, shot.input
            self._solved[shot.id] = Solved(
                form.query(given), form.target(given, shot.gold), form.example(given, shot.gold)
            )
        return self._solved[shot.id]


def refuse_idle_options(given: Mapping[str, Any], setups: Sequence[Task]) -> None:
    """Refuses an option that was typed as a flag, and would change none of the tasks."""
    for name in (key.removeprefix(PREFIX) for key in given):
        if setups and name in every_option() and not any(_takes(setup, name) for setup in setups):
            flag, meaning = name.replace("_", "-"), every_option()[name].help
            raise CocogenError(f"--{flag} would change nothing in {setups[0].name} as it is run here. {meaning}")


def _takes(setup: Task, name: str) -> bool:
    options, option = setup.options, every_option()[name]
    if name in ("data", "split"):
        return not setup.sample
    if name == "learned":
        return bool(setup.benchmark.specifics.learned)
    if name == "prompts":
        return options.examples == "random"
    # These two are not in a signature at their usual values, and may still be given so.
    return name in ("votes", "instructions") or (
        (name in SHARED or name in options.of_benchmark) and option.applies(options)
    )
