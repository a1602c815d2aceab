"""Mistakes that a user can put right, with pydantic's errors put in our words."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

MOST_PROBLEMS_LISTED = 200


class CocogenError(ValueError):
    """An error whose message names the cause and what to do. The command line prints it and exits with 2."""


def not_one_of(what: str, found: object, valid: Iterable[object]) -> CocogenError:
    return CocogenError(f"Unknown {what} {found!r}. The valid ones are: {', '.join(map(str, valid))}.")


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise CocogenError(
            f"{purpose} needs {module}, which is not installed. "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        )


class Problems:
    """Gathers what is wrong with some files, so that all of it is reported at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def at(self, place: object = None) -> Iterator[None]:
        try:
            yield
        except CocogenError as error:
            self.found += [f"{place}: {line}" if place else line for line in str(error).splitlines()]

    def raise_any(self) -> None:
        if not self.found:
            return
        listed = self.found[:MOST_PROBLEMS_LISTED]
        if rest := len(self.found) - len(listed):
            listed.append(f"... and {rest} more")
        raise CocogenError("\n".join(listed))


Valid = TypeVar("Valid")


@cache
def adapter(kind: type) -> Any:
    """Makes pydantic's adapter of a type. pydantic is imported late, so that `cocogen --help` stays quick."""
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def validated(kind: type[Valid], content: Any, named: Callable[[str], str] = str) -> Valid:
    """Checks data against a type. `named` gives a field's name as the user knows it."""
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
