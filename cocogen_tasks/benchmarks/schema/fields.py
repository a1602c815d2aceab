"""What a schema says of its fields: their names, their classes, their rules and their defaults."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import Any

from cocogen_tasks.benchmarks.schema import COMPARERS_KEY, scores
from cocogen_tasks.benchmarks.schema.canonical import without_blanks
from cocogen_tasks.benchmarks.schema.leaves import compared, leaves_from
from cocogen_tasks.benchmarks.schema.places import DocumentPlace, Judge
from cocogen_tasks.benchmarks.schema.times import schema_faults
from cocogen_tasks.benchmarks.schema.values import USUAL_SIMILARITY, is_absent
from cocogen_tasks.benchmarks.with_fields import WithFields
from cocogen_tasks.core.metric import Measurement, Statistic
from cocogen_tasks.core.paths import Leaf, is_within
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.files.checksums import digest

#: From this many words, a text is free: two people would hardly write the same.
_FREE_TEXT = 4


def field_paths(shape: Shape) -> list[str]:
    """Lists the places that can hold a plain value, in the schema's order."""
    paths = dict.fromkeys(path for path, _ in shape.walk(once=False) if path)
    above = {path.rpartition(".")[0] for path in paths}
    return [path for path in paths if path not in above]


def classes_of(shape: Shape) -> dict[str, list[Any]]:
    found = {}
    for field in field_paths(shape):
        *above, place = DocumentPlace.top(shape).down_to(field)
        options = [option for option in place.shape.options if option.get("type") != "null"]
        if not options or not all("enum" in option or option.get("type") == "boolean" for option in options):
            continue
        choices = {
            repr(choice): choice
            for option in options
            for choice in option.get("enum", (True, False))
            if choice is not None
        }
        is_single = not any(place.has_any_length for place in above)
        if place.shape.is_scalar and not place.rule.ignored and len(choices) + ("null" in place.shape.types) > 1:
            found[field] = [*choices.values(), None] if is_single else list(choices.values())
    return found


def rules_of(shape: Shape, comparers: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for field in field_paths(shape):
        places = DocumentPlace.top(shape).down_to(field)
        rule = replace(places[-1].rule, weight=None, same=comparers.get(places[-1].rule.same or ""))
        found[field] = digest(vars(rule), any(place.rule.ordered for place in places))
    return found


def weights_of(shape: Shape) -> dict[str, float]:
    places = (place for field in field_paths(shape) for place in DocumentPlace.top(shape).down_to(field))
    return {place.path: place.rule.weight for place in places if place.rule.weight}


def with_defaults(value: Any, shape: Shape) -> Any:
    """Writes out the default of each member that a document leaves out."""
    if isinstance(value, list):
        return [item and with_defaults(item, shape.item(index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    option = shape.option_of(value)
    defaults = {key: default for key in option.keys if not is_absent(default := option.member(key).default)}
    members = value | {key: default for key, default in defaults.items() if key not in value}
    return {key: with_defaults(member, shape.member(key)) for key, member in members.items()}


def only(document: Any, fields: Collection[str], shape: Shape) -> Any:
    """Leaves out the members at a document's top that have no bearing on these fields, which saves comparing them."""
    if not isinstance(document, dict) or len(shape.objects) > 1 or shape.is_map:
        return document
    return {key: member for key, member in document.items() if any(is_within(field, key) for field in fields)}


def helpful_rule(place: DocumentPlace, wrong: Sequence[Leaf]) -> str | None:
    texts = [leaf for leaf in wrong if isinstance(leaf.gold, str) and isinstance(leaf.answer, str)]
    if not texts or place.rule.same or place.shape.choices or place.shape.note("format"):
        return None
    fuzzy = replace(place, rule=replace(place.rule, fuzzy=USUAL_SIMILARITY, exact=False))
    mended = sum(other.outcome == "right" for leaf in texts for other in compared(leaf.gold, leaf.answer, fuzzy))
    if 2 * mended >= len(wrong):
        return "fuzzy"
    # A script with no spaces between its words has about three signs to a word.
    words = (max(len(leaf.gold.split()), 0 if leaf.gold.isascii() else len(leaf.gold) // 3) for leaf in texts)
    return "same" if median(words) >= _FREE_TEXT else None


class ComparedByField(WithFields):
    schema: Schema
    _shape: Shape

    def _leaves(self, gold: Any, answer: Any) -> list[Leaf]:
        """Compares two documents. A pair that no comparer has judged yet is compared by the other rules."""
        top = DocumentPlace.top(self._shape, self.judgements.recall if self.judgements else None)
        return compared(gold, without_blanks(answer, gold, top), top)

    def _judged(self, gold: Any, answer: Any) -> tuple[list[Leaf], dict[str, bool]]:
        """Compares two documents for a score, and gives the judgements that this took too."""
        used, judgements = dict[str, bool](), self.judgements

        def judge(*pair: Any) -> bool:
            assert judgements
            return used.setdefault(judgements.key(*pair), judgements.judge(*pair))

        return compared(gold, answer, DocumentPlace.top(self._shape, judge if judgements else None)), used

    @property
    def schema_title(self) -> str:
        return str(self._shape.title or "")

    @cached_property
    def classes(self) -> dict[str, list[Any]]:
        return classes_of(self._shape)

    @cached_property
    def rules(self) -> dict[str, str]:
        return rules_of(self._shape, self.schema.get(COMPARERS_KEY, {}))

    @cached_property
    def weights(self) -> dict[str, float]:
        return weights_of(self._shape)

    def values(self, gold: Any, answer: Any, fields: Collection[str] | None = None) -> list[Leaf]:
        if fields is not None:
            gold, answer = (only(side, fields, self._shape) for side in (gold, answer))
        leaves = self._with_defaults(gold, answer, self.judgements.recall if self.judgements else None)
        held = {leaf.field for leaf in leaves}
        leaves += [
            Leaf(name, name, "right") for name, choices in self.classes.items() if None in choices and name not in held
        ]
        return leaves if fields is None else [leaf for leaf in leaves if leaf.field in fields]

    def beside(self, answer: Any, other: Any) -> list[Leaf]:
        return self._with_defaults(answer, other, None)

    def _with_defaults(self, gold: Any, answer: Any, judge: Judge | None) -> list[Leaf]:
        shape, top = self._shape, DocumentPlace.top(self._shape, judge, lists_defaults=True)
        answer = without_blanks(answer, gold, top)
        return compared(with_defaults(gold, shape), with_defaults(answer, shape), top)

    def differences(self, gold: Any, answer: Any) -> dict[str, Any]:
        return {leaf.path: leaf.answer for leaf in self._leaves(gold, answer) if leaf.outcome != "right"}

    def measure_against(self, gold: Any, answer: Any) -> Measurement:
        return scores.measured(self._leaves(gold, answer), not schema_faults(answer, self._shape), True)

    def scores_from(self, counts: Mapping[str, Sequence[int]]) -> dict[str, Statistic]:
        return {**scores.scores_of(leaves_from(counts, DocumentPlace.top(self._shape)))}

    def rule_for(self, field: str, wrong: Sequence[Leaf]) -> str | None:
        return helpful_rule(DocumentPlace.top(self._shape).down_to(field)[-1], wrong)
