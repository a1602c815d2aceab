"""The rule `weight`: what each value counts for in an answer's precision and recall."""

from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.schema.places import Place
from cocogen_tasks.core.leaf import Leaf, is_within
from cocogen_tasks.core.metric import OUTCOMES


def weighed(leaves: list[Leaf], place: Place) -> list[Leaf]:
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


def leaves_from(counts: Mapping[str, Sequence[int]], top: Place) -> list[Leaf]:
    """Makes weighed values from each field's counts. The lists inside another list's items then count as one."""
    leaves = [
        Leaf("", field, outcome)
        for field, own in counts.items()
        for outcome, count in zip(OUTCOMES, own, strict=True)
        for _ in range(count)
    ]
    places = {place.path: place for field in counts for place in top.down_to(field) if place.rule.weight}
    for place in sorted(places.values(), key=lambda place: -len(place.path)):
        inside = [leaf for leaf in leaves if is_within(leaf.field, place.field)]
        leaves = [leaf for leaf in leaves if not is_within(leaf.field, place.field)] + weighed(inside, place)
    return leaves
