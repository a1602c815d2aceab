"""A place in a document, with the rule that holds there."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.benchmarks.schema.values import FieldRule, rule_of
from cocogen_tasks.core.paths import member_path
from cocogen_tasks.core.shapes import Shape

#: From a comparer's name, an answer's value and the gold's to whether they are the same, or None if that is unknown.
Judge = Callable[[str, Any, Any], bool | None]
_DEEPEST_LIST = 10


@dataclass(frozen=True, slots=True)
class ComparingRules:
    """What holds for all places while two documents are compared."""

    #: Without one, a field with the rule `same` is compared as any other.
    judge: Judge | None = None
    #: Whether a default is a value like any other. In scoring it counts as none.
    lists_defaults: bool = False
    #: By the items of two lists, their matching. Without it, each level would match all below it twice.
    matchings: dict[Any, dict[int, int]] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class DocumentPlace:
    shape: Shape
    rule: FieldRule
    way: ComparingRules
    path: str = ""
    field: str = ""

    @classmethod
    def top(cls, shape: Shape, judge: Judge | None = None, lists_defaults: bool = False) -> "DocumentPlace":
        return cls(shape, rule_of(shape), ComparingRules(judge, lists_defaults))

    def member(self, key: str) -> "DocumentPlace":
        shape = self.shape.member(key)
        name = "*" if self.shape.objects and self.shape.is_map and key not in self.shape.keys else key
        field = f"{self.field}.{name}" if self.field else name
        return DocumentPlace(shape, rule_of(shape, self.rule), self.way, member_path(self.path, key), field)

    def item(self, index: int) -> "DocumentPlace":
        shape = self.shape.item(index)
        return DocumentPlace(shape, rule_of(shape, self.rule), self.way, f"{self.path}[{index}]", self.field)

    def as_scored(self) -> "DocumentPlace":
        return replace(self, way=replace(self.way, lists_defaults=False)) if self.way.lists_defaults else self

    def without_judge(self) -> "DocumentPlace":
        return replace(self, way=ComparingRules()) if self.way.judge else self

    def down_to(self, field: str) -> list["DocumentPlace"]:
        """Lists the places from this one to a field, with the first item of each list on the way."""
        places, rest = [self], field
        while True:
            for _ in range(_DEEPEST_LIST):  # a list may hold lists of its own kind
                places += [places[-1].item(0)] if places[-1].is_list else []
            if not rest:
                return places
            named = (key for key in places[-1].shape.keys if f"{rest}.".startswith(f"{key}."))
            key = max(named, key=len, default=rest.partition(".")[0])
            places.append(places[-1].member(key))
            rest = rest[len(key) + 1 :]

    @property
    def is_list(self) -> bool:
        return any(option.get("type") == "array" for option in self.shape.options)

    @property
    def has_any_length(self) -> bool:
        """Whether it is a list, or a map whose members may have any names."""
        return self.is_list or (bool(self.shape.objects) and not self.shape.keys)

    @property
    def is_ordered(self) -> bool:
        return self.rule.ordered or self.shape.item(0) is not self.shape.item(1)  # a tuple's positions have meaning

    @property
    def is_judged(self) -> bool:
        return bool(self.rule.same and self.way.judge)
