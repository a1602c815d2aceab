"""The part of `cocogen_schema` that compares documents, and answers what shared code asks about their fields."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.schema import fields as schema_fields
from cocogen_tasks.benchmarks.schema import scores, validity
from cocogen_tasks.benchmarks.schema.blanks import without_blanks
from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.options import COMPARERS_KEY
from cocogen_tasks.benchmarks.schema.places import Judge, Place
from cocogen_tasks.benchmarks.schema.weights import leaves_from
from cocogen_tasks.benchmarks.with_fields import WithFields
from cocogen_tasks.core.leaf import Leaf
from cocogen_tasks.core.metric import Measurement, Statistic
from cocogen_tasks.core.shapes import Schema, Shape


class ComparedByField(WithFields):
    schema: Schema
    _shape: Shape

    def _leaves(self, gold: Any, answer: Any) -> list[Leaf]:
        """Compares two documents. A pair that no comparer has judged yet is compared by the other rules."""
        top = Place.top(self._shape, self.judgements.recall if self.judgements else None)
        return compared(gold, without_blanks(answer, gold, top), top)

    def _judged(self, gold: Any, answer: Any) -> tuple[list[Leaf], dict[str, bool]]:
        """Compares two documents for a score, and gives the judgements that this took too."""
        used, judgements = dict[str, bool](), self.judgements

        def judge(*pair: Any) -> bool:
            assert judgements
            return used.setdefault(judgements.key(*pair), judgements.judge(*pair))

        return compared(gold, answer, Place.top(self._shape, judge if judgements else None)), used

    @cached_property
    def classes(self) -> dict[str, list[Any]]:
        return schema_fields.classes_of(self._shape)

    @cached_property
    def rules(self) -> dict[str, str]:
        return schema_fields.rules_of(self._shape, self.schema.get(COMPARERS_KEY, {}))

    @cached_property
    def weights(self) -> dict[str, float]:
        return schema_fields.weights_of(self._shape)

    def values(self, gold: Any, answer: Any, fields: Collection[str] | None = None) -> list[Leaf]:
        if fields is not None:
            gold, answer = (schema_fields.only(side, fields, self._shape) for side in (gold, answer))
        leaves = self._with_defaults(gold, answer, self.judgements.recall if self.judgements else None)
        held = {leaf.field for leaf in leaves}
        leaves += [Leaf(name, name, "right") for name, own in self.classes.items() if None in own and name not in held]
        return leaves if fields is None else [leaf for leaf in leaves if leaf.field in fields]

    def beside(self, answer: Any, other: Any) -> list[Leaf]:
        return self._with_defaults(answer, other, None)

    def _with_defaults(self, gold: Any, answer: Any, judge: Judge | None) -> list[Leaf]:
        shape, top = self._shape, Place.top(self._shape, judge, lists_defaults=True)
        answer = without_blanks(answer, gold, top)
        return compared(schema_fields.with_defaults(gold, shape), schema_fields.with_defaults(answer, shape), top)

    def differences(self, gold: Any, answer: Any) -> dict[str, Any]:
        return {leaf.path: leaf.answer for leaf in self._leaves(gold, answer) if leaf.outcome != "right"}

    def measure_against(self, gold: Any, answer: Any) -> Measurement:
        return scores.measured(self._leaves(gold, answer), not validity.faults(answer, self._shape), True)

    def scores_from(self, counts: Mapping[str, Sequence[int]]) -> dict[str, Statistic]:
        return {**scores.scores_of(leaves_from(counts, Place.top(self._shape)))}

    def rule_for(self, field: str, wrong: Sequence[Leaf]) -> str | None:
        return schema_fields.helpful_rule(Place.top(self._shape).down_to(field)[-1], wrong)
