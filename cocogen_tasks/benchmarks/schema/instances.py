"""An answer beside its gold, as the user's class has them. Two answers that give equal instances get one score."""

from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.benchmarks.schema.classes import made_of, steady_part
from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.places import Place
from cocogen_tasks.core.paths import field_of, values_of
from cocogen_tasks.core.shapes import Shape


@dataclass(frozen=True)
class Pair:
    #: What is compared.
    gold: Any
    answer: Any
    #: Whether the class takes the answer as the model wrote it, and whether it takes it at all.
    is_valid: bool
    is_taken: bool


def as_instances(kind: Any, shape: Shape, gold: Any, answer: Any, written: Any) -> Pair:
    """`answer` has our repairs. `written` has none, and is None if no standard parser takes it."""
    as_written = None if written is None else made_of(kind, written, shape, by_name=False)
    source, made = written, as_written
    if as_written is None or written != answer:
        repaired = made_of(kind, answer, shape, by_name=True)
        # A class that ignores strange members takes an envelope too, and makes nothing of it.
        if repaired is not None and (as_written is None or _fields(as_written) < _fields(repaired)):
            source, made = answer, repaired
    if made is None:
        return Pair(gold, answer, is_valid=False, is_taken=False)
    unchanged = Pair(gold, answer, is_valid=as_written is not None, is_taken=True)
    if gold == answer == made:
        return unchanged
    made_gold = _steady(kind, shape, gold, made_of(kind, gold, shape, by_name=True), source=gold)
    if made_gold is None or (made_gold is not gold and not _fields(gold) <= _fields(made_gold)):
        return unchanged  # the class would drop some of the gold, so it is not what the gold was written for
    return replace(unchanged, gold=made_gold, answer=_steady(kind, shape, answer, made, source))


def _steady(kind: Any, shape: Shape, document: Any, made: Any, source: Any) -> Any:
    """Gives the document itself if the class changes nothing that is scored, and else what it always makes of it."""
    if made is None:
        return None
    if made == document or (_are_equal(document, made, shape) and _fields(document) == _fields(made)):
        return document
    return steady_part(made, made_of(kind, source, shape, by_name=True))


def _are_equal(one: Any, other: Any, shape: Shape) -> bool:
    return all(leaf.outcome == "right" for leaf in compared(one, other, Place.top(shape)))


def _fields(document: Any) -> set[str]:
    return {field_of(path) for path, value in values_of(document) if value not in (None, "", [], {})}
