"""A row of the table of values: one plain value of a document, with the gold beside the answer."""

import json
from typing import Any, Literal, NamedTuple

Outcome = Literal["right", "wrong", "missing", "extra", "unreadable"]


class Leaf(NamedTuple):
    #: Such as `items[2].price`.
    path: str
    #: Such as `items.price`. The members of a map are all `*`.
    field: str
    #: Each gold value of an answer that could not be read is `unreadable`, which scores count as `missing`.
    outcome: Outcome
    gold: Any = None
    answer: Any = None
    #: What it counts for in precision, and in recall. They differ where a list's values share one weight.
    in_answer: float = 1
    in_gold: float = 1


def is_within(field: str, above: str) -> bool:
    """Whether a field is this other one or lies below it, as `items.price` does below `items`."""
    return not above or f"{field}.".startswith(f"{above}.")


def as_written(value: Any) -> str:
    """Writes a value as a user would type it: `fraud`, `true`, `3` or `null`."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
