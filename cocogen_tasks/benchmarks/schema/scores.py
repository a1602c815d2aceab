"""From compared leaves to scores and to drawings, and the answer that needs no model."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from cocogen_tasks.benchmarks.schema.leaves import Leaf, Place
from cocogen_tasks.benchmarks.schema.values import is_absent, is_respelled, key_of
from cocogen_tasks.core.figures import ListFigure, Part
from cocogen_tasks.core.metric import OUTCOMES, Measurement, Metric, field_f1, field_scores

METRICS = (
    Metric("field_f1", about="F1 between the answer's values and the gold ones, field by field."),
    Metric("field_precision", about="The share of the answer's values that are right."),
    Metric("field_recall", about="The share of the gold values that the answer has right."),
    Metric("exact", about="The share of answers that the schema allows, with no value wrong, missing or extra."),
    Metric("valid", about="The share of answers that your class, or else your schema, takes as they were written."),
)
MISTAKES = {
    "wrong_value": "A field has another value than the gold one.",
    "missing_value": "A field that has a gold value is left out or empty.",
    "extra_value": "A field has a value, and the gold document has none there.",
    "respelled": "A value counts as right though it is written otherwise, as 52,709 is for 52709.",
    "word_for_nothing": "A word such as n/a counts as no value.",
    "fails_validation": "The schema allows the answer, and your class refuses it.",
    "breaks_schema": "The answer is not one that the schema allows.",
}
_MOST_ROWS = 200
_LONGEST_VALUE = 500


def f1(counts: Mapping[Any, int]) -> float:
    return field_f1([counts[outcome] for outcome in OUTCOMES])


def measured(leaves: Sequence[Leaf], is_allowed: bool, is_valid: bool) -> Measurement:
    counts: Counter[str] = Counter(leaf.outcome for leaf in leaves)
    statistics = field_scores([counts[outcome] for outcome in OUTCOMES]) | {"valid": float(is_valid)}
    measurement = Measurement(statistics if is_allowed else statistics | {"exact": 0.0})
    if not is_allowed:
        measurement.flags.append("breaks_schema")
    if any(leaf.outcome == "right" and is_respelled(leaf.gold, leaf.answer) for leaf in leaves):
        measurement.flags.append("respelled")
    for leaf in leaves:
        measurement.fields.setdefault(leaf.field, [0] * len(OUTCOMES))[OUTCOMES.index(leaf.outcome)] += 1
    return measurement


def commonest(values: Sequence[Any], place: Place) -> Any:
    """Each field's commonest value, where to be absent counts as one. A list has one item that is made in that way."""
    present = [value for value in values if not is_absent(value)]
    if objects := [value for value in present if isinstance(value, dict)]:
        keys = Counter(key for one in objects for key in one).most_common(_MOST_ROWS)
        members = {key: commonest([one.get(key) for one in objects], place.member(key)) for key, _ in keys}
        found, count = {key: member for key, member in members.items() if member is not None}, len(objects)
    elif lists := [value for value in present if isinstance(value, list)]:
        item = commonest([item for one in lists for item in one], place.item(0))
        return [item] if item is not None and 2 * len(lists) >= len(values) else None
    elif present:
        keys_of = [key_of(value, place.shape, place.rule) for value in present]
        ((key, count),) = Counter(keys_of).most_common(1)
        found = present[keys_of.index(key)]
    else:
        return None
    return found if count >= len(values) - len(present) and not is_absent(found) else None


def listing(leaves: Sequence[Leaf]) -> ListFigure:
    return _figure([(leaf.path, Part(_shown(leaf.gold)), "") for leaf in leaves])


def difference(leaves: Sequence[Leaf]) -> ListFigure:
    """What differs comes first, each with the gold value beside it."""
    rows = [
        (leaf.path, Part(_shown(leaf.answer), mark=leaf.outcome), "" if leaf.outcome == "right" else _shown(leaf.gold))
        for leaf in sorted(leaves, key=lambda leaf: leaf.outcome == "right")
    ]
    return _figure(rows)


def _figure(rows: list[tuple[str, Part, str]]) -> ListFigure:
    notes = [f"{len(rows) - _MOST_ROWS:,} more values are not shown."] if len(rows) > _MOST_ROWS else []
    return ListFigure(tuple(rows[:_MOST_ROWS]), tuple(notes if rows else ["The document is empty."]))


def _shown(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}\u2026"
