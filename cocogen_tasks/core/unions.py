"""A JSON Schema as a list of plain options, with its references followed and its unions spelled out."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from urllib.parse import unquote

from cocogen_tasks.core.errors import CocogenError

Schema = dict[str, Any]
_BY_CLASS = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}


def type_of(value: Any) -> str:
    return next((name for kind, name in reversed(_BY_CLASS.items()) if isinstance(value, kind)), "null")


def options_of(schema: Any, root: Schema, seen: tuple[str, ...] = ()) -> list[Schema]:
    """Gives the schemas of which a value must fit one. Each has one `type`, or none if it allows anything."""
    if not isinstance(schema, dict):
        return [{}] if schema else []
    base = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
    layers = [options_of(part, root, seen) for part in schema.get("allOf", ())]
    if reference := schema.get("$ref"):
        name = {} if reference == "#" else {"$name": reference.rpartition("/")[2].lstrip("#")}
        target = [] if reference in seen else options_of(resolved(reference, root), root, (*seen, reference))
        layers.append([name | option for option in target])
    for union in (schema[key] for key in ("anyOf", "oneOf") if key in schema):
        layers.append([option for part in union for option in options_of(part, root, seen)])
    return [option for parts in product(*layers, [base]) for option in _by_type(_merged(parts))]


def resolved(reference: str, root: Schema) -> Any:
    place: Any = root
    if anchored := next(_anchored(root, reference.removeprefix("#")), None) if "/" not in reference else None:
        return anchored
    try:
        if not reference.startswith("#/") and reference != "#":
            raise LookupError
        for step in unquote(reference).split("/")[1:]:
            place = place[int(step) if isinstance(place, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        raise CocogenError(f"The schema refers to {reference}, which is not a place inside it.") from None
    return place


def _anchored(schema: Any, name: str) -> Iterator[Schema]:
    if isinstance(schema, dict) and name and schema.get("$anchor") == name:
        yield schema
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _anchored(part, name)


def _merged(parts: tuple[Schema, ...]) -> Schema:
    merged: Schema = {}
    for part in parts:
        together = {}
        if "properties" in part and "properties" in merged:
            together["properties"] = merged["properties"] | part["properties"]
        if isinstance(part.get("required"), list):
            together["required"] = [*merged.get("required", ()), *part["required"]]
        merged = merged | part | together
    return merged


def _by_type(schema: Schema) -> list[Schema]:
    if "const" in schema:
        schema = schema | {"enum": [schema["const"]]}
    types = schema.get("type") or list(dict.fromkeys(map(type_of, schema.get("enum", ()))))
    if not types and schema.keys() & {"properties", "additionalProperties", "items", "prefixItems"}:
        types = "array" if schema.keys() & {"items", "prefixItems"} else "object"
    names = [types] if isinstance(types, str) else types
    return [schema | {"type": name} for name in names] or [schema]
