"""Whether a schema allows a document, and where it does not."""

from functools import cache, partial
from typing import Any

from cocogen_tasks.benchmarks.schema.times import TIME_FORMATS, as_time, is_standard_time
from cocogen_tasks.core.conformance import validator
from cocogen_tasks.core.shapes import Shape


def faults(document: Any, shape: Shape) -> list[str]:
    """Names each place at which it breaks the schema. A time may be written in any clear way."""
    from jsonschema.exceptions import best_match

    found = []
    for error in validator(shape, _time_checker(False)).iter_errors(document):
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
def _time_checker(is_strict: bool) -> Any:
    from jsonschema import FormatChecker

    def is_time(value: Any, kind: str) -> bool:
        if not isinstance(value, str) or is_standard_time(value, kind):
            return True
        return not is_strict and as_time(value, kind) is not None

    checker = FormatChecker(formats=())
    for kind in TIME_FORMATS:
        checker.checks(kind)(partial(is_time, kind=kind))
    return checker


def is_allowed(document: Any, shape: Shape) -> bool:
    """Whether the schema allows it as it stands, with each time in its standard form."""
    return bool(validator(shape, _time_checker(True)).is_valid(document))
