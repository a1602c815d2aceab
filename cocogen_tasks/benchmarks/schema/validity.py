"""Whether a user's program would take a document: by their own class, or else by the schema."""

from functools import cache
from typing import Any

from cocogen_tasks.benchmarks.schema.values import TIME_FORMATS, as_time
from cocogen_tasks.core.conformance import instance_of, validator
from cocogen_tasks.core.shapes import Shape


def faults(document: Any, shape: Shape) -> list[str]:
    """Each place at which it breaks the schema."""
    from jsonschema.exceptions import best_match

    found = []
    for error in validator(shape, _time_checker()).iter_errors(document):
        # Of a union's complaints, that of the option which has the value's own type says the most.
        near = [one for one in error.context if one.validator != "type" or one.path]
        error = best_match(near) if near else error
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
        message = " ".join(error.message.split())
        if error.context and not near:
            message = (
                f"{error.instance!r} is not of type {' or '.join(str(one.validator_value) for one in error.context)}"
            )
        message = message if len(message) < 200 else f"{message[:60]} ... {message[-120:]}"
        found.append(f"{path.lstrip('.') or 'the answer'}: {message}.")
    return found


@cache
def _time_checker() -> Any:
    from jsonschema import FormatChecker

    checker = FormatChecker(formats=())
    for kind in TIME_FORMATS:
        checker.checks(kind)(lambda value, kind=kind: not isinstance(value, str) or as_time(value, kind) is not None)
    return checker


def is_valid(kind: Any, document: Any) -> bool:
    try:
        instance_of(kind, document)
    except Exception:  # a user's validator may raise anything, and their program would not get an instance then
        return False
    return True
