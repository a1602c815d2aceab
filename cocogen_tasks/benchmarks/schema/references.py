"""References to an `$id` in the same file, as the pointers that all else here follows."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urldefrag, urljoin

from cocogen_tasks.core.shapes import Schema

#: These hold values, and no schemas.
_DATA = ("const", "default", "enum", "examples")
#: These hold schemas under any names.
_NAMED = ("properties", "patternProperties", "$defs", "definitions")


def with_pointers(schema: Schema) -> Schema:
    """Rewrites each such reference in place, and drops the inner `$id`s, under which a pointer would mean another."""
    places = list(_places(schema, "", ""))
    pointers = {base: pointer for own, base, pointer in reversed(places) if not pointer or _id_of(own)}
    if len(pointers) == 1 and not any(str(own.get("$ref", "#"))[:1] != "#" for own, _, _ in places):
        return schema
    for own, base, pointer in places:
        if isinstance(written := own.get("$ref"), str):
            address, fragment = urldefrag(_joined(base, written))
            if (target := pointers.get(_joined(base, written))) is not None:
                own["$ref"] = f"#{target}"
            elif address in pointers:
                own["$ref"] = f"#{pointers[address]}{fragment}" if fragment[:1] in ("", "/") else f"#{fragment}"
        if pointer and _id_of(own):
            del own["$id"]
    return schema


def _id_of(schema: Schema) -> str:
    return schema["$id"].removesuffix("#") if isinstance(schema.get("$id"), str) else ""


def _joined(base: str, reference: str) -> str:
    return urldefrag(base).url + reference if reference.startswith("#") else urljoin(base, reference)


def _places(schema: Any, base: str, pointer: str) -> Iterator[tuple[Schema, str, str]]:
    """Yields each schema inside one, with the address that its references start from, and its own pointer."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _places(item, base, f"{pointer}/{index}")
    elif isinstance(schema, dict):
        base = _joined(base, _id_of(schema)) if _id_of(schema) else base
        yield schema, base, pointer
        for key, member in schema.items():
            if key in _NAMED and isinstance(member, dict):
                for name, inner in member.items():
                    yield from _places(
                        inner, base, f"{pointer}/{key}/{quote(name.replace('~', '~0').replace('/', '~1'))}"
                    )
            elif key not in _DATA:
                yield from _places(member, base, f"{pointer}/{key}")
