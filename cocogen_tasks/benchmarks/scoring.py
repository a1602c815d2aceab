"""The part of a benchmark that judges an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic

from cocogen_tasks.benchmarks.data import Rules
from cocogen_tasks.benchmarks.declaration import Declaration
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Measurement, Statistic
from cocogen_tasks.core.structures import Example, Input, Structure
from cocogen_tasks.core.voting import commonest

#: A learned metric. It scores (example, predicted structure) pairs, all in one call so that it can batch them.
Scorer = Callable[[Sequence[tuple[Example[Any, Any], Any]]], list[float]]


class Scoring(Declaration, ABC, Generic[Input, Structure]):
    #: Metrics that need a model. Each has an option `NAME_model`.
    learned: tuple[str, ...] = ()
    #: docs/measurements.md has how each was chosen.
    vote_share: float = 0.4

    @abstractmethod
    def nothing(self, given: Input) -> Structure:
        """The empty answer."""

    @abstractmethod
    def measure(self, example: Example[Input, Structure], predicted: Structure, rules: Rules) -> Measurement: ...

    def measure_unreadable(self, example: Example[Input, Structure], rules: Rules) -> Measurement:
        """As the empty answer. Where that can be the right one, an unreadable answer must still score nothing."""
        return self.measure(example, self.nothing(example.input), rules)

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
