"""A user's rows with the labels that were last given for them. A row is known by its input, and not by its file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.origin import Split
from cocogen_tasks.benchmarks.with_fields import fields_of, has_fields
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.review_columns import Layout
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.signature import OF_LABELS, Signature

#: The tested rows, and the training rows if they are others.
SplitAndShots = tuple[Split[Any, Any], Sequence[Shot] | None]


@dataclass(frozen=True, eq=False)
class TestSet:
    """A user's rows, with the labels that were last given for them."""

    #: It stays the same when rows and labels change.
    key: str
    #: It changes with anything that a score, a floor or a breakdown rests on.
    checksum: str
    #: Of any task on these labels.
    signature: Signature
    benchmark: AnyBenchmark
    #: A checksum of each row's input.
    inputs: frozenset[str]
    #: Gives its rows, which most commands never need.
    read: Callable[[], SplitAndShots]
    #: The file that it last came from, and when. Neither says which test set it is.
    path: str = ""
    date: float = 0.0
    #: False if it is known only from logs, which may lack some of its rows, and have no training rows.
    is_complete: bool = True
    #: Tells it from the folder's other test sets. Empty if there are none.
    name: str = ""
    #: The columns of the user's file, as far as they are known.
    layout: Layout | None = None

    @classmethod
    def of(cls, task: Task, path: str = "", date: float = 0.0) -> "TestSet":
        """Takes the labels that a task has read from the user's files."""
        split, signature = task.split, Signature.of(task)
        training = task.training if has_fields(task.benchmark) and task.training is not split.examples else None
        rows = [*split.examples, *split.unlabelled]
        checksum = digest(
            signature.test_set,
            [signature.model_checksums.get(name) for name in OF_LABELS],
            [example.tags for example in rows],
            training and task.pool_checksum,
            *((example.id, example.marks) for example in (*rows, *(training or ())) if example.marks),
        )
        inputs = frozenset(digest(example.input) for example in rows)
        labels = cls(checksum, checksum, signature, task.benchmark, inputs, lambda: (split, training), path, date)
        return replace(labels, layout=task.benchmark.layout) if has_fields(task.benchmark) else labels

    @cached_property
    def rows(self) -> SplitAndShots:
        return self.read()

    @cached_property
    def trained_benchmark(self) -> AnyBenchmark:
        split, training = self.rows
        benchmark = self.benchmark
        return benchmark.with_training(training or split.examples) if has_fields(benchmark) else benchmark

    def likeness(self, earlier: "TestSet") -> float:
        """Gives the share of rows that both have, or 0 if this is no later state of the earlier one.

        It is one if it asks the same question, and has most of the earlier rows. From the same file, it may have few.
        """
        ours, theirs = self.signature, earlier.signature
        is_same_file = self.path == earlier.path or ours.options.get("data") == theirs.options.get("data")
        columns = {signature.options.get("answer_field") for signature in (ours, theirs)}
        is_same_question = (
            (ours.benchmark, ours.protocol) == (theirs.benchmark, theirs.protocol)
            and (len(columns) == 1 or (None in columns and not is_same_file))
            and bool(fields_of(self.benchmark) & fields_of(earlier.benchmark) or not fields_of(self.benchmark))
        )
        shared = len(self.inputs & earlier.inputs)
        needed = min(len(self.inputs), len(earlier.inputs)) if is_same_file else len(earlier.inputs)
        return shared / len(self.inputs | earlier.inputs) if is_same_question and 2 * shared > needed else 0.0

    def after(self, known: Iterable["TestSet"]) -> "TestSet":
        """Gives these labels the key of the test set whose place they take, if there is one."""
        known = list(known)
        if (earlier := max(known, key=self.likeness, default=None)) and self.likeness(earlier):
            return replace(self, key=earlier.key, layout=self.layout or earlier.layout)
        return replace(self, key=digest(self.checksum, sorted(test_set.key for test_set in known)))

    @property
    def names(self) -> list[str]:
        """The names that a command takes for it. `en/d.jsonl` is also `d.jsonl`, `en/d`, `d` and `en`."""
        path = PurePath(self.path)
        return [*filter(None, [self.name, path.parent.name]), *_endings(path), *_endings(path.parent / path.stem)]


def _endings(path: PurePath) -> list[str]:
    return ["/".join(path.parts[start:]) for start in reversed(range(path.is_absolute(), len(path.parts)))]


def with_names(sets: Sequence[TestSet]) -> list[TestSet]:
    """Names each by as little of its path as tells it from the others of its benchmark."""
    named = []
    for test_set in sets:
        others = [other for other in sets if other is not test_set and other.benchmark.name == test_set.benchmark.name]
        taken = {ending for other in others for ending in _endings(PurePath(other.path))}
        free = (ending for ending in _endings(PurePath(test_set.path)) if ending not in taken)
        named.append(
            replace(test_set, name=next(free, f"{PurePath(test_set.path).name}-{test_set.key[:4]}"))
            if others
            else test_set
        )
    return named


def row_keys(inputs: Iterable[str]) -> list[tuple[str, int]]:
    """Tells repeated rows apart: each input comes with the number of times that it has stood before."""
    seen: Counter[str] = Counter()
    keys = []
    for given in inputs:
        keys.append((given, seen[given]))
        seen[given] += 1
    return keys
