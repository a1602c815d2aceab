"""An answer beside its gold document, leaf by leaf. A leaf is a path with a plain value."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from cocogen_tasks.benchmarks.schema.values import (
    Rule,
    are_near,
    differ_in_writing,
    is_absent,
    is_loose,
    key_of,
    rule_of,
)
from cocogen_tasks.core.paths import member_path
from cocogen_tasks.core.shapes import Shape

_MOST_DENSE = 10_000


@dataclass(frozen=True, slots=True)
class Leaf:
    #: Such as `items[2].price`.
    path: str
    #: Such as `items.price`. The members of a map are all `*`.
    field: str
    outcome: Literal["right", "wrong", "missing", "extra"]
    gold: Any = None
    answer: Any = None


@dataclass(frozen=True, slots=True)
class Place:
    shape: Shape
    rule: Rule
    path: str = ""
    field: str = ""
    #: By the items of two lists, their matching. Without it, each level would match all below it twice.
    matchings: dict[Any, dict[int, int]] = dataclasses.field(default_factory=dict)

    @classmethod
    def top(cls, shape: Shape) -> "Place":
        return cls(shape, rule_of(shape))

    def member(self, key: str) -> "Place":
        shape = self.shape.member(key)
        name = "*" if self.shape.objects and self.shape.is_map and key not in self.shape.keys else key
        field = f"{self.field}.{name}" if self.field else name
        return Place(shape, rule_of(shape, self.rule), member_path(self.path, key), field, self.matchings)

    def item(self, index: int) -> "Place":
        shape = self.shape.item(index)
        return Place(shape, rule_of(shape, self.rule), f"{self.path}[{index}]", self.field, self.matchings)

    @property
    def is_ordered(self) -> bool:
        return self.rule.ordered or self.shape.item(0) is not self.shape.item(1)  # a tuple's positions have meaning


def compared(gold: Any, answer: Any, place: Place) -> list[Leaf]:
    gold, answer = (None if is_absent(side) else side for side in (gold, answer))
    if place.rule.ignored or (gold is None and answer is None):
        return []
    if isinstance(gold, list) or isinstance(answer, list):
        return _lists(_as_list(gold), _as_list(answer), place)
    if isinstance(gold, dict) or isinstance(answer, dict):
        ours, theirs = (side if isinstance(side, dict) else {} for side in (gold, answer))
        plain = compared(None if ours else gold, None if theirs else answer, place)
        sides = [(side, place.shape.option_of(side or other)) for side, other in ((ours, theirs), (theirs, ours))]
        if sides[0][1] is not sides[1][1]:  # two options of a union differ in their tags, written out or not
            ours = (
                dict.fromkeys(key for _, own in sides for key in own.keys if len(own.member(key).choices) == 1) | ours
            )
        return plain + [leaf for key in ours | theirs for leaf in _members(sides, key, place.member(key))]
    if gold is None or answer is None:
        return [Leaf(place.path, place.field or "*", "extra" if gold is None else "missing", gold, answer)]
    a, b = (key_of(side, place.shape, place.rule) for side in (gold, answer))
    is_right = a == b or (type(a) is type(b) and is_loose(a, place.rule) and are_near([a], [b], place.rule)[0, 0])
    is_right = is_right and not (a == b and differ_in_writing(gold, answer, a, place.shape))
    return [Leaf(place.path, place.field or "*", "right" if is_right else "wrong", gold, answer)]


def _members(sides: list[tuple[dict[str, Any], Shape]], key: str, place: Place) -> list[Leaf]:
    """Compares one member of two objects, each with its own option of a union.

    A member that is left out has its default. Where no side says anything else, that is no leaf.
    """
    defaults = [option.member(key).default for _, option in sides]
    if all(map(is_absent, defaults)):
        return compared(sides[0][0].get(key), sides[1][0].get(key), place)
    values = [side.get(key, default) for (side, _), default in zip(sides, defaults, strict=True)]
    are_usual = [
        all(leaf.outcome == "right" for leaf in compared(default, value, place))
        for default, value in zip(defaults, values, strict=True)
    ]
    if all(are_usual) and defaults[0] == defaults[1]:
        return []
    # Beside another value the default counts as none, whether or not it is written out.
    shown = [None if is_usual else value for value, is_usual in zip(values, are_usual, strict=True)]
    return compared(shown[0], shown[1], place) or compared(values[0], values[1], place)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _lists(gold: list[Any], answer: list[Any], place: Place) -> list[Leaf]:
    if place.is_ordered:
        pairs = {index: index for index in range(min(len(gold), len(answer)))}
    else:
        gold, answer = ([item for item in side if not is_absent(item)] for side in (gold, answer))
        key = (tuple(map(id, gold)), tuple(map(id, answer)), place.shape, place.rule)
        if key not in place.matchings:
            place.matchings[key] = _matching(gold, answer, place.item(0))
        pairs = place.matchings[key]
    leaves = [
        leaf
        for index, item in enumerate(gold)
        for leaf in compared(item, answer[pairs[index]] if index in pairs else None, place.item(index))
    ]
    matched = set(pairs.values())
    unmatched = [item for index, item in enumerate(answer) if index not in matched]
    return leaves + [
        leaf for at, item in enumerate(unmatched, len(gold)) for leaf in compared(None, item, place.item(at))
    ]


def _matching(gold: list[Any], answer: list[Any], place: Place) -> dict[int, int]:
    """One to one, so that the most leaves are right.

    It starts from an upper bound for each pair, which is exact unless the items hold lists. A chosen pair that falls
    short of its bound gets its true count, and the choice is made again, until all that are chosen keep their promise.
    """
    if not gold or not answer:
        return {}
    if len(gold) == len(answer) == 1:
        return {0: 0}
    rights = _most_rights(gold, answer, place)
    distances = abs(np.arange(len(gold))[:, None] - np.arange(len(answer)))
    nearness = 0.5 / min(rights.shape) / (1 + distances)  # among equally good choices, keep the order
    known = np.zeros(rights.shape, dtype=bool)

    def settle(row: int, column: int) -> bool:
        """Whether its bound was too high."""
        bound, known[row, column] = rights[row, column], True
        rights[row, column] = sum(leaf.outcome == "right" for leaf in compared(gold[row], answer[column], place))
        return bool(rights[row, column] < bound)

    while True:
        pairs = list(zip(*linear_sum_assignment(rights + nearness, maximize=True), strict=True))
        short = [(row, column) for row, column in pairs if not known[row, column] and settle(row, column)]
        if not short:
            return {int(row): int(column) for row, column in pairs}
        for row, column in short:
            for other in np.flatnonzero((rights[row] > rights[row, column]) & ~known[row]):
                settle(row, int(other))


def _most_rights(gold: list[Any], answer: list[Any], place: Place) -> NDArray[np.float64]:
    """For each pair of items, the number of values that both have under the same names."""
    numbers: dict[Hashable, int] = {}
    cells: list[list[tuple[int, int]]] = [[], []]
    loose: dict[tuple[Any, ...], tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((gold, answer)):
        for index, item in enumerate(items):
            seen: Counter[Hashable] = Counter()
            for names, key, rule in _keys(item, place, ()):
                if is_loose(key, rule):
                    loose[names, type(key), rule][side].append((index, key))
                else:
                    seen[names, key] += 1
                    cells[side].append((index, numbers.setdefault((names, key, seen[names, key]), len(numbers))))
    ours, theirs = (_ones(own, (len(items), len(numbers))) for own, items in zip(cells, (gold, answer), strict=True))
    product = ours @ theirs.T
    rights: NDArray[np.float64] = product.toarray() if sparse.issparse(product) else product
    for (_, _, rule), sides in loose.items():
        if all(sides):
            near = are_near([key for _, key in sides[0]], [key for _, key in sides[1]], rule)
            ours, theirs = (
                _ones([(index, at) for at, (index, _) in enumerate(own)], (len(items), len(own)))
                for own, items in zip(sides, (gold, answer), strict=True)
            )
            rights += (theirs @ (ours @ near).T).T
    return rights


def _ones(cells: list[tuple[int, int]], size: tuple[int, int]) -> Any:
    rows, columns = np.array(cells, dtype=int).reshape(-1, 2).T
    if size[0] * size[1] <= _MOST_DENSE:  # a sparse matrix takes far longer to set up than a small one does
        ones = np.zeros(size)
        ones[rows, columns] = 1
        return ones
    return sparse.csr_array((np.ones(len(cells)), (rows, columns)), shape=size)


def _keys(value: Any, place: Place, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Hashable, Rule]]:
    if place.rule.ignored or is_absent(value):
        return
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _keys(member, place.member(key), (*names, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _keys(item, place.item(index), names)
    else:
        yield names, key_of(value, place.shape, place.rule), place.rule
