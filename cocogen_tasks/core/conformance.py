"""Whether a schema allows a document."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.validation import adapter


@lru_cache(maxsize=256)
def validator(shape: Shape, format_checker: Any = None) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_: Any, expected: str, value: Any, __: Any) -> Iterator[Any]:
        """Python's own `re` lacks the `\\p{L}` that JSON Schema and Pydantic have."""
        if isinstance(value, str) and not regex.search(expected, value):
            yield ValidationError(f"{value!r} does not match {expected!r}")

    kind = validators.extend(validators.validator_for(shape.root), {"pattern": pattern})
    return kind(shape.root, format_checker=format_checker)


def depth_of(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, members), default=0) if isinstance(value, dict | list) else 0


def instance_of(kind: Any, document: Any) -> Any:
    """With the class's own validators. The error names each field that it refuses."""
    from pydantic import ValidationError

    try:
        return adapter(kind).validate_json(json.dumps(document))
    except ValidationError as error:
        places = ((".".join(map(str, one["loc"])) or "the answer", one["msg"]) for one in error.errors())
        raise CocogenError("\n".join(f"{place}: {message}." for place, message in places)) from None
