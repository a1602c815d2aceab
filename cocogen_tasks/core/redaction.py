"""Keeps credentials out of what we write."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

REDACTED = "<redacted>"
_SHORTEST_SECRET = 6
_SECRET_NAME = re.compile(
    r"key$|secret|password|credential|header|auth|bearer|cookie|^(.*[_-])?(hf|hub|api|access|session)[_-]?token$|^token$",
    re.IGNORECASE,
)
_URL = re.compile(r"^([a-z]+://)(?:[^/]*@)?([^?]*)(?:\?.*)?$", re.DOTALL)
_LIKELY_KEY = re.compile(
    r"""(?P<before>\bBearer\s+|(?:api.?key|[?&]key|token|secret|password)["']?\s*[=:]\s*["']?)[\w.~+/=-]{8,}"""
    r"|(?<=://)[^/\s:]+:[^/\s]+(?=@)|\b(?:[sprg]s?k|xai|hf|ghp)[-_][\w-]{8,}|\b(?:AIza|AKIA)[\w-]{12,}",
    re.IGNORECASE,
)


def is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def redacted(value: Any) -> Any:
    """Copies a value without its secrets: what stands under names such as `api_key`, and a URL's password or query."""
    if isinstance(value, dict):
        return {name: REDACTED if is_secret(name) else redacted(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return _URL.sub(r"\1\2", value) if isinstance(value, str) else value


def redacted_arguments(given: Any) -> Any:
    """Removes secrets from arguments, which may be a mapping or the harness's `name=value,...` text."""
    if not isinstance(given, str):
        return redacted(given)
    pairs = (part.partition("=") for part in re.split(r",(?=\s*\w+=)", given))
    return ",".join(
        f"{name}{sign}{REDACTED if sign and is_secret(name) else redacted(value)}" for name, sign, value in pairs
    )


def scrubbed(text: str, settings: Mapping[str, Any]) -> str:
    """Removes the credentials in `settings` from a message, since a server or a library may have quoted them."""
    for secret in sorted(_secrets(settings, False), key=len, reverse=True):
        text = text.replace(secret, REDACTED) if len(secret) >= _SHORTEST_SECRET else text
    return text


def without_likely_keys(text: str) -> str:
    """Removes what looks like a credential from a message whose source is not known."""
    return _LIKELY_KEY.sub(lambda found: (found["before"] or "") + REDACTED, text)


def _secrets(value: Any, is_named_so: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _secrets(item, is_named_so or is_secret(name))
    elif is_named_so:
        yield str(value)
    elif isinstance(value, str) and _URL.match(value):
        yield from re.findall(r"(?<=://)[^/]*(?=@)|(?<=\?).*", value)
