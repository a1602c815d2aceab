"""Keeps credentials out of what we write."""

import re
from typing import Any

REDACTED = "<redacted>"
_SECRET_NAME = re.compile(
    r"key$|secret|password|credential|header|auth|bearer|cookie|^(.*[_-])?(hf|hub|api|access|session)[_-]?token$|^token$",
    re.IGNORECASE,
)
_URL = re.compile(r"^([a-z]+://)(?:[^/]*@)?([^?]*)(?:\?.*)?$", re.DOTALL)


def is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def redacted(value: Any) -> Any:
    """A copy without the values under names such as `api_key`, and without a URL's password or query."""
    if isinstance(value, dict):
        return {name: REDACTED if is_secret(name) else redacted(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return _URL.sub(r"\1\2", value) if isinstance(value, str) else value
