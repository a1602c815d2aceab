"""The values that one contestant has fixed and broken, against another."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, has_values, is_read, table_of
from cocogen_tasks.scoring.scorer import Sample

COLUMNS = ("id", "field", "gold", "a", "b", "change", "path", "row", "seed", "contestant_a", "contestant_b")
#: It starts the key of an extra value, which has no path in the gold.
EXTRA = "+"


@dataclass(frozen=True)
class Change:
    """One value that a contestant has fixed or broken."""

    #: As the user's file has it, which may be in a column such as `ticket_id`. Other tables have the id `row`.
    id: str
    field: str
    gold: Any
    #: None for no value, for an unreadable answer, and for a baseline, which holds no values.
    a: Any
    b: Any
    change: Literal["fixed", "broken"]
    path: str
    row: str
    seed: int | None
    contestant_a: str
    contestant_b: str
    #: Whether it comes of an answer that could not be read.
    is_of_reading: bool
    #: In a field of classes, the class that it went from and to. One that is not known is left out.
    move: tuple[Any, ...] = ()

    @cached_property
    def kind(self) -> str:
        """A key that is equal for the changes that one sentence tells."""
        return frozen(self.change, self.is_of_reading or (self.field, self.move or self.fault))

    @property
    def fault(self) -> str:
        """What is or was amiss with the value: `extra`, `missing` or `wrong`. A fixed gold value counts as wrong."""
        return "extra" if self.gold is None else "missing" if self.b is None else "wrong"

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COLUMNS}


def changes_between(a: Series, b: Series) -> list[Change]:
    """Lists what b has fixed and broken, field by field. The commonest change and its field come first."""
    if not (has_values(a) and has_values(b)):
        return []
    seeds = [(x, y) for x in a.runs for y in b.runs if x.signature.seed == y.signature.seed]
    id_of = own_ids(b.first)
    found = [
        change
        for x, y in seeds or zip(a.runs, b.runs, strict=False)
        for name in b.ids
        for change in _changes(x, y, name, id_of(y.by_id[name].example))
    ]
    kinds = sorted(
        grouped(found, lambda change: (change.field, change.kind)).values(), key=lambda changes: -len(changes)
    )
    by_field = grouped((change for changes in kinds for change in changes), lambda change: change.field)
    return [change for changes in by_field.values() for change in changes]


def own_ids(run: Run) -> Callable[[Example[Any, Any]], str]:
    """Finds the user's id of each example. Where the ids are positions, it may be in a column such as `ticket_id`."""
    examples = [sample.example for sample in run.samples]
    tags = (tag for tag in examples[0].tags if tag.endswith(("_id", "_no", "_number", "_key", "uuid")))
    for tag in tags if all(example.id.isdecimal() for example in examples) else ():
        if len({example.tags[tag] for example in examples if tag in example.tags}) == len(examples):
            return lambda example: str(example.tags[tag])
    return lambda example: example.id


def _is_faultless(sample: Sample) -> bool:
    return is_read(sample) and not any(any(counts[1:]) for counts in sample.fields.values())


def fault_keys(run: Run, sample: Sample) -> list[tuple[str, str]]:
    """Names each faulty value of an answer by its field and a key. A change is a key that only one of two has."""
    table = [] if _is_faultless(sample) else table_of(run, sample)
    extras = Counter(leaf.field for leaf in table if leaf.outcome == "extra")
    keys = [(leaf.field, leaf.path) for leaf in table if leaf.gold is not None and leaf.outcome != "right"]
    return keys + [(field, f"{EXTRA}{at}") for field, count in extras.items() for at in range(count)]


def _changes(a: Run, b: Run, name: str, own_id: str) -> Iterator[Change]:
    x, y = a.by_id[name], b.by_id[name]
    if (_is_faultless(x) and _is_faultless(y)) or (x.prediction is not None and x.prediction == y.prediction):
        return
    before, after, are_read = table_of(a, x), table_of(b, y), is_read(x) and is_read(y)
    golds = {leaf.path: leaf for leaf in before if leaf.gold is not None}
    pairs = [(golds[leaf.path], leaf) for leaf in after if leaf.gold is not None and leaf.path in golds]
    if are_read:
        pairs += [(leaf, _not_given(leaf)) for leaf in _surplus(before, after)]
        pairs += [(_not_given(leaf), leaf) for leaf in _surplus(after, before)]
    for old, new in pairs:
        if (old.outcome == "right") == (new.outcome == "right"):
            continue
        is_fixed, move = new.outcome == "right", (old.answer, new.answer)
        yield Change(
            own_id,
            new.field,
            new.gold,
            None if a.is_baseline else old.answer,
            new.answer,
            "fixed" if is_fixed else "broken",
            new.path,
            name,
            b.signature.seed,
            a.unique_name,
            b.unique_name,
            not are_read,
            (move[1:] if a.is_baseline and is_fixed else move) if new.field in fields_in(b).classes else (),
        )


def _not_given(extra: Leaf) -> Leaf:
    return extra._replace(outcome="right", answer=None)


def _surplus(table: Sequence[Leaf], other: Sequence[Leaf]) -> Iterator[Leaf]:
    """Yields the extra values that one answer has beyond the other's. One extra in place of another is no change."""
    ours, theirs = (
        grouped((leaf for leaf in side if leaf.outcome == "extra"), lambda leaf: leaf.field) for side in (table, other)
    )
    for field, leaves in ours.items():
        shared = {frozen(leaf.answer) for leaf in theirs.get(field, ())}
        yield from sorted(leaves, key=lambda leaf: frozen(leaf.answer) not in shared)[len(theirs.get(field, ())) :]
