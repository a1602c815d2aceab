"""Whether a schema allows a document."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

import regex

from cocogen_tasks.core.errors import CocogenError, adapter
from cocogen_tasks.core.shapes import Schema, Shape


@lru_cache(maxsize=256)
def validator(shape: Shape, format_checker: Any = None) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_: Any, expected: str, value: Any, __: Any) -> Iterator[Any]:
        """Checks a pattern with `regex`, since Python's `re` lacks the `\\p{L}` that JSON Schema and Pydantic have."""
        if isinstance(value, str) and not regex.search(expected, value):
            yield ValidationError(f"{value!r} does not match {expected!r}")

    base = validators.validator_for(shape.root)

    def pattern_properties(checker: Any, patterns: Schema, value: Any, _: Any) -> Iterator[Any]:
        for expected, schema in patterns.items() if isinstance(value, dict) else ():
            for key in (key for key in value if regex.search(expected, key)):
                yield from checker.descend(value[key], schema, path=key, schema_path=expected)

    def additional_properties(checker: Any, allowed: Any, value: Any, schema: Schema) -> Iterator[Any]:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            matching = [key for key in value if any(regex.search(expected, key) for expected in patterns)]
            schema = {"properties": [*schema.get("properties", ()), *matching]}
        yield from base.VALIDATORS["additionalProperties"](checker, allowed, value, schema)

    def multiple_of(checker: Any, step: float, value: Any, _: Any) -> Iterator[Any]:
        """Checks a multiple by its decimals, since 19.99 / 0.01 is no whole number among floats."""
        if checker.is_type(value, "number") and (abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step))):
            yield ValidationError(f"{value!r} is not a multiple of {step}")

    keywords = {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
        "multipleOf": multiple_of,
    }
    kind = validators.extend(base, keywords)
    return kind(shape.root, format_checker=format_checker)


def depth_of(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, members), default=0) if isinstance(value, dict | list) else 0


def instance_of(kind: Any, document: Any) -> Any:
    """Makes an instance, with the class's own validators. The error names each field that it refuses.

    A field may go by its own name, as it does in the schema where its alias is a path.
    """
    from pydantic import ValidationError

    try:
        return adapter(kind).validate_json(json.dumps(document), by_name=True)
    except ValidationError as error:
        places = ((".".join(map(str, problem["loc"])) or "the answer", problem["msg"]) for problem in error.errors())
        raise CocogenError("\n".join(f"{place}: {message}." for place, message in places)) from None
