"""Generated twins of three published benchmarks."""

import re
from typing import Annotated, Any

from annotated_types import Interval

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import Name, Option, word

LEVELS = range(1, 9)
SIZE, SEED = 800, "0"


def levels_in(value: Any) -> tuple[int, ...]:
    """Reads levels from `3`, `1-4`, `2,4,6` or a list."""
    found: set[int] = set()
    for part in map(word, value if isinstance(value, list | tuple) else str(value).split(",")):
        if not (ends := re.fullmatch(r"([1-8])(?: ?- ?([1-8]))?", part)) or ends[1] > (ends[2] or "8"):
            raise CocogenError(f"cocogen_level must be from 1 to 8, as in 3, 1-4 or 2,4,6, and not {value!r}.")
        found.update(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
    if not found:
        raise CocogenError("cocogen_level names no level.")
    return tuple(sorted(found))


OPTIONS = (
    Option(
        "level",
        Name | None,
        None,
        "examples",
        "For fresh tasks: the levels, such as 3 or 1-4. By default 1-8.",
        lambda value: ",".join(map(str, levels_in(value))),
    ),
    Option(
        "size",
        Annotated[int, Interval(ge=1, le=1_000_000)],
        SIZE,
        "examples",
        f"For fresh tasks: the number of examples. By default {SIZE}.",
        word,
    ),
    Option(
        "data_seed",
        Name,
        SEED,
        "examples",
        f"For fresh tasks: any number or text. Each makes other examples. By default {SEED}.",
        lambda value: str(value).strip(),
    ),
)
