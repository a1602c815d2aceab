"""A schema in the form that a provider, or a local model's decoder, takes. It allows all that the user's allows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.core.shapes import Schema, Shape, object_of
from cocogen_tasks.core.unions import resolved

#: Ours, for scoring. No model or server sees it.
RULES_KEY = "x-cocogen"
#: Servers want one object at the top, so a list or a union is sent under this name.
WRAPPER = "items"
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9]{2}:[0-9]{2})?"
#: These formats demand a time zone, which a user's times may lack.
_WITHOUT_ZONE = {"time": f"^{_TIME}$", "date-time": f"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}T{_TIME}$"}
_FORMATS = ("date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_BEYOND_AUTOMATA = re.compile(r"\(\?<?[=!]|\\[1-9bBpP]")
_LONG_REPEAT = re.compile(r"\{(\d*,)?\d{3,},?\}")
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_STRUCTURE = ("type", "enum", "const", "properties", "required", "additionalProperties", "items", "anyOf", "$ref")
_NOTES = ("title", "description", "format", "minItems")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_LENGTHS = ("minLength", "maxLength", "maxItems", "pattern")
_BELOW = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "propertyNames")
_DEFINITIONS = ("$defs", "definitions")


@dataclass(frozen=True)
class Dialect:
    #: Those that it takes. None is all, for a schema that is only shown to the model.
    keywords: tuple[str, ...] | None = None
    requires_all: bool = False
    #: With `requires_all`: whether an optional member may be null even if it has a default to write instead.
    nulls_every_optional: bool = False
    needs_an_object: bool = True
    #: Whether it refuses an array that has no `items`, as a tuple has none.
    needs_items: bool = True
    #: Whether it takes recursion, and a pattern that repeats a part a hundred times or more.
    takes_large_grammars: bool = True
    #: The most functions, optional members and unions in one request, if it has such limits.
    limits: tuple[int, int, int] | None = None


SHOWN = Dialect()
AS_WRITTEN = Dialect(needs_an_object=False, needs_items=False)
OPENAI = Dialect((*_STRUCTURE, *_NOTES, *_BOUNDS, *_LENGTHS), requires_all=True)
ANTHROPIC = Dialect((*_STRUCTURE, *_NOTES, "pattern"), takes_large_grammars=False, limits=(20, 24, 16))
LOCAL = replace(AS_WRITTEN, keywords=(*_STRUCTURE, *_NOTES, *_BOUNDS, *_LENGTHS, "prefixItems"), requires_all=True)


def is_wrapped(shape: Shape) -> bool:
    return shape.types != {"object"} or len(shape.options) > 1


def why_not_held(schema: Schema, dialect: Dialect) -> str | None:
    """Says what in a schema the provider's strict form can't express, and how to do without it."""
    sent = for_servers(schema, dialect)
    for path, place, is_recursive in _places(sent, sent, "", (), set()):
        where = path or "its top"
        if is_recursive and not dialect.takes_large_grammars:
            return f"holds itself at {where}. Give it a fixed depth"
        types = _types(place)
        if "object" in types and place.get("additionalProperties") is not False:
            return f"allows any names at {where}. Make that a list of objects"
        if not types and not place.keys() & {"$ref", "anyOf", "enum", "const"}:
            return f"allows any value at {where}. Give that a type"
    return None


def are_within_limits(schemas: list[Schema], dialect: Dialect) -> bool:
    """Tells whether these functions' parameters together fit the provider's limits for one strict request."""
    if not dialect.limits:
        return True
    sent = [for_servers(schema, dialect) for schema in schemas]
    places = [place for schema in sent for _, place, _ in _places(schema, schema, "", (), set())]
    optional = sum(len(place.get("properties", {}).keys() - set(place.get("required", ()))) for place in places)
    unions = sum("anyOf" in place or len(_types(place)) > 1 for place in places)
    return all(count <= most for count, most in zip((len(sent), optional, unions), dialect.limits, strict=True))


def _places(
    schema: Any, root: Schema, path: str, inside: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[str, Schema, bool]]:
    """Gives each part of a strict schema with its path, and whether it refers to a part that it is inside."""
    schema = schema if isinstance(schema, dict) else {}
    reference = schema.get("$ref")
    yield path, schema, reference == "#" or reference in inside
    if reference and reference != "#" and reference not in seen:
        seen.add(reference)
        yield from _places(resolved(reference, root), root, path, (*inside, reference), seen)
    for name, member in schema.get("properties", {}).items():
        yield from _places(member, root, f"{path}.{name}" if path else name, inside, seen)
    for part in (*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())):
        yield from _places(part, root, path, inside, seen)


def _types(schema: Schema) -> list[str]:
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def _with_items(array: Schema, keeps_positions: bool) -> Schema:
    """Gives an array the `items` that all of its items fit, also if it is a tuple or says nothing of them."""
    schema = dict(array)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    positions, rest = schema.get("prefixItems", []), schema.get("items")
    if keeps_positions and isinstance(rest, dict):
        return schema
    if rest is False:
        schema["maxItems"] = len(positions)
    each = [*positions, *([rest] if isinstance(rest, dict) else ())]
    each = [option for at, option in enumerate(each) if option not in each[:at]]
    may_go_on = keeps_positions and schema.get("maxItems") != len(positions)
    return schema | {"items": {} if may_go_on or not each else each[0] if len(each) == 1 else {"anyOf": each}}


def without_forced_nulls(value: Any, shape: Shape) -> Any:
    """Drops each null that stands for an optional member which may not be null, as `_all_required` has it written."""
    if isinstance(value, list):
        return [without_forced_nulls(item, shape.item(index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    option = shape.option_of(value)
    optional = [key for key in option.keys if key not in (option.note("required") or ())]
    forced = {key for key in optional if "null" not in option.member(key).types and value.get(key) is None}
    return {key: without_forced_nulls(member, option.member(key)) for key, member in value.items() if key not in forced}


def for_servers(schema: Schema, dialect: Dialect) -> Schema:
    wraps = dialect.needs_an_object and is_wrapped(Shape.of(schema))
    rewriter = _Rewriter(schema, dialect, {} if wraps else {"#": "#"})
    top = rewriter.rewritten(schema)
    return (object_of(**{WRAPPER: top}) if wraps else top) | ({"$defs": rewriter.defined} if rewriter.defined else {})


class _Rewriter:
    def __init__(self, root: Schema, dialect: Dialect, references: dict[str, str]) -> None:
        self._root, self._dialect, self._references = root, dialect, references
        self._inlining: list[str] = []
        self.defined: dict[str, Any] = {}

    def rewritten(self, schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(self.rewritten, schema))
        if not isinstance(schema, dict):
            return schema
        kept = {
            key: value for key, value in schema.items() if key not in _DEFINITIONS and not key.startswith(RULES_KEY)
        }
        if self._dialect.keywords and self._is_layered(kept):
            return self._flattened(kept)
        if self._dialect.needs_items and ("array" in _types(kept) or "prefixItems" in kept):
            kept = _with_items(kept, keeps_positions=not self._dialect.keywords)
        if self._dialect.keywords:
            kept = self._strict(kept, self._dialect.keywords)
        kept |= {key: self.rewritten(kept[key]) for key in _BELOW if key in kept}
        for key in kept.keys() & {"properties", "patternProperties"}:
            kept[key] = {name: self.rewritten(part) for name, part in kept[key].items()}
        return kept | ({"$ref": self._reference(kept["$ref"])} if "$ref" in kept else {})

    def _reference(self, written: str) -> str:
        if written not in self._references:
            name = re.sub(r"\W", "_", written.rpartition("/")[2].lstrip("#")) or "Root"
            while name in self.defined:
                name += "_"
            self._references[written], self.defined[name] = f"#/$defs/{name}", None
            self.defined[name] = self.rewritten(resolved(written, self._root))
        return self._references[written]

    def _is_layered(self, schema: Schema) -> bool:
        """Tells whether a schema combines several schemas, which could not each be closed to other members."""
        is_union = schema.keys() & {"anyOf", "oneOf"}
        has_siblings = "$ref" in schema and schema.keys() - {"$ref"} and schema["$ref"] not in self._inlining
        return bool("allOf" in schema or has_siblings or (is_union and schema.keys() & {"properties", "required"}))

    def _flattened(self, schema: Schema) -> Schema:
        references = [part["$ref"] for part in (schema, *schema.get("allOf", ())) if "$ref" in part]
        if again := [reference for reference in references if reference in self._inlining]:
            return {"$ref": self._reference(again[0])}
        self._inlining += references
        options = self.rewritten(Shape([schema], self._root).options)
        self._inlining = self._inlining[: len(self._inlining) - len(references)]
        return dict(options[0]) if len(options) == 1 else {"anyOf": options}

    def _strict(self, schema: Schema, keywords: tuple[str, ...]) -> Schema:
        if "$ref" in schema:
            return {"$ref": schema["$ref"]}
        rewritten = {"anyOf" if key == "oneOf" else key: value for key, value in schema.items()}
        if (kind := rewritten.pop("format", None)) in _FORMATS or kind in _WITHOUT_ZONE:
            rewritten |= {"format": kind} if kind in _FORMATS else {"pattern": _WITHOUT_ZONE[kind]}
        is_too_large = not self._dialect.takes_large_grammars and _LONG_REPEAT.search(rewritten.get("pattern", ""))
        if is_too_large or _BEYOND_AUTOMATA.search(rewritten.get("pattern", "")):
            del rewritten["pattern"]
        choices = [rewritten["const"]] if "const" in rewritten else rewritten.get("enum", ())
        types = list(dict.fromkeys(_TYPE_NAMES.get(type(choice)) for choice in choices))
        if "type" not in rewritten and types and None not in types:
            rewritten["type"] = types[0] if len(types) == 1 else types
        if isinstance(rewritten.get("items"), list):
            rewritten["prefixItems"] = rewritten.pop("items")
        if "minItems" in rewritten and "maxItems" not in keywords:
            rewritten["minItems"] = min(rewritten["minItems"], 1)
        if "patternProperties" in rewritten:
            rewritten["additionalProperties"] = True
        if rewritten.get("properties"):
            rewritten = (
                {"type": "object"} | rewritten | {"additionalProperties": rewritten.get("additionalProperties", False)}
            )
            rewritten |= self._all_required(rewritten) if self._dialect.requires_all else {}
        return {key: value for key, value in rewritten.items() if key in keywords}

    def _all_required(self, schema: Schema) -> Schema:
        """Makes every member required. An optional one with no default or empty value may then be null."""

        def member(name: str, part: Any) -> Any:
            shape = Shape([part], self._root)
            if name in schema.get("required", ()) or "null" in shape.types:
                return part
            has_a_value = ("array" in shape.types and not shape.note("minItems")) or shape.note("default") is not None
            return (
                part if has_a_value and not self._dialect.nulls_every_optional else {"anyOf": [part, {"type": "null"}]}
            )

        members = {name: member(name, part) for name, part in schema["properties"].items()}
        return {"properties": members, "required": list(members)}
