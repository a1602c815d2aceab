"""What the three fresh benchmarks share: their examples are made and not read, and a checker judges the answers."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.benchmarks.fresh import LEVELS, OPTIONS, SEED, SIZE, levels_in
from cocogen_tasks.benchmarks.fresh.making import VERSION, Dice
from cocogen_tasks.benchmarks.origin import Chosen, Origin, Rules, Split
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record, read_id

_SHOTS_A_LEVEL = 64


def solved_metric(when: str) -> Metric:
    return Metric("solved", about=f"The share of answers that are wholly right: {when}.")


def origin_at(position: int) -> Origin:
    return Origin(position, sources=None, checksums={"generator": str(VERSION)})


class FreshSet(Benchmark[Input, Structure]):
    """A mixin that gives a published benchmark generated examples, and keeps its formats, metrics and drawings."""

    version = 2
    options = OPTIONS
    tag_fields, shots_by, difficulty = ("level",), "level", "level"
    headline = ("solved",)
    shots = 3
    levels, size, seed = tuple(LEVELS), SIZE, SEED
    is_generated = True

    @abstractmethod
    def make(self, dice: Dice, level: int) -> tuple[Input, Structure]: ...

    @abstractmethod
    def is_solved(self, given: Input, structure: Structure) -> bool: ...

    def configured(self, chosen: Chosen) -> "FreshSet[Input, Structure]":
        made = (levels_in(chosen["level"]) if chosen["level"] else tuple(LEVELS), chosen["size"], chosen["data_seed"])
        if chosen["data"] and made != (tuple(LEVELS), SIZE, SEED):
            raise CocogenError(
                "cocogen_data reads saved examples, and level, size and data_seed make new ones. Give one."
            )
        return _configured(self.__class__, *made, bool(chosen["data"]))

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Input, Structure]:
        return _made(self, split) if self.is_generated else self._saved(folder, split)

    def _saved(self, folder: Folder, split: str) -> Split[Input, Structure]:
        """Reads saved examples. A spreadsheet may hold their levels as text."""
        examples = []
        for example in Benchmark.load(self, folder, split, {}).examples:
            if (level := read_id(example.tags.get("level", ""))) not in map(str, LEVELS):
                raise CocogenError(f"The example {example.id} in {folder.split_file(split)} needs a level from 1 to 8.")
            examples.append(replace(example, tags={**example.tags, "level": int(level)}))
        return Split(examples)

    def examples(self, split: str) -> Iterator[Example[Input, Structure]]:
        """Makes examples of each level in turn. Each depends only on its level and its number there."""
        levels, size = (LEVELS, _SHOTS_A_LEVEL * len(LEVELS)) if split == "train" else (self.levels, self.size)
        for position in range(size):
            number, level = position // len(levels), levels[position % len(levels)]
            given, gold = self.make(Dice(self.name, split, self.seed, level, number), level)
            yield Example(str(number * len(LEVELS) + level - 1), given, gold, {"level": level})

    def from_record(self, record: Record) -> tuple[Input, Structure]:
        given, gold = super().from_record(record)  # type: ignore[safe-super]
        try:
            if self.is_solved(given, gold):
                return given, gold
        except (ValueError, LookupError):
            pass
        raise CocogenError(f"the checker of {self.name} can't confirm its answer. It knows only generated sentences.")

    def main_statistic(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> float:
        return float(self.is_solved(example.input, predicted))

    def claims(self, given: Any) -> bool:
        """Claims no input, since it looks like one of the published benchmark. This task must be named."""
        return False


@lru_cache(maxsize=32)
def _configured(kind: Any, levels: tuple[int, ...], size: int, seed: str, is_saved: bool) -> FreshSet[Any, Any]:
    """Gives the same object for the same options, so that its floors are measured once."""
    fresh_set: FreshSet[Any, Any] = kind()
    fresh_set.levels, fresh_set.size, fresh_set.seed, fresh_set.is_generated = levels, size, seed, not is_saved
    return fresh_set


@lru_cache(maxsize=8)
def _made(benchmark: FreshSet[Any, Any], split: str) -> Split[Any, Any]:
    return Split(list(benchmark.examples(split)))
