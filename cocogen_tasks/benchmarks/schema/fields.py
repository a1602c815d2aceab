"""What a schema says of its fields: their names, their classes, their rules and their defaults."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.places import Place
from cocogen_tasks.benchmarks.schema.values import USUAL_SIMILARITY, is_absent
from cocogen_tasks.core.leaf import Leaf, is_within
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.checksums import digest

#: From this many words, a text is free: two people would hardly write the same.
_FREE_TEXT = 4


def fields_of(shape: Shape) -> list[str]:
    """Lists the places that can hold a plain value, in the schema's order."""
    paths = dict.fromkeys(path for path, _ in shape.walk(once=False) if path)
    above = {path.rpartition(".")[0] for path in paths}
    return [path for path in paths if path not in above]


def classes_of(shape: Shape) -> dict[str, list[Any]]:
    found = {}
    for field in fields_of(shape):
        *above, place = Place.top(shape).down_to(field)
        options = [option for option in place.shape.options if option.get("type") != "null"]
        if not options or not all("enum" in option or option.get("type") == "boolean" for option in options):
            continue
        choices = {repr(one): one for option in options for one in option.get("enum", (True, False)) if one is not None}
        is_single = not any(one.has_any_length for one in above)
        if place.shape.is_scalar and not place.rule.ignored and len(choices) + ("null" in place.shape.types) > 1:
            found[field] = [*choices.values(), None] if is_single else list(choices.values())
    return found


def rules_of(shape: Shape, comparers: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for field in fields_of(shape):
        places = Place.top(shape).down_to(field)
        rule = replace(places[-1].rule, weight=None, same=comparers.get(places[-1].rule.same or ""))
        found[field] = digest(vars(rule), any(place.rule.ordered for place in places))
    return found


def weights_of(shape: Shape) -> dict[str, float]:
    places = (place for field in fields_of(shape) for place in Place.top(shape).down_to(field))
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


def helpful_rule(place: Place, wrong: Sequence[Leaf]) -> str | None:
    texts = [leaf for leaf in wrong if isinstance(leaf.gold, str) and isinstance(leaf.answer, str)]
    if not texts or place.rule.same or place.shape.choices or place.shape.note("format"):
        return None
    fuzzy = replace(place, rule=replace(place.rule, fuzzy=USUAL_SIMILARITY, exact=False))
    mended = sum(one.outcome == "right" for leaf in texts for one in compared(leaf.gold, leaf.answer, fuzzy))
    if 2 * mended >= len(wrong):
        return "fuzzy"
    # A script with no spaces between its words has about three signs to a word.
    words = (max(len(leaf.gold.split()), 0 if leaf.gold.isascii() else len(leaf.gold) // 3) for leaf in texts)
    return "same" if median(words) >= _FREE_TEXT else None
