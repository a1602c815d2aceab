"""A document as its values, each under a path such as `items[2].price`, and the way back."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Shape

_STEP = re.compile(r'\[(?P<index>\d+)\]|\[(?P<quoted>"(?:[^"\\]|\\.)*")\]|\.?(?P<name>[^.\[\]]+)')


def member_path(above: str, key: str) -> str:
    if not re.fullmatch(r"\w([^.\[\]]*[^.\[\]\s])?", key):
        return f"{above}[{json.dumps(key, ensure_ascii=False)}]"
    return f"{above}.{key}" if above else key


def values_of(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from values_of(member, member_path(path, str(key)))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from values_of(item, f"{path}[{index}]")
    else:
        yield path, value


def steps_of(path: str) -> list[str | int]:
    found = list(_STEP.finditer(path))
    if "".join(step[0] for step in found) != path:
        raise CocogenError(f"{path} is not a field's path. Write one as customer, or as items[0].price.")
    return [int(match["index"]) if match["index"] else match["name"] or json.loads(match["quoted"]) for match in found]


def value_at(value: Any, path: str) -> Any:
    """Gives what stands at a path, or None. A name is found whatever its case and underscores, as in `stopReason`."""
    for step in _steps(path):
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        elif not isinstance(value, dict):
            return None
        elif step in value:
            value = value[step]
        else:
            value = next((member for key, member in value.items() if _plainly(key) == _plainly(step)), None)
    return value


@lru_cache(maxsize=1024)
def _steps(path: str) -> tuple[str | int, ...]:
    return tuple(steps_of(path))


@lru_cache(maxsize=1024)
def _plainly(name: str) -> str:
    return re.sub(r"[\s_-]", "", str(name)).lower()


@lru_cache(maxsize=4096)
def field_of(path: str) -> str:
    """Names the field that a value is in: `items.price` for `items[2].price`."""
    return ".".join(step for step in steps_of(path) if isinstance(step, str))


def shape_at(path: str, shape: Shape) -> Shape:
    for step in steps_of(path):
        shape = shape.item(step) if isinstance(step, int) else shape.member(step)
    return shape


def document_of(values: Mapping[str, Any]) -> Any:
    """Builds a document from values by their paths, such as `items[0].price`.

    Gaps in a list are closed. An empty value is dropped if other values lie below its path.
    """
    top: dict[Any, Any] = {}
    holders = {path[: sign.start()] for path in values for sign in re.finditer(r"[.\[]", path)}
    for path in sorted(values, key=holders.__contains__):
        holder, (*above, last) = top, ["", *steps_of(path)]
        for step in above:
            if not isinstance(holder.get(step), dict):
                holder[step] = {}
            holder = holder[step]
        holder.setdefault(last, {} if values[path] == {} else values[path])
    return _with_lists(top.get(""))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict) and value and all(isinstance(step, int) for step in value):
        return [_with_lists(value[index]) for index in sorted(value)]
    return {str(key): _with_lists(member) for key, member in value.items()} if isinstance(value, dict) else value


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
    """Tells whether a field is this other one or lies below it, as `items.price` does below `items`."""
    return not above or f"{field}.".startswith(f"{above}.")


def as_written(value: Any) -> str:
    """Writes a value as a user would type it: `fraud`, `true`, `3` or `null`."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
