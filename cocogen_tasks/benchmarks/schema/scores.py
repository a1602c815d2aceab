"""From compared leaves to scores and to drawings, and the answer that needs no model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.benchmarks.schema.values import is_absent, is_respelled, key_of
from cocogen_tasks.core.figures import ListFigure, Part
from cocogen_tasks.core.metric import OUTCOMES, Measurement, Metric, Statistic
from cocogen_tasks.core.paths import Leaf, as_written

METRICS = (
    Metric("field_f1", about="F1 between the answer's values and the gold ones, field by field."),
    Metric("field_precision", about="The share of the answer's values that are right."),
    Metric("field_recall", about="The share of the gold values that the answer has right."),
    Metric("exact", about="The share of answers that the schema allows, with no value wrong, missing or extra."),
    Metric("valid", about="The share of answers that your class, or else your schema, accepts as they were written."),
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


def scores_of(leaves: Sequence[Leaf]) -> dict[str, float]:
    """Scores one document. A wrong value is both one too many and one too few, and two empty documents score 1."""
    given = wanted = rightly_given = found = 0.0
    for leaf in leaves:
        given += leaf.in_answer if leaf.outcome != "missing" else 0
        wanted += leaf.in_gold if leaf.outcome != "extra" else 0
        if leaf.outcome == "right":
            rightly_given, found = rightly_given + leaf.in_answer, found + leaf.in_gold
    is_empty = float(not leaves)
    return {
        "field_f1": 2 * rightly_given * found / (rightly_given * wanted + found * given) if found else is_empty,
        "field_precision": rightly_given / given if given else is_empty,
        "field_recall": found / wanted if wanted else is_empty,
        "exact": float(all(leaf.outcome == "right" for leaf in leaves)),
    }


def f1(leaves: Sequence[Leaf]) -> float:
    return scores_of(leaves)["field_f1"]


def measured(leaves: Sequence[Leaf], is_allowed: bool, is_valid: bool) -> Measurement:
    statistics: dict[str, Statistic] = {**scores_of(leaves), "valid": float(is_valid)}
    measurement = Measurement(statistics if is_allowed else statistics | {"exact": 0.0})
    if not is_allowed:
        measurement.flags.append("breaks_schema")
    if any(leaf.outcome == "right" and is_respelled(leaf.gold, leaf.answer) for leaf in leaves):
        measurement.flags.append("respelled")
    for leaf in leaves:
        measurement.fields.setdefault(leaf.field, [0] * len(OUTCOMES))[OUTCOMES.index(leaf.outcome)] += 1
    return measurement


def commonest(values: Sequence[Any], place: DocumentPlace) -> Any:
    """Makes a document of each field's commonest value, which may be to have none. A list gets one such item."""
    present = [value for value in values if not is_absent(value)]
    if objects := [value for value in present if isinstance(value, dict)]:
        keys = Counter(key for document in objects for key in document).most_common(_MOST_ROWS)
        members = {key: commonest([document.get(key) for document in objects], place.member(key)) for key, _ in keys}
        found, count = {key: member for key, member in members.items() if member is not None}, len(objects)
    elif lists := [value for value in present if isinstance(value, list)]:
        item = commonest([item for listed in lists for item in listed], place.item(0))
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
    """Draws an answer's values. Those that differ come first, each with the gold value beside it."""
    rows = [
        (leaf.path, _marked(leaf), "" if leaf.outcome == "right" else _shown(leaf.gold))
        for leaf in sorted(leaves, key=lambda leaf: leaf.outcome == "right")
    ]
    return _figure(rows)


def _marked(leaf: Leaf) -> Part:
    return Part(_shown(leaf.answer), mark="missing" if leaf.outcome == "unreadable" else leaf.outcome)


def _figure(rows: list[tuple[str, Part, str]]) -> ListFigure:
    notes = [f"{len(rows) - _MOST_ROWS:,} more values are not shown."] if len(rows) > _MOST_ROWS else []
    return ListFigure(tuple(rows[:_MOST_ROWS]), tuple(notes if rows else ["The document is empty."]))


def _shown(value: Any) -> str:
    text = "" if value is None else as_written(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}\u2026"
