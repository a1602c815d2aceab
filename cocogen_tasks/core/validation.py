"""pydantic's validation, with its errors in our words. It is imported late, so that `cocogen --help` stays quick."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from cocogen_tasks.core.errors import CocogenError, not_one_of

Valid = TypeVar("Valid")


@cache
def adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def validated(kind: type[Valid], content: Any, named: Callable[[str], str] = str) -> Valid:
    """`named` gives a field's name as the user knows it."""
    from pydantic import ValidationError

    try:
        valid: Valid = adapter(kind).validate_python(content)  # type: ignore[arg-type]
    except ValidationError as error:
        by_field = {found["loc"][:1]: found for found in reversed(error.errors())}  # a union fails once for each type
        raise CocogenError("\n".join(_explain(found, named) for found in reversed(by_field.values()))) from None
    return valid


def _explain(error: Mapping[str, Any], named: Callable[[str], str]) -> str:
    name = named(next((str(part) for part in error["loc"]), "it"))
    if error["type"] == "missing":
        return f"{name} is missing."
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "literal_error":
        valid = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return str(not_one_of(f"{name} value", error["input"], valid))
    if error["type"] in ("int_parsing", "int_type", "int_from_float"):
        return f"{name} takes whole numbers, and not {error['input']!r}."
    return f"{name} {error['msg'].removeprefix('Input ').removeprefix('String ')}, not {error['input']!r}."


def refuse_unknown(what: str, names: Iterable[str], valid: Iterable[str]) -> None:
    known = list(valid)
    for name in names:
        if name not in known:
            raise not_one_of(what, name, known)
