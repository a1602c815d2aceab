"""What shared code asks of a benchmark whose structures are plain documents, which are scored value by value."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeGuard

from cocogen_tasks.benchmarks.base import AnyBenchmark, Benchmark
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.core.judgements import Judgements
from cocogen_tasks.core.metric import Measurement, Statistic
from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.review_columns import Layout
from cocogen_tasks.formats import Reading


class WithFields(Benchmark[Any, Any]):
    """A benchmark whose answers are documents with fields. Only `measure_reading` calls a user's comparer."""

    #: The places in a document that can hold a value, such as `items.price`.
    fields: frozenset[str] = frozenset()
    #: What the user's comparers have said, if the schema names any.
    judgements: Judgements | None = None
    #: The columns of the file that it has read.
    layout: Layout | None = None

    @property
    @abstractmethod
    def schema_title(self) -> str:
        """The name of the user's class, or the title of their JSON Schema. It may be empty."""

    @property
    @abstractmethod
    def classes(self) -> Mapping[str, Sequence[Any]]:
        """The values that each field of choices or truth values may hold. Outside a list, None is among them."""

    @property
    @abstractmethod
    def rules(self) -> Mapping[str, str]:
        """A checksum for each field of how its values are compared."""

    @property
    @abstractmethod
    def weights(self) -> Mapping[str, float]:
        """The weights that the schema gives, by their places."""

    @property
    @abstractmethod
    def descriptions(self) -> Mapping[str, str]:
        """What the prompts say of each field that the schema names, which may be nothing."""

    @abstractmethod
    def measure_reading(
        self, example: Example[Any, Any], reading: Reading[Any], rules: Rules
    ) -> tuple[Any, Measurement]:
        """Scores a readable answer with a look at how it was written. It gives the document that was scored too."""

    @abstractmethod
    def with_training(self, examples: Sequence[Example[Any, Any]]) -> WithFields:
        """Gives the benchmark with other training examples, from which its floors learn."""

    @abstractmethod
    def with_descriptions(self, texts: Mapping[str, str]) -> WithFields:
        """Gives the benchmark with other descriptions of some fields in its prompts. It scores as this one does."""

    @abstractmethod
    def values(self, gold: Any, answer: Any, fields: Collection[str] | None = None) -> list[Leaf]:
        """Gives an answer's table of values, in these fields or in all. Unlike scoring, it lists defaults too."""

    @abstractmethod
    def beside(self, answer: Any, other: Any) -> list[Leaf]:
        """Gives the table of values that `other` would have if `answer` were its gold. No judgement is recalled."""

    @abstractmethod
    def differences(self, gold: Any, answer: Any) -> dict[str, Any]:
        """Gives, by path, what the answer has in place of the gold value."""

    @abstractmethod
    def measure_against(self, gold: Any, answer: Any) -> Measurement:
        """Scores an answer on a gold document that is only supposed."""

    @abstractmethod
    def scores_from(self, counts: Mapping[str, Sequence[int]]) -> dict[str, Statistic]:
        """Scores an answer of which only each field's counts of `OUTCOMES` are known."""

    @abstractmethod
    def rule_for(self, field: str, wrong: Sequence[Leaf]) -> str | None:
        """Names the rule that may help a field of text with these wrong values: `fuzzy`, `same`, or none."""


def has_fields(benchmark: AnyBenchmark) -> TypeGuard[WithFields]:
    """Says whether a benchmark is a user's schema. Its answers can be read without their input."""
    return isinstance(benchmark, WithFields)


def fields_of(benchmark: AnyBenchmark) -> frozenset[str]:
    return benchmark.fields if has_fields(benchmark) else frozenset()


def judgements_of(benchmark: AnyBenchmark) -> Judgements | None:
    return benchmark.judgements if has_fields(benchmark) else None
