"""A schema in the form that a provider, or a local model's decoder, takes. It allows all that the user's allows."""

import re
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
    needs_an_object: bool = True


SHOWN = Dialect()
AS_WRITTEN = Dialect(needs_an_object=False)
OPENAI = Dialect((*_STRUCTURE, *_NOTES, *_BOUNDS, *_LENGTHS), requires_all=True)
ANTHROPIC = Dialect((*_STRUCTURE, *_NOTES))
LOCAL = replace(OPENAI, keywords=(*_STRUCTURE, *_NOTES, *_BOUNDS, *_LENGTHS, "prefixItems"), needs_an_object=False)


def is_wrapped(shape: Shape) -> bool:
    return shape.types != {"object"} or len(shape.options) > 1


def open_place(schema: Schema) -> str | None:
    """The path of a map, or of a value that may be anything. No provider's strict form has those."""
    places = Shape.of(schema).walk()
    return next((path or "its top" for path, place in places if place.is_map and place.objects), None)


def without_forced_nulls(value: Any, shape: Shape) -> Any:
    """Drops each null that stands for an optional member which may not be null, as `_all_required` has it written."""
    if isinstance(value, list):
        return [without_forced_nulls(item, shape.item(index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    option = shape.option_of(value)
    optional = [key for key in option.keys if key not in (option.note("required") or ())]
    forced = {key for key in optional if "null" not in option.member(key).types and value.get(key) is None}
    return {key: without_forced_nulls(one, option.member(key)) for key, one in value.items() if key not in forced}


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
        own = {key: value for key, value in schema.items() if key not in _DEFINITIONS and not key.startswith(RULES_KEY)}
        if self._dialect.keywords:
            if self._is_layered(own):
                return self._flattened(own)
            own = self._strict(own, self._dialect.keywords)
        own |= {key: self.rewritten(own[key]) for key in _BELOW if key in own}
        for key in own.keys() & {"properties", "patternProperties"}:
            own[key] = {name: self.rewritten(part) for name, part in own[key].items()}
        return own | ({"$ref": self._reference(own["$ref"])} if "$ref" in own else {})

    def _reference(self, written: str) -> str:
        if written not in self._references:
            name = re.sub(r"\W", "_", written.rpartition("/")[2].lstrip("#")) or "Root"
            while name in self.defined:
                name += "_"
            self._references[written], self.defined[name] = f"#/$defs/{name}", None
            self.defined[name] = self.rewritten(resolved(written, self._root))
        return self._references[written]

    def _is_layered(self, schema: Schema) -> bool:
        """Whether it is several schemas at once, which could not each be closed."""
        is_union = schema.keys() & {"anyOf", "oneOf"}
        has_siblings = "$ref" in schema and schema.keys() - {"$ref"} and schema["$ref"] not in self._inlining
        return bool("allOf" in schema or has_siblings or (is_union and schema.keys() & {"properties", "required"}))

    def _flattened(self, schema: Schema) -> Schema:
        references = [part["$ref"] for part in (schema, *schema.get("allOf", ())) if "$ref" in part]
        if again := [one for one in references if one in self._inlining]:
            return {"$ref": self._reference(again[0])}
        self._inlining += references
        options = self.rewritten(Shape([schema], self._root).options)
        self._inlining = self._inlining[: len(self._inlining) - len(references)]
        return dict(options[0]) if len(options) == 1 else {"anyOf": options}

    def _strict(self, schema: Schema, keywords: tuple[str, ...]) -> Schema:
        if "$ref" in schema:
            return {"$ref": schema["$ref"]}
        own = {"anyOf" if key == "oneOf" else key: value for key, value in schema.items()}
        if (kind := own.pop("format", None)) in _FORMATS or kind in _WITHOUT_ZONE:
            own |= {"format": kind} if kind in _FORMATS else {"pattern": _WITHOUT_ZONE[kind]}
        if _BEYOND_AUTOMATA.search(own.get("pattern", "")):
            del own["pattern"]
        if isinstance(own.get("items"), list):
            own["prefixItems"] = own.pop("items")
        if "prefixItems" in own and "prefixItems" not in keywords:
            each = [*own["prefixItems"], *([own["items"]] if isinstance(own.get("items"), dict) else ())]
            each = [one for at, one in enumerate(each) if one not in each[:at]]
            own["items"] = each[0] if len(each) == 1 else {"anyOf": each}
        if "minItems" in own and "maxItems" not in keywords:
            own["minItems"] = min(own["minItems"], 1)
        if "patternProperties" in own:
            own["additionalProperties"] = True
        if own.get("properties"):
            own = {"type": "object"} | own | {"additionalProperties": own.get("additionalProperties", False)}
            own |= self._all_required(own) if self._dialect.requires_all else {}
        return {key: value for key, value in own.items() if key in keywords}

    def _all_required(self, schema: Schema) -> Schema:
        """One that could be left out, and has no default or empty value to write instead, may be null."""

        def member(name: str, own: Any) -> Any:
            shape = Shape([own], self._root)
            is_empty = "null" in shape.types or ("array" in shape.types and not shape.note("minItems"))
            has_a_value = name in schema.get("required", ()) or is_empty or shape.note("default") is not None
            return own if has_a_value else {"anyOf": [own, {"type": "null"}]}

        members = {name: member(name, own) for name, own in schema["properties"].items()}
        return {"properties": members, "required": list(members)}
