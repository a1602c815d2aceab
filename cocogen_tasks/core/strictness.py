"""A schema as servers take it. OpenAI's strict mode wants every object closed, and every member required."""

from typing import Any

from cocogen_tasks.core.shapes import Schema, Shape

#: Ours, for scoring. No model or server sees it.
RULES_KEY = "x-cocogen"
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9]{2}:[0-9]{2})?"
#: These formats demand a time zone, which a user's times may lack.
_WITHOUT_ZONE = {"time": f"^{_TIME}$", "date-time": f"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}T{_TIME}$"}
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_BELOW = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def for_servers(schema: Schema, strictly: bool = True) -> tuple[Schema, bool]:
    """And whether that is strict. It can't be for a map, or where a member that may be left out has no empty value."""
    root = Shape.of(schema)
    objects = [
        option for _, place in root.walk() for option in place.options if option.get("type", "object") == "object"
    ]
    is_strict = strictly and root.types == {"object"} and all(_can_be_closed(option, schema) for option in objects)
    return _rewritten(schema, is_strict), is_strict


def _can_be_closed(option: Schema, root: Schema) -> bool:
    optional = [own for key, own in option.get("properties", {}).items() if key not in option.get("required", ())]
    has_empty = (
        "default" in own or Shape([own], root).types & {"null", "array"} for own in optional if own is not True
    )
    return not Shape([option], root).is_map and all(has_empty)


def _rewritten(schema: Any, is_strict: bool) -> Any:
    if isinstance(schema, list):
        return [_rewritten(part, is_strict) for part in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = (RULES_KEY, "default", "discriminator") if is_strict else (RULES_KEY,)
    own = {
        "anyOf" if is_strict and key == "oneOf" else key: value
        for key, value in schema.items()
        if key not in dropped and not key.startswith(RULES_KEY)
    }
    if (kind := own.get("format")) in _WITHOUT_ZONE:
        own = {key: value for key, value in own.items() if key != "format"} | {"pattern": _WITHOUT_ZONE[kind]}
    own |= {key: _rewritten(own[key], is_strict) for key in _BELOW if key in own}
    own |= {
        key: {name: _rewritten(part, is_strict) for name, part in own[key].items()} for key in _BY_NAME if key in own
    }
    if is_strict and "properties" in own:
        own |= {"required": list(own["properties"]), "additionalProperties": False}
    return own
