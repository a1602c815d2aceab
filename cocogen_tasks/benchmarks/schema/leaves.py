"""An answer beside its gold document, leaf by leaf. A leaf is a path with a plain value."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.benchmarks.schema.values import are_near, differ_in_writing, is_absent, is_loose, key_of
from cocogen_tasks.core.metric import OUTCOMES
from cocogen_tasks.core.paths import Leaf, is_within
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.unions import type_of

_MOST_DENSE = 10_000


def compared(gold: Any, answer: Any, place: DocumentPlace) -> list[Leaf]:
    return weighed(_compared(gold, answer, place), place)


def _compared(gold: Any, answer: Any, place: DocumentPlace) -> list[Leaf]:
    gold, answer = (None if is_absent(side) else side for side in (gold, answer))
    if place.rule.ignored or (gold is None and answer is None):
        return []
    if isinstance(gold, list) or isinstance(answer, list):
        return _lists(_as_list(gold), _as_list(answer), place)
    if isinstance(gold, dict) or isinstance(answer, dict):
        ours, theirs = (side if isinstance(side, dict) else {} for side in (gold, answer))
        plain = _compared(None if ours else gold, None if theirs else answer, place)
        sides = [(side, place.shape.option_of(side or other)) for side, other in ((ours, theirs), (theirs, ours))]
        if sides[0][1] is not sides[1][1]:  # two options of a union differ in their tags, written out or not
            ours = (
                dict.fromkeys(key for _, shape in sides for key in shape.keys if len(shape.member(key).choices) == 1)
                | ours
            )
        return plain + [leaf for key in ours | theirs for leaf in _members(sides, key, place.member(key))]
    if gold is None or answer is None:
        return [Leaf(place.path, place.field or "*", "extra" if gold is None else "missing", gold, answer)]
    return [Leaf(place.path, place.field or "*", "right" if _is_right(gold, answer, place) else "wrong", gold, answer)]


def _is_right(gold: Any, answer: Any, place: DocumentPlace) -> bool:
    if place.rule.same and place.way.judge and repr(gold) != repr(answer):
        fits = type_of(answer) in place.shape.types  # a comparer need not expect what the schema forbids
        if fits and (judgement := place.way.judge(place.rule.same, answer, gold)) is not None:
            return judgement
    a, b = (key_of(side, place.shape, place.rule) for side in (gold, answer))
    if a == b:
        return not differ_in_writing(gold, answer, a, place.shape)
    return type(a) is type(b) and is_loose(a, place.rule) and bool(are_near([a], [b], place.rule)[0, 0])


def _members(sides: list[tuple[dict[str, Any], Shape]], key: str, place: DocumentPlace) -> list[Leaf]:
    """Compares one member of two objects, each with its own option of a union.

    A member that is left out has its default. Where no side says anything else, that is no leaf.
    """
    defaults = [option.member(key).default for _, option in sides]
    if place.way.lists_defaults or all(map(is_absent, defaults)):
        return compared(sides[0][0].get(key), sides[1][0].get(key), place)
    values = [side.get(key, default) for (side, _), default in zip(sides, defaults, strict=True)]
    are_usual = [
        all(leaf.outcome == "right" for leaf in compared(default, value, place.without_judge()))
        for default, value in zip(defaults, values, strict=True)
    ]
    if all(are_usual) and defaults[0] == defaults[1]:
        return []
    # Beside another value the default counts as none, whether or not it is written out.
    shown = [None if is_usual else value for value, is_usual in zip(values, are_usual, strict=True)]
    return compared(shown[0], shown[1], place) or compared(values[0], values[1], place)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _lists(gold: list[Any], answer: list[Any], place: DocumentPlace) -> list[Leaf]:
    if place.is_ordered:
        pairs = {index: index for index in range(min(len(gold), len(answer)))}
    else:
        gold, answer = ([item for item in side if not is_absent(item)] for side in (gold, answer))
        key = (tuple(map(id, gold)), tuple(map(id, answer)), place.shape, place.rule)
        if key not in place.way.matchings:
            place.way.matchings[key] = _matching(gold, answer, place.item(0).as_scored())
        pairs = place.way.matchings[key]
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


def _matching(gold: list[Any], answer: list[Any], place: DocumentPlace) -> dict[int, int]:
    """Matches items one to one, so that the most leaves are right, each by its weight.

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
    nearness *= 1 if np.array_equal(rights, rights.round()) else 1e-4  # weights may differ by much less than 1
    known = np.zeros(rights.shape, dtype=bool)

    def settle(row: int, column: int) -> bool:
        """Scores a pair exactly, and tells whether its bound was too high."""
        bound, known[row, column] = rights[row, column], True
        leaves = compared(gold[row], answer[column], place)
        rights[row, column] = sum(leaf.in_gold for leaf in leaves if leaf.outcome == "right")
        return bool(rights[row, column] < bound - 1e-9)

    while True:
        pairs = list(zip(*linear_sum_assignment(rights + nearness, maximize=True), strict=True))
        short = [(row, column) for row, column in pairs if not known[row, column] and settle(row, column)]
        if not short:
            return {int(row): int(column) for row, column in pairs}
        for row, column in short:
            for other in np.flatnonzero((rights[row] > rights[row, column]) & ~known[row]):
                settle(row, int(other))


def _most_rights(gold: list[Any], answer: list[Any], place: DocumentPlace) -> NDArray[np.float64]:
    """Gives, for each pair of items, the weight of the values that both have under the same names."""
    numbers: dict[Hashable, int] = {}
    cells: list[list[tuple[int, int, float]]] = [[], []]
    loose: dict[tuple[Any, ...], tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    places: dict[tuple[Any, ...], DocumentPlace] = {}
    for side, items in enumerate((gold, answer)):
        for index, item in enumerate(items):
            seen: Counter[Hashable] = Counter()
            for names, value, at, weight in _values(item, place):
                key = value if at.is_judged else key_of(value, at.shape, at.rule)
                weight = 1 if side else weight  # a product of the two sides has it once
                if at.is_judged or is_loose(key, at.rule):
                    places[kind := (names, at.is_judged or type(key), at.rule)] = at
                    loose[kind][side].append((index, key, weight))
                else:
                    seen[names, key] += 1
                    cells[side].append(
                        (index, numbers.setdefault((names, key, seen[names, key]), len(numbers)), weight)
                    )
    ours, theirs = (
        _matrix(side_cells, (len(items), len(numbers))) for side_cells, items in zip(cells, (gold, answer), strict=True)
    )
    product = ours @ theirs.T
    rights: NDArray[np.float64] = product.toarray() if sparse.issparse(product) else product
    for kind, sides in loose.items():
        if all(sides):
            near = _near([key for _, key, _ in sides[0]], [key for _, key, _ in sides[1]], places[kind])
            ours, theirs = (
                _matrix([(index, at, weight) for at, (index, _, weight) in enumerate(side)], (len(items), len(side)))
                for side, items in zip(sides, (gold, answer), strict=True)
            )
            rights += (theirs @ (ours @ near).T).T
    return rights


def _near(gold: list[Any], answer: list[Any], place: DocumentPlace) -> NDArray[np.bool_]:
    if place.is_judged:
        return np.array([[_is_right(ours, theirs, place) for theirs in answer] for ours in gold])
    return are_near(gold, answer, place.rule)


def _matrix(cells: list[tuple[int, int, float]], size: tuple[int, int]) -> Any:
    rows, columns, weights = np.array(cells, dtype=float).reshape(-1, 3).T
    places = rows.astype(int), columns.astype(int)
    if size[0] * size[1] <= _MOST_DENSE:  # a sparse matrix takes far longer to set up than a small one does
        matrix = np.zeros(size)
        matrix[places] = weights
        return matrix
    return sparse.csr_array((weights, places), shape=size)


def _values(
    value: Any, place: DocumentPlace, names: tuple[str, ...] = (), weight: float = 1, is_shared: bool = False
) -> Iterator[tuple[tuple[str, ...], Any, DocumentPlace, float]]:
    """Yields each plain value with the names that lead to it, its place, and the most that it can count for."""
    if place.rule.ignored or is_absent(value):
        return
    if place.rule.weight and not is_shared:
        weight, is_shared = weight * place.rule.weight, place.has_any_length
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _values(member, place.member(key), (*names, key), weight, is_shared)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _values(item, place.item(index), names, weight, is_shared)
    else:
        yield names, value, place, weight


def weighed(leaves: list[Leaf], place: DocumentPlace) -> list[Leaf]:
    """Gives the values at and below a place its weight.

    The answer's values in a list share the list's weight, and so do the gold's. If both shared it together, an
    answer could lessen the cost of a wrong item by adding more.
    """
    if (weight := place.rule.weight) is None:
        return leaves
    given, wanted = 1.0, 1.0
    if place.has_any_length:
        given = sum(leaf.in_answer for leaf in leaves if leaf.outcome != "missing") or 1
        wanted = sum(leaf.in_gold for leaf in leaves if leaf.outcome != "extra") or 1
    return [
        leaf._replace(in_answer=leaf.in_answer * weight / given, in_gold=leaf.in_gold * weight / wanted)
        for leaf in leaves
    ]


def leaves_from(counts: Mapping[str, Sequence[int]], top: DocumentPlace) -> list[Leaf]:
    """Makes weighed values from each field's counts. The lists inside another list's items then count as one."""
    leaves = [
        Leaf("", field, outcome)
        for field, field_counts in counts.items()
        for outcome, count in zip(OUTCOMES, field_counts, strict=True)
        for _ in range(count)
    ]
    places = {place.path: place for field in counts for place in top.down_to(field) if place.rule.weight}
    for place in sorted(places.values(), key=lambda place: -len(place.path)):
        inside = [leaf for leaf in leaves if is_within(leaf.field, place.field)]
        leaves = [leaf for leaf in leaves if not is_within(leaf.field, place.field)] + weighed(inside, place)
    return leaves
